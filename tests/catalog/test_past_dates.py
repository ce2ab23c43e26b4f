"""The catalog as a record: what is kept for how long, and how a past date is asked for."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from nutch_bridge.catalog.dates import period
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import UsageError
from tests import synthetic
from tests.catalog.runs import backdate, imported_at
from tests.cli.program import run, run_json
from tests.manual.guides import commands_in


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUTCH_BRIDGE_CATALOG", str(tmp_path / "catalog"))
    return Store(tmp_path / "catalog")


def crawl_of(urls):
    return synthetic.write_crawldb(Path("crawl"), {f"http://a.org/{n}": synthetic.datum() for n in range(urls)})


@pytest.mark.parametrize(
    ("texts", "end"),
    [
        (["2027-01-04", "2027/1/4", "20270104", "4 Jan 2027", " january 4th, 2027 ", "Mon 04-JAN-2027"], "01-04 23:59"),
        (["13.01.2027", "1/13/2027", "13/1/2027"], "01-13 23:59"),
        (["2027-02", "February 2027"], "02-28 23:59"),
        (
            ["2027-01-04 15:30", "2027-01-04T16:30+01:00", "4 Jan 2027 3:30 pm UTC", "2027-01-04 17:30 UTC+2"],
            "01-04 15:30",
        ),
    ],
)
def test_dates_as_people_type_them(texts, end):
    assert {f"{period(text)[1]:%F %T}" for text in texts} == {f"2027-{end}:59"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/04/2027", "could be 2027-01-04 or 2027-04-01"),
        ("4 Jan", "no date with a year"),
        ("2027-02-30", "no date"),
        ("soon", "no date"),
        ("2027-01-04 15:00 CST", "time zone CST"),
    ],
)
def test_an_unclear_date_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        period(text)


def test_commands_use_the_last_run_at_or_before_a_date(store):
    times = ["2026-03-01T10:00", "2026-03-04T10:00", "2026-03-04T23:59", "2026-03-05T00:00"]
    names = [imported_at(time, crawl_of(urls)).name for urls, time in enumerate(times, 1)]
    answer = run("query", "select sum(url_count) from hosts", "--csv", "--as-of", "4 March 2026")
    assert (answer.stdout.split()[-1], names[2] in answer.stderr) == ("3", True)
    assert run_json("query", "select count(*) n from runs", "--as-of", "2026-03-03")["rows"] == [{"n": 1}]
    assert run_json("report", "-c", "news", "--as-of", "2026-03-03")["run"] == names[0]
    assert run_json("report", "-c", "news", "--run", "2026-03-04")["run"] == names[2]
    assert "use --as-of" in run("report", "-c", "news", "--run", "2026-03-03", code=2).stderr
    changes = run_json("diff", "-c", "news", "--from", "2026-03-01", "--as-of", "2026-03-04 12:00")
    assert (changes["from"], changes["to"]) == (names[0], names[1])
    assert "first began at 2026-03-01" in run("report", "-c", "news", "--as-of", "2025", code=1).stderr
    assert "no run at or before" in run("query", "from hosts", "--as-of", "2025", code=1).stderr


@pytest.mark.parametrize("flags", [(), ("--keep-runs", 30)])
def test_the_last_run_of_each_day_and_month_is_kept_unless_keep_runs_was_given(store, flags):
    now = datetime.now(UTC)
    first = imported_at(now - timedelta(400), crawl_of(1), *flags)
    times = [now - timedelta(hours=hours) for hours in range(6, 24 * 100, 6)]
    for time in times:
        backdate(shutil.copytree(first, first.with_name("copy")), time)
    run("import", "-c", "news", "-d", "crawl", "--offline")
    times = [store.latest("news").started_at, *times, now - timedelta(400)]
    days = {time.date(): time for time in reversed(times) if (now.date() - time.date()).days <= 30}
    months = {(time.year, time.month): time for time in reversed(times)}
    expected = {*times[:30], *(() if flags else (*days.values(), *months.values()))}
    assert {kept.started_at for kept in store.with_tables("news")} == expected
    assert len(list(store.runs("news"))) == len(times)


def test_a_first_fetch_stays_when_its_segment_is_deleted(store):
    crawl, first = crawl_of(1), synthetic.NOW_MS - 10**9
    for name, time in (("20261201000000", first), ("20270101000000", synthetic.NOW_MS)):
        synthetic.write_segment(crawl / "segments" / name, {"http://a.org/0": time}, [])
    for _ in range(2):
        run("import", "-c", "news", "-d", crawl, "--offline")
        shutil.rmtree(min((crawl / "segments").iterdir()))
    run("import", "-c", "news", "-d", crawl, "--offline")
    sql = " union all ".join(
        f"select epoch_ms(first_fetch_time) t from {name}" for name in ("hosts", "domains", "runs")
    )
    assert run_json("query", sql)["rows"] == [{"t": first}] * 5


def test_changes_of_the_agent_and_the_indexes_are_shown(store, conf, browser):
    crawl = crawl_of(1)
    imported_at("2026-03-01", crawl, "--nutch-conf", conf)
    imported_at("2026-03-02", crawl)
    site = conf / "nutch-site.xml"
    allowlist = "<property><name>http.robot.rules.allowlist</name><value>x.org</value></property></configuration>"
    site.write_text(site.read_text().replace("</configuration>", allowlist))
    imported_at("2026-03-03", crawl, "--nutch-conf", conf, "--index", "extra")
    rows = run_json("query", "select robots_allowlist a, len(indexes) n from runs order by run")["rows"]
    assert (rows[1], rows[2]) == ({"a": None, "n": None}, {"a": "x.org", "n": rows[0]["n"] + 1})
    setup = run_json("diff", "-c", "news")["setup"]
    assert [(c["setting"], c["started_at"][:10]) for c in setup] == [
        (s, "2026-03-03") for s in ("robots_allowlist", "indexes")
    ]
    assert "x.org" in run("diff", "-c", "news").stdout
    assert run_json("diff", "-c", "news", "--as-of", "2026-03-02")["setup"] == []
    page = browser.new_page()
    page.goto(Path(run_json("report", "-c", "news")["report"]).as_uri())
    assert page.locator("#setup-changes td:first-child").all_inner_texts() == ["indexes", "robots_allowlist"]


def test_the_corpus_guide(store, tmp_path):
    crawl = synthetic.copy_crawl("signals", tmp_path)
    Path("conf").symlink_to(crawl / "conf")
    importing, *asking = ([word.replace("2027", "2026") for word in words] for words in commands_in("corpus.md"))
    then = run_json(*importing, "--offline")
    backdate(Path(then["run"]), "2026-01-30")
    shutil.rmtree(crawl / "segments")
    run(*importing, "--offline")
    report, *answers = (run_json(*words) for words in asking)
    domains, [agent], opt_outs, languages = (answer["rows"] for answer in answers)
    assert "signalsbot" in Path(report["report"]).read_text()
    assert sum(row["stored_bytes"] for row in domains) == then["totals"]["stored_bytes"] > 0
    assert (agent["agent_name"], agent["robots_allowlist"]) == ("signalsbot", "")
    assert sum(row["ai_opt_out_count"] or 0 for row in opt_outs) == then["totals"]["ai_opt_out_count"] > 0
    assert {row["language"]: row["pages"] for row in languages} == then["breakdowns"]["language"]
