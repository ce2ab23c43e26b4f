"""Atlas is shared with stewards, with Nutch's index writer and with other imports."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.cluster import changed, column, live

ENTITIES = [
    ("nutch_crawl", "news"),
    ("nutch_segment", "news.1"),
    ("nutch_domain", "a.org"),
    ("nutch_host", "a.org"),
    ("nutch_host_metrics", "news/a.org"),
]


def test_a_stewards_work_survives(cluster):
    cluster.publish(catalog_of({"a.org": 1}, segments=["1"]))
    tag = f"tag_{cluster.name}"
    cluster.send("POST", "/types/typedefs", {"classificationDefs": [{"name": tag}]})
    glossary = cluster.send("POST", "/glossary", {"name": cluster.name})
    term = cluster.send("POST", "/glossary/term", {"name": "News", "anchor": {"glossaryGuid": glossary["guid"]}})
    for key in ENTITIES:
        guid = cluster.entity(*key)["guid"]
        for attribute in ("description", "owner"):
            cluster.send("PUT", f"/entity/guid/{guid}?name={attribute}", f"Ada's {attribute}")
        cluster.send("POST", f"/entity/guid/{guid}/classifications", [{"typeName": tag, "propagate": False}])
        cluster.send("PUT", f"/entity/guid/{guid}/labels", ["reviewed"])
        cluster.send("POST", f"/glossary/terms/{term['guid']}/assignedEntities", [{"guid": guid}])

    later = catalog_of({"a.org": {"fetched_count": 2, "protocol": "https"}}, segments=["1"], state="fetched")
    assert changed(cluster.publish(later)).keys() == {
        f"{kind} updated" for kind in ("crawls", "segments", "hosts", "host edges", "host metrics")
    }
    for key in ENTITIES:
        entity = cluster.entity(*key)
        assert entity["attributes"]["description"] == "Ada's description"
        assert entity["attributes"]["owner"] == "Ada's owner"
        assert [found["typeName"] for found in entity["classifications"]] == [tag]
        assert entity["labels"] == ["reviewed"]
        assert [link["displayText"] for link in live(entity, "meanings")] == ["News"]


def test_the_index_writers_work_survives(cluster):
    cluster.publish(catalog_of({"stays.org": 1, "leaves.org": 1}))
    for hostname in cluster.edges():
        cluster.mark_indexed("news", hostname, 7)
    crawl = {"typeName": "nutch_crawl", "guid": cluster.entity("nutch_crawl", "news")["guid"]}
    ends = {"inputs": [crawl], "outputs": [cluster.post("DataSet", "pages")]}
    cluster.post("nutch_index_process", "job-1", ends, operationType="INDEX")

    later = catalog_of({"stays.org": 2})
    cluster.publish(later)
    edges = cluster.edges()
    assert column(edges, "indexedCount") == {"stays.org": 7, "leaves.org": 7}
    assert column(edges, "lastIndexedTime") == dict.fromkeys(edges, 1_700_000_000_000)
    assert column(edges) == {"stays.org": 2, "leaves.org": None}
    assert cluster.metrics().keys() == {"stays.org"}
    assert cluster.linked("news", "inputToProcesses").keys() == {"job-1"}
    assert changed(cluster.publish(later)) == {}


@pytest.mark.parametrize("key", ENTITIES, ids=lambda key: key[0])
def test_what_someone_deleted_is_restored(cluster, key):
    catalog = catalog_of({"a.org": 3}, segments=["1"])
    cluster.publish(catalog)
    cluster.send("DELETE", f"/entity/guid/{cluster.entity(*key)['guid']}")
    cluster.publish(catalog)
    assert column(cluster.edges()) == column(cluster.metrics()) == {"a.org": 3}
    assert cluster.linked("news", "segments").keys() == {"1"}
    metrics = cluster.entity("nutch_host_metrics", "news/a.org")
    assert [len(live(metrics, end)) for end in ("host", "domain", "crawl")] == [1, 1, 1]
    assert len(live(cluster.entity("nutch_host", "a.org"), "domain")) == 1
    assert changed(cluster.publish(catalog)) == {}


def test_a_deleted_relationship_is_restored(cluster):
    catalog = catalog_of({"a.org": 3})
    cluster.publish(catalog)
    [link] = live(cluster.entity("nutch_host", "a.org"), "domain")
    cluster.send("DELETE", f"/relationship/guid/{link['relationshipGuid']}")
    cluster.publish(catalog)
    assert len(live(cluster.entity("nutch_host", "a.org"), "domain")) == 1


def test_two_crawls_started_at_once_both_end_complete(cluster):
    crawls = {"news": numbered(range(12), 1), "research": numbered(range(3, 15), 2)}
    start = Barrier(2)

    def run(crawl_id):
        start.wait()
        return cluster.publish(catalog_of(crawls[crawl_id], crawl_id=crawl_id))

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, crawls))
    assert sum(result.changes["hosts"].created for result in results) == 15
    for crawl_id, hosts in crawls.items():
        assert column(cluster.edges(crawl_id)) == column(cluster.metrics(crawl_id)) == hosts


def test_a_host_that_another_machine_makes_in_mid_import_keeps_that_machines_edge(cluster):
    def other_machine(stage, done, total):
        if stage == "Writing hosts" and not done:
            crawl = cluster.post("nutch_crawl", "research", crawlId="research", clusterName=cluster.name)
            cluster.post("nutch_host", "a.org", {"crawls": [crawl]}, hostname="a.org", clusterName=cluster.name)

    cluster.publish(catalog_of({"a.org": 3, "b.org": 4}), progress=other_machine)
    assert column(cluster.edges()) == {"a.org": 3, "b.org": 4}
    assert cluster.edges("research").keys() == {"a.org"}
