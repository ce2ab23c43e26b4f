"""Each health rule on rounds that break it, and on rounds that do not."""

import socket
from datetime import timedelta
from pathlib import Path

import pytest

from nutch_bridge import health
from tests import synthetic, truth
from tests.catalog.runs import imported_at
from tests.cli.program import run, run_json
from tests.monitoring.rounds import Crawl
from tests.rigs import programs

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
SITES = {f"www.site{n}.org": 40 for n in range(8)}
FIRST = "www.site0.org"
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def crawl(tmp_path):
    return Crawl(tmp_path / "crawl")


@pytest.fixture
def steady(crawl):
    return crawl.round(SITES, dict.fromkeys(SITES, 200)).round(SITES, dict.fromkeys(SITES, 5))


@pytest.mark.parametrize("hosts", [1, 2, 6])
def test_a_young_crawl_that_grows_fast_raises_nothing(crawl, hosts):
    for fetched, found in [(0, 1), (1, 30), (25, 600), (25, 0), (200, 4000), (300, 9000)]:
        names = [f"h{n}.org" for n in range(hosts)]
        sizes = {name: found // (1 + 3 * n) for n, name in enumerate(names)}
        crawl.round(dict.fromkeys(names, fetched if found else 0), sizes, after=timedelta(minutes=10))
        assert crawl.broken() == crawl.broken(DAY) == {}


def test_an_old_crawl_of_three_rounds_a_night_raises_nothing_until_it_stalls(crawl):
    for night in range(5):
        for pause in (DAY - HOUR, HOUR / 2, HOUR / 2):
            crawl.round(SITES | {"dead.org": 30}, {FIRST: 10}, outcome="error", failing=["dead.org"], after=pause)
            assert crawl.broken() == crawl.broken(DAY) == {}, night
        crawl.delete_old_segments()
    assert health("news", now=crawl.time).states == dict.fromkeys(health("news").states, "ok") | {
        "dead-seeds": "unknown"
    }
    assert "The last fetch was 4 days ago, and the limit is 2.9 days" in crawl.broken(4 * DAY)["stalled"]
    assert crawl.broken(4 * DAY, max_idle=5 * DAY) == {}


def test_an_hourly_crawl_stalls_within_hours_although_imports_go_on(crawl):
    for _ in range(26):
        crawl.round({FIRST: 20})
    assert crawl.round().round().broken() == {}
    assert crawl.round().round().broken().keys() == {"stalled"}
    (crawl.folder / "segments/20990101000000/_temporary").mkdir(parents=True)
    assert health("news", now=crawl.round(exits=3).time).states["stalled"] == "unknown"
    assert crawl.broken(4 * HOUR).keys() == {"stalled"}


def test_a_collapse_of_the_success_rate(steady):
    small = {f"new{n}.org": 9 + (n == 3) for n in range(10)}
    steady.round(small | {FIRST: 9}, outcome="error", failing=small)
    assert steady.broken() == {
        "success-rate": "9 of the last 100 attempts gave a page (9%), against 100% before. "
        "nutch-bridge explain new3.org -c news"
    }
    assert steady.broken(min_success=5) == steady.round(SITES).broken() == {}


def test_a_loss_is_reported_for_a_day(steady):
    steady.urls = {url: datum for url, datum in steady.urls.items() if FIRST in url}
    for _ in range(3):
        broken = steady.round({FIRST: 40}).broken()
        assert "The crawl has 245 URLs, and had 1,960" in broken.pop("lost-urls")
        assert "a loss of 88%. nutch-bridge explain www.site1.org -c news" in broken.pop("lost-hosts")
        assert broken == {}
    assert steady.broken(max_loss=90) == steady.round({FIRST: 40}, after=DAY).broken() == {}


@pytest.mark.parametrize("others", [SITES, {}])
def test_a_crawler_trap(crawl, others):
    for found in (300, 20, 20, 5000):
        assert crawl.urls == {} or crawl.broken() == {}
        crawl.round(others | {FIRST: 40}, dict.fromkeys(others, 20) | {FIRST: found})
    assert crawl.broken().keys() == {"exploding-host"}
    assert f"{FIRST} grew from 380 to 5,380 URLs" in crawl.broken()["exploding-host"]
    assert crawl.broken(max_growth=20) == {}


@pytest.mark.parametrize(("outcome", "rule"), [("denied", "site-denies"), ("error", "site-fails")])
def test_a_large_site_in_trouble_shows_before_the_crawldb_does(crawl, outcome, rule):
    crawl.round(SITES | {FIRST: 400}).round(SITES, outcome=outcome, failing=[FIRST])
    [(name, finding)] = crawl.broken().items()
    assert (name, "40 of its last 40 attempts" in finding, finding.split()[-3]) == (rule, True, FIRST)


@pytest.mark.parametrize(("outcome", "rule"), [("denied", "site-denies"), ("error", "site-fails")])
def test_a_small_site_counts_only_if_it_is_watched(steady, outcome, rule):
    steady.round(SITES | {"www.small.org": 4}).round(
        SITES | {"www.small.org": 4}, outcome=outcome, failing=["www.small.org"]
    )
    assert steady.broken() == {}
    assert "4 of 4 tried URLs" in steady.broken(watch=["Small.org"])[rule]
    assert health("news", watch=["typo.org"]).states[rule] == "unknown"


def test_seeds_that_give_no_page(steady, tmp_path):
    seeds = synthetic.write(tmp_path / "seeds.txt", "".join(f"http://{name}/0\n" for name in SITES).encode())
    assert steady.round(SITES, flags=("-s", seeds)).broken() == {}
    steady.round(SITES | {FIRST: 1}, outcome="error", failing=[FIRST], flags=("-s", seeds))
    assert steady.broken()["dead-seeds"].startswith("1 of 8 seeds gave no page")
    assert steady.broken()["dead-seeds"].endswith(f"explain http://{FIRST}/0 -c news")


def test_atlas_is_behind_until_an_import_or_publish_reaches_it(atlas, steady):
    def state(**limits):
        return health("news", **limits).states["failed-imports"]

    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        run("import", "-c", "news", "-d", steady.folder, "--atlas-url", down, code=1)
    assert (state(), state(max_failed_imports=1)) == ("broken", "ok")
    assert "so Atlas is behind" in run("import", "-c", "news", "-d", steady.folder, "--offline").stdout
    run("publish", "-c", "news")
    assert state() == "ok"


def test_rules_without_their_data_say_unknown(tmp_path):
    run("import", "-c", "news", "-d", tmp_path / "missing", "--offline", code=1)
    states = {f["rule"]: f["state"] for f in run_json("health", "-c", "news", code=4)["findings"]}
    assert (states.pop("failed-imports"), set(states.values())) == ("broken", {"unknown"})
    run(
        "import",
        "-c",
        "news",
        "-d",
        synthetic.write_crawldb(tmp_path, {"http://a.org/": synthetic.datum(1)}),
        "--offline",
    )
    assert "no rule broken, 8 unknown" in run("health", "-c", "news").stdout
    assert run("health", "-c", "news", "--quiet").stdout == ""
    assert "has no run of the crawl" in run("health", "-c", "typo", code=1).stderr


def test_a_real_crawl_is_healthy_while_it_grows():
    for name, time in (("news-round2", "2027-01-02T15:20"), ("news-round4", "2027-01-02T15:30")):
        imported_at(time, truth.CRAWLS / name, "-s", truth.CRAWLS / name / "seeds")
    assert health("news", now=truth.NOW).broken == []
    wiki = [record for record in truth.records("news-round4") if truth.is_on("wiki.example.org", record["url"])]
    retrying = sum(r["statusName"] == "db_unfetched" and r["retriesSinceFetch"] > 0 for r in wiki)
    [finding] = health("news", now=truth.NOW, watch=["example.org"]).broken
    assert finding.message.startswith(f"wiki.example.org is now retrying: {retrying} of ")


def test_the_import_and_the_report_show_a_broken_rule(steady, browser, tmp_path):
    synthetic.write_crawldb(steady.folder, {})
    assert "BROKEN   lost-urls" in run("import", "-c", "news", "-d", steady.folder, "--offline").stdout
    [line] = [line for line in run("health", "-c", "news", "-q", code=4).stdout.splitlines() if "lost-urls" in line]
    run(*line.partition("Next: nutch-bridge")[2].split())
    run("report", "-c", "news", "-o", tmp_path / "report.html")
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("main > section").first.locator("> p b").all_inner_texts() == [
        "stalled",
        "lost-urls",
        "lost-hosts",
    ]


def test_the_metrics_file_and_the_alert_rules_pass_promtool(steady, tmp_path):
    promtool, file = programs.find("promtool", "apt-get install prometheus"), tmp_path / "out" / "news.prom"
    file.parent.mkdir()
    run("health", "-c", "news", "--prometheus", file, code=4)
    assert list(file.parent.iterdir()) == [file]
    programs.run("sh", "-c", '"$0" check metrics <"$1"', promtool, file)
    samples = dict(line.rsplit(" ", 1) for line in file.read_text().splitlines() if not line.startswith("#"))
    assert float(samples['nutch_bridge_urls{atlas_cluster="primary",crawl="news"}']) == len(steady.urls)
    assert not any("site0" in series for series in samples)

    series = "".join(
        f"\n      - {{series: '{name}', values: '{float(value):.0f}+0x300'}}"
        for name, value in samples.items()
        if "_timestamp" not in name
    )
    (tmp_path / "test.yml").write_text(f"""
rule_files: [{EXAMPLES / "alerts.yml"}]
tests:
  - interval: 1m
    input_series:{series}
      - {{series: '{next(name for name in samples if "health_timestamp" in name)}', values: '0+0x300'}}
    promql_expr_test:
      - expr: count by (alertname, crawl, rule) (ALERTS)
        eval_time: 1h
        exp_samples:
          - {{labels: '{{alertname="CrawlHealthRuleBroken", rule="stalled", crawl="news"}}', value: 1}}
      - expr: count(ALERTS{{alertname="CrawlHealthNotChecked"}})
        eval_time: 4h
        exp_samples: [{{labels: '{{}}', value: 1}}]
""")
    programs.run(promtool, "test", "rules", tmp_path / "test.yml")


def test_a_trap_shows_in_the_second_round(crawl):
    assert crawl.round(SITES).round(SITES, {FIRST: 5000}).broken().keys() == {"exploding-host"}


def test_a_wrong_watched_site_is_refused_before_the_import_begins(tmp_path):
    config = synthetic.write(tmp_path / "config.toml", b'[defaults]\nwatch = "a.org, b.org"')
    assert "watch has a wrong value" in run("import", "-c", "x", "-d", tmp_path, "--config", config, code=2).stderr
