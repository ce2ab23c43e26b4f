"""A local catalog that a release wrote opens whole in every later one. Never rewrite these folders; add one."""

import json
import shutil

import pytest

from nutch_bridge.catalog.run import FORMAT_VERSION
from nutch_bridge.catalog.store import Store
from tests import truth
from tests.cli.program import run, run_json
from tests.synthetic import write


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_opens(version, tmp_path):
    folder = truth.CRAWLS.parent / f"catalog-format-{version}"
    catalog = Store(folder).latest("research").load()
    hosts = {row["hostname"]: {name: row[name] for name in truth.COUNT_COLUMNS} for row in catalog.hosts.to_pylist()}
    assert hosts == truth.host_counts("research")
    assert catalog.segments["segment_name"].to_pylist() == sorted(truth.segments("research"))
    assert (catalog.seed_count, catalog.indexes[0].name) == (7, "pages")
    assert (catalog.totals["noindex_count"], catalog.coverage.has_all_of("parse_data")) == (None, False)
    assert run_json("query", "select count(languages) n from segment_hosts", "--catalog", folder)["rows"] == [{"n": 0}]
    assert run_json("query", "select sum(url_count) n from domains", "--catalog", folder)["rows"] == [{"n": 533}]
    run("report", "-c", "research", "--catalog", folder, "--output", tmp_path / "report.html")


def test_a_later_format_is_refused(tmp_path):
    record = json.dumps({"format_version": FORMAT_VERSION + 1}).encode()
    write(tmp_path / "primary/x/20270101T000000.000000Z/run.json", record)
    assert "upgrade nutch-bridge" in run("runs", "--catalog", tmp_path, code=1).stderr


def test_a_run_without_coverage_still_says_what_it_did_not_read(tmp_path):
    folder = shutil.copytree(truth.CRAWLS.parent / "catalog-format-1", tmp_path / "catalog")
    (path,) = folder.rglob("run.json")
    busy = "Segment 2 is still being written, or its job was killed. It is read once it is whole."
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"skipped": ["hostdb: a", "segment 1: b"], "notes": [busy]})
    )
    catalog = Store(folder).latest("research").load()
    assert catalog.skipped == ("hostdb: a", "segment 1: b", "segment 2: it was still being written")
    assert [catalog.coverage.has_read_segment(name) for name in "123"] == [False, False, True]
    assert not catalog.coverage.has_all_of("hostdb")
