"""The commands that talk to Atlas, against the real one."""

import os
import subprocess
from pathlib import Path

import requests

from tests import truth
from tests.cli.program import run, run_json
from tests.synthetic import datum, write_crawldb
from tests.truth import CRAWLS

RESEARCH = ("-c", "research", "-d", CRAWLS / "research")


def crawl_entity(atlas, crawl_id):
    name = f"{crawl_id}@{os.environ['NUTCH_BRIDGE_CLUSTER']}"
    url = f"{atlas.url}/api/atlas/v2/entity/uniqueAttribute/type/nutch_crawl"
    reply = requests.get(url, {"attr:qualifiedName": name}, auth=(atlas.username, atlas.password), timeout=60)
    return reply.json().get("entity")


def test_the_hook_imports_a_crawl_with_nutchs_numbers(atlas):
    news = CRAWLS / "news-round2"
    hook = Path(__file__).parents[2] / "hook-bin/import-nutch.sh"
    command = [hook, "-c", "news", "-d", news / "crawldb", "-s", news / "seeds"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    crawl = crawl_entity(atlas, "news")
    edges = crawl["relationshipAttributes"]["hosts"]
    fetched = {edge["displayText"]: edge["relationshipAttributes"]["attributes"]["fetchedCount"] for edge in edges}
    expected = truth.host_counts("news-round2")
    assert fetched == {h: c["fetched_count"] for h, c in expected.items() if c["fetched_count"] + c["duplicate_count"]}
    assert crawl["attributes"]["urlCount"] == sum(counts["url_count"] for counts in expected.values())
    assert f"detailPage/{crawl['guid']}" in printed


def test_dry_run_publish_and_remove(atlas):
    assert "has no run of the crawl" in run("publish", "-c", "research", code=1).stderr
    assert "hosts created: " in run("import", *RESEARCH, "--dry-run").stdout
    run("import", *RESEARCH, "--offline")
    assert crawl_entity(atlas, "research") is None

    plan = run_json("publish", "-c", "research", "--dry-run")["atlas"]["changes"]
    assert run_json("publish", "-c", "research")["atlas"]["changes"] == plan
    assert "Atlas needs no change." in run("import", *RESEARCH).stdout

    assert "Use --yes" in run("remove", "-c", "research", code=2).stderr
    assert "host edges" in run("remove", "-c", "research", input="n\n", code=1).stderr
    assert crawl_entity(atlas, "research")
    run("remove", "-c", "research", input="y\n")
    assert crawl_entity(atlas, "research") is None
    assert "has no crawl" in run("remove", "-c", "research", "--yes", code=1).stderr


def test_the_wrong_directory_reaches_neither_atlas_nor_the_local_catalog(atlas, tmp_path):
    right, wrong = (write_crawldb(tmp_path / name, {f"http://{name}.com/": datum()}) for name in ("right", "wrong"))
    run("import", "-c", "x", "-d", right)
    refusal = run("import", "-c", "x", "-d", wrong, code=1).stderr
    assert "host edges removed: " in refusal
    assert "--force" in refusal
    assert run_json("publish", "-c", "x")["sources"]["crawldb"] == f"{right}/crawldb/current"
    assert run_json("import", "-c", "x", "-d", wrong, "--force")["atlas"]["changes"]["host edges"]["removed"] == 1


def test_verbose_shows_each_step_and_request_but_no_secret(atlas, tmp_path):
    shown = run("import", *RESEARCH, "--dry-run", "--verbose", env={"ATLAS_LOG_DIR": str(tmp_path)}).stderr
    for text in (shown, (tmp_path / "import-nutch.log").read_text()):
        assert "Reading\n" in text
        assert f"GET {atlas.url}/api/atlas/v2/types/typedefs: 200" in text
        assert atlas.password not in text
    assert "GET" not in run("import", *RESEARCH, "--dry-run").stderr


def test_check_and_model_install(atlas, tmp_path):
    run("model", "install")
    assert run_json("model", "install")["changes"] == []
    findings = run_json("check", "-d", CRAWLS / "research")["findings"]
    assert [f["subject"] for f in findings] == ["settings", "catalog", "connection", "login", "model", "crawl"]
    assert "533 URLs" in findings[-1]["message"]
    assert run("check", "--quiet").output == ""

    failures = run("check", "-d", tmp_path / "absent", "--quiet", env={"ATLAS_PASSWORD": "wr0ng"}, code=1).stdout
    assert [line.split()[:2] for line in failures.splitlines()] == [["FAIL", "login"], ["FAIL", "crawl"]]
    assert "wr0ng" not in failures
