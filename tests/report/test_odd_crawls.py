"""What the report says when little is known, when there is too much, and when the crawled text is hostile."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from nutch_bridge.catalog.coverage import Gap
from nutch_bridge.catalog.crawl import Index
from nutch_bridge.report import charts, formats
from tests import synthetic
from tests.cli.program import run, run_json
from tests.report.catalogs import SMALL_AND_SLOW, catalog_of, large_catalog, save
from tests.report.pages import column, items, rows, scrolls_sideways, text
from tests.truth import CASES, CRAWLS, host_counts

NEWS = CRAWLS / "news-round4"
HOSTILE = "</script><!--<img src=x onerror=console.log(1)>\"'&amp;{{7*7}}"


def imported(crawl, *arguments, **options):
    return run("import", "-c", "news", "-d", crawl, "--offline", *arguments, **options)


def hosts_named(names, **columns):
    ones = [1] * len(names)
    return {"hostname": names, "url_count": ones, "fetched_count": ones} | columns


def test_a_first_run_with_no_options_says_what_is_unknown(report):
    imported(NEWS)
    page = report()
    assert text(page, "[data-total=stored_bytes]") == "Stored \N{EN DASH} needs --bytes"
    assert "first run" in text(page, "#growth")
    assert "first run" in text(page, "#changes")
    assert "No seeds were given" in text(page, "#seeds")
    assert "Not declared" in text(page, "#lineage")
    assert "Stored" not in text(page, "#hosts thead")


def test_the_hostdb_alone_is_not_a_clean_bill_of_health(report):
    imported(NEWS)
    imported(NEWS, "--host-source", "hostdb", "-s", NEWS / "seeds")
    page = report()
    assert "The CrawlDb was not read" in text(page, "#overview")
    assert text(page, "[data-total=url_count]").endswith("change unknown")
    assert "cannot be compared" in text(page, "#changes")
    assert "No host" not in text(page, "#changes")
    assert text(page, "#robots-denied h3") == "Robots-denied unknown"
    assert not {"Tried", "Denied", "Retrying"} & set(page.locator("#hosts th").all_text_contents())
    assert f"retries of {len(host_counts('news-round4'))} hosts are unknown" in text(page, "#retrying")
    assert page.get_by_role("option", name="Failing (unknown)").is_disabled()
    assert "not read" in text(page, "#responses")
    assert "not read" in text(page, "#seeds")


def test_an_empty_crawl(report, tmp_path):
    for _ in range(2):
        imported(synthetic.write_crawldb(tmp_path, {}))
    page = report()
    assert "The CrawlDb has no URLs" in text(page, "#statuses")
    assert "No segments were found" in text(page, "#segments")


def test_an_emptied_crawldb_loses_its_hosts_whatever_the_hostdb_says(report, tmp_path):
    imported(CRAWLS / "news-round2")
    imported(synthetic.write_crawldb(tmp_path, {}), "-H", NEWS / "hostdb")
    page = report()
    assert text(page, "#hosts-went h3") == f"{len(host_counts('news-round2'))} hosts left the crawl"
    assert text(page, "#hosts-came h3") == "No host joined the crawl"
    assert not rows(page, "#movers")
    assert text(page, "#robots-denied h3") == "Robots-denied unknown"


def test_hosts_that_a_lagging_hostdb_lacks_are_not_called_reachable(report, tmp_path):
    crawl = synthetic.write_crawldb(
        tmp_path, {"http://old.org/": synthetic.datum(), "http://new.org/": synthetic.datum(3)}
    )
    imported(synthetic.write_hostdb(crawl, {"old.org": synthetic.host_datum(fetched=1)}))
    assert text(report(), "#unreachable").startswith("Unreachable partly unknown")


def test_a_crawldb_without_http_codes(report):
    imported(CASES / "no-http-codes/crawl")
    page = report()
    assert text(page, "#failing h3") == "Failing unknown"
    assert text(page, "#http_code").startswith("HTTP codes Unknown.")
    assert "5xx" not in text(page, "#hosts thead")


def test_an_unread_segment_is_not_gone(report, tmp_path):
    crawl = synthetic.copy_crawl("research", tmp_path)
    imported(crawl, "--bytes")
    synthetic.write(crawl / "segments/20270102102131/_temporary/0", b"")
    imported(crawl, code=3)
    page = report(code=3)
    assert not page.locator("#segments-went").count()
    assert text(page, "[data-total=stored_bytes]").endswith("or more: part of the crawl was not read")
    assert "in the segments that were read" in text(page, "#hostname-by-stored_bytes h3")
    assert "may be too low" in text(page, "#hosts")
    assert "0 B" not in column(page, "Stored").values()


def test_skipped_parts_and_a_later_failure_are_at_the_top(report, tmp_path):
    crawl = synthetic.copy_crawl("news-round4", tmp_path)
    next((crawl / "hostdb/current").glob("part-*")).write_bytes(b"damaged")
    imported(crawl, code=3)
    imported(tmp_path / "nowhere", code=1)
    incomplete, stale = report(code=3).locator(".warning").all_inner_texts()
    assert "incomplete" in incomplete
    assert "hostdb" in incomplete
    assert "failed" in stale


def test_an_earlier_run_knows_nothing_of_later_ones(report, store):
    imported(CRAWLS / "news-round2")
    first = store.latest("news").name
    imported(NEWS)
    page = report("--run", first)
    assert text(page, "[data-total=url_count]") == "URLs 943"
    assert "first run" in text(page, "#growth")
    assert "not the newest" in text(page, ".warning")


def test_lost_seeds_and_slow_replies(report, tmp_path):
    records = {f"http://slow.org/{ms}": synthetic.datum(metadata={"_rs_": ms}) for ms in (5, 999, 12_000)}
    seeds = "".join(f"http://lost.org/{number}\n" for number in range(250)) + "http://slow.org/5\n"
    imported(synthetic.write_crawldb(tmp_path, records), "-s", synthetic.write(tmp_path / "seeds.txt", seeds.encode()))
    page = report(java_script_enabled=False)
    assert text(page, "#troubled-seeds h3") == "250 seeds without a page the worst 200 are listed"
    visible_seeds = page.locator("#troubled-seeds li:visible")
    assert visible_seeds.count() == 10
    page.emulate_media(media="print")
    assert visible_seeds.count() == 200
    page.emulate_media(media="screen")
    page.click("#troubled-seeds summary")
    assert visible_seeds.count() == 200
    assert items(page, "#slow") == ["slow.org 4,335 ms"]
    filled = [item for item in items(page, "#response_ms") if not item.endswith(" 0%")]
    assert filled == ["0 to 9 ms 1 33%", "500 to 999 ms 1 33%", "10,000 ms or more 1 33%"]


def test_crawled_text_stays_text(report, store):
    names = [HOSTILE, "w" * 253, "moc.\N{RIGHT-TO-LEFT OVERRIDE}bank\0"]
    types = {HOSTILE: 99, "x" * 10**6: 50} | {f"type/{number}": 2 for number in range(20)}
    save(store, catalog_of(hosts_named(["plain.org"])))
    catalog = catalog_of(
        hosts_named(names),
        seed_count=1,
        troubled_seeds={f"javascript:{HOSTILE}": "absent"},
        breakdowns={"content_type": types, "http_code": {"999": 1}, "seed_status": {"absent": 1}},
        indexes=(Index(HOSTILE, "solr", HOSTILE),),
        notes=(HOSTILE,),
        gaps=[Gap("hostdb", HOSTILE)],
    )
    save(store, replace(catalog, sources=replace(catalog.sources, seeds=HOSTILE)))
    page = report(width=360, code=3)
    assert column(page, "URLs").keys() == {HOSTILE, "w" * 253, "moc.\\u202ebank\\x00", "plain.org"}
    for place in ("#content_type", "#largest", "#hosts-came", "#seeds", "#lineage", "#sources", ".warning"):
        assert HOSTILE in text(page, place)
    assert items(page, "#content_type")[-1] == "12 other types 24 13%"
    assert len(text(page, "#content_type")) < 2000
    assert not page.locator("img, a:not([href^='#'])").count()
    assert not scrolls_sideways(page)


def test_the_policy_stops_what_escaping_would_miss(browser, tmp_path):
    imported(NEWS)
    path = tmp_path / "report.html"
    run("report", "-c", "news", "-o", path)
    path.write_text(path.read_text().replace("<main>", "<script>document.title = 'ran'</script><main>"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.title().startswith("news")


def test_a_large_crawl_says_what_it_left_out(report, store, tmp_path):
    save(store, large_catalog(30_000))
    page = report(width=360)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert "10,000 of the 30,000 hosts" in text(page, ".left-out:visible")
    assert "The newest 24 of 60" in text(page, "#segments")
    page.get_by_role("button", name="Mean ms").click()
    assert rows(page)[0][0] == SMALL_AND_SLOW
    page.fill("#search", "nowhere")
    assert text(page, "#shown") == "No host matches. The search does not cover the 20,000 left out of this table"
    assert not scrolls_sideways(page)


def test_long_names_do_not_swell_the_page(store, tmp_path):
    save(store, catalog_of(hosts_named([f"{number}{'<' * 250}" for number in range(5_000)])))
    assert run_json("report", "-c", "news", "-o", tmp_path / "report.html")["bytes"] < 5_000_000


def test_a_long_history_is_thinned_but_keeps_its_ends(report, store, monkeypatch):
    monkeypatch.setattr(charts, "MAX_POINTS", 3)
    for count in range(1, 6):
        save(store, catalog_of(hosts_named([f"h{number}.org" for number in range(count)])))
    page = report()
    assert "5 runs, of which 3 are drawn" in text(page, "#growth h2")
    assert [title.split(": ")[1][0] for title in page.locator("#growth title").all_text_contents()] == ["1", "3", "5"]


def test_the_default_file_is_in_the_working_folder_whatever_the_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("import", "-c", "../a b", "-d", NEWS, "--offline")
    path = Path(run("report", "-c", "../a b").stdout.strip())
    assert (path.parent, path.is_file()) == (tmp_path, True)


def test_an_error_leaves_the_last_report(tmp_path):
    old = synthetic.write(tmp_path / "report.html", b"old")
    assert "has no run" in json.loads(run("report", "-c", "news", "-o", old, "--json", code=1).stdout)["error"]
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize(("part", "expected"), [(0, "0%"), (1, "<1%"), (999, ">99%"), (1000, "100%")])
def test_a_share_is_not_rounded_to_none_or_all(part, expected):
    assert formats.share(part, 1000) == expected


@pytest.mark.parametrize(("size", "expected"), [(999, "999 B"), (999_600, "1 MB"), (1_234_000_000, "1.23 GB")])
def test_sizes(size, expected):
    assert formats.size(size) == expected
