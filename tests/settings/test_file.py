"""The settings file, through the commands and through Python."""

import os
import shutil
from pathlib import Path

import pytest

from nutch_bridge import BridgeError, Connection, import_crawl, open_catalog
from tests import synthetic, truth
from tests.cli.program import run, run_json

CLEAN = """
[defaults]
offline = true
[crawl.news]
crawldb = "crawl"
seeds = "crawl/seeds"
index = ["pages"]
keep-runs = 5
parses = false
"""
AS_TYPED = (
    "\ufeff# mine\r\n[Crawl.news]\r\nCrawlDB = 'crawl'  \r\n\r\n--seeds = ' ./crawl/seeds'\r\nindex = 'pages'\r\n"
    'keep_runs = "5"\r\nno-parses = "Yes"\r\n[DEFAULTS]\r\noffline = "true"\r\nkeep-runs = 9'
)


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The file in its usual place, beside a crawl."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    file = synthetic.write(tmp_path / "nutch-bridge/config.toml", CLEAN.encode())
    file.with_name("crawl").symlink_to(truth.CRAWLS / "research")
    return file


def settings(*flags):
    return {row["key"]: (row["value"], row["source"]) for row in run_json("check", *flags)["settings"]}


@pytest.mark.parametrize("text", [CLEAN, AS_TYPED])
def test_the_crawl_id_is_the_whole_command(config, text):
    config.write_bytes(text.encode())
    found = run_json("import", "-c", "news")
    assert (found["totals"]["url_count"], found["seed_count"], found["indexes"][0]["name"]) == (533, 7, "pages")
    assert found["choices"] == {"keep_runs": 5, "keep_history": False, "with_bytes": False, "with_parses": False}
    assert run_json("query", "select count(*) n from runs", "-c", "news", "--as-of", "today")["rows"] == [{"n": 1}]
    run("explain", "www.example.edu", "-c", "news")
    assert "set crawldb under [crawl.other]" in run("import", "-c", "other", code=2).stderr


def test_a_program_gets_what_the_command_does(config):
    result = import_crawl("news", indexes=["other"])
    assert (result.outcome, result.atlas, result.choices.keep_runs, result.crawl.seed_count) == ("done", None, 5, 7)
    catalog = open_catalog()
    assert [found.name for found in catalog.runs("news")] == [result.run.name] == [result.health.run]
    assert (catalog.tables("news").hosts, catalog.tables("news").indexes[0].name) == (result.crawl.hosts, "other")
    assert catalog.sql("select sum(url_count)::int n from hosts").to_pylist() == [{"n": 533}]
    with pytest.raises(BridgeError, match="no setting min_feched"):
        import_crawl("news", min_feched=1)


def test_the_first_source_wins_and_check_names_it(config, tmp_path, monkeypatch):
    monkeypatch.setenv("ATLAS_CONF_DIR", str(tmp_path))
    config.write_text("[defaults]\noffline = true")
    assert settings()["cluster"] == ("primary", "the default")
    (properties := tmp_path / "atlas-application.properties").write_text("atlas.cluster.name=a")
    assert settings()["cluster"] == ("a", f"atlas.cluster.name in {properties}")
    config.write_text('[defaults]\noffline = true\ncluster = "b"\n[crawl.news]\ncluster = "c"')
    assert settings()["cluster"] == ("b", f"[defaults] in {config}")
    assert settings("-c", "news")["cluster"] == ("c", f"[crawl.news] in {config}")
    assert import_crawl("news", truth.CRAWLS / "research").cluster == "c"
    monkeypatch.setenv("NUTCH_BRIDGE_CLUSTER", "d")
    assert settings("-c", "news")["cluster"] == ("d", "NUTCH_BRIDGE_CLUSTER")
    assert settings("-c", "news", "--cluster", "e")["cluster"] == ("e", "the command line")
    assert "The cluster is d" in run("check", "-c", "news").stdout


def test_the_connection_comes_from_the_file_unless_the_environment_names_another(config, tmp_path, monkeypatch):
    named = tmp_path / "other.toml"
    named.write_text('[defaults]\natlas-url = "http://file:1"\nusername = "ada"\npassword-file = "secret"')
    (tmp_path / "secret").write_text("s3cret\n")
    monkeypatch.setenv("NUTCH_BRIDGE_CONFIG", str(named))
    connection = Connection.from_env()
    assert (connection.urls, connection.login.username, connection.login.password) == (
        ("http://file:1",),
        "ada",
        "s3cret",
    )
    monkeypatch.setenv("ATLAS_URL", "http://bob:hunter2@variable:1")
    assert settings("--offline")["atlas-url"] == ("http://variable:1", "ATLAS_URL")
    monkeypatch.setenv("ATLAS_URL", "http://variable:1")
    assert Connection.from_env().urls == ("http://variable:1",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[defaults]\n\nseeds = /data/seeds", "line 3"),
        ("[crawl.other]\nmin-feched = 1", "[crawl.other]: min-feched is no setting. Did you mean min-fetched?"),
        ('[defaults]\npassword = "hunter2"', "holds no secret"),
        ("[defaults]\nforce = true", "Give --force to the one command"),
        ("[defaults]\nkeep-runs = 0", "keep-runs has a wrong value"),
        ('[defaults]\nhosts = "some"', "attempted"),
        ("[defaults]\ntime-limit = 10", "time-limit has a wrong value"),
        ('[defaults]\nseeds = ["a", "b"]', "seeds must have one value"),
        ("[defaults]\nbytes = true\nno-bytes = true", "no-bytes repeats"),
        ('seeds = "a"', "seeds is out of place"),
        ('[crawls.news]\nseeds = "a"', "crawls is out of place"),
        ('[crawl.example.org]\nseeds = "a"', "has a dot in quotes"),
    ],
)
def test_a_mistake_is_named(config, text, cause):
    config.write_text(text)
    message = run("runs", code=2).stderr
    assert (str(config) in message, cause in message, "hunter2" in message) == (True, True, False), message
    run("runs", "--help")


def test_a_file_that_is_named_must_exist(tmp_path):
    assert "cannot be read" in run("runs", "--config", tmp_path / "missing.toml", code=2).stderr


def test_the_example_is_valid(config):
    shutil.copy(Path(__file__).parents[2] / "examples/config.toml", config)
    found = run_json("check", "-c", "news", "--offline", "-d", os.fspath(truth.CRAWLS / "research"), code=1)
    assert found["findings"][-1]["message"] == "/srv/news/seeds does not exist"


def test_a_key_reaches_only_the_flag_of_its_name(config):
    config.write_text('[defaults]\nhosts = "all"')
    assert len(run("dump", truth.CRAWLS / "research").stdout.splitlines()) == 533
