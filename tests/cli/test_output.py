"""Streams that cannot be written, and text that could drive a terminal."""

import csv
import io
import json
import os
import re
import subprocess
import sys

import pytest

from tests.cli.program import run
from tests.synthetic import copy_crawl, datum, write_crawldb
from tests.truth import CRAWLS

CRAWL = CRAWLS / "nutch-1.20"
IMPORT = ("import", "-c", "x", "--offline", "-d")
ENDINGS = {
    ">&-": (1, "error: the output cannot be written: Bad file descriptor\n"),
    ">/dev/full": (1, "error: the output cannot be written: No space left on device\n"),
    "": (141, ""),
}
WAYS_TO_PRINT = {
    "help": ["runs", "--help"],
    "version": ["--version"],
    "model": ["model", "show"],
    "text": ["runs"],
    "json": ["runs", "--json"],
    "csv": ["query", "select 1", "--csv"],
    "parquet": ["dump", CRAWL, "--format", "parquet"],
}


def in_a_shell(redirection, *arguments):
    """The exit code and stderr. Until it is redirected, stdout is a pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "nutch_bridge", *arguments]
    with os.fdopen(writer, "wb") as pipe:
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True, timeout=300)
    return done.returncode, re.sub(r"^Compiling the readers.*\n", "", done.stderr)  # said only with a cold cache


@pytest.fixture
def damaged(tmp_path):
    """A crawl whose import leaves the HostDB undone."""
    crawl = copy_crawl(CRAWL.name, tmp_path)
    (crawl / "hostdb/current/part-r-00000").write_bytes(b"not a SequenceFile")
    return crawl


@pytest.mark.parametrize("redirection", ENDINGS)
@pytest.mark.parametrize("way", WAYS_TO_PRINT)
def test_a_stdout_that_cannot_be_written(way, redirection):
    assert in_a_shell(redirection, *WAYS_TO_PRINT[way]) == ENDINGS[redirection]


@pytest.mark.parametrize("redirection", ENDINGS)
def test_an_error_keeps_its_code_when_its_json_cannot_be_written(redirection):
    assert in_a_shell(redirection, "query", "select 1", "--csv", "--json") == (
        2,
        "error: choose one of --csv and --json\n",
    )


def test_a_quiet_import_needs_no_stream():
    assert in_a_shell("<&- >&- 2>&-", *IMPORT, CRAWL, "--quiet") == (0, "")
    assert "done" in run("runs").stdout


def test_what_was_left_undone_is_told_without_a_stdout(damaged):
    code, messages = in_a_shell("", *IMPORT, damaged)
    assert code == 141
    assert "warning: left undone" in messages


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "2>&1"])
def test_a_stderr_that_cannot_be_written_stops_nothing(redirection, damaged, tmp_path):
    assert in_a_shell(f"{redirection} >{tmp_path}/out", *IMPORT, damaged, "--json") == (3, "")
    assert json.loads((tmp_path / "out").read_text())["outcome"] == "partial"


def csv_of(sql):
    return list(csv.reader(io.StringIO(run("query", sql, "--csv").stdout)))


def test_csv_spells_out_a_crawled_escape(tmp_path):
    run(*IMPORT, write_crawldb(tmp_path, {f"http://{host}/": datum() for host in ("a\x1bc.org", "é.org")}))
    assert csv_of("select hostname from hosts order by 1") == [["hostname"], [r"a\x1bc.org"], ["é.org"]]


@pytest.mark.parametrize(
    ("setting", "kind"),
    [
        ("", "text"),
        ("", "enum('{}')"),
        ("set arrow_large_buffer_size = true;", "text"),
        ("set arrow_output_version = '1.4'; set produce_arrow_string_view = true;", "text"),
    ],
)
def test_csv_has_no_control_characters_but_tabs_and_line_feeds(setting, kind):
    text, spelled = "\x1b[2J\x07\r\x7f\x9b\t\n=é", "\\x1b[2J\\x07\\r\\x7f\\x9b\t\n'=é"
    values = f't::{kind.format(text)} as "{text}", encode(left(t, 2)) bytes, [left(t, 2)] list'
    assert csv_of(f"{setting} select {values} from (values (null), ('{text}')) v(t)") == [
        [spelled, "bytes", "list"],
        ["", "null", "[null]"],
        [spelled, '"1b5b"', r'["\u001b["]'],
    ]
