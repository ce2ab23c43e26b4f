"""What Atlas 2.2 to 2.5 do differently, through a proxy that reshapes the replies of the real 2.1."""

import json
from dataclasses import replace

import pytest

from nutch_bridge.atlas.diagnosis import diagnose
from nutch_bridge.atlas.errors import ForbiddenError
from nutch_bridge.atlas.lineage import lineage
from nutch_bridge.atlas.sync import edges
from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.cluster import Cluster, changed, column
from tests.atlas.pipelines import derive, process, reference
from tests.rigs.proxy import Reply, running_proxy


@pytest.fixture
def proxy(cluster):
    with running_proxy(cluster.server.url) as proxy:
        yield proxy


@pytest.fixture
def later(cluster, proxy):
    """The same cluster, through the proxy."""
    return Cluster(replace(cluster.server, url=proxy.url), cluster.name)


def reshaping(changes, otherwise=lambda request, relay: relay(request)):
    """`changes` maps a part of a path to a function from the server's JSON to the proxy's."""

    def fault(request, relay):
        for part, change in changes.items():
            if part in request.path and not request.is_write:
                reply = relay(replace(request, headers=request.headers | {"Accept-Encoding": "identity"}))
                return replace(reply, body=json.dumps(change(json.loads(reply.body))).encode())
        return otherwise(request, relay)

    return fault


VERSION = {"/admin/version": lambda body: body | {"Version": "2.5.0"}}


def test_a_user_without_type_read_is_told_so_by_every_command(cluster, later, proxy):
    cluster.publish(catalog_of({"a.org": 1}))
    proxy.fault = reshaping(VERSION | {"/types/typedefs": lambda body: {kind: [] for kind in body}})
    assert [finding.subject for finding in diagnose(later.connection) if "type-read" in finding.message] == ["model"]
    assert not diagnose(later.connection)[-1].ok
    for command in (lambda: later.publish(catalog_of({"a.org": 2})), lambda: later.remove("news")):
        with pytest.raises(ForbiddenError, match="type-read"):
            command()
    assert proxy.writes == []


def test_known_hosts_carry_their_edges_where_the_server_appends(cluster, later, proxy):
    def appending(request, relay):
        body = json.loads(request.body or "{}")
        for host in body.get("entities", []):
            for crawl in host.get("relationshipAttributes", {}).pop("crawls", []):
                ends = {"end1": {"guid": crawl["guid"]}, "end2": {"guid": host["guid"]}}
                if host["attributes"]["hostname"] not in cluster.edges("research"):
                    cluster.send("POST", "/relationship", crawl["relationshipAttributes"] | ends)
        return relay(replace(request, body=json.dumps(body).encode()) if body else request)

    first, second = numbered(range(30), 5), numbered(range(30), 7)
    cluster.publish(catalog_of(first))
    proxy.fault = reshaping(VERSION, appending)
    assert later.publish(catalog_of(second, crawl_id="research")).undone == ()
    assert (column(cluster.edges("news")), column(cluster.edges("research"))) == (first, second)
    assert not [request for request in proxy.writes if "/relationship" in request.path or b'"hosts"' in request.body]


def test_a_server_that_only_claims_to_append_costs_no_crawl_an_edge(cluster, later, proxy):
    def replacing(request, relay):
        """A later release replaces the list only if the option is off, so there the proxy deletes the old edges."""
        for host in json.loads(request.body or "{}").get("entities", []):
            if "crawls" in host.get("relationshipAttributes", {}):
                old = cluster.linked("news", "hosts")[host["attributes"]["hostname"]]
                cluster.send("DELETE", f"/relationship/guid/{old['relationshipGuid']}")
        return relay(request)

    first, second = numbered(range(edges._FEW + 4), 5), numbered(range(edges._FEW + 4), 7)
    cluster.publish(catalog_of(first))
    proxy.fault = reshaping(VERSION, replacing)
    assert later.publish(catalog_of(second, crawl_id="research")).undone == ()
    assert (column(cluster.edges("news")), column(cluster.edges("research"))) == (first, second)


def test_null_entries_in_relationship_lists_are_passed_over(cluster, later, proxy):
    def with_nulls(body):
        for entity in body.get("entities", []):
            for value in entity.get("relationshipAttributes", {}).values():
                if isinstance(value, list):
                    value.append(None)
        return body

    cluster.publish(catalog_of({"a.org": 1}, segments=["1"]))
    proxy.fault = reshaping({"/entity/bulk": with_nulls})
    assert changed(later.publish(catalog_of({"a.org": 1}, segments=["1"]))) == {}
    assert changed(later.remove("news"))["host edges removed"] == 1


def test_the_replay_of_a_hard_delete_is_no_failure(cluster, later, proxy):
    def gone(request, relay):
        reply = relay(request)
        is_delete = request.method == "DELETE" and "/relationship" in request.path
        return Reply(404, b'{"errorCode": "ATLAS-404-00-00C", "errorMessage": "not found"}') if is_delete else reply

    cluster.publish(catalog_of({"a.org": 1, "b.org": 1}))
    proxy.fault = gone
    assert later.publish(catalog_of({"a.org": 1})).undone == ()
    assert cluster.edges().keys() == {"a.org"}


def test_lineage_that_atlas_cuts_short_is_still_whole(cluster, later, proxy, monkeypatch):
    monkeypatch.setattr("nutch_bridge.atlas.lineage._SURELY_WHOLE", 2)
    cluster.publish(catalog_of({"a.org": 1}))
    for number in range(3):
        index = derive(cluster, f"index{number}", reference(cluster, "nutch_crawl", "news"))
        for table in range(3):
            derive(cluster, f"table{number}{table}", index)
    proxy.fault = reshaping({"/lineage/": lambda body: body | {"relations": body["relations"][:2]}})
    found = lineage("news", later.connection, cluster=cluster.name, direction="downstream")
    assert sum(not node.is_process for node in found.nodes) == 1 + 3 + 9


def test_a_process_that_atlas_deletes_with_its_last_output_is_announced(cluster, later, proxy):
    cluster.publish(catalog_of({"a.org": 1}, segments=["1", "2"]))
    source, first, second = (
        cluster.post("DataSet", "feed"),
        *(reference(cluster, "nutch_segment", f"news.{n}") for n in "12"),
    )
    process(cluster, "fetch-1", [source], [first])
    process(cluster, "fetch-both", [source], [first, second])
    proxy.fault = reshaping(VERSION)
    [note] = later.publish(catalog_of({"a.org": 1}, segments=["2"]), dry_run=True).notes
    assert f"also deletes the Process fetch-1@{cluster.name}" in note
    assert len(later.remove("news", dry_run=True).notes) == 2
