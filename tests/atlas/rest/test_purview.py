"""No Purview can be run, so these hold the bridge's requests to Microsoft's SDK, and its results to Atlas's."""

import json
import sys
from dataclasses import replace

import pytest
from urllib3.util import Retry

from nutch_bridge import Connection, HostSelection, publish
from nutch_bridge.atlas.entra import ServicePrincipal
from nutch_bridge.atlas.logins import Anonymous
from nutch_bridge.errors import AtlasError, UsageError
from tests.atlas.catalogs import catalog_of
from tests.atlas.rest.cluster import HISTORY
from tests.atlas.rest.commands import failure, import_into, passed
from tests.atlas.rest.purview import CLIENT, SECRET, TENANT, PurviewFront, departures_from_the_sdk, json_reply
from tests.cli.program import run, run_json
from tests.rigs.nginx import running_nginx
from tests.rigs.proxy import Reply, Request

pytestmark = pytest.mark.usefixtures("_types_installed")

BULK = "/datamap/api/atlas/v2/entity/bulk"


@pytest.fixture
def purview(atlas_server, proxy, monkeypatch):
    proxy.fault = front = PurviewFront(atlas_server)
    with running_nginx(proxy.url) as nginx:
        settings = {"NUTCH_BRIDGE_PURVIEW": nginx.url, "AZURE_AUTHORITY_HOST": nginx.url}
        settings |= {"AZURE_TENANT_ID": TENANT, "AZURE_CLIENT_ID": CLIENT, "AZURE_CLIENT_SECRET": SECRET}
        # Without the last, azure-identity would also try the machine's managed identity.
        settings |= {"REQUESTS_CA_BUNDLE": nginx.ca_bundle, "AZURE_TOKEN_CREDENTIALS": "WorkloadIdentityCredential"}
        for name, value in settings.items():
            monkeypatch.setenv(name, str(value))
        front.connection = Connection.to_purview(nginx.url, ServicePrincipal(TENANT, CLIENT, SECRET, nginx.url))
        yield front
    assert front.departures == []


@pytest.fixture
def sync(purview, cluster):
    """Publishes a catalog of the given hosts."""
    options = {"cluster": cluster.name, "selection": HostSelection("all")}
    return lambda hosts, **more: publish(catalog_of(hosts), purview.connection, **options, **more)


def changed(request, change):
    body = json.loads(request.body)
    change(body)
    return replace(request, body=json.dumps(body).encode())


@pytest.mark.parametrize(
    ("method", "path", "body", "departure"),
    [
        ("POST", "/search/basic", b"", "no operation"),
        ("GET", "/types/typedefs?api-version=2023-09-01&servicetype=nutch", b"", "no parameter servicetype"),
        ("GET", "/entity/bulk?guid=1", b"", "api-version"),
        ("POST", "/types/typedefs", b'{"entityDefs": [{"attributeDefs": [{"indexType": 1}]}]}', "no field indexType"),
    ],
)
def test_the_front_refuses_what_only_atlas_has(method, path, body, departure):
    [found] = departures_from_the_sdk(Request(method, f"/datamap/api/atlas/v2{path}", {}, body))
    assert departure in found


@pytest.mark.parametrize(
    "account", ["Lake", "https://lake.purview.azure.com/", "https://lake.purview.azure.com/catalog/api/atlas/v2"]
)
def test_an_account_by_name_or_url(account):
    assert Connection.to_purview(account, Anonymous()).servers == ("https://lake.purview.azure.com/datamap",)


@pytest.mark.parametrize("account", ["other.test/x", "http://lake.test", "https://u:s3cret@lake.test", ""])
def test_what_is_no_account(account):
    with pytest.raises(UsageError, match="--purview takes"):
        Connection.to_purview(account, Anonymous())


def test_a_history_of_imports_ends_as_on_atlas(purview, proxy, cluster, clean):
    cluster.publish(HISTORY[0])
    for crawl in HISTORY[1:]:
        import_into(cluster, crawl, "--collection", "web")
    assert cluster.contents() == clean[HISTORY[-1]]

    posts = [write for write in proxy.writes if write.path.startswith(BULK) and write.method == "POST"]
    entities = [(entity, post) for post in posts for entity in json.loads(post.body)["entities"]]
    assert {(e["guid"].startswith("-"), "collectionId=web" in post.path) for e, post in entities} == {
        (True, True),
        (False, False),
    }
    assert not any({"crawls", "hosts"} & entity["relationshipAttributes"].keys() for entity, _ in entities)

    proxy.requests.clear()
    import_into(cluster, HISTORY[-1])
    assert [write.path for write in proxy.writes] == [f"/{TENANT}/oauth2/v2.0/token"]

    run("remove", "-c", "news", "--cluster", cluster.name, "--yes")
    assert [name for kind, name, *_ in cluster.contents() if kind == "nutch_crawl"] == ["research"]


def test_the_types_are_sent_in_purviews_form(purview, proxy):
    """The shared Atlas has them, so they are hidden, and the new ones go no further than the front."""

    def empty_account(request):
        return json_reply(200, json.loads(request.body or "{}"))

    proxy.fault = lambda request, relay: purview(request, empty_account)
    assert "nutch_crawl_hosts: new type" in run_json("model", "install")["changes"]
    assert b"nutch_crawl_hosts" in proxy.writes[-1].body


def test_an_update_sends_back_what_others_wrote(sync, proxy, cluster):
    sync({"a.example.org": 1})
    crawl = cluster.atlas.entity("nutch_crawl", f"news@{cluster.name}")
    [edge] = crawl["relationshipAttributes"]["hosts"]
    theirs = {"typeName": "nutch_crawl_hosts", "propagateTags": "NONE", "attributes": {"indexedCount": 7}}
    cluster.atlas.call("PUT", "/relationship", json=theirs | {"guid": edge["relationshipGuid"]})
    cluster.atlas.call("PUT", f"/entity/guid/{crawl['guid']}", params={"name": "owner"}, json="Ada")

    proxy.requests.clear()
    assert sync({"a.example.org": 2}).undone == ()
    [put] = (json.loads(write.body) for write in proxy.writes if write.method == "PUT")
    assert (put["attributes"]["indexedCount"], put["attributes"]["fetchedCount"]) == (7, 2)
    assert put["end1"]["guid"] == crawl["guid"]
    assert json.loads(proxy.writes[-1].body)["entities"][0]["attributes"]["owner"] == "Ada"


def test_edge_metrics_that_are_accepted_and_not_stored_are_reported(sync, purview, proxy):
    def without_edge_attributes(request, relay):
        is_edge = request.path.endswith("/relationship")
        return purview(changed(request, lambda body: body.update(attributes={})) if is_edge else request, relay)

    proxy.fault = without_edge_attributes
    [report] = sync({"a.example.org": 1}).undone
    assert "a.example.org" in report
    assert "--no-edge-metrics" in report
    assert sync({"a.example.org": 2}, edge_metrics=False).undone == ()


def test_a_removal_that_is_accepted_and_not_made_is_reported(sync, purview, proxy, cluster):
    sync({"a.example.org": 1})
    proxy.fault = lambda request, relay: Reply(204) if request.method == "DELETE" else purview(request, relay)
    result = run_json("remove", "-c", "news", "--cluster", cluster.name, "--yes", code=3)
    assert len(result["undone"]) == 3
    assert all("still there" in report for report in result["undone"])


def test_an_update_that_loses_relationships_stops_the_import(sync, purview, proxy):
    def lists_left_out_are_emptied(request, relay):
        if request.path.startswith(BULK) and request.entity_types == {"nutch_crawl"}:
            request = changed(request, lambda body: body["entities"][0]["relationshipAttributes"].update(hosts=[]))
        return purview(request, relay)

    sync({"a.example.org": 1})
    proxy.fault = lists_left_out_are_emptied
    with pytest.raises(AtlasError, match="lost some of its hosts"):
        sync({"a.example.org": 2})


def test_replays_need_neither_atlass_codes_nor_its_guids(sync, purview, proxy):
    def replayed(request, relay):
        reply = purview(request, relay)
        if request.path.endswith("/relationship"):
            return json_reply(409, {"errorCode": "Conflict", "errorMessage": "It exists"})
        return json_reply(200, {}) if request.path.startswith(BULK) and request.is_write else reply

    proxy.fault = replayed
    result = sync({"a.example.org": 1})
    assert (result.undone, result.changes["host edges"].created) == ((), 1)


def test_braces_are_escaped_as_purview_stores_them(sync, cluster):
    sync({"{x}.example.org": 1})
    assert cluster.atlas.entity("nutch_host", f"%7Bx%7D.example.org@{cluster.name}")
    assert sync({"{x}.example.org": 1}).changes["hosts"].unchanged == 1


def test_a_token_is_kept_until_it_is_refused(sync, purview):
    sync({"a.example.org": 1})
    assert len(purview.tokens) == 1
    purview.revoked.update(purview.tokens)
    assert sync({"a.example.org": 2}).undone == ()
    assert len(purview.tokens) == 2


def test_a_token_near_its_end_is_replaced_unasked(sync, purview):
    purview.lifetime = 60
    sync({}, dry_run=True)
    assert len(purview.tokens) > 1


def test_throttling_is_waited_out_and_at_last_named(purview, proxy, monkeypatch):
    waits, refusals = [], [10]
    monkeypatch.setattr(Retry, "sleep", lambda retry, reply=None: waits.append(retry.get_retry_after(reply)))

    def throttle(request, relay):
        if "/datamap" in request.path and len(waits) < refusals[0]:
            return Reply(429, headers=(("Retry-After", "7"),))
        return purview(request, relay)

    proxy.fault = throttle
    passed()
    assert waits == [7] * 10
    refusals[0] = 1000
    assert "throttling" in failure("connection")


def test_check(purview, proxy):
    assert passed(ATLAS_USERNAME="ada", ATLAS_PASSWORD="x")["login"] == f"Logged in as the service principal {CLIENT}."
    line = failure("login", AZURE_CLIENT_SECRET="wr0ng")
    assert "AADSTS7000215" in line
    assert "wr0ng" not in line
    assert "AZURE_TENANT_ID" in failure("settings", AZURE_TENANT_ID="")

    refusal = json_reply(403, {"error": {"code": "Unauthorized", "message": "Not authorized to access account"}})
    proxy.fault = lambda request, relay: purview(request, lambda _: refusal)
    assert "access account. The identity needs the Data Curator role" in failure("model")


def test_azure_identity(purview, tmp_path, monkeypatch):
    monkeypatch.delenv("AZURE_CLIENT_SECRET")
    monkeypatch.setenv("AZURE_FEDERATED_TOKEN_FILE", str(assertion := tmp_path / "assertion"))
    assertion.write_text(SECRET)
    assert passed()["login"] == "Logged in through azure-identity."
    assertion.write_text("wrong")
    assert "az login" in failure("login")
    monkeypatch.setitem(sys.modules, "azure.identity", None)
    assert "pip install '.[purview]'" in failure("settings")


def test_a_flag_chooses_between_atlas_and_purview(purview, atlas_server):
    assert "both set" in failure("settings", **atlas_server.settings)
    assert passed("--atlas-url", atlas_server.url, **atlas_server.settings)["login"] == "Logged in as admin."
    assert CLIENT in passed("--purview", purview.connection.urls[0], **atlas_server.settings)["login"]
    assert "needs --purview" in failure("settings", "--atlas-url", atlas_server.url, "--collection", "web")


def test_commands_that_need_atlas_say_so(purview, proxy, tmp_path):
    (tmp_path / "terms.csv").write_text("term,glossary\nNews,Web\n")
    for command in (["lineage", "news"], ["impact", "example.org"], ["terms", "export", tmp_path / "terms.csv"]):
        assert "works with Apache Atlas only" in run(*command, code=2).stderr
    assert proxy.requests == []
