"""Through a real nginx, laid out as Cloudera's Knox is."""

import socket
import ssl
import threading
from contextlib import ExitStack, suppress

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from tests.atlas.rest.commands import failure, import_into, passed
from tests.rigs.nginx import running_nginx

pytestmark = pytest.mark.usefixtures("password")


@pytest.fixture(scope="module")
def knox(atlas_server):
    with running_nginx(atlas_server.url, prefix="/lake/cdp-proxy-api/atlas") as nginx:
        yield nginx


@pytest.fixture(scope="module")
def mutual(atlas_server):
    with running_nginx(atlas_server.url, wants_certificate=True) as nginx:
        yield nginx


def reaching(nginx, ending=""):
    return "--atlas-url", nginx.url + ending, "--ca-bundle", nginx.ca_bundle


def test_an_import_through_a_knox_url(knox, cluster, clean):
    result = import_into(cluster, "research", *reaching(knox, "/api/atlas/v2/"))
    assert cluster.contents() == clean["research"]
    assert "/lake/cdp-proxy/atlas/index.html#!/detailPage/" in result["atlas"]["crawl_url"]


@pytest.mark.parametrize("ending", ["", "/", "/api/atlas", "/api/atlas/v2"])
def test_each_ending_of_the_url(knox, ending):
    assert passed(*reaching(knox, ending))["connection"] == f"{knox.url} answers."


def test_a_wrong_prefix(knox):
    assert "404" in failure("connection", *reaching(knox), "--atlas-url", knox.url.replace("lake", "pond"))


def test_an_unknown_authority_is_refused(knox, mutual):
    assert "--ca-bundle" in failure("connection", "--atlas-url", knox.url)
    assert "not trusted" in failure("connection", "--atlas-url", knox.url, "--ca-bundle", mutual.ca_bundle)


def test_the_bundle_beats_the_variable_of_requests(knox, mutual):
    passed("--atlas-url", knox.url, REQUESTS_CA_BUNDLE=str(knox.ca_bundle))
    passed(*reaching(knox), REQUESTS_CA_BUNDLE=str(mutual.ca_bundle))


def test_a_certificate_for_another_host_is_refused(knox):
    url = knox.url.replace("127.0.0.1", "localhost")
    assert "another host" in failure("connection", *reaching(knox), "--atlas-url", url)


def test_the_wrong_scheme(knox, atlas_server):
    assert "use http://" in failure("connection", "--atlas-url", atlas_server.url.replace("http:", "https:"))
    assert "use https://" in failure("connection", "--atlas-url", knox.url.replace("https:", "http:"))


def test_a_client_certificate_in_two_files_or_one(mutual, tmp_path):
    passed(*reaching(mutual), "--client-cert", mutual.client_cert, "--client-key", mutual.client_key)
    (tmp_path / "both.pem").write_bytes(mutual.client_key.read_bytes() + mutual.client_cert.read_bytes())
    passed(*reaching(mutual), ATLAS_CLIENT_CERT=str(tmp_path / "both.pem"))


def test_no_client_certificate_or_a_strangers(mutual, knox):
    assert "--client-cert" in failure("connection", *reaching(mutual))
    strangers = "--client-cert", knox.client_cert, "--client-key", knox.client_key
    assert "does not accept" in failure("connection", *reaching(mutual), *strangers)


def test_a_server_that_refuses_during_the_handshake(tmp_path):
    """As Atlas's own Jetty does. nginx finishes it, and refuses with a page."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    context.verify_mode = ssl.CERT_REQUIRED

    def refuse():
        client = context.wrap_socket(listener.accept()[0], server_side=True, do_handshake_on_connect=False)
        held.enter_context(client)
        with suppress(ssl.SSLError):
            client.do_handshake()

    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as held:
        threading.Thread(target=refuse, daemon=True).start()
        url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        assert "--client-cert" in failure("connection", "--atlas-url", url, "--ca-bundle", tmp_path / "ca.pem")


def test_files_that_cannot_serve_are_wrong_settings(mutual, knox, tmp_path):
    def refusal(*flags):
        return failure("settings", *reaching(mutual), *flags)

    key = serialization.load_pem_private_key(mutual.client_key.read_bytes(), None)
    locked = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"x")
    (tmp_path / "locked.key").write_bytes(key.private_bytes(*locked))

    assert "No such file" in refusal("--ca-bundle", tmp_path / "absent")
    assert "PEM certificates" in refusal("--ca-bundle", mutual.client_key)
    assert "needs --client-cert" in refusal("--client-key", mutual.client_key)
    assert "its own key" in refusal("--client-cert", mutual.client_cert, "--client-key", knox.client_key)
    assert "encrypted" in refusal("--client-cert", mutual.client_cert, "--client-key", tmp_path / "locked.key")
