"""Finding a host in the table: by kind of trouble, by search, and in a crawl that is too large for the page."""

import csv
import shlex
from dataclasses import replace

import pytest

from nutch_bridge.report import hosts
from tests.cli.program import run
from tests.report.catalogs import catalog_of, large_catalog, save
from tests.report.pages import column, items, rows, scrolls_sideways, text

KINDS = ["robots-denied", "mostly-gone", "failing", "retrying", "unreachable", "slow"]


def all_names(page):
    while page.is_visible("#more"):
        page.click("#more")
    return list(column(page, "URLs"))


def is_found(page, name):
    page.fill("#search", f"http://{name}/")
    return list(column(page, "URLs")) == [name]


def test_the_command_for_the_hosts_left_out_follows_the_same_rule_as_the_page(report, store, monkeypatch):
    """Each count runs from below its rule's threshold to above it, and every host has 20 tried URLs."""
    counts = range(12)
    columns = {
        "hostname": [f"h{count}.org" for count in counts],
        "url_count": [20] * 12,
        "fetched_count": [count % 2 for count in counts],
        "unfetched_count": counts,
        "retry_count": counts,
        "gone_count": [2 * count + 3 for count in counts],
        "robots_denied_count": counts,
        "server_error_count": counts[::-1],
        "dns_failures": [count // 8 for count in counts],
        "connection_failures": [int(count == 2) for count in counts],
        "response_count": [1] * 12,
        "response_ms_total": [995 + count for count in counts],
    }
    save(store, catalog_of(columns))
    page, expected = report(), {}
    assert not page.locator(".left-out").count()
    for kind in KINDS:
        page.select_option("#kind", kind)
        expected[kind] = sorted(all_names(page))
    assert [len(names) for names in expected.values()] == [7, 4, 7, 7, 3, 7]

    monkeypatch.setattr(hosts, "MAX_HOSTS", 1)
    page = report()
    save(store, catalog_of({name: list(values)[:1] for name, values in columns.items()}))
    for kind in KINDS:
        page.select_option("#kind", kind)
        assert f"of the {len(expected[kind])} hosts" in text(page, ".left-out:visible")
        _, *arguments = shlex.split(text(page, ".left-out:visible code"))
        listed = csv.DictReader(run(*arguments).stdout.splitlines())
        assert sorted(row["hostname"] for row in listed) == expected[kind]


def test_every_host_named_on_the_page_is_in_the_table(report, store):
    seed = "www1.some-publisher-9000.com"
    for size, random in ((30_020, 0), (30_000, 1)):
        seeds = {"troubled_seeds": {f"http://{seed}:8080/a": "db_gone"}, "breakdowns": {"seed_status": {"db_gone": 1}}}
        catalog = large_catalog(size, random)
        save(store, replace(catalog, seed_count=1, sources=replace(catalog.sources, seeds="seeds"), **seeds))
    page = report()
    lists = ["#trouble", "[id^=hostname-by]", "#gains", "#losses", "#hosts-went"]
    named = [page.locator(f"{selector} .name").all_inner_texts() for selector in lists]
    assert all(named)
    assert [name for name in {seed}.union(*named) if not is_found(page, name)] == []


def test_a_common_trouble_does_not_crowd_out_a_rare_one(report, store):
    slow, failing = 15_000, 300
    columns = {
        "hostname": [f"slow{n}.org" for n in range(slow)] + [f"failing{n}.org" for n in range(failing)],
        "url_count": [9] * slow + [1] * failing,
        "server_error_count": [0] * slow + [1] * failing,
        "response_count": [1] * slow + [0] * failing,
        "response_ms_total": [*range(1000, 1000 + slow)] + [0] * failing,
    }
    save(store, catalog_of(columns))
    page = report(width=360)
    page.click("#failing a")
    assert (len(all_names(page)), page.locator(".left-out:visible").count()) == (failing, 0)
    page.click("#slow a")
    assert text(page, ".left-out:visible").startswith("Slow: This table has room for 9,700 of the 15,000 hosts.")
    assert [row[0] for row in rows(page)[:6]] == [item.split()[0] for item in items(page, "#slow")]
    assert not scrolls_sideways(page)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("https://bob:pw@Example.org:8443/a@b?q=http://x#top", ["example.org"]),
        ("example.org:8080", ["example.org"]),
        ("http://example.org./", ["example.org"]),
        ("example.org", ["example.org", "www.example.org"]),
        ("https://www.exa", ["www.example.org"]),
        ("http://[2001:db8::1]:80/", ["[2001:db8::1]"]),
        ("db8::1", ["[2001:db8::1]"]),
        ("http://BÜCHER.example/ä", ["xn--bcher-kva.example"]),
        ("bu\N{COMBINING DIAERESIS}ch", ["xn--bcher-kva.example"]),
        ("straße", ["xn--strae-oqa.example"]),
        ("xn--mnchen-3ya.example:80", ["münchen.example"]),
        ("xn--!", ["xn--!.example"]),
        ("http://", []),
    ],
)
def test_search(report, store, typed, expected):
    names = ["example.org", "www.example.org", "[2001:db8::1]", "münchen.example"]
    names += ["xn--bcher-kva.example", "xn--strae-oqa.example", "xn--!.example"]
    save(store, catalog_of({"hostname": names, "url_count": [1] * len(names)}))
    page = report()
    page.fill("#search", typed)
    assert list(column(page, "URLs")) == expected
