"""SPNEGO, against a real KDC and an Atlas of its own."""

import sys
import time
from importlib.util import find_spec

import pytest

from nutch_bridge.atlas.kerberos import Kerberos
from tests.atlas.rest.cluster import Cluster
from tests.atlas.rest.commands import failure, import_into, passed
from tests.rigs import programs
from tests.rigs.atlas import running_atlas
from tests.rigs.proxy import Reply, running_proxy


def by_name(url):
    return url.replace("127.0.0.1", "localhost")


@pytest.fixture(scope="module")
def kerberized(kdc):
    if not find_spec("gssapi"):
        raise programs.MissingPrerequisite("gssapi is not installed: apt-get install libkrb5-dev, then scripts/check")
    properties = {
        "atlas.authentication.method.kerberos": "true",
        "atlas.authentication.method.kerberos.principal": f"HTTP/localhost@{kdc.realm}",
        "atlas.authentication.method.kerberos.keytab": str(kdc.keytab("HTTP/localhost")),
        "atlas.authentication.method.kerberos.name.rules": "DEFAULT",
        "atlas.authentication.principal": f"atlas/localhost@{kdc.realm}",
        "atlas.authentication.keytab": str(kdc.keytab("atlas/localhost")),
    }
    with running_atlas(properties=properties, jvm_options=[kdc.jvm_option]) as server:
        yield server


@pytest.fixture(autouse=True)
def _in_the_realm_with_no_ticket(kdc, kerberized, monkeypatch):
    for name, value in {**kdc.settings, "ATLAS_URL": by_name(kerberized.url)}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def cluster(kerberized, tmp_path):
    return Cluster(kerberized, tmp_path)


@pytest.fixture
def java_bridges_property(tmp_path, monkeypatch):
    (tmp_path / "atlas-application.properties").write_text("atlas.authentication.method.kerberos=true\n")
    monkeypatch.setenv("ATLAS_CONF_DIR", str(tmp_path))


def author(cluster):
    crawl = cluster.atlas.entity("nutch_crawl", f"research@{cluster.name}")
    assert crawl["attributes"]["urlCount"] == 533
    return crawl["createdBy"]


@pytest.mark.usefixtures("java_bridges_property")
def test_the_property_switches_to_the_ticket_cache(kdc, cluster):
    import_into(cluster, "research", env=kdc.login("alice"))
    assert author(cluster) == "alice"


def test_a_keytab_needs_no_kinit_and_leaves_the_users_ticket_alone(kdc, cluster):
    alice = kdc.login("alice")
    import_into(cluster, "research", "--keytab", kdc.keytab("nutch"), env=alice)
    assert author(cluster) == "nutch"
    assert passed("--kerberos", **alice)["login"] == f"Logged in as alice@{kdc.realm}, by Kerberos."


@pytest.mark.usefixtures("java_bridges_property")
def test_a_missing_ticket_says_so_and_a_password_can_stand_in(kerberized):
    assert "no Kerberos ticket" in (line := failure("login"))
    assert "kinit" in line
    assert passed("--no-kerberos", **kerberized.settings)["login"] == "Logged in as admin."


def test_an_expired_ticket(kdc, tmp_path):
    cache = f"FILE:{tmp_path}/ticket"
    programs.run(*kdc.command("kinit"), "-l", "1s", "-c", cache, "-kt", kdc.keytab("alice"), "alice")
    time.sleep(2)
    assert "expired" in (line := failure("login", "--kerberos", KRB5CCNAME=cache))
    assert "kinit" in line


def test_a_keytabs_ticket_is_renewed_when_it_has_expired(kdc):
    login = Kerberos(kdc.keytab("brief"))
    programs.run(*kdc.command("kadmin.local"), "modprinc", "-maxlife", "3s", "brief")
    login.authorization("localhost")
    time.sleep(4)
    assert login.authorization("localhost").startswith("Negotiate ")


def test_a_url_that_is_not_the_principals_host(kdc, kerberized):
    line = failure("login", "--kerberos", "--atlas-url", kerberized.url, **kdc.login("alice"))
    assert "HTTP/127.0.0.1" in line
    assert "not found in Kerberos database" in line


def test_keytabs_that_do_not_serve(kdc, tmp_path):
    assert "missing" in failure("settings", "--keytab", tmp_path / "absent")
    assert "klist -k" in failure("login", "--keytab", kdc.keytab("nutch"), "--principal", "alice")
    (tmp_path / "text").write_text("not a keytab")
    assert "klist -k" in failure("login", "--keytab", tmp_path / "text")


def test_a_refusal_with_no_login_mentions_kerberos():
    assert "--kerberos" in failure("login")


def test_a_request_that_was_sent_twice_gets_a_new_header(kdc, kerberized):
    """The server takes a header once, and the first reply, with its cookie, is lost."""
    with running_proxy(kerberized.url) as proxy:

        def lose_the_first_reply(request, relay):
            reply = relay(request)
            return Reply(503) if len(proxy.requests) == 1 else reply

        proxy.fault = lose_the_first_reply
        assert "alice" in passed("--kerberos", "--atlas-url", by_name(proxy.url), **kdc.login("alice"))["login"]


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gssapi", None)
    assert "pip install '.[kerberos]'" in failure("settings", "--kerberos")
