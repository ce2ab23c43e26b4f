"""From seeds to crawl to index, in a real Atlas."""

import json
from dataclasses import replace

import pytest

from nutch_bridge.catalog.coverage import Gap
from nutch_bridge.catalog.crawl import Agent, Index
from tests.atlas.catalogs import SOURCES, catalog_of
from tests.atlas.cluster import changed, live
from tests.cli.program import run, run_json
from tests.synthetic import datum, write_crawldb

PAGES = Index("pages", "Solr", "http://solr/pages", (("content", "body"),))


def news(*indexes, hosts=("a.org",), **fields):
    seeds = {"sources": replace(SOURCES, seeds="/seeds"), "seed_count": 1}
    return catalog_of(dict.fromkeys(hosts, 1), **{"indexes": indexes} | seeds | fields)


def flows(cluster, crawl_id="news"):
    """Each live process next to a crawl, as the names of its inputs and the types and names of its outputs."""
    crawl = cluster.entity("nutch_crawl", crawl_id)
    links = live(crawl, "outputFromProcesses") + live(crawl, "inputToProcesses")
    processes = [cluster.server.get(f"/entity/guid/{link['guid']}")["entity"] for link in links]
    return sorted(
        " ".join([*(i["displayText"] for i in live(p, "inputs")), ">"])
        + "".join(f" {o['typeName']}:{o['displayText']}" for o in live(p, "outputs"))
        for p in processes
    )


INJECT = "news-seeds > nutch_crawl:news"
TO_PAGES = "news > nutch_index:pages"


def index_writer_job(cluster, name):
    inputs = [{"typeName": "nutch_crawl", "guid": cluster.entity("nutch_crawl", "news")["guid"]}]
    ends = {"inputs": inputs, "outputs": [cluster.post("DataSet", "pages")]}
    cluster.post("nutch_index_process", name, ends, operationType="INDEX")
    return ends["outputs"][0]["guid"]


def test_a_saved_catalog_publishes_what_the_configuration_says(cluster, conf, tmp_path, writes):
    (tmp_path / "seeds.txt").write_text("http://a.org/\n")
    crawl = write_crawldb(tmp_path / "crawl", {"http://a.org/": datum()})
    env = cluster.server.settings | {"NUTCH_BRIDGE_CLUSTER": cluster.name}
    command = ("import", "-c", "news", "-d", crawl, "-s", tmp_path / "seeds.txt", "--nutch-conf", conf)
    run(*command, "--offline", env=env)
    assert run_json("publish", "-c", "news", env=env)["atlas"]["changes"]["index processes"]["created"] == 2
    assert not any(b"s3cret" in request.body for request in writes)

    assert flows(cluster) == ["news > nutch_index:fetched-pages", TO_PAGES, INJECT]
    stored = cluster.entity("nutch_crawl", "news")["attributes"]
    assert (stored["agentName"], stored["robotsAllowlist"]) == ("newsbot", "wiki.example.org")
    assert cluster.entity("nutch_index", "fetched-pages")["attributes"]["location"] == "broker:9092"
    process = cluster.entity("nutch_index_process", "news/index/pages")["attributes"]
    assert "not observed" in process["queryText"]
    [mapping] = json.loads(process["columnMapping"])
    assert mapping["DatasetMapping"] == {"Source": f"news@{cluster.name}", "Sink": f"pages@{cluster.name}"}
    assert {"Source": "content", "Sink": "body"} in mapping["ColumnMapping"]

    writes.clear()
    run(*command, env=env)
    run(*command[:5], env=env)
    run(*command[:5], "--index", "pages", "--index", "fetched-pages", env=env)
    assert writes == []


def test_a_new_declaration_replaces_the_old(cluster):
    cluster.publish(news(PAGES, Index("old/one@x"), agent=Agent("bot", robots_allowlist="a.org")))
    result = cluster.publish(news(replace(PAGES, columns=()), agent=Agent("bot")))
    assert changed(result) == {"crawls updated": 1, "index processes updated": 1, "index processes removed": 1}
    assert flows(cluster) == [TO_PAGES, INJECT]
    assert cluster.entity("nutch_crawl", "news")["attributes"]["robotsAllowlist"] is None


@pytest.mark.parametrize("first", ["writer", "bridge"])
def test_the_index_writer_and_the_bridge_share_one_index(cluster, first):
    cluster.publish(news(PAGES) if first == "bridge" else news())
    guid = index_writer_job(cluster, "job")
    cluster.publish(news(PAGES))
    for name in ("job", "news/index/pages"):
        assert [link["guid"] for link in live(cluster.entity("nutch_index_process", name), "outputs")] == [guid]
    assert changed(cluster.publish(news(PAGES))) == {}
    assert changed(cluster.publish(news()))["index processes removed"] == 1
    assert cluster.linked("news", "inputToProcesses").keys() == {"job"}


def test_remove_takes_the_crawls_own_processes_alone(cluster):
    cluster.publish(news(PAGES))
    cluster.publish(news(PAGES, crawl_id="research"))
    index_writer_job(cluster, "job")
    cluster.remove("news")
    assert cluster.entity("nutch_inject_process", "news/inject") is None
    assert cluster.entity("nutch_index_process", "news/index/pages") is None
    assert cluster.entity("nutch_index_process", "job")
    assert "research > nutch_index:pages" in flows(cluster, "research")
    cluster.publish(news(PAGES))
    assert flows(cluster) == [TO_PAGES, INJECT]


def test_lineage_that_someone_deleted_is_restored(cluster):
    cluster.publish(news(PAGES))

    def edge(end):
        return live(cluster.entity("nutch_index_process", "news/index/pages"), end)[0]["relationshipGuid"]

    for path in (
        lambda: f"/relationship/guid/{edge('inputs')}",
        lambda: f"/relationship/guid/{edge('outputs')}",
        lambda: f"/entity/guid/{cluster.entity('nutch_index', 'pages')['guid']}",
        lambda: f"/entity/guid/{cluster.entity('nutch_crawl', 'news')['guid']}",
    ):
        cluster.send("DELETE", path())
        cluster.publish(news(PAGES))
        assert flows(cluster) == [TO_PAGES, INJECT]
        assert changed(cluster.publish(news(PAGES))) == {}


@pytest.mark.parametrize("then", ["import", "import with a gap", "remove"])
def test_nothing_is_left_loose_after_someone_deletes_the_crawl(cluster, then):
    cluster.publish(news(PAGES, hosts=["a.org", "leaves.org"]))
    cluster.publish(news(PAGES, crawl_id="research", hosts=["leaves.org"]))
    cluster.send("DELETE", f"/entity/guid/{cluster.entity('nutch_crawl', 'news')['guid']}")
    if then == "remove":
        cluster.remove("news")
    else:
        later = catalog_of({"a.org": 1}, gaps=[Gap("hostdb", "cut short")] if "gap" in then else [])
        cluster.publish(later)
        assert cluster.metrics().keys() == ({"a.org", "leaves.org"} if "gap" in then else {"a.org"})
        assert flows(cluster) == [TO_PAGES]
        assert changed(cluster.publish(later)) == {}
    assert bool(cluster.entity("nutch_host_metrics", "news/leaves.org")) == ("gap" in then)
    assert bool(cluster.entity("nutch_index_process", "news/index/pages")) == (then != "remove")
    assert cluster.entity("nutch_inject_process", "news/inject") is None
    assert cluster.metrics("research").keys() == {"leaves.org"}


def test_an_index_may_have_its_crawls_name(cluster):
    cluster.publish(news(Index("news")))
    assert flows(cluster) == ["news > nutch_index:news", INJECT]
    assert changed(cluster.publish(news(Index("news")))) == {}


def test_the_standard_model_has_a_plain_dataset_that_never_overwrites_a_crawl(cluster):
    cluster.publish(news(crawl_id="research"))
    catalog = news(PAGES, Index("news"), Index("research"))
    undone = cluster.publish(catalog, model="standard").undone
    assert [report.split(" is ")[0] for report in undone] == ["The index news", "The index research"]
    assert flows(cluster) == ["news > DataSet:pages"]
    assert changed(cluster.publish(catalog, model="standard")) == {}


def test_a_tag_on_a_site_reaches_its_crawls_and_their_indexes_and_no_other_host(cluster):
    cluster.publish(news(PAGES, hosts=["www.a.org", "b.org", "c.org"]))
    cluster.publish(news(Index("shops"), crawl_id="retail", hosts=["c.org"]))
    tags = {key: f"{key[0]}_{cluster.name}" for key in [("nutch_host", "b.org"), ("nutch_domain", "a.org")]}
    cluster.send("POST", "/types/typedefs", {"classificationDefs": [{"name": tag} for tag in tags.values()]})
    for key, tag in tags.items():
        cluster.send("POST", f"/entity/guid/{cluster.entity(*key)['guid']}/classifications", [{"typeName": tag}])
    cluster.publish(news(Index("papers"), crawl_id="later", hosts=["b.org", "c.org"]))

    def tagged_through(type_name, name):
        found = cluster.entity(type_name, name).get("classifications", [])
        return {tag["typeName"].split("_")[1] for tag in found}

    assert tagged_through("nutch_crawl", "news") == tagged_through("nutch_index", "pages") == {"host", "domain"}
    assert tagged_through("nutch_crawl", "later") == tagged_through("nutch_index", "papers") == {"host"}
    for key in [("nutch_host", "c.org"), ("nutch_crawl", "retail"), ("nutch_index", "shops")]:
        assert tagged_through(*key) == set()
