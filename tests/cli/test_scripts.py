"""The demo and the post-crawl example, run by a shell."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.program import run_json
from tests.truth import CRAWLS, host_counts

CHECKOUT = Path(__file__).parents[2]
WRAPPER = CHECKOUT / "examples/crawl-and-catalog.sh"
BRIDGE = f'exec {shlex.quote(sys.executable)} -m nutch_bridge "$@"'
URLS = [sum(host["url_count"] for host in host_counts(name).values()) for name in ("news-round2", "news-round4")]

# As Nutch's: options, a directory and the rounds; a failed step's code; 0 at .STOP and when nothing is due.
# Its first two calls leave two real crawls, and then nothing is due.
CRAWL = f"""
echo "$*" >>calls
call=$(($(wc -l <calls)))
[ -e .STOP ] && exit 0
[ "$call" = "$FAIL_AT" ] && exit 255
[ "$call" = "$STOP_AT" ] && touch .STOP
[ "$call" -gt 2 ] && echo "Escaping loop: no more URLs to fetch now" && exit 0
shift $(($# - 2))
rm -rf "$1" && cp -R {shlex.quote(str(CRAWLS))}/news-round$((2 * call)) "$1"
"""


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An operator's folder, with seeds, a stand-in for Nutch and the real nutch-bridge on PATH."""
    shutil.copytree(CRAWLS / "news-round4/seeds", tmp_path / "seeds")
    script(tmp_path / "a nutch/bin/crawl", CRAWL)
    script(tmp_path / "bin/nutch-bridge", BRIDGE)
    monkeypatch.setenv("NUTCH_HOME", str(tmp_path / "a nutch"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.defpath}")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def shell(*command, **env):
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, timeout=300)


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def test_each_round_is_imported_until_nothing_is_due(site):
    done = shell(WRAPPER, "news", "seeds", "a crawl", "-1", "-i", "--", "--offline")
    assert done.returncode == 0, done.stderr
    assert lines_of(site / "calls") == ["-i -s seeds a crawl 1", "-i a crawl 1", "-i a crawl 1"]
    assert [run["totals"]["url_count"] for run in run_json("runs")["runs"]] == [URLS[1], URLS[1], URLS[0]]


@pytest.mark.parametrize(
    ("env", "first_import", "expected"),
    [
        pytest.param({}, 0, (0, 2, 2), id="all rounds"),
        pytest.param({"FAIL_AT": "2"}, 0, (255, 2, 1), id="Nutch fails"),
        pytest.param({"STOP_AT": "1"}, 0, (0, 1, 1), id="told to stop"),
        pytest.param({}, 1, (3, 2, 2), id="an import fails and the next catches up"),
        pytest.param({"STOP_AT": "1"}, 1, (1, 1, 1), id="the last import fails"),
        pytest.param({}, 130, (130, 1, 1), id="the import is interrupted"),
        pytest.param({}, 3, (3, 2, 2), id="the import is partial"),
        pytest.param({"NUTCH_BRIDGE": "missing"}, 0, (127, 0, 0), id="no bridge"),
        pytest.param({"NUTCH_HOME": ""}, 0, (2, 0, 0), id="no Nutch"),
    ],
)
def test_the_exit_code_and_how_many_rounds_and_imports_ran(site, env, first_import, expected):
    script(site / "bin/nutch-bridge", f"echo >>imports; [ $(wc -l <imports) -gt 1 ] || exit {first_import}")
    done = shell(WRAPPER, "news", "seeds", "crawl", "2", **env)
    assert ("imports of news failed" in done.stderr) == (first_import == 1)
    assert (done.returncode, len(lines_of(site / "calls")), len(lines_of(site / "imports"))) == expected


def test_the_cron_line_is_silent_unless_it_fails(site):
    script(site / "bin/nutch-bridge", f'[ "$1" = import ] && set -- "$@" --offline\n{BRIDGE}')
    shutil.copy(WRAPPER, site)
    command = lines_of(CHECKOUT / "examples/crontab")[-1].split(maxsplit=5)[5].replace("/srv/news", ".")
    done = shell("sh", "-c", command)
    assert done.stdout + done.stderr == ""
    assert "news-search" in (site / "news-report.html").read_text()
    assert shell("sh", "-c", command, FAIL_AT="4").stderr == "news: exit 255\n"


@pytest.fixture
def demo(tmp_path):
    """The script, in a checkout that is set up already."""
    script(tmp_path / "scripts/setup", "")
    script(tmp_path / ".venv/bin/nutch-bridge", BRIDGE)
    (tmp_path / "tests").symlink_to(CHECKOUT / "tests")
    return shutil.copy(CHECKOUT / "scripts/demo", tmp_path / "scripts")


def report_of(done):
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.splitlines()[-1]).read_text()


def test_the_demo_ends_with_a_report_and_leaves_the_users_catalog_alone(demo):
    assert f"+{URLS[1] - URLS[0]}" in report_of(shell(demo))
    assert run_json("runs")["runs"] == []


def test_the_demo_can_run_twice_into_atlas(demo, atlas):
    for _ in range(2):
        done = shell(demo)
        assert done.stdout.count("Atlas is updated.") == 2, done.stderr
        assert "URLs over 2 runs" in report_of(done)
