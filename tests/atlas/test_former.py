"""An index outlives its crawl: in `impact`, and for classifications."""

import pytest

from nutch_bridge.atlas.impact import impact
from nutch_bridge.catalog.crawl import Index
from tests import synthetic
from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.pipelines import derive, reference
from tests.atlas.sync.test_tags import classify
from tests.cli.program import run, run_json
from tests.rigs.atlas import eventually

BOTH, ONLY_B = {"www.a.org": 2, "b.org": 1}, {"b.org": 1}
PAGES, LATER = Index("pages"), Index("later")
WAYS_OUT = {
    "the host leaves": lambda cluster: cluster.publish(catalog_of(ONLY_B, indexes=(PAGES,)), force=True),
    "the index is undeclared": lambda cluster: cluster.publish(catalog_of(BOTH, indexes=())),
    "the crawl is removed": lambda cluster: cluster.remove("news"),
}


def formerly(cluster, site="a.org"):
    found = impact(site, cluster.connection, cluster=cluster.name)
    return {holding.crawl_id: [node.name for node in holding.datasets] for holding in found.formerly_held}


def tags(cluster, type_name, name):
    """For each classification, whether it is the entity's own."""
    entity = cluster.entity(type_name, name)
    return sorted(tag["entityGuid"] == entity["guid"] for tag in entity.get("classifications") or ())


@pytest.mark.parametrize("way", WAYS_OUT)
def test_the_index_is_named_and_keeps_the_classification(cluster, way):
    cluster.publish(catalog_of(BOTH, indexes=(PAGES,)))
    derive(cluster, "corpus", reference(cluster, "nutch_index", "pages"))
    classify(cluster, "nutch_domain", "a.org")
    assert eventually(lambda: tags(cluster, "DataSet", "corpus"), [False]) == [False]
    assert formerly(cluster) == {}

    assert any("pages@" in note and "verify-gone" in note for note in WAYS_OUT[way](cluster).notes)
    expected = {"news": ["pages", "corpus"]}
    assert eventually(lambda: formerly(cluster), expected) == expected
    assert True in tags(cluster, "nutch_index", "pages")
    assert tags(cluster, "DataSet", "corpus")
    if way == "the host leaves":
        assert eventually(lambda: tags(cluster, "nutch_crawl", "news"), []) == []
        assert formerly(cluster, "b.org") == {}

    index = cluster.entity("nutch_index", "pages")
    cluster.send("DELETE", f"/entity/guid/{index['guid']}/classification/tag_{cluster.name}")
    assert eventually(lambda: tags(cluster, "nutch_index", "pages") + tags(cluster, "DataSet", "corpus"), []) == []


def test_a_crawl_keeps_the_classification_of_a_domain_that_it_still_holds(cluster):
    cluster.publish(catalog_of(BOTH | {"blog.a.org": 1}))
    classify(cluster, "nutch_domain", "a.org")
    cluster.publish(catalog_of(BOTH), force=True)
    assert eventually(lambda: tags(cluster, "nutch_crawl", "news"), [False]) == [False]


def test_an_index_that_was_declared_after_the_host_left_is_not_named(cluster):
    cluster.publish(catalog_of(BOTH, indexes=(PAGES,)))
    WAYS_OUT["the host leaves"](cluster)
    cluster.publish(catalog_of(ONLY_B, indexes=(LATER,)))
    assert eventually(lambda: formerly(cluster), {"news": ["pages"]}) == {"news": ["pages"]}
    assert eventually(lambda: formerly(cluster, "b.org"), {"news": ["pages"]}) == {"news": ["pages"]}
    text = run("impact", "a.org", code=0).stdout
    assert "1 dataset formerly held it" in text
    assert f"pages@{cluster.name}" in text


def test_without_a_record_every_index_that_was_ever_declared_is_named(cluster):
    cluster.publish(catalog_of(BOTH, indexes=(PAGES,)), model="standard")
    cluster.publish(catalog_of(ONLY_B, indexes=(LATER,)), model="standard", force=True)
    assert eventually(lambda: formerly(cluster), {"news": ["later", "pages"]}) == {"news": ["later", "pages"]}


def test_many_hosts_are_recorded_in_pieces(cluster):
    hosts = {f"{'x' * 60}.{'y' * 60}-{name}": 1 for name in numbered(range(70))}
    cluster.publish(catalog_of(hosts, indexes=(PAGES,)))
    cluster.remove("news")

    def recorded():
        [holding] = impact("org", cluster.connection, cluster=cluster.name).formerly_held
        return holding.hostnames if holding.until else None

    assert eventually(recorded, sorted(hosts)) == sorted(hosts)


def test_older_runs_tell_of_a_crawl_that_is_not_in_atlas(cluster, tmp_path):
    for urls, index in ((["http://a.org/", "http://b.org/"], "pages"), (["http://b.org/"], "later")):
        crawl = synthetic.write_crawldb(tmp_path, dict.fromkeys(urls, synthetic.datum()))
        run("import", "-c", "news", "-d", crawl, "--index", index, "--offline")
    [holding] = run_json("impact", "a.org")["formerly_held"]
    assert (holding["hostnames"], [dataset["name"] for dataset in holding["datasets"]]) == (["a.org"], ["pages"])
