"""`query -d` over a crawl's files."""

import shutil

import pytest

from tests import truth
from tests.cli.program import run, run_json
from tests.manual.test_manual import PAGES, ROOT, blocks
from tests.synthetic import copy_crawl, write
from tests.truth import CRAWLS

SIGNALS = CRAWLS / "signals"


def rows(sql, crawl=SIGNALS, **options):
    return [tuple(row.values()) for row in run_json("query", "-d", crawl, sql, **options)["rows"]]


def test_each_table_has_nutchs_records():
    listed = truth.segments("signals").values()
    fetched, parsed = (sum(segment[column] for segment in listed) for column in (3, 4))
    counts = ", ".join(f"(select count(*) from {name}) as {name}" for name in ("urls", "fetches", "parses", "texts"))
    assert rows(f"select {counts}") == [(len(truth.records("signals")), fetched, parsed, parsed)]
    assert sorted(rows("select url, from_url, anchor from links")) == truth.inlinks("signals")
    assert rows("select sum(len(outlinks)) from parses") == [(427,)]
    assert rows("select headers->>'$.tdm-reservation[0]' from contents where url like '%broken.pdf'") == [("1",)]


def test_a_table_can_be_read_twice_and_joined_with_the_catalog():
    run("import", "-c", "x", "-d", SIGNALS, "--offline")
    assert rows("select count(*) from urls a join urls b using (url)") == rows("select sum(url_count) from hosts")


def test_the_manuals_queries():
    overdue, matching, linking, opted_out = map(rows, blocks(PAGES[ROOT / "docs/dump.md"], "sql"))
    unfetched = [record for record in truth.records("signals") if record["statusName"] == "db_unfetched"]
    assert sum(count for _, count, _ in overdue) >= len(unfetched) > 0
    assert [url for url, _ in matching] == sorted(url for url in truth.site() if url.endswith(".pdf"))
    assert linking == [("my-daily.example", 6), ("www.daily.example", 2)]
    assert len(opted_out) > 100
    assert not any("/art-" in url for url, *_ in opted_out)


def test_only_the_tables_that_are_named_are_read(tmp_path):
    crawl = copy_crawl("signals", tmp_path)
    shutil.rmtree(crawl / "linkdb")
    part = write(next(crawl.glob("segments/*/parse_text/part-r-00001")) / "data", b"SEQ garbage")
    write(min((crawl / "segments").iterdir()) / "content/_temporary/0", b"")
    assert rows("select count(*) from parses", crawl) == [(166,)]
    assert rows("select count(*) > 0 from contents", crawl, code=3) == [(True,)]
    for table, message in (("links", f"{crawl}/linkdb does not exist"), ("texts", str(part.parent))):
        error = run("query", "-d", crawl, f"select count(*) from {table}", code=1).stderr
        assert (message in error, "Traceback" in error, error.count("error:")) == (True, False, 1)


@pytest.mark.parametrize("form", [(), ("--csv",), ("--json",)])
def test_every_column_can_be_printed(form):
    for table in ("urls", "fetches", "parses", "texts", "contents", "links"):
        assert "http://" in run("query", "-d", SIGNALS, f"from {table} limit 2", *form).stdout
