"""One server's life, from no types through the Java bridge's to the extended model.

Types that have entities cannot be deleted, so this needs a server of its own, and its steps are one test.
"""

from dataclasses import replace

import pytest

from nutch_bridge import scan
from nutch_bridge.atlas.diagnosis import diagnose
from nutch_bridge.atlas.errors import ForbiddenError, TypesForbiddenError
from nutch_bridge.atlas.impact import impact
from nutch_bridge.atlas.model import install, typedefs
from nutch_bridge.errors import AtlasError
from tests import truth
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import Cluster, changed, column, live
from tests.rigs.atlas import running_atlas

NEXT_MONTH = int(truth.NOW.timestamp() + 30 * 86400) * 1000
REMEDY = "administrator must run `nutch-bridge model install`"


def test_from_an_empty_server_through_the_java_bridge_to_the_extended_model(writes):
    folder = truth.CRAWLS / "news-round4"
    news = scan(folder, "news", seeds=folder / "seeds", now=truth.NOW)
    with running_atlas(properties={"atlas.authorizer.impl": "simple"}) as server:
        admin = Cluster(server)
        login = {"username": server.steward_username, "password": server.steward_password}
        steward = Cluster(replace(server, **login), admin.name)

        an_empty_server_needs_an_administrator(admin, steward, news, writes)
        admin.send("POST", "/types/typedefs", a_sites_own_model())
        hosts = java_imports(admin)
        a_user_without_type_rights_corrects_the_java_bridge(steward, news, hosts)
        an_import_creates_types_but_alters_none(admin, news)
        install_merges_into_the_servers_types(admin, steward, news, writes)
        a_user_who_may_not_delete_still_updates(steward)


def an_empty_server_needs_an_administrator(admin, steward, news, writes):
    assert admin.publish(news, dry_run=True).changes["types"].created == 19
    assert len(install(admin.connection, model="standard", dry_run=True)) == 10
    with pytest.raises(AtlasError, match="has no crawl"):
        admin.remove("news")
    assert impact("example.org", admin.connection, cluster=admin.name).searched == {}
    assert writes == []
    assert REMEDY in diagnose(steward.connection)[-1].message
    with pytest.raises(TypesForbiddenError, match=REMEDY):
        steward.publish(news)


def a_sites_own_model():
    model = typedefs("standard")
    crawl = model["entityDefs"][0]
    crawl["attributeDefs"].append({"name": "costCentre", "typeName": "string", "isOptional": True})
    crawl["options"] = {"displayTextAttribute": "crawlId"}
    del model["entityDefs"][1]["serviceType"]
    return model


def java_imports(admin):
    """Its calls for round 2 and then for research, which takes the edges of the hosts that they share."""
    guids, cluster = {}, {"clusterName": admin.name}
    for crawl_id, dump in [("news", "news-round2"), ("research", "research")]:
        crawl = admin.post("nutch_crawl", crawl_id, crawlId=crawl_id, costCentre="42", **cluster)
        for hostname, counts in truth.host_counts(dump).items():
            if hostname.endswith(".example.org") and counts["fetched_count"]:
                metrics = {"fetchedCount": counts["fetched_count"], "lastFetchTime": NEXT_MONTH}
                edge = {"relationshipType": "nutch_crawl_hosts", "relationshipAttributes": {"attributes": metrics}}
                ends = {"domain": admin.post("nutch_domain", "example.org", **cluster), "crawls": [crawl | edge]}
                guids[hostname] = admin.post("nutch_host", hostname, ends, hostname=hostname, **cluster)["guid"]
    assert column(admin.edges("news"), "lastFetchTime")["wiki.example.org"] == NEXT_MONTH
    assert "www.example.org" not in admin.edges("news")
    return guids


def a_user_without_type_rights_corrects_the_java_bridge(steward, news, hosts):
    research = steward.edges("research")
    result = steward.publish(news)
    assert REMEDY in result.notes[-1]
    dump, edges = truth.host_counts("news-round4"), steward.edges("news")
    assert {host for host, counts in dump.items() if counts["fetched_count"]} <= edges.keys()
    assert column(edges) == {host: dump.get(host, {}).get("fetched_count", 0) for host in edges}
    assert edges["wiki.example.org"]["lastFetchTime"] < truth.NOW.timestamp() * 1000
    assert steward.edges("research") == research
    in_domain = live(steward.entity("nutch_domain", "example.org"), "hosts")
    assert {(link["displayText"], link["guid"]) for link in in_domain} >= hosts.items()
    assert result.undone == ()


def an_import_creates_types_but_alters_none(admin, news):
    before = admin.server.get("/types/typedef/name/nutch_crawl")["attributeDefs"]
    result = admin.publish(news)
    assert changed(result) == {"types created": 9, "host metrics created": len(admin.edges())}
    assert REMEDY in result.notes[-1]
    assert admin.server.get("/types/typedef/name/nutch_crawl")["attributeDefs"] == before


def install_merges_into_the_servers_types(admin, steward, news, writes):
    with pytest.raises(TypesForbiddenError, match=REMEDY):
        install(steward.connection)
    assert "nutch_seedlist: new supertype DataSet" in install(admin.connection)
    crawl_type = admin.server.get("/types/typedef/name/nutch_crawl")
    assert crawl_type["options"] == {"displayTextAttribute": "crawlId", "schemaElementsAttribute": "segments"}
    assert crawl_type["typeVersion"] == "1.0"

    assert steward.publish(news).notes == ()
    assert admin.linked("news", "outputFromProcesses").keys() == {"inject news"}
    crawl = admin.entity("nutch_crawl", "news")["attributes"]
    assert (crawl["costCentre"], crawl["hostCount"]) == ("42", len(news.hosts))
    writes.clear()
    assert (install(admin.connection), changed(steward.publish(news)), writes) == ([], {}, [])


def a_user_who_may_not_delete_still_updates(steward):
    steward.publish(catalog_of({"a.org": 1}, crawl_id="small", segments=["1"]))
    [report] = steward.publish(catalog_of({"a.org": 2}, crawl_id="small")).undone
    assert "small.1@" in report
    assert steward.entity("nutch_crawl", "small")["attributes"]["urlCount"] == 3
    with pytest.raises(ForbiddenError, match="delete"):
        steward.remove("small")
    assert column(steward.edges("small")) == {"a.org": 2}
