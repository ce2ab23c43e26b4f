"""The report of two rounds that Nutch wrote, against what Nutch's own tools say of them."""

from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests import truth
from tests.cli.program import run
from tests.report.pages import column, items, rows, scrolls_sideways, text
from tests.rigs.browser import illustrate

BEFORE, AFTER = truth.host_counts("news-round2"), truth.host_counts("news-round4")


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    common = ["-c", "news", "--catalog", folder / "catalog"]
    for crawl in (truth.CRAWLS / "news-round2", truth.CRAWLS / "news-round4"):
        run("import", *common, "-d", crawl, "-s", crawl / "seeds", "--bytes", "--index", "news-search", "--offline")
    run("report", *common, "--output", folder / "news.html")
    return folder / "news.html"


def total(hosts, name):
    return sum(counts[name] for counts in hosts.values())


def test_totals_and_changes(visit, news):
    page = visit(news)
    illustrate(page, "report")
    for name, title in (("url_count", "URLs"), ("fetched_count", "Fetched")):
        now, then = total(AFTER, name), total(BEFORE, name)
        assert text(page, f"[data-total={name}]") == f"{title} {now:,} {now - then:+,} since last run"
    assert text(page, "[data-total=hosts_with_urls]") == f"Hosts with URLs {len(AFTER)} no change"
    assert f"Duplicate {total(AFTER, 'duplicate_count')} 1%" in items(page, "#statuses")
    for verb, hosts in (("came", AFTER.keys() - BEFORE.keys()), ("went", BEFORE.keys() - AFTER.keys())):
        assert page.locator(f"#hosts-{verb} .name").all_inner_texts() == list(hosts)
    now, then = (hosts["www.example.com"]["url_count"] for hosts in (AFTER, BEFORE))
    assert rows(page, "#gains")[0][:2] == ["www.example.com", f"{now} (+{now - then})"]
    now, then = (hosts["www.closing-down.example"]["fetched_count"] for hosts in (AFTER, BEFORE))
    losses = [(row[0], row[2]) for row in rows(page, "#losses")]
    assert losses == [("www.closing-down.example", f"{now} (\N{MINUS SIGN}{then - now})")]
    assert not page.locator(".warning, section:not(#pages) .unknown").count()


def test_charts_are_drawn_to_scale(visit, news):
    page = visit(news)
    whole, fetched = (page.locator(f"#statuses .bar{part}").bounding_box()["width"] for part in ("", " .good"))
    assert fetched / whole == pytest.approx(total(AFTER, "fetched_count") / total(AFTER, "url_count"), abs=0.005)
    heights = [100 - float(dot.get_attribute("cy")[:-1]) for dot in page.locator("#growth circle").all()]
    assert page.locator("#growth text").last.text_content() == "2k"
    assert heights == pytest.approx([total(hosts, "url_count") / 20 for hosts in (BEFORE, AFTER)])


def test_domains_segments_seeds_and_lineage(visit, news):
    page = visit(news)
    largest = Counter(truth.fetched_by_domain("news-round4")).most_common(3)
    shown = [item.split()[:2] for item in items(page, "#domain-by-fetched_count")]
    assert shown[:3] == [[domain, str(count)] for domain, count in largest]
    listed = {name: str(generated) for name, (generated, *_) in truth.segments("news-round4").items()}
    assert {row[0].split()[0]: row[3] for row in rows(page, "#segments")} == listed
    assert "http://www.closing-down.example/ Gone" in items(page, "#troubled-seeds")
    assert page.locator("#lineage .node b").all_inner_texts() == ["22 URLs", "news", "news-search"]
    assert all(page.locator(link.get_attribute("href")).count() == 1 for link in page.locator("nav a").all())


def test_hosts_in_trouble(visit, news):
    page = visit(news)
    denied, gone = (AFTER[host]["gone_count"] for host in ("private.example.net", "www.closing-down.example"))
    assert f"private.example.net {denied} of {denied}" in items(page, "#robots-denied")
    assert items(page, "#mostly-gone")[0] == f"www.closing-down.example {gone} of {gone}"
    assert "private.example.net" not in text(page, "#mostly-gone")
    failures = truth.hostdb("news-round4")["status.example.net"]["cnxFail"]
    assert items(page, "#unreachable") == [f"status.example.net {failures} failed"]
    assert text(page, "#slow h3") == "Slow none"


def test_the_host_table_searches_and_sorts(visit, news):
    page = visit(news)
    page.click("#more")
    for title, name in (("URLs", "url"), ("Fetched", "fetched"), ("Unfetched", "unfetched"), ("Gone", "gone")):
        expected = {host: str(counts[f"{name}_count"]) for host, counts in AFTER.items()}
        assert column(page, title).items() >= expected.items()

    for _ in ("descending", "ascending"):
        page.get_by_role("button", name="Mean ms").click()
        assert list(column(page, "Mean ms").values())[-1] == "\N{EN DASH}"
    means = [int(mean) for mean in column(page, "Mean ms").values() if mean.isdigit()]
    assert means == sorted(means)
    page.get_by_role("button", name="Gone", exact=True).press("Enter")
    assert rows(page)[0][0] == max(AFTER, key=lambda host: AFTER[host]["gone_count"])

    page.get_by_role("button", name="Host").click()
    page.fill("#search", " EXAMPLE.org ")
    assert [row[0] for row in rows(page)] == sorted(host for host in AFTER if "example.org" in host)
    page.fill("#search", ".*")
    assert (rows(page), text(page, "#shown")) == ([], "No host matches")


def test_the_table_has_the_numbers_behind_the_rules(visit, news):
    page = visit(news)
    page.click("#more")
    records = truth.records("news-round4")
    tried = Counter(
        urlsplit(r["url"]).hostname for r in records if r["statusName"] != "db_unfetched" or r["retriesSinceFetch"]
    )
    assert {host: int(count) for host, count in column(page, "Tried").items() if count != "0"} == tried
    for title, name in (("DNS failures", "dnsFail"), ("Connection failures", "cnxFail")):
        shown = column(page, title)
        assert {host: shown[host] for host in AFTER} == {
            host: truth.hostdb("news-round4")[host][name] for host in AFTER
        }
    other_gone = column(page, "Gone, not denied")
    assert other_gone["private.example.net"] == "0"
    assert other_gone["www.closing-down.example"] == str(AFTER["www.closing-down.example"]["gone_count"])


def test_the_table_filters_by_kind_of_trouble(visit, news):
    page = visit(news)
    for kind in ("robots-denied", "mostly-gone", "failing", "unreachable", "retrying"):
        page.select_option("#kind", kind)
        assert [row[0] for row in rows(page)] == page.locator(f"#{kind} .name").all_inner_texts()
    page.fill("#search", "status")
    assert text(page, "#shown") == "Retrying: Showing 1 of 1 host"
    assert page.get_by_role("option", name="Slow (none)").is_disabled()


def test_a_host_that_left_the_crawl_has_a_row(visit, news):
    page = visit(news)
    (host,) = BEFORE.keys() - AFTER.keys()
    page.fill("#search", host)
    assert column(page, "URLs") == {host: "0"}


def test_a_phone_shows_an_arrow_until_the_end_of_the_menu(visit, news):
    page = visit(news, width=360, java_script_enabled=False)

    at_edge = """() => {
        const box = document.querySelector("nav").getBoundingClientRect();
        return document.elementFromPoint(box.right - 4, box.top + box.height / 2).tagName;
    }"""
    assert page.evaluate("getComputedStyle(document.querySelector('nav'), '::after').position") == "sticky"
    assert page.evaluate(at_edge) == "NAV"
    page.evaluate("document.querySelector('nav').scrollLeft = 1000")
    assert page.evaluate(at_edge) == "A"


def test_every_column_fits_on_paper(visit, news):
    page = visit(news, width=688)  # A4 less the margins
    page.emulate_media(media="print")
    assert not scrolls_sideways(page)


def test_without_javascript_only_the_controls_are_missing(visit, news):
    page = visit(news, java_script_enabled=False)
    assert rows(page) == rows(visit(news))
    assert page.is_visible("#growth polygon.good")
    assert not page.locator("#search:visible, #kind:visible").count()


def test_a_phone_does_not_scroll_sideways(visit, news):
    assert not scrolls_sideways(visit(news, width=320))


def test_dark_on_screen_and_light_on_paper(visit, news):
    page = visit(news, color_scheme="dark")
    red = "+getComputedStyle(document.body).color.match(/\\d+/)[0]"
    assert page.evaluate(red) > 200
    page.emulate_media(media="print")
    assert page.evaluate(red) < 50


def test_unparsed_pages_are_shown_by_type(visit, news):
    page = visit(news)
    assert text(page, "#unparsed_type h3") == "Fetched but not parsed 64"
    assert sum(int(item.split()[1]) for item in items(page, "#unparsed_type")) == 64


def test_opt_outs_are_shown_by_host_unless_the_parses_were_skipped(report):
    run("import", "-c", "news", "-d", truth.CRAWLS / "signals", "--offline")
    page = report()
    assert text(page, "#noindex_count h3") == "Pages that say noindex 20"
    assert items(page, "#noindex_count")[0].split()[:2] == ["blog.daily.example", "13"]
    run("import", "-c", "news", "-d", truth.CRAWLS / "signals", "--offline", "--no-parses")
    assert text(report(), "#pages .unknown") == "Unknown. The import did not read the parses."
