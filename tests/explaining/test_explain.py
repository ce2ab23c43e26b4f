"""`explain`, held to what the server of the crawl `signals` sent and to Nutch's dumps."""

import re
import shlex
import shutil
from collections import Counter
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from nutch_bridge import explain
from tests import truth
from tests.cli.program import run, run_json
from tests.manual.test_manual import PAGES, ROOT, blocks
from tests.synthetic import (
    NOW_MS,
    content,
    copy_crawl,
    datum,
    parse_data,
    sequence_file,
    write,
    write_crawldb,
    write_segment,
)
from tests.truth import CRAWLS

SIGNALS = CRAWLS / "signals"
SEEDS = (SIGNALS / "seeds/seeds.txt").read_text().split()
FETCHED = "Fetched on 4 January 2027"


def explained(subject, crawl=SIGNALS, **options):
    return explain(subject, crawl, **{"seeds": SIGNALS / "seeds", "nutch_conf": SIGNALS / "conf"} | options)


@pytest.mark.parametrize(
    ("url", "verdict"),
    [
        ("blog.daily.example/post-1.html", f"{FETCHED}, parsed, and indexable."),
        ("blog.daily.example/draft-1.html", f"{FETCHED}, but not indexable: the page says noindex."),
        ("blog.daily.example/preview.html", f"{FETCHED}, parsed, and indexable."),
        ("docs.example.com/scoped-1.html", f"{FETCHED}, parsed, and indexable."),
        ("docs.example.com/broken.pdf", f"{FETCHED}, but not indexable: the parse failed."),
        ("docs.example.com/long.html", "it was not parsed, because the page was cut at Nutch's size limit."),
        ("docs.example.com/moved.html", "the page only redirects to http://journal.example.net/arrivee.html."),
        ("docs.example.com/missing.html", "Gone: the last attempt on 4 January 2027 failed (HTTP 404)."),
        ("docs.example.com/internal/plan.html", "Not fetched: the site's robots.txt denies it."),
        ("daily.example/", "Not a page: it redirects permanently to http://www.daily.example/."),
        ("deep.archive.test/year-1.html", "Known, but not fetched yet. It is due from 4 January 2027."),
        ("nowhere.example/page", "Not in the CrawlDb, and no link to it was found."),
    ],
)
def test_the_opening_sentence(url, verdict):
    found = explained(f"http://{url}")
    assert (found.verdict.endswith(verdict), found.unread) == (True, []), found.verdict


def test_each_url_has_nutchs_record_and_a_path_that_the_site_has():
    site = truth.site()
    parses = truth.segment_dump("signals", "ParseData")
    links = {(url, target) for _, url, text in parses for target in re.findall(r"toUrl: (\S+)", text)}
    links |= {(url, row["redirect_to"]) for url, row in site.items() if row["redirect_to"]}
    special = [r for r in truth.records("signals") if r["statusName"] != "db_fetched" or site[r["url"]]["note"]]
    for record in special[::2]:
        page = explained(url := record["url"], threads=1).page
        assert (page.record.status, page.record.signature or "null") == (record["statusName"], record["signature"])
        assert page.record.time.replace(microsecond=0) == truth.dump_time("signals", record["fetchTime"])
        assert {link.source for link in page.inlinks} == {source for source, target in links if target == url}
        steps = [link.source for link in page.path] + [url]
        assert steps[0] in SEEDS
        assert set(pairwise(steps)) <= links


def test_a_duplicate_names_its_original():
    site = truth.site()
    duplicates = [record["url"] for record in truth.records("signals") if record["statusName"] == "db_duplicate"]
    assert len(duplicates) == 3
    for url in duplicates:
        original = explained(url).page.duplicate_of
        assert original == site[url]["copy_of"] or site[original]["copy_of"] == url
    assert explained(url, may_scan=False).verdict.endswith("it duplicates another page.")


def test_a_chain_of_redirects():
    page = explained("http://old.shop.test/").page
    assert [hop.url for hop in page.redirects] == ["http://go.example.net/shop", "http://www.newshop.example/"]
    assert [(attempt.status, attempt.reply) for attempt in page.attempts] == [("fetch_redir_perm", "HTTP 301")]


def test_an_unparsed_page_shows_the_headers_that_were_stored():
    parse = explained("http://docs.example.com/model.qqq").page.parse
    assert (parse.ai_opt_out, parse.noindex, parse.signals) == (True, None, ("header x-robots-tag: noai",))


def test_a_rule_for_a_named_agent_is_not_guessed():
    found = explained("http://docs.example.com/scoped-1.html", nutch_conf=None)
    assert (found.page.parse.noindex, "--nutch-conf would tell" in found.verdict) == (None, True)


@pytest.mark.parametrize(
    "typed", ["HTTP://Blog.Daily.Example:80/x/../post-1.html#top", " blog.daily.example/post-1.html"]
)
def test_a_url_as_people_type_it(typed):
    assert explained(typed).page.record.url == "http://blog.daily.example/post-1.html"


@pytest.mark.parametrize(
    "typed", ["https://www.blog.daily.example/post-1.html", "http://blog.daily.example/post-1.html/"]
)
def test_a_near_spelling_is_named(typed):
    assert explained(typed).verdict.endswith("spelling, but http://blog.daily.example/post-1.html is.")


@pytest.mark.parametrize("url", ["http://a.org/kept", "http://a.org/dir/filtered.zip?a=1&b=2"])
def test_a_link_to_a_missing_url_points_at_a_filter(tmp_path, url):
    page, segment = "http://a.org/dir/page", tmp_path / "segments/20270101000000"
    write_segment(segment, {page: NOW_MS}, [page], {page: parse_data(outlinks=[("http://a.org/kept", "")])})
    body = content(page, b"<A HREF='./filtered.zip?a=1&amp;b=2'> <a href=/other/gone.zip>")
    write(segment / "content/part-r-00000/data", sequence_file([(page, body)], "org.apache.nutch.protocol.Content"))
    write_crawldb(tmp_path, {page: datum()})
    assert f"although {page} leads to it. That points at a URL filter" in explain(url, tmp_path).verdict
    assert explain("http://a.org/dir/gone.zip", tmp_path).page.inlinks == []


def test_what_cannot_be_read_is_named_and_not_guessed(tmp_path):
    crawl, url = copy_crawl("signals", tmp_path), "http://blog.daily.example/draft-1.html"
    for part in crawl.glob("segments/*/parse_data/*/data"):
        part.write_bytes(b"SEQ garbage")
    found = run_json("explain", url, "-d", crawl, code=3)
    assert "Whether it is indexable is unknown" in found["verdict"]
    assert [f"{crawl}/segments" in reason for reason in found["unread"]] == [True] * len(found["unread"])
    shutil.rmtree(crawl / "crawldb/current/part-r-00000")
    for subject in (url, "blog.daily.example"):
        assert run("explain", subject, "-d", crawl, code=3).stdout.startswith("It is unknown")
    assert "does not exist" in run("explain", url, "-d", tmp_path / "typo", code=1).stderr


def test_an_earlier_parse_does_not_vouch_for_a_later_copy(tmp_path):
    url, segments = "http://a.org/", [tmp_path / f"segments/2027010{day}000000" for day in (1, 2)]
    for segment in segments:
        write_segment(segment, {url: NOW_MS}, [url])
    assert explain(url, write_crawldb(tmp_path, {url: datum()})).verdict.endswith("and indexable.")
    shutil.rmtree(segments[1] / "parse_data")
    assert explain(url, tmp_path).verdict.endswith("unknown, because no parse of that copy was found.")


def test_a_url_that_waits_on_a_fetch_list(tmp_path):
    url = "http://a.org/"
    write(tmp_path / "segments/20270101000000/crawl_generate/part-r-00000", sequence_file([(url, datum(1))]))
    verdict = explain(url, write_crawldb(tmp_path, {url: datum(1)})).verdict
    assert verdict == "Not fetched yet: it is on the fetch list of the segment 20270101000000."


def test_a_host():
    host = explained("Docs.Example.com").host
    records = [record for record in truth.records("signals") if urlsplit(record["url"]).hostname == host.hostname]
    assert host.counts == Counter(record["statusName"] for record in records)
    assert {
        finding.reason: [url.rpartition("/")[2] for url in sorted(finding.examples)] for finding in host.failures
    } == {
        "the parse failed": ["broken.pdf", "model.qqq"],
        "fetched but not parsed: text/html": ["long.html"],
        "gone: HTTP 404": ["missing.html"],
        "gone: denied by robots.txt": ["plan.html"],
    }
    inlinks = {(source, url) for url, source, _ in truth.inlinks("signals") if urlsplit(url).hostname == host.hostname}
    assert {other.hostname: other.links for other in host.neighbours} == Counter(
        urlsplit(s).hostname for s, _ in inlinks
    )
    assert (host.is_seed, host.path) == (True, [])


@pytest.mark.parametrize(
    ("hostname", "steps"),
    [
        ("deep.archive.test", [("journal.example.net", "link"), ("daily.example.org", "link")]),
        ("www.newshop.example", [("old.shop.test", "redirect"), ("go.example.net", "redirect")]),
    ],
)
@pytest.mark.parametrize("seeds", [SIGNALS / "seeds", None])
def test_how_a_host_got_in(hostname, steps, seeds):
    assert [(urlsplit(link.source).hostname, link.kind) for link in explained(hostname, seeds=seeds).host.path] == steps


def test_a_host_that_the_crawl_lacks():
    assert explained("verlag.example").verdict.endswith(
        "no URL on verlag.example, but it has some on www.verlag.example."
    )


def test_a_crawl_id_stands_for_the_paths_and_the_agent_of_its_run():
    options = ("-d", SIGNALS, "-s", SIGNALS / "seeds", "--nutch-conf", SIGNALS / "conf")
    run("import", "-c", "x", *options, "--offline")
    url = "http://docs.example.com/scoped-1.html"
    assert run_json("explain", url, "-c", "x") == run_json("explain", url, *options)
    assert "one of -d and -c" in run("explain", url, code=2).stderr


def test_crawled_text_cannot_drive_the_terminal(tmp_path):
    url, source = "http://a.org/", "http://b.org/\x1b[2J"
    parses = {source: parse_data(outlinks=[(url, "[bold]\x9b\n")]), url: parse_data(tags={"robots": "noindex,\x1b"})}
    write_segment(tmp_path / "segments/20270101000000", dict.fromkeys(parses, NOW_MS), parses, parses)
    write_crawldb(tmp_path, {url: datum(score=float("nan"), fetched=2**62)})
    for subject in (url, "a.org"):
        text = run("explain", subject, "-d", tmp_path).stdout
        assert (text.replace("\n", "").isprintable(), "b.org/\\x1b[2J" in text) == (True, True)


def test_the_manual_prints_what_it_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = blocks(PAGES[ROOT / "docs/explain.md"], "console")
    assert len(examples) == 2
    for example in examples:
        command, _, shown = example.partition("\n")
        assert re.sub(" +\n", "\n", run(*shlex.split(command)[2:]).stdout) == shown
