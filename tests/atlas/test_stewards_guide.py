"""Follows docs/stewards.md in a real browser, from the login on."""

import re
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from nutch_bridge import scan
from tests import truth
from tests.atlas.cluster import Cluster, changed
from tests.nutch_conf import CONF
from tests.rigs.browser import illustrate

GUIDE = (Path(__file__).parents[2] / "docs" / "stewards.md").read_text()
DUMPS = {"news": "news-round4", "research": "research"}
HOST = "www.example.org"
PATIENCE_MS = 60_000


def import_crawl(cluster, crawl_id, **options):
    folder, conf = truth.CRAWLS / DUMPS[crawl_id], CONF if crawl_id == "news" else None
    return cluster.publish(scan(folder, crawl_id, seeds=folder / "seeds", nutch_conf=conf, now=truth.NOW, **options))


@pytest.fixture(scope="module")
def site(extended_atlas):
    cluster = Cluster(extended_atlas, f"c{uuid4().hex[:8]}")
    for crawl_id in DUMPS:
        import_crawl(cluster, crawl_id)
    return cluster


@contextmanager
def logged_in(browser, url, username, password):
    with browser.new_page(viewport={"width": 1280, "height": 600}) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.goto(url)
        page.fill("#username", username)
        page.fill("#password", password)
        page.keyboard.press("Enter")
        page.wait_for_url(f"{url}/index.html*")  # the beta UI is under /n/
        yield page


@pytest.fixture
def page(browser, site):
    with logged_in(browser, site.server.url, site.server.steward_username, site.server.steward_password) as page:
        yield page


def label(text):
    """A word of the UI, which the guide must have in bold."""
    assert f"**{text}**" in GUIDE
    return text


def click(within, role, name):
    within.get_by_role(role, name=re.compile(rf"^\W*{label(name)}$", re.IGNORECASE)).click()


def field(page, title):
    return page.locator(".srchType", has_text=label(title))


def choose(page, within, option):
    within.locator(".select2-selection").click()
    page.keyboard.type(option)
    page.locator(".select2-results__option", has_text=re.compile(rf"^{option}\b")).click()


def search(page, type_name, text):
    choose(page, field(page, "Search By Type"), type_name)
    field(page, "Search By Text").get_by_role("textbox").fill(text)
    click(page.locator("#tab-search"), "button", "Search")


def find(page, site, type_name, name):
    search(page, type_name, f'"{name}@{site.name}"')
    page.get_by_role("link", name=name, exact=True).click()
    expect(page.locator("h1")).to_contain_text(f"{name} ({type_name})", timeout=PATIENCE_MS)


def table(within):
    """The rows of the table in this part of the page, each by its column titles in lower case."""
    within.locator("tbody tr:not(.empty)").first.wait_for()
    titles = [title.strip().lower() for title in within.locator("thead th").all_text_contents()]
    rows = [map(str.strip, row.locator("td").all_text_contents()) for row in within.locator("tbody tr").all()]
    return [dict(zip(titles, row, strict=True)) for row in rows]


def properties(page):
    rows = page.locator("#tab-details [data-id=detailValue] > tr:visible")
    rows.first.wait_for()
    return dict(map(str.strip, row.locator("> td").all_inner_texts()) for row in rows.all())


def query(page, site, number, tag="TAKEDOWN"):
    """The rows that one of the guide's queries shows."""
    text = re.findall(r"```sql\n(.*?)```", GUIDE, re.DOTALL)[number]
    panel = page.locator("#tab-search")
    panel.locator("div.col-sm-9", has_text=label("Advanced")).locator(".switch").click()
    click(panel, "button", "Clear")
    field(page, "Search By Query").get_by_role("textbox").click()
    page.keyboard.insert_text(text.replace("primary", site.name).replace("TAKEDOWN", tag))
    page.keyboard.press("End")  # the Search button waits for a key, as that of Ctrl-V
    click(panel, "button", "Search")
    return table(page.locator("#r_searchResultTableLayoutView"))


def fetched_by_crawl():
    return {crawl_id: truth.host_counts(dump)[HOST]["fetched_count"] for crawl_id, dump in DUMPS.items()}


def stored_by_crawl(site):
    return {crawl_id: site.metrics(crawl_id)[HOST]["segmentPageCount"] for crawl_id in DUMPS}


def test_the_other_ui_has_a_way_back(page, site):
    page.goto(f"{site.server.url}/n/index.html")
    page.get_by_text(site.server.steward_username, exact=True).click()
    page.get_by_text(label("Switch to Classic")).click()
    expect(field(page, "Search By Type")).to_be_visible(timeout=PATIENCE_MS)


def test_a_domain_is_found_by_its_plain_name(page):
    search(page, "nutch_domain", "example.org")
    expect(page.get_by_role("link", name="example.org", exact=True).first).to_be_visible(timeout=PATIENCE_MS)


def test_an_indexs_lineage_tab_runs_from_the_seeds(page, site):
    find(page, site, "nutch_index", "pages")
    page.click("[data-id=menuHamburger]")  # folds the left panel away, for the picture
    click(page, "tab", "Lineage")
    nodes = page.locator("#tab-lineage g.node")
    expect(nodes).to_have_count(5, timeout=PATIENCE_MS)
    left_to_right = sorted(nodes.all(), key=lambda node: node.bounding_box()["x"])
    assert [node.locator("text").first.text_content() for node in left_to_right] == (
        ["news-seeds", "inject news", "news", "declared indexing...", "pages"]
    )
    page.wait_for_timeout(1500)  # Atlas slides the index to the centre; the picture wants the whole graph there
    page.mouse.move(300, 420)
    page.mouse.down()
    page.mouse.move(620, 340, steps=5)
    page.mouse.up()
    expect(left_to_right[0]).to_be_in_viewport()
    illustrate(page, "lineage")


def test_a_crawl_shows_its_totals_its_agent_and_its_segments(page, site):
    find(page, site, "nutch_crawl", "news")
    shown = properties(page)
    assert int(shown["urlCount"].replace(",", "")) == len(truth.records(DUMPS["news"]))
    assert shown["coverage"] == "partial"  # hosts without a page are left out
    assert shown.keys() >= {"agentName", "agentUrl", "robotsAgents"}
    assert "orphanCount" not in shown  # it is 0
    click(page, "tab", "Schema")
    segments = {folder.name for folder in (truth.CRAWLS / DUMPS["news"] / "segments").iterdir()}
    assert {row["name"] for row in table(page.locator("#tab-schema"))} == segments


def test_a_hosts_schema_tab_has_a_row_for_each_crawl(page, site):
    find(page, site, "nutch_host", HOST)
    page.click("[data-id=menuHamburger]")
    click(page, "tab", "Schema")
    shown = table(page.locator("#tab-schema"))
    assert {row["crawlid"]: int(row["fetchedcount"]) for row in shown} == fetched_by_crawl()
    assert {row["crawlid"]: int(row["segmentpagecount"]) for row in shown} == stored_by_crawl(site)
    illustrate(page, "host-schema")
    page.locator("#tab-schema").get_by_role("link", name=f"{HOST} (news)").click()
    expect(page.locator("h1")).to_contain_text("nutch_host_metrics", timeout=PATIENCE_MS)
    assert properties(page).keys() >= {"firstFetchTime", "lastFetchTime"}


def test_a_takedown_reaches_the_crawls_and_their_indexes(browser, page, site):
    tag, server = f"TAKEDOWN_{site.name}", site.server
    with logged_in(browser, server.url, server.username, server.password) as admin:
        click(admin, "tab", "Classification")
        admin.click("[data-id=createTag]")
        admin.fill("[data-id=tagName]", tag)
        admin.keyboard.press("End")
        with admin.expect_response(lambda reply: reply.request.method == "POST" and "typedefs" in reply.url):
            admin.locator(".modal").get_by_role("button", name="Create").click()

    page.reload()
    find(page, site, "nutch_host", HOST)
    page.locator(".form-group", has_text=f"{label('Classifications')}:").locator("[data-id=addTag]").click()
    dialog = page.locator(".modal")
    choose(page, dialog, tag)
    expect(dialog.get_by_label(label("Propagate"), exact=True)).to_be_checked()
    click(dialog, "button", "Add")
    expect(page.locator("[data-id=tagList]")).to_contain_text(tag, timeout=PATIENCE_MS)
    assert sorted(row["name"] for row in query(page, site, 5, tag)) == ["fetched-pages", "news", "pages", "research"]


def test_a_note_can_be_added_and_outlives_an_import_but_there_is_no_edit_button(page, site):
    find(page, site, "nutch_crawl", "research")
    notes = page.locator("[data-id=userDefine]", has_text=label("User-defined properties"))
    notes.locator("button", has_text=label("Add")).click()
    for box, text in enumerate(("reviewed", "by the legal team")):
        notes.get_by_role("textbox").nth(box).press_sequentially(text)
    with page.expect_response(lambda reply: reply.request.method == "POST" and "/entity" in reply.url):
        notes.get_by_text(label("Save")).click()
    assert changed(import_crawl(site, "research")) == {}  # so saving the note broke no relationship

    assert changed(import_crawl(site, "research", with_bytes=True))["crawls updated"] == 1
    page.reload()
    expect(notes).to_contain_text("by the legal team", timeout=PATIENCE_MS)
    assert properties(page)["name"] == "research"
    expect(page.locator("[data-id=entity] button", has_text=label("Edit"))).to_have_count(0)


def test_the_query_for_the_largest_hosts(page, site):
    dump = truth.host_counts(DUMPS["news"])
    top = sorted(dump, key=lambda host: -dump[host]["url_count"])[:3]
    shown = [(row["name"], int(row["urlcount"]), int(row["fetchedcount"])) for row in query(page, site, 0)]
    assert shown == [(f"{host} (news)", dump[host]["url_count"], dump[host]["fetched_count"]) for host in sorted(top)]


def test_the_query_for_pages_by_domain(page, site):
    pages = Counter({host: counts["fetched_count"] for host, counts in truth.host_counts(DUMPS["news"]).items()})
    shown = {row["name"]: int(row["sum(fetchedcount)"].replace("N/A", "0")) for row in query(page, site, 1)}
    assert sum(shown.values()) == pages.total()
    assert shown["example.org"] == sum(n for host, n in pages.items() if f".{host}".endswith(".example.org"))


def test_the_query_for_stored_pages_by_domain(page, site):
    shown = [int(row["sum(segmentpagecount)"].replace("N/A", "0")) for row in query(page, site, 2)]
    assert sum(shown) == sum(host["segmentPageCount"] for host in site.metrics().values()) > 0


def test_the_query_for_the_crawls_of_a_host(page, site):
    shown = query(page, site, 3)
    assert {row["name"]: int(row["fetchedcount"]) for row in shown} == fetched_by_crawl()
    assert {row["name"]: int(row["segmentpagecount"]) for row in shown} == stored_by_crawl(site)


def test_the_query_for_the_hosts_that_opt_out(page, site):
    signals = Cluster(site.server)
    signals.publish(catalog := scan(truth.CRAWLS / "signals", "news"))
    hosts = [host for host in catalog.hosts.to_pylist() if host["ai_opt_out_count"]]
    shown = [(row["name"], int(row["aioptoutcount"]), row["language"]) for row in query(page, signals, 4)]
    assert shown == [(host["hostname"], host["ai_opt_out_count"], host["language"]) for host in hosts] != []
