"""`dump` agrees with `readlinkdb -dump` and `readseg -dump`, and `--url` with a scan."""

import html
import re
import shutil
from collections import Counter

import pyarrow.parquet as pq
import pytest

from tests import truth
from tests.cli.program import run
from tests.records.test_dump import dumped
from tests.scanning.test_real_crawls import OTHERS
from tests.synthetic import content, copy_crawl, links, map_writable, parse_data, sequence_file, text, write
from tests.truth import CRAWLS

SIGNALS = CRAWLS / "signals"
INLINKS, PARSE_DATA = "org.apache.nutch.crawl.Inlinks", "org.apache.nutch.parse.ParseData"


def test_the_linkdb():
    rows = dumped(SIGNALS / "linkdb")
    ours = sorted((row["url"], link["url"], link["anchor"]) for row in rows for link in row["inlinks"])
    assert (len(ours), ours) == (21, truth.inlinks("signals"))
    assert dumped(SIGNALS, "--records", "linkdb") == rows


def as_nutch_prints(row):
    arguments = f": {row['status_args'][0]}" if row["status_args"] else ""
    lines = [f"  outlink: toUrl: {link['url']} anchor: {link['anchor']}" for link in row["outlinks"]]
    pairs = [f"  {name} = {value}" for kind in ("headers", "tags") for name in row[kind] for value in row[kind][name]]
    return row["status"], row["minor_code"], arguments, row["title"], lines, pairs


def test_the_parses():
    ours = {(row["segment_name"], row["url"]): row for row in dumped(SIGNALS, "--records", "parse_data")}
    expected = {(segment, url): text for segment, url, text in truth.segment_dump("signals", "ParseData")}
    assert (len(ours), ours.keys()) == (166, expected.keys())
    for key, dump in expected.items():
        status, minor, arguments, title, outlinks, pairs = as_nutch_prints(ours[key])
        printed = re.search(r"Status: (\w+)\(\d,(\d+)\)(.*)\nTitle: (.*)", dump, re.MULTILINE)
        assert (status, minor, title) == (printed[1], int(printed[2]), printed[4])
        assert arguments.lstrip(": ") in printed[3]
        assert outlinks == re.findall("^  outlink: .*", dump, re.MULTILINE)
        assert pairs == re.findall("^  (?!outlink).* = .*", dump, re.MULTILINE)


def test_the_texts_as_parquet(tmp_path):
    run("dump", SIGNALS / "segments", "--records", "parse_text", "-o", tmp_path / "texts.parquet")
    rows = pq.read_table(tmp_path / "texts.parquet").to_pylist()
    ours = sorted((row["segment_name"], row["url"], row["text"].strip()) for row in rows)
    assert ours == sorted((*key, text.strip()) for *key, text in truth.segment_dump("signals", "ParseText"))
    assert [row["text"] for row in dumped(SIGNALS, "--records", "parse_text")] == [row["text"] for row in rows]


def test_the_fetch_lists_attempts_and_crawl_parse():
    rows = [row for name in ("generate", "fetch", "parse") for row in dumped(SIGNALS, "--records", f"crawl_{name}")]
    ours = Counter((row["segment_name"], row["url"], row["status_code"], row["signature"] or "null") for row in rows)
    assert ours == Counter(
        (*key, int(re.search(r"Status: (\d+)", text)[1]), re.search(r"Signature: (\w+)", text)[1])
        for *key, text in truth.segment_dump("signals", "CrawlDatum")
    )


def test_the_stored_pages_are_what_the_server_sent():
    rows, site = dumped(SIGNALS, "--records", "content"), truth.site()
    assert len(rows) > 166
    for row in rows:
        sent = site[row["url"]]
        assert len(bytes.fromhex(row["body"])) == row["size"] == min(int(sent["bytes"]), 16384)
        assert {name.lower(): values for name, values in row["headers"].items()}["content-type"] == [
            sent["content_type"]
        ]
        assert html.escape(sent["title"]).encode() in bytes.fromhex(row["body"]) or "pdf" in sent["content_type"]


@pytest.mark.parametrize(
    ("crawl", "name"),
    [
        *(("news-round4", name) for name in ("crawldb", "crawl_generate", "crawl_fetch", "crawl_parse", "content")),
        ("signals", "linkdb"),
        *((f"codecs/{folder.name}", "crawldb") for folder in sorted((CRAWLS / "codecs").iterdir())),
    ],
)
def test_a_look_up_finds_what_a_scan_does(crawl, name, monkeypatch):
    monkeypatch.setattr("nutch_bridge.hadoop.lookup._NEAR", 0)
    rows = dumped(CRAWLS / crawl, "--records", name)
    for urls in ({row["url"] for row in rows[::97]} | {rows[-1]["url"], "a", "z"}, {row["url"] for row in rows}):
        found = dumped(CRAWLS / crawl, "--records", name, *(f"--url={url}" for url in urls))
        assert found == [row for row in rows if row["url"] in urls]


@pytest.mark.parametrize("flag", [b"", b"\0", b"\1" + map_writable({"rel": "next"})], ids=["old", "new", "metadata"])
def test_links_of_every_release(tmp_path, flag):
    pairs = [("http://a.org/", ""), ("http://b.org/", "b")]
    expected = [{"url": u, "anchor": a, "metadata": {"rel": "next"} if flag[1:] else None} for u, a in pairs]
    linkdb = write(tmp_path / "a", sequence_file([("http://c.org/", links(pairs, flag))], INLINKS))
    parses = write(
        tmp_path / "b", sequence_file([("http://c.org/", parse_data(outlinks=pairs, flag=flag))], PARSE_DATA)
    )
    assert dumped(linkdb)[0]["inlinks"] == dumped(parses)[0]["outlinks"] == expected


@pytest.mark.skipif(not OTHERS.is_dir(), reason="other people's crawls are not beside the checkout")
def test_what_old_releases_wrote():
    sources = [link["url"] for row in dumped(OTHERS / "nutch-2020/linkdb") for link in row["inlinks"]]
    assert {url[:4] for url in sources} == {"http"}
    [home] = dumped(OTHERS / "nutch-testdata", "--records", "parse_data", "--url", "http://nutch.apache.org/")
    assert (home["title"].startswith("Apache Nutch"), len(home["outlinks"]), home["noindex"]) == (True, 100, None)


@pytest.mark.parametrize(
    ("value_class", "value"),
    [
        (INLINKS, links([("http://a.org/", "a")])),
        (PARSE_DATA, parse_data(outlinks=[("http://a.org/", "a")], headers={"a": ["b", "c"]}, tags={"d": "e"})),
        ("org.apache.nutch.parse.ParseText", b"\2" + text("words")),
        ("org.apache.nutch.protocol.Content", content("http://a.org/")),
    ],
)
def test_a_value_that_is_too_short_or_too_long_is_named(tmp_path, value_class, value):
    for damaged in [*(value[:size] for size in range(len(value) - 1)), value + b"\0\0"]:
        part = write(tmp_path / "part", sequence_file([("http://a.org/", damaged)], value_class))
        assert re.search(f"{part}, at byte .*corrupt", run("dump", part, code=1).stderr)


def test_an_unfinished_segment_is_named_and_the_rest_is_dumped(tmp_path):
    crawl = copy_crawl("signals", tmp_path)
    first, *others = sorted((crawl / "segments").iterdir())
    write(first / "_temporary/0", b"")
    result = run("dump", crawl, "--records", "parse_text", code=3)
    assert f"{first}/_temporary exists" in result.stderr
    assert result.stdout == run("dump", *(other / "parse_text" for other in others)).stdout
    assert "_temporary exists" in run("dump", first, code=1).stderr
    assert "different kinds" in run("dump", crawl, crawl / "linkdb", code=2).stderr
    shutil.rmtree(others[0] / "content")
    assert "has no content" in run("dump", others[0], "--records", "content", code=1).stderr
