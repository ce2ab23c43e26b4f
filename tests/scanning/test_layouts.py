"""Crawl directories as they are found in use: with other things in them, and with parts that cannot be read."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from nutch_bridge import scan
from nutch_bridge.scanning import segment_tables, summary
from tests import truth
from tests.rigs import programs
from tests.synthetic import copy_crawl, datum, protocol_status, write, write_crawldb
from tests.truth import CASES, NOW

FIRST, SECOND = sorted(truth.segments("news-round4"))[:2]


@pytest.fixture
def crawl(tmp_path):
    return copy_crawl("news-round4", tmp_path)


def fetches(catalog):
    rows = catalog.segments.to_pylist()
    return [row["attempted_count"] and row["attempted_count"] + row["linked_count"] for row in rows]


NUTCHS_FETCHES = [listed[3] for _, listed in sorted(truth.segments("news-round4").items())]


@pytest.mark.parametrize(
    "stray",
    [
        "data/notes.txt",
        "data",
        "part-00000",
        "current/x",
        "crawldb/data/x",
        "segments/content",
        f"segments/{FIRST}/indexed",
    ],
)
def test_a_stray_file_changes_nothing(crawl, stray):
    whole = scan(crawl, "x", now=NOW)
    write(crawl / stray, b"")
    catalog = scan(crawl, "x", now=NOW)
    assert (catalog.sources, catalog.totals, catalog.skipped) == (whole.sources, whole.totals, ())
    assert catalog.segments["state"] == whole.segments["state"]


def test_a_segment_counts_once_under_any_number_of_names(crawl, tmp_path):
    (crawl / "segments" / FIRST).rename(tmp_path / "other disk")
    for name, target in (("latest", SECOND), (FIRST, tmp_path / "other disk"), ("0", FIRST), ("old", "nowhere")):
        (crawl / "segments" / name).symlink_to(target)
    catalog = scan(crawl, "x")
    assert catalog.segments["segment_name"].to_pylist() == sorted(truth.segments("news-round4"))
    assert (fetches(catalog), catalog.skipped) == (NUTCHS_FETCHES, ())


@pytest.mark.parametrize("name", ["segments", "hostdb", f"segments/{FIRST}"])
def test_a_broken_link_is_unread_and_not_absent(crawl, name):
    shutil.rmtree(crawl / name)
    (crawl / name).symlink_to("unmounted")
    (reason,) = scan(crawl, "x").skipped
    assert str(crawl / name) in reason


@pytest.mark.parametrize(
    ("folder", "skipped", "first_fetches"),
    [
        ("lost+found", [], NUTCHS_FETCHES[0]),
        (f"{FIRST}/content", [], NUTCHS_FETCHES[0]),
        (f"{FIRST}/parse_data/part-r-00000", [f"segment {FIRST}"], NUTCHS_FETCHES[0]),
        ("private", ["segment private"], NUTCHS_FETCHES[0]),
        (FIRST, [f"segment {FIRST}"], None),
    ],
)
def test_a_forbidden_folder_costs_only_itself(crawl, folder, skipped, first_fetches):
    forbidden = crawl / "segments" / folder
    forbidden.mkdir(exist_ok=True)
    script = (
        "import json, sys, nutch_bridge; c = nutch_bridge.scan(sys.argv[1], 'x'); "
        "print(json.dumps([c.skipped, c.segments.select(['attempted_count', 'linked_count']).to_pylist()]))"
    )
    command = [sys.executable, "-c", script, crawl]
    if os.geteuid() == 0:  # whom permissions stop only without these two capabilities
        setpriv = programs.find("setpriv", "install util-linux")
        command = [setpriv, "--bounding-set=-dac_override,-dac_read_search", *command]
    forbidden.chmod(0)
    try:
        reasons, rows = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    finally:
        forbidden.chmod(0o700)
    assert [reason.partition(":")[0] for reason in reasons] == skipped
    assert [row["attempted_count"] and sum(row.values()) for row in rows] == [first_fetches, *NUTCHS_FETCHES[1:]]


@pytest.mark.parametrize("damage", [b"", b"SEQ garbage"])
@pytest.mark.parametrize(("output", "column"), [("content", "stored_bytes"), ("parse_data", "parsed_count")])
def test_a_damaged_output_does_not_cost_the_fetch_counts(crawl, output, column, damage):
    (crawl / "segments" / FIRST / output / "part-r-00001/data").write_bytes(damage)
    catalog = scan(crawl, "x", with_bytes=True)
    assert fetches(catalog) == NUTCHS_FETCHES
    assert [value is None for value in catalog.segments[column].to_pylist()[:2]] == [True, False]
    assert [(gap.segment, gap.outputs) for gap in catalog.coverage.gaps] == [(FIRST, (output,))]


def test_segments_with_no_files_stay_apart(crawl):
    names = ["20280101000000", "20280102000000"]
    for name in names:
        (crawl / "segments" / name / "crawl_generate").mkdir(parents=True)
    catalog = scan(crawl, "x", previous=scan(crawl, "x"))
    assert catalog.segments["segment_name"].to_pylist()[-2:] == [gap.segment for gap in catalog.coverage.gaps] == names
    assert catalog.segments["generated_count"].to_pylist()[-2:] == [None, None]


@pytest.mark.parametrize(("name", "expected"), [("crawl", [2, 2, 2, 1]), ("crawl-unsliced", [1])])
def test_merged_segments_may_lack_parts(name, expected):
    catalog = scan(CASES / "mergesegs-sparse-parts" / name, "x", with_bytes=True)
    assert (fetches(catalog), catalog.skipped) == (expected, ())


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_lost_part_is_still_noticed(crawl, tmp_path, is_merged):
    if is_merged:
        crawl = shutil.copytree(CASES / "mergesegs-sparse-parts/crawl", tmp_path / "merged")
    for output in ("crawl_fetch",) if is_merged else ("crawl_fetch", "content"):
        shutil.rmtree(min((crawl / "segments").iterdir()) / output / "part-r-00000")
    assert "crawl_fetch lacks part number 0" in scan(crawl, "x").skipped[0]


@pytest.mark.parametrize("cause", ["source_digest", "suffix_list_digest"])
def test_rows_from_other_code_are_not_reused(crawl, monkeypatch, cause):
    earlier = scan(crawl, "x")
    monkeypatch.setattr(segment_tables, cause, lambda: "upgraded")
    assert set(scan(crawl, "x", previous=earlier).segments["fingerprint"]).isdisjoint(earlier.segments["fingerprint"])


def test_without_http_codes_the_error_counts_are_unknown():
    catalog = scan(CASES / "no-http-codes/crawl", "x")
    for name in ("client_error_count", "server_error_count"):
        assert (catalog.totals[name], catalog.hosts[name].null_count) == (None, len(catalog.hosts))
    assert "no HTTP codes" in catalog.notes[0]


def test_in_an_upgraded_crawl_only_the_hosts_with_old_records_are_unknown(tmp_path):
    records = {
        "http://new.org/": datum(metadata={"nutch.protocol.code": "200"}),
        "http://old.org/": datum(3, metadata={"_pst_": protocol_status(14)}),
        "http://silent.org/": datum(3, metadata={"_pst_": protocol_status(16)}),
    }
    assert scan(write_crawldb(tmp_path, records), "x").hosts["client_error_count"].to_pylist() == [0, None, 0]


def test_content_types_are_bounded(tmp_path):
    types = ["x" * 5000, "text/html", "text/html", *(f"made/up{number}" for number in range(1000))]
    records = {f"http://a.org/{n}": datum(metadata={"Content-Type": name}) for n, name in enumerate(types)}
    counts = scan(write_crawldb(tmp_path, records), "x").breakdowns["content_type"]
    assert (len(counts), sum(counts.values()), counts["text/html"]) == (summary.MAX_CONTENT_TYPES + 1, len(types), 2)
    assert max(map(len, counts)) < 20
