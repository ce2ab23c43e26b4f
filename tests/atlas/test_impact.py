"""`impact`, against the real Atlas."""

from datetime import UTC, datetime

import pytest

from nutch_bridge.errors import UsageError
from nutch_bridge.sites import site_name, spellings
from tests import truth
from tests.atlas.catalogs import catalog_of
from tests.atlas.pipelines import delete, derive, reference
from tests.cli.program import run, run_json
from tests.rigs.atlas import eventually
from tests.synthetic import datum, write, write_crawldb

NEWS = truth.CRAWLS / "news-round4"


def fetched(*arguments, code=0):
    crawls = run_json("impact", *arguments, code=code)["crawls"]
    return {c["crawl"]["name"]: {host["hostname"]: host["fetched_count"] for host in c["hosts"]} for c in crawls}


def downstream(*arguments, code=0):
    crawls = run_json("impact", *arguments, code=code)["crawls"]
    return sorted(node["name"] for crawl in crawls for node in crawl["datasets"])


def test_a_domain_in_two_real_crawls_has_nutchs_counts(cluster, tmp_path):
    crawls = {"news": "news-round4", "research": "research"}
    for crawl_id, folder in crawls.items():
        run("import", "-c", crawl_id, "-d", truth.CRAWLS / folder, "--include-domain", "example.edu")

    def expected(domain):
        return {
            crawl_id: {h: c["fetched_count"] for h, c in truth.host_counts(folder).items() if f".{domain}" in f".{h}"}
            for crawl_id, folder in crawls.items()
        }

    assert fetched("example.edu", "--catalog", tmp_path, code=3) == {
        crawl_id: {host: count for host, count in hosts.items() if count}
        for crawl_id, hosts in expected("example.edu").items()
    }
    assert fetched("https://Physics.Example.EDU./a") == expected("physics.example.edu")
    # These hosts were kept out of Atlas, but the crawls hold them.
    assert fetched("example.org") == expected("example.org")
    assert "docs.example.org (not in Atlas)" in run("impact", "example.org").stdout

    run("remove", "-c", "research", "--yes")
    assert fetched("example.edu", "--catalog", tmp_path, code=3).keys() == {"news"}
    assert f"research@{cluster.name} (not in Atlas)" in run("impact", "example.edu", code=3).stdout


def test_a_dataset_made_from_a_segment_counts_unless_the_segment_lacks_the_site(cluster, tmp_path):
    host = "podcasts.example.com"
    run("import", "-c", "news", "-d", NEWS, "--include-domain", host)
    holding = {s.name for s in (NEWS / "segments").iterdir() if any(host.encode() in data for data in fetch_lists(s))}
    lacking = sorted({s.name for s in (NEWS / "segments").glob("*") if (s / "crawl_fetch").exists()} - holding)
    segments = run_json("impact", host)["crawls"][0]["segments"]
    assert {segment["segment_name"] for segment in segments} == holding
    assert (
        sum(segment["page_count"] or 0 for segment in segments) == truth.host_counts(NEWS.name)[host]["fetched_count"]
    )

    derive(cluster, "with", reference(cluster, "nutch_segment", f"news.{min(holding)}"))
    derive(cluster, "without", reference(cluster, "nutch_segment", f"news.{lacking[0]}"))
    assert downstream(host) == ["with"]
    assert downstream(host, "--catalog", tmp_path, code=3) == ["with", "without"]


def fetch_lists(segment):
    return [part.read_bytes() for part in (segment / "crawl_generate").glob("part-*")]


def test_only_live_edges_and_entities_count(cluster):
    hosts = {"a.org": 1, "www.a.org": 2, "nota.org": 3, "b.org": 4}
    cluster.publish(catalog_of(hosts))
    cluster.publish(catalog_of(hosts, crawl_id="old"))
    index = derive(cluster, "index", reference(cluster, "nutch_crawl", "news"))
    derive(cluster, "table", index)
    delete(cluster, derive(cluster, "dropped", index))
    derive(cluster, "old-index", reference(cluster, "nutch_crawl", "old"))
    assert downstream("a.org", code=3) == ["index", "old-index", "table"]

    cluster.publish(catalog_of({"nota.org": 3, "b.org": 4}, crawl_id="old"))
    assert fetched("a.org", code=3) == {"news": {"a.org": 1, "www.a.org": 2}}
    assert downstream("a.org", code=3) == ["index", "table"]
    assert "is in at least 1 crawl, with at least 2 datasets" in run("impact", "a.org", code=3).stdout
    assert "no crawl" in run("impact", "c.org").stdout


@pytest.mark.parametrize("options", [{"edge_metrics": False}, {"model": "standard"}])
def test_the_numbers_are_found_wherever_they_are_kept(cluster, options):
    hosts = {"xn--bcher-kva.example": {"fetched_count": 7, "last_fetch_time": datetime(2026, 5, 4, 3, tzinfo=UTC)}}
    cluster.publish(catalog_of(hosts), **options)
    cluster.mark_indexed("news", "xn--bcher-kva.example", 5)
    (host,) = run_json("impact", "Bücher.example", code=3)["crawls"][0]["hosts"]
    assert (host["fetched_count"], host["indexed_count"]) == (7, 5)
    assert host["last_fetch_time"] == "2026-05-04T03:00:00+00:00"


def test_an_offline_crawl_counts_with_its_declared_index(cluster):
    run("import", "-c", "news", "-d", NEWS, "--offline", "--index", "pages")
    scanned_at = run_json("import", "-c", "news", "-d", NEWS, "--offline")["scanned_at"]
    found = run_json("impact", "physics.example.edu", code=3)
    assert (found["as_of"], found["searched"]) == (scanned_at, {"news": scanned_at})
    assert "not in Atlas" in found["unseen"][0]
    expected = truth.host_counts(NEWS.name)["physics.example.edu"]["fetched_count"]
    assert fetched("physics.example.edu", code=3) == {"news": {"physics.example.edu": expected}}

    derive(cluster, "table", cluster.post("DataSet", "pages"))
    assert downstream("physics.example.edu", code=3) == ["pages", "table"]
    assert "is in no crawl" in run("impact", "absent.example").stdout


def test_another_machine_says_which_crawls_it_cannot_vouch_for(cluster, tmp_path):
    elsewhere = ("--catalog", tmp_path)
    assert "any crawl in the cluster" in run("impact", "c.org", code=3).stdout
    cluster.publish(catalog_of({"a.org": 1}, crawl_id="whole"))
    assert "is in no crawl" in run("impact", "c.org", *elsewhere).stdout

    cluster.publish(catalog_of({"a.org": 1, "c.org": 0}))
    stored = cluster.entity("nutch_crawl", "news")["attributes"]
    assert [stored[name] for name in ("coverage", "publishedHostCount", "unpublishedHostCount")] == ["partial", 1, 1]
    text = run("impact", "c.org", *elsewhere, code=3).stdout
    assert "It is unknown whether a crawl holds c.org" in text
    assert "news: host selection left 1 host out of Atlas" in text


def test_a_local_run_does_not_vouch_for_a_crawl_that_another_machine_imported_since(cluster, tmp_path):
    crawl = write_crawldb(tmp_path / "crawl", {"http://a.org/": datum()})
    run("import", "-c", "news", "-d", crawl)
    run("impact", "c.org")
    write_crawldb(crawl, {"http://a.org/": datum(), "http://c.org/": datum(1)})
    run("import", "-c", "news", "-d", crawl, "--catalog", tmp_path / "other")
    assert "left 1 host out" in run("impact", "c.org", code=3).stdout


def test_an_import_that_stopped_half_way_gives_no_all_clear(cluster):
    def stop(stage, done, total):
        if stage == "Writing hosts":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cluster.publish(catalog_of({"a.org": 1}), progress=stop)
    assert eventually(lambda: "has not written everything" in run("impact", "a.org", code=3).stdout, True)


def test_an_unread_segment_may_hold_the_site(cluster, tmp_path):
    crawl = write_crawldb(tmp_path, {"http://a.org/": datum()})
    write(crawl / "segments/20270101000000/_temporary/0", b"")
    run("import", "-c", "news", "-d", crawl, code=3)
    text = run("impact", "a.org", code=3).stdout
    assert "Which segments hold it is unknown" in text
    assert text.count("news: segment 20270101000000") == 1
    for catalog in ((), ("--catalog", tmp_path / "other")):
        assert "segment 20270101000000" in run("impact", "c.org", *catalog, code=3).stdout


@pytest.mark.parametrize(("site", "hosts"), [("x.example", ["www.x.example", "x.example"]), ("co.uk", ["www.a.co.uk"])])
def test_hosts_whose_domain_is_below_the_site(cluster, tmp_path, site, hosts):
    urls = [f"http://{host}/" for host in (*hosts, "ax.example")]
    run("import", "-c", "news", "-d", write_crawldb(tmp_path, dict.fromkeys(urls, datum())))
    assert fetched(site, "--catalog", tmp_path / "other", code=3) == {"news": dict.fromkeys(hosts, 1)}


def test_how_a_site_may_be_written():
    assert {site_name(text) for text in ("*.A.org", " a.org:80/x ", "http://me:pw@a.org./?q")} == {"a.org"}
    assert site_name("http://[2001:DB8::1]:80/") == "[2001:db8::1]"
    assert "strasse.de" not in spellings("straße.de")


@pytest.mark.parametrize("text", ["", "a b", "a.org@primary", "http://[", "a" * 254])
def test_what_is_no_site_is_refused(text):
    with pytest.raises(UsageError, match="must look like"):
        site_name(text)
