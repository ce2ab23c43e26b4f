import errno
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from nutch_bridge import scan
from nutch_bridge.catalog.segment_hosts import SegmentHosts
from nutch_bridge.catalog.store import Store
from tests.cli.program import run, run_json
from tests.synthetic import copy_crawl, datum, write_crawldb
from tests.truth import CRAWLS

NEWS = CRAWLS / "news-round4"


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    monkeypatch.setenv("NUTCH_BRIDGE_CATALOG", str(tmp_path / "catalog"))
    return tmp_path / "catalog"


def offline(crawl=NEWS, crawl_id="news"):
    return "import", "-c", crawl_id, "-d", crawl, "--offline"


def test_the_summary(catalog):
    text = run(*offline(), "-s", NEWS / "seeds").stdout
    assert "news@primary: 1,813 URLs" in text
    assert "564 fetched, 1,136 unfetched, 61 gone" in text
    assert all(place in text for place in ("www.example.com", "example.co.uk", f"{NEWS}/hostdb/current", "22 URLs"))


def test_the_help_lists_each_flag_under_its_topic():
    sections = {section.partition(":")[0]: section for section in run("import", "--help").stdout.split("\n\n")}
    topics = {"--seeds": "The crawl", "--hosts": "What to write to Atlas", "--keytab": "Connecting to Atlas"}
    assert {flag: next(title for title in sections if f" {flag} " in sections[title]) for flag in topics} == topics


@pytest.mark.parametrize("path", [NEWS, NEWS / "crawldb", f"{NEWS}/crawldb/current/", f"file://{NEWS}"])
def test_every_spelling_of_the_path_finds_the_rest(path):
    assert run_json(*offline(path))["sources"] == {
        "crawldb": f"{NEWS}/crawldb/current",
        "hostdb": f"{NEWS}/hostdb/current",
        "segments": f"{NEWS}/segments",
        "seeds": None,
    }


def test_the_java_bridges_long_flags():
    flags = [f"--{name}={NEWS / name}" for name in ("crawldb", "hostdb", "seeds", "segments")]
    assert run_json("import", "--crawlId", "news", *flags, "--offline")["seed_count"] == 22


@pytest.mark.parametrize("crawl_id", ["news", "../a b/c", ".."])
def test_a_saved_run_opens_whole(crawl_id, catalog):
    folder = Path(run_json(*offline(crawl_id=crawl_id))["run"])
    saved = Store(catalog).latest(crawl_id).load()
    assert saved == scan(NEWS, crawl_id, now=saved.scanned_at)
    assert folder.parents[1] == catalog / "primary"
    assert catalog.stat().st_mode & 0o777 == 0o700
    assert json.loads((folder / "run.json").read_text())["outcome"] == "done"


def test_old_runs_keep_only_their_record(catalog):
    for _ in range(3):
        assert run(*offline(), "--keep-runs", 2, "--quiet").output == ""
    assert [r.has_tables for r in Store(catalog).runs("news")] == [True, True, False]


def test_a_dry_run_writes_nothing(catalog):
    assert run_json(*offline(), "--dry-run")["run"] is None
    assert not catalog.exists()


def test_bad_input_gives_one_error_and_no_tables(catalog, tmp_path):
    crawl = copy_crawl("research", tmp_path, checksums=False)
    (crawl / "crawldb/old").mkdir()
    os.truncate(crawl / "crawldb/current/part-r-00001/data", 20_000)
    result = run(*offline(crawl), "--json", code=1)
    assert result.stderr.startswith(f"error: {crawl}/crawldb/current/part-r-00001/data, at byte 19,")
    assert "old may be the last good copy" in result.stderr
    assert json.loads(result.stdout)["outcome"] == "failed"
    assert not list(catalog.rglob("*.parquet"))


def test_something_skipped_gives_exit_3_even_when_quiet(tmp_path):
    crawl = copy_crawl("news-round2", tmp_path)
    os.truncate(crawl / "hostdb/current/part-r-00001", 100)
    assert "hostdb/current/part-r-00001" in run(*offline(crawl), "--quiet", code=3).stderr


@pytest.mark.parametrize("arguments", [("import", "-c", "news"), offline(crawl_id=" "), (*offline(), "--hosts=some")])
def test_wrong_usage_gives_exit_2(arguments):
    assert "error" in run(*arguments, code=2).stderr.lower()


def test_a_full_disk_leaves_the_last_run_whole(catalog, monkeypatch):
    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    run(*offline(CRAWLS / "news-round2"))
    monkeypatch.setattr(SegmentHosts, "save", no_room)
    assert "No space left" in run(*offline(), code=1).stderr
    assert Store(catalog).latest("news").load().totals["url_count"] == 943
    assert [(r.outcome, len(list(r.folder.iterdir()))) for r in Store(catalog).runs("news")] == [
        ("failed", 1),
        ("done", 5),
    ]


def test_crawled_text_cannot_drive_the_terminal(tmp_path):
    text = run(*offline(write_crawldb(tmp_path, {"http://a\x1b[2j[bold]b.com/": datum()}))).stdout
    assert "a\\x1b[2j[bold]b.com" in text


def test_the_log(tmp_path):
    env = {"ATLAS_LOG_DIR": str(tmp_path / "logs")}
    run(*offline(), "--quiet", env=env)
    run(*offline(tmp_path / "absent"), env=env, code=1)
    log = (tmp_path / "logs/import-nutch.log").read_text()
    assert "news@primary: done, 1813 URLs" in log
    assert "absent does not exist" in log


def test_bars_are_drawn_only_on_a_terminal():
    command = [sys.executable, "-m", "nutch_bridge", *map(str, offline())]
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", 0) as screen, os.fdopen(theirs, "wb") as stderr:
        subprocess.run(
            command, stdout=subprocess.DEVNULL, stderr=stderr, env=os.environ | {"TERM": "xterm"}, check=True
        )
        assert b"Reading" in screen.read(4096)
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


def test_non_ascii_text_under_the_c_locale(tmp_path):
    crawl = write_crawldb(tmp_path, {"http://bücher.de/": datum()})
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-m", "nutch_bridge", *map(str, offline(crawl))], env=env, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"b\\xfccher.de" in done.stdout
