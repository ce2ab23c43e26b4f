"""Importing numba takes half a second, so only the commands that read a crawl may do so."""

import re
import subprocess
import sys

import pytest

from tests.cli.program import run
from tests.truth import CRAWLS

CRAWL = CRAWLS / "nutch-1.20"
QUERY = ["query", "select *, [1] list, 'a'::blob bytes from hosts"]


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    for crawl in (CRAWLS / "nutch-1.15", CRAWL):
        run("import", "-c", "x", "-d", crawl, "--offline", "--force", "--catalog", folder)
    return ["--catalog", folder]


def imports_numba(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "nutch_bridge", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, re.sub(r"import time:.*\n", "", done.stderr)
    return bool(re.search(r"\| +numba$", done.stderr, re.MULTILINE))


def test_reading_a_crawl_imports_numba():
    assert imports_numba("check", "--offline", "-d", CRAWL)


@pytest.mark.parametrize(
    "command",
    [["runs"], ["diff", "-c", "x"], ["check", "--offline"], QUERY, [*QUERY, "--csv"], [*QUERY, "--json"]],
    ids=lambda command: " ".join(word for word in command if " " not in word),
)
def test_offline_commands_do_not_import_numba(command, catalog):
    assert not imports_numba(*command, *catalog)


def test_help_and_the_report_do_not_import_numba(catalog, tmp_path):
    assert not imports_numba("--help")
    assert not imports_numba("report", "-c", "x", "--output", tmp_path / "report.html", *catalog)


def test_publish_and_impact_do_not_import_numba(atlas, tmp_path):
    run("import", "-c", "x", "-d", CRAWL, "--offline", "--catalog", tmp_path)
    assert not imports_numba("publish", "-c", "x", "--catalog", tmp_path)
    assert not imports_numba("impact", "example.org", "--catalog", tmp_path)
