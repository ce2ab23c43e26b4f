"""What docs/stewards.md shows and says, in the real Atlas and its UI."""

import re
from collections import Counter
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from nutch_bridge import HostSelection, scan
from tests import truth
from tests.atlas.cluster import Cluster
from tests.nutch_conf import CONF
from tests.rigs.browser import illustrate

GUIDE = Path(__file__).parents[2] / "docs" / "stewards.md"
DUMPS = {"news": "news-round4", "research": "research"}
HOST = "www.example.org"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def site(extended_atlas):
    cluster = Cluster(extended_atlas, f"c{uuid4().hex[:8]}")
    for crawl_id, dump in DUMPS.items():
        folder, conf = truth.CRAWLS / dump, CONF if crawl_id == "news" else None
        catalog = scan(folder, crawl_id, seeds=folder / "seeds", nutch_conf=conf, now=truth.NOW)
        cluster.publish(catalog, selection=HostSelection("all"))
    return cluster


@pytest.fixture(scope="module")
def page(browser, site):
    with browser.new_page(viewport={"width": 1280, "height": 600}) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"{site.server.url}/login.jsp")
        page.fill("#username", site.server.username)
        page.fill("#password", site.server.password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/index.html*")
        yield page


def open_tab(page, site, type_name, name, tab):
    page.goto("about:blank")  # or the last entity's tabs would answer
    page.goto(f"{site.server.url}/index.html#!/detailPage/{site.entity(type_name, name)['guid']}")
    page.locator(f"li[role={tab}] a").click()


def test_an_indexs_lineage_tab_runs_from_the_seeds(page, site):
    open_tab(page, site, "nutch_index", "pages", "lineage")
    nodes = page.locator("#tab-lineage g.node")
    expect(nodes).to_have_count(5, timeout=PATIENCE_MS)
    left_to_right = sorted(nodes.all(), key=lambda node: node.bounding_box()["x"])
    assert [node.locator("text").first.text_content() for node in left_to_right] == (
        ["news-seeds", "inject news", "news", "declared indexing...", "pages"]
    )
    page.mouse.move(500, 420)  # Atlas centres the index, which leaves the seeds out of sight
    page.mouse.down()
    page.mouse.move(820, 340, steps=5)
    page.mouse.up()
    illustrate(page, "lineage")


def test_a_hosts_schema_tab_has_a_row_for_each_crawl(page, site):
    open_tab(page, site, "nutch_host", HOST, "schema")
    rows = page.locator("#tab-schema tbody tr")
    expect(rows).to_have_count(2, timeout=PATIENCE_MS)
    titles = [title.strip().lower() for title in page.locator("#tab-schema thead th").all_text_contents()]
    shown = [dict(zip(titles, row.locator("td").all_inner_texts(), strict=True)) for row in rows.all()]
    assert {row["crawlid"]: int(row["fetchedcount"]) for row in shown} == fetched_by_crawl()
    illustrate(page, "host-schema")


def fetched_by_crawl():
    return {crawl_id: truth.host_counts(dump)[HOST]["fetched_count"] for crawl_id, dump in DUMPS.items()}


def test_the_guides_queries_give_nutchs_numbers(site):
    tag = f"TAKEDOWN_{site.name}"
    site.send("POST", "/types/typedefs", {"classificationDefs": [{"name": tag}]})
    site.send("POST", f"/entity/guid/{site.entity('nutch_host', HOST)['guid']}/classifications", [{"typeName": tag}])

    def rows(query):
        ours = query.replace("primary", site.name).replace("TAKEDOWN", tag)
        return site.server.get("/search/dsl", {"query": ours})["attributes"]["values"]

    largest, by_domain, by_crawl, tagged = map(rows, re.findall(r"```sql\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    dump = truth.host_counts(DUMPS["news"])
    top = sorted(dump, key=lambda host: -dump[host]["url_count"])[:3]
    assert largest == [[f"{host} (news)", dump[host]["url_count"], dump[host]["fetched_count"]] for host in top]
    pages = Counter({host: counts["fetched_count"] for host, counts in dump.items()})
    assert sum(dict(by_domain).values()) == pages.total()
    assert dict(by_domain)["example.org"] == sum(n for host, n in pages.items() if f".{host}".endswith(".example.org"))
    assert dict(by_crawl) == fetched_by_crawl()
    assert sorted(name for [name] in tagged) == ["fetched-pages", "news", "pages", "research"]
