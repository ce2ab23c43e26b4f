"""Opt-outs, languages and unparsed pages, held to what the server sent and to what Nutch parsed."""

import re
from collections import Counter
from urllib.parse import urlsplit

import pytest

from nutch_bridge import scan
from tests import truth
from tests.cli.program import run_json
from tests.records.test_dump import dumped
from tests.synthetic import NOW_MS, datum, parse_data, write, write_crawldb, write_segment
from tests.truth import CRAWLS

SIGNALS = CRAWLS / "signals"
URL = "http://a.org/"


def column(table, name, key="hostname"):
    return dict(zip(table[key].to_pylist(), table[name].to_pylist(), strict=True))


def by_host(urls):
    return Counter(urlsplit(url).hostname for url in urls)


def test_the_counts_are_those_of_the_site():
    site = truth.site()
    parsed = [url for _, url, text in truth.segment_dump("signals", "ParseData") if "Status: success" in text]
    fetched = [url for _, url, text in truth.segment_dump("signals", "CrawlDatum") if "(fetch_success)" in text]

    def says(url, *words):
        values = f"{site[url]['x_robots_tag']} | {site[url]['meta_robots']}".lower().split(" | ")
        rules = {rule.strip() for value in values if not value.startswith("otherbot") for rule in value.split(",")}
        return not rules.isdisjoint(words)

    expected = {
        "noindex_count": by_host(url for url in parsed if says(url, "noindex", "none")),
        "ai_opt_out_count": by_host(
            url
            for url in parsed
            if says(url, "noai", "noimageai") or "1" in (site[url]["tdm_header"], site[url]["tdm_meta"])
        ),
        "unparsed_count": by_host(set(fetched) - set(parsed)),
    }
    catalog = scan(SIGNALS, "x", nutch_conf=SIGNALS / "conf")
    for name, counts in expected.items():
        assert {host: count for host, count in column(catalog.hosts, name).items() if count} == counts
        assert catalog.totals[name] == counts.total() == sum(filter(None, catalog.domains[name].to_pylist())) > 0
    assert column(catalog.hosts, "noindex_count")["journal.example.net"] == 0
    assert column(catalog.hosts, "noindex_count")["go.example.net"] is None  # it only redirects

    spoken = {
        host: Counter(site[u]["language"] for u in parsed if urlsplit(u).hostname == host) for host in by_host(parsed)
    }
    languages = {host: language for host, language in column(catalog.hosts, "language").items() if language}
    assert languages == {host: counts.most_common(1)[0][0] for host, counts in spoken.items()}
    assert (catalog.totals["language"], column(catalog.domains, "language", "domain")["example.net"]) == ("en", "fr")


def test_pages_without_a_parser_are_counted_by_type():
    catalog = scan(CRAWLS / "news-round4", "x")
    pages = [row for row in dumped(CRAWLS / "news-round4/segments") if row["status"] == "fetch_success"]
    parsed = sum(segment[-1] or 0 for segment in truth.segments("news-round4").values())
    assert (catalog.totals["unparsed_count"], catalog.totals["parse_failed_count"]) == (len(pages) - parsed, 0)
    others = Counter(row["content_type"] for row in pages if not re.search("html|plain", row["content_type"]))
    assert catalog.breakdowns["unparsed_type"] == others
    assert scan(CRAWLS / "news-round4", "x", previous=catalog, now=catalog.scanned_at) == catalog


def host_with(folder, *parses, agent=None, **options):
    pages = {f"{URL}{number}": parse for number, parse in enumerate(parses)}
    write_segment(folder / "segments/20270101000000", dict.fromkeys(pages, NOW_MS), pages, pages, **options)
    settings = {"http.agent.name": agent, "http.robots.agents": "Second, *"}
    xml = "".join(f"<property><name>{name}</name><value>{value}</value></property>" for name, value in settings.items())
    conf = write(folder / "conf/nutch-site.xml", f"<configuration>{xml}</configuration>".encode()).parent
    return scan(write_crawldb(folder, {URL: datum()}), "x", nutch_conf=conf if agent else None).hosts.to_pylist()[0]


@pytest.mark.parametrize(
    ("said", "without_agent", "with_agent"),
    [
        ({"headers": {"X-ROBOTS-TAG": "NoIndex NoAI"}}, (1, 1), (1, 1)),
        ({"headers": {"X-Robots-Tag": "OurBot: nofollow, none"}}, (None, 0), (1, 0)),
        ({"headers": {"X-Robots-Tag": "otherbot: noindex, second: noimageai"}}, (None, None), (0, 1)),
        ({"headers": {"X-Robots-Tag": "unavailable_after: Friday, 25-Jun-30 15:00:00 GMT, noai"}}, (0, 1), (0, 1)),
        ({"headers": {"X-Robots-Tag": "max-image-preview: none", "Robots": "noindex"}}, (0, 0), (0, 0)),
        ({"headers": {"TDM-Reservation": " 1"}, "tags": {"ROBOTS": "none", "robots": "none"}}, (1, 1), (1, 1)),
        ({"tags": {"tdm-reservation": "0", "msapplication-config": "none"}}, (0, 0), (0, 0)),
        ({"tags": {"ourbot": "noindex", "otherbot": "noai"}}, (None, None), (1, 0)),
        ({"tags": {"robots": "noindex"}, "major": 2}, (None, None), (None, None)),
    ],
)
def test_how_a_page_may_say_it(tmp_path, said, without_agent, with_agent):
    for agent, expected in ((None, without_agent), ("ourbot", with_agent)):
        host = host_with(tmp_path, parse_data(**said), agent=agent)
        assert (host["noindex_count"], host["ai_opt_out_count"]) == expected


def test_an_old_release_may_have_lost_the_meta_tags(tmp_path):
    host = host_with(tmp_path, parse_data(headers={"X-Robots-Tag": "noai"}, flag=b""), part="part-00000")
    assert (host["noindex_count"], host["ai_opt_out_count"]) == (None, 1)


@pytest.mark.parametrize(
    ("said", "language"),
    [
        ({"tags": {"language": "de-AT"}, "headers": {"Content-Language": "en"}}, "de"),
        ({"tags": {"language": "English", "Content-Language": "FR, en"}, "headers": {"content-language": "it"}}, "fr"),
        ({"tags": {"language": ""}, "headers": {"content-language": "pt_BR"}}, "pt"),
        ({"headers": {"language": "de"}}, None),
    ],
)
def test_the_language(tmp_path, said, language):
    assert host_with(tmp_path, parse_data(**said), parse_data(), parse_data())["language"] == language


def test_the_parses_of_a_feeds_entries_do_not_hide_an_unparsed_page(tmp_path):
    parses = {f"{URL}feed": parse_data(), f"{URL}feed/1": parse_data()}
    write_segment(tmp_path / "segments/20270101000000", {f"{URL}feed": NOW_MS, f"{URL}long": NOW_MS}, [], parses)
    assert scan(write_crawldb(tmp_path, {URL: datum()}), "x").totals["unparsed_count"] == 1


def test_no_parses_is_remembered_and_gives_unknown():
    def totals(*flags):
        found = run_json("import", "-c", "x", "-d", SIGNALS, "--offline", *flags)["totals"]
        return [found[name] for name in found if re.match("noindex|ai_opt|unparsed|language", name)]

    assert totals("--no-parses") == totals() == [None] * 4
    assert None not in totals("--parses")
