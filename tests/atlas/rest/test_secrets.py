"""Where passwords and tokens come from, and where they go."""

import os
import pty
import select
import subprocess
import sys
from base64 import b64encode
from dataclasses import replace

import pytest

from tests.atlas.rest.commands import failure, import_into, passed
from tests.cli.program import run
from tests.rigs.proxy import Reply, running_proxy


@pytest.fixture
def tokens(proxy, atlas_server, monkeypatch):
    """The tokens that a gateway takes, which logs in to Atlas for their holders."""
    valid, login = {"s3cret.one"}, b64encode(f"{atlas_server.username}:{atlas_server.password}".encode()).decode()

    def gateway(request, relay):
        if request.headers.get("Authorization") not in {f"Bearer {token}" for token in valid}:
            return Reply(401)
        return relay(replace(request, headers=request.headers | {"Authorization": f"Basic {login}"}))

    proxy.fault = gateway
    monkeypatch.setenv("ATLAS_URL", proxy.url)
    return valid


@pytest.mark.parametrize("text", ["s3cret.one", "\ufeffs3cret.one \r\n\r\n", "Bearer s3cret.one\n"])
def test_a_token_as_people_save_it(text, tokens, tmp_path):
    (tmp_path / "token").write_text(text)
    assert "bearer token" in passed(ATLAS_TOKEN_FILE=str(tmp_path / "token"))["login"]


@pytest.mark.parametrize(
    ("token", "subject"), [("s3cret.old", "login"), ('"s3cret.one"', "settings"), ("s3cret\nX: y", "settings")]
)
def test_a_bad_token_is_diagnosed_and_not_shown(token, subject, tokens):
    line = failure(subject, ATLAS_TOKEN=token)
    assert "ATLAS_TOKEN" in line
    assert "s3cret" not in line


def test_a_token_in_place_of_its_file_is_not_shown(tokens):
    assert "s3cret" not in failure("settings", ATLAS_TOKEN_FILE="s3cret.one")


def test_a_token_file_that_is_renewed_in_mid_import(tokens, proxy, cluster, clean, tmp_path):
    file, gateway = tmp_path / "token", proxy.fault
    file.write_text("s3cret.one")

    def expire_at_the_hosts(request, relay):
        if "nutch_host" in request.entity_types:
            file.write_text("s3cret.two")
            tokens.clear()
            tokens.add("s3cret.two")
        return gateway(request, relay)

    proxy.fault = expire_at_the_hosts
    import_into(cluster, "research", env={"ATLAS_TOKEN_FILE": str(file)})
    assert tokens == {"s3cret.two"}
    assert cluster.contents() == clean["research"]


def test_netrc_is_never_used(proxy, atlas_server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text(f"default login {atlas_server.username} password {atlas_server.password}\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    failure("login", "--atlas-url", proxy.url)
    failure("login", "--atlas-url", proxy.url, ATLAS_TOKEN="t")
    assert [request.headers.get("Authorization") for request in proxy.requests] == [None, "Bearer t"]


@pytest.mark.usefixtures("password")
@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_named_and_not_followed(status, proxy, atlas_server):
    with running_proxy(atlas_server.url) as elsewhere:
        location = f"{elsewhere.url}/login;jsessionid=s3cret?token=s3cret"
        proxy.fault = lambda request, relay: Reply(status, headers=(("Location", location),))
        line = failure("login", "--atlas-url", proxy.url)
    assert elsewhere.requests == []
    assert f"redirects to {elsewhere.url}/login," in line


def test_with_no_terminal_nothing_is_asked_or_sent(proxy):
    result = run("model", "install", "--atlas-url", proxy.url, env={"ATLAS_USERNAME": "ada"}, input="typed\n", code=2)
    assert "ATLAS_PASSWORD" in result.stderr
    assert proxy.requests == []


def test_on_a_terminal_the_login_is_asked_for_and_the_password_not_shown(atlas_server):
    def shown_until(text):
        shown = b""
        while text not in shown:
            assert select.select([keyboard], [], [], 60)[0], shown
            shown += os.read(keyboard, 4096)
        return shown

    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "nutch_bridge", "check", "--atlas-url", atlas_server.url]
    with subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True) as process:
        try:
            for question, answer in ((b"user name", atlas_server.username), (b"password", atlas_server.password)):
                shown_until(question)
                os.write(keyboard, f"{answer}\n".encode())
            assert atlas_server.password.encode() not in shown_until(b"Logged in as admin")
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
