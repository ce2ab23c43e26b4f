"""The report of two rounds that Nutch wrote, against what Nutch's own tools say of them."""

from collections import Counter

import pytest

from tests import truth
from tests.cli.program import run
from tests.report.pages import items, rows, scrolls_sideways, text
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
    assert rows(page, "#movers")[0][:2] == ["www.example.com", f"+{now - then} to {now}"]
    assert not page.locator(".warning, .unknown").count()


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
    columns = ("url_count", "fetched_count", "unfetched_count", "gone_count")
    shown = {row[0]: [int(cell) for cell in row[1:5]] for row in rows(page) if row[1] != "0"}
    assert shown == {host: [counts[name] for name in columns] for host, counts in AFTER.items()}

    for _ in ("descending", "ascending"):
        page.get_by_role("button", name="Mean ms").click()
        assert rows(page)[-1][8] == "\N{EN DASH}"
    means = [int(row[8]) for row in rows(page) if row[8].isdigit()]
    assert means == sorted(means)
    page.get_by_role("button", name="Gone").press("Enter")
    assert rows(page)[0][0] == max(AFTER, key=lambda host: AFTER[host]["gone_count"])

    page.get_by_role("button", name="Host").click()
    page.fill("#search", " EXAMPLE.org ")
    assert [row[0] for row in rows(page)] == sorted(host for host in AFTER if "example.org" in host)
    page.fill("#search", ".*")
    assert (rows(page), text(page, "#shown")) == ([], "No host matches")


def test_without_javascript_only_the_controls_are_missing(visit, news):
    page = visit(news, java_script_enabled=False)
    assert rows(page) == rows(visit(news))
    assert page.is_visible("#growth polygon.good")
    assert not page.is_visible("#search")


def test_a_phone_does_not_scroll_sideways(visit, news):
    assert not scrolls_sideways(visit(news, width=320))


def test_dark_on_screen_and_light_on_paper(visit, news):
    page = visit(news, color_scheme="dark")
    red = "+getComputedStyle(document.body).color.match(/\\d+/)[0]"
    assert page.evaluate(red) > 200
    page.emulate_media(media="print")
    assert page.evaluate(red) < 50
