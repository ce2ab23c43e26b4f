"""The local catalog over many imports: what stays, what is pruned, and what one bad run costs."""

import json
import shutil
import socket
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from nutch_bridge import scan
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from tests.cli.program import run, run_json
from tests.synthetic import copy_crawl, write
from tests.truth import CRAWLS

IMPORT = ("import", "-c", "news", "-d", CRAWLS / "research")
OFFLINE = (*IMPORT, "--offline")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUTCH_BRIDGE_CATALOG", str(tmp_path / "catalog"))
    return Store(tmp_path / "catalog")


def imported(*flags):
    return Path(run_json(*OFFLINE, *flags)["run"])


def kept(store):
    return len(list(store.with_tables("news")))


def edit_record(folder, change):
    record = json.loads((folder / "run.json").read_text())
    change(record)
    (folder / "run.json").write_text(json.dumps(record))


def test_choices_stay_until_they_are_changed(store):
    stored_bytes = run_json(*OFFLINE, "--keep-runs", 33, "--bytes")["totals"]["stored_bytes"]
    for _ in range(33):
        assert "--keep-runs 33 --bytes (these stay" in run(*OFFLINE).stdout
    assert (kept(store), store.latest("news").totals["stored_bytes"]) == (33, stored_bytes)

    for other in store.runs("news"):  # as a release that recorded no choices left them
        edit_record(other.folder, lambda record: record.pop("choices"))
    assert run_json(*OFFLINE)["choices"] == {
        "keep_runs": 33,
        "keep_history": True,
        "with_bytes": True,
        "with_parses": True,
    }

    run(*OFFLINE, "--keep-runs", 2, "--no-bytes")
    assert (run_json(*OFFLINE)["totals"]["stored_bytes"], kept(store)) == (None, 2)


def test_pruning_goes_on_while_atlas_is_down(store):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        for _ in range(2):
            run(*IMPORT, "--keep-runs", 1, "--atlas-url", f"http://127.0.0.1:{reserved.getsockname()[1]}", code=1)
    assert [other.has_tables for other in store.runs("news")] == [True, False]


def test_an_import_does_not_fail_with_its_pruning(store, monkeypatch):
    def refuse(self):
        raise CatalogError("read-only")

    imported()
    monkeypatch.setattr(Run, "drop_tables", refuse)
    assert "not pruned: read-only" in run(*OFFLINE, "--keep-runs", 1).stderr
    assert [other.outcome for other in store.runs("news")] == ["done", "done"]


def test_a_query_outlives_a_prune(store, monkeypatch):
    def connect_after_a_prune(connect=duckdb.connect, **options):
        store.prune("news", 1)
        return connect(**options)

    imported(), imported()
    monkeypatch.setattr(duckdb, "connect", connect_after_a_prune)
    assert run_json("query", "--history", "select sum(url_count) n from hosts")["rows"] == [{"n": 2 * 533}]
    store.prune("news", 1)
    assert kept(store) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: write(folder / "run.json", b'{"format'),
        lambda folder: write(folder / "run.json", b"[]"),
        lambda folder: (folder / "run.json").unlink(),
        lambda folder: edit_record(folder, lambda record: record.pop("sources")),
        lambda folder: write(folder / "hosts.parquet", b"PAR1"),
        lambda folder: (folder / "domains.parquet").unlink(),
        lambda folder: folder.rename(folder.with_name("21000101T000000.000000Z")),
    ],
    ids=["cut", "no object", "no record", "no sources", "a cut table", "a lost table", "from the future"],
)
def test_a_bad_run_is_named_and_passed_over(store, damage):
    imported()
    good, bad = imported(), imported()
    damage(bad)
    bad = max(bad.parent.iterdir())
    assert len(run_json("runs")["runs"]) == 3
    for command in (("report", "-c", "news"), ("diff", "-c", "news"), ("query", "select distinct run from hosts")):
        result = run(*command, "--json", code=3)
        assert (good.name in result.stdout, bad.name in result.stderr) == (True, True)
    assert "use --force" in run("publish", "-c", "news", code=1).stderr

    newest = imported("--keep-runs", 1)
    assert store.latest("news").name == newest.name


def test_stray_folders_are_no_runs(store):
    folder = imported()
    for name in ("1 copy of 2T3Z", "20271399T000000.000000Z", f"{folder.name}.bak"):
        shutil.copytree(folder, folder.with_name(name))
    write(folder.with_name("20260101T000000.000000Z"), b"a file")
    shutil.copytree(folder.parent, folder.parent.with_name("news copy"))
    assert [found["run"] for found in run_json("runs")["runs"]] == [folder.name]
    run("report", "-c", "news")
    run("query", "from hosts")


def test_a_run_that_lacks_a_newer_metric(store):
    old = imported()
    edit_record(old, lambda record: record["totals"].pop("gone_count"))
    for name in ("hosts", "domains"):
        pq.write_table(pq.read_table(old / f"{name}.parquet").drop_columns("gone_count"), old / f"{name}.parquet")
    imported()
    assert run_json("diff", "-c", "news")["totals"] == {"gone_count": [None, 4]}
    run("diff", "-c", "news")
    for name in (old.name, store.latest("news").name):
        run("report", "-c", "news", "--run", name)


def test_diff_does_not_list_an_unread_segment_as_gone(store, tmp_path):
    crawl = copy_crawl("research", tmp_path)
    command = ("import", "-c", "news", "-d", crawl, "--offline")
    run(*command)
    write(crawl / "segments/20270102102131/crawl_fetch/part-r-00000/data", b"damaged")
    run(*command, code=3)
    changes = run_json("diff", "-c", "news", code=3)
    assert (changes["segments_went"], changes["totals"]["segment_page_count"]) == ([], [102, None])
    assert "segment 20270102102131" in changes["unknown"][0]
    assert "segment 20270102102131" in run("query", "from hosts", "--csv", code=3).stderr

    shutil.rmtree(crawl / "segments")
    run(*command)
    assert len(run_json("diff", "-c", "news", code=3)["segments_went"]) == 2


def test_a_run_stores_only_the_rows_of_new_segments(store, tmp_path):
    crawl = copy_crawl("news-round4", tmp_path)
    newest = max((crawl / "segments").iterdir()).rename(tmp_path / "20270102152041")
    first = Path(run_json("import", "-c", "news", "-d", crawl, "--offline", "--keep-runs", 2)["run"])
    newest.rename(crawl / "segments" / newest.name)
    second = Path(run_json("import", "-c", "news", "-d", crawl, "--offline")["run"])
    inodes = [
        {file.stat().st_ino: file.stem for file in run.glob("segment_hosts.parquet/*")} for run in (first, second)
    ]
    assert [name for inode, name in inodes[1].items() if inode not in inodes[0]] == [newest.name]
    run("import", "-c", "news", "-d", crawl, "--offline")
    assert not (first / "segment_hosts.parquet").exists()
    rows = scan(crawl, "news").segment_hosts
    assert pq.read_table(second / "segment_hosts.parquet").equals(rows)
    assert run_json("query", "select count(*) n from segment_hosts")["rows"] == [{"n": len(rows)}]


def test_an_import_follows_a_run_of_format_1(store):
    shutil.copytree(CRAWLS.parent / "catalog-format-1", store.root)
    before = store.latest("research").load().segment_hosts
    run("import", "-c", "research", "-d", CRAWLS / "research", "--offline")
    rows = run_json("query", "select sum(succeeded_count) n from segment_hosts group by run", "--history")["rows"]
    assert rows == [{"n": sum(filter(None, before["succeeded_count"].to_pylist()))}] * 2
