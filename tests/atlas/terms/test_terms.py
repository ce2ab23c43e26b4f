"""`terms export`, against the real Atlas. Glossaries belong to no cluster, so each test names its own."""

import json
import re
from pathlib import Path

import pytest

from nutch_bridge.atlas.terms.file import read_terms
from nutch_bridge.errors import UsageError
from tests import truth
from tests.atlas.catalogs import catalog_of
from tests.atlas.cluster import live
from tests.atlas.rest.test_retries import on_first_attempts, reply_lost_after_the_commit
from tests.cli.program import run, run_json
from tests.rigs.proxy import running_proxy

SAMPLE = Path(__file__).parents[3] / "examples/terms.csv"
HEADER = "term,glossary,description,target,status"


@pytest.fixture
def export(cluster, tmp_path):
    """Exports rows in which `G` stands for the test's glossary."""
    cluster.publish(catalog_of({"a.org": 1, "www.a.org": 1, "www.b.org": 1}))

    def export(rows, *options, code=0):
        (tmp_path / "t.csv").write_text("\n".join([HEADER, *rows]).replace(",G,", f",{cluster.name},"))
        return run("terms", "export", tmp_path / "t.csv", *options, code=code)

    return export


def term(cluster, name):
    return cluster.server.entity("AtlasGlossaryTerm", f"{name}@{cluster.name}")


def assigned(cluster, name):
    links = live(term(cluster, name), "assignedEntities")
    return {link["displayText"]: link["relationshipAttributes"]["attributes"]["description"] for link in links}


def test_the_sample_goes_to_a_real_crawl_and_a_repeat_writes_nothing(cluster, writes):
    sites = [f"--include-domain={name}" for name in ("example.com", "example.edu", "forum.example.net")]
    run("import", "-c", "news", "-d", truth.CRAWLS / "news-round4", *sites)
    command = ("terms", "export", SAMPLE, "--prefix", cluster.name, "--status", "accepted,SUGGESTED")
    writes.clear()
    plan = run_json(*command, "--dry-run")["changes"]
    assert not writes
    assert (plan["terms"]["created"], plan["assignments"]["created"]) == (4, 6)
    assert run_json(*command)["changes"] == plan

    journalism = cluster.server.entity("AtlasGlossaryTerm", f"{cluster.name}_Topics_Journalism@Topics")
    assert journalism["attributes"]["shortDescription"] == "Reports, features and opinion"
    hosts = {link["displayText"] for link in live(journalism, "assignedEntities")}
    assert hosts == {"news.example.com", "sport.example.com", "blog.example.com"}
    writes.clear()
    assert "Atlas needs no change." in run(*command).stdout
    assert not writes


def test_statuses_follow_the_file_and_peoples_work_stays(cluster, export):
    export(["T,G,,news,ACCEPTED", "T,G,,www.a.org,SUGGESTED", "Unused,G,,news,REJECTED"])
    assert assigned(cluster, "T") == {"news": "ACTIVE"}
    guid = term(cluster, "T")["guid"]
    by_hand = {"guid": cluster.entity("nutch_host", "www.b.org")["guid"]}
    cluster.send("POST", f"/glossary/terms/{guid}/assignedEntities", [by_hand])

    rows = ["T,G,First,news,REJECTED", "T,G,,WWW.A.org,SUGGESTED", "T,G,,www.b.org,SUGGESTED"]
    assert "someone else made them: 1" in export(rows, "--status", "SUGGESTED,REJECTED").stdout
    assert assigned(cluster, "T") == {"news": "OBSOLETE", "www.a.org": "DRAFT", "www.b.org": None}
    (edge,) = live(cluster.entity("nutch_crawl", "news"), "meanings")
    stored = cluster.server.get(f"/relationship/guid/{edge['relationshipGuid']}")["relationship"]
    assert stored["propagateTags"] == "ONE_TO_TWO"

    assert "have a description in Atlas: 1 term" in export(["T,G,Second,,ACCEPTED"]).stdout
    assert term(cluster, "T")["attributes"]["shortDescription"] == "First"
    assert len(assigned(cluster, "T")) == 3
    with pytest.raises(OSError, match="404"):
        term(cluster, "Unused")


def test_an_assignment_that_was_removed_is_made_again(cluster, export):
    export(["T,G,,news,ACCEPTED"])
    (link,) = live(term(cluster, "T"), "assignedEntities")
    cluster.send("PUT", f"/glossary/terms/{term(cluster, 'T')['guid']}/assignedEntities", [link])
    assert assigned(cluster, "T") == {}
    export(["T,G,,news,ACCEPTED"])
    assert assigned(cluster, "T") == {"news": "ACTIVE"}


@pytest.mark.parametrize("before", ["ACCEPTED", "SUGGESTED", "REJECTED"])
def test_a_rejected_term_comes_off_the_entity(before, cluster, export, writes):
    kept = "T,G,,www.a.org,ACCEPTED"
    for _ in range(2):  # the second time, Atlas also lists a deleted assignment
        export([kept, f"T,G,,news,{before}"], "--status", f"ACCEPTED,{before}")
        assert assigned(cluster, "T").keys() == {"news", "www.a.org"}
        rows = [kept, "T,G,,news,REJECTED"]
        writes.clear()
        plan = json.loads(export(rows, "--dry-run", "--json").stdout)["changes"]
        assert not writes
        assert [plan["assignments"][count] for count in ("created", "updated", "removed", "unchanged")] == [0, 0, 1, 1]
        assert plan["assignments"]["samples"]["removed"] == ["T on crawl:news"]
        assert json.loads(export(rows, "--json").stdout)["changes"] == plan
        assert assigned(cluster, "T") == {"www.a.org": "ACTIVE"}
        assert not live(cluster.entity("nutch_crawl", "news"), "meanings")
        writes.clear()
        assert "Atlas needs no change." in export(rows).stdout
        assert not writes


def test_a_rejection_spares_other_peoples_assignments_and_rows_out_of_scope(cluster, export):
    export(["T,G,,www.a.org,ACCEPTED", "T,G,,news,ACCEPTED"])
    by_hand = {"guid": cluster.entity("nutch_domain", "a.org")["guid"]}
    cluster.send("POST", f"/glossary/terms/{term(cluster, 'T')['guid']}/assignedEntities", [by_hand])
    rows = [f"T,G,Unwanted,{target},REJECTED" for target in ("www.a.org", "domain:a.org", "news")]
    assert "someone else made them: 1" in export(rows, "--domain", "a.org").stdout
    assert assigned(cluster, "T") == {"news": "ACTIVE", "a.org": None}
    assert not term(cluster, "T")["attributes"]["shortDescription"]


def test_a_removal_is_safe_to_send_twice(cluster, export, monkeypatch):
    export(["T,G,,news,ACCEPTED"])
    with running_proxy(cluster.server.url) as proxy:
        proxy.fault = on_first_attempts(reply_lost_after_the_commit)
        monkeypatch.setenv("ATLAS_URL", proxy.url)
        export(["T,G,,news,REJECTED"])
    assert len(proxy.writes) == 2
    assert assigned(cluster, "T") == {}


def test_a_removal_that_atlas_refuses_does_not_pass_for_done(cluster, export, monkeypatch):
    export(["T,G,,news,ACCEPTED", "T,G,,www.a.org,ACCEPTED"])
    rows = ["T,G,,news,REJECTED", "T,G,,www.a.org,REJECTED"]

    def someone_removes_one_first(request, relay):
        if request.is_write:
            cluster.send("PUT", request.path.partition("/v2")[2], json.loads(request.body)[:1])
        return relay(request)

    with running_proxy(cluster.server.url) as proxy, monkeypatch.context() as patch:
        proxy.fault = someone_removes_one_first
        patch.setenv("ATLAS_URL", proxy.url)
        export(rows, code=1)
    export(rows)
    assert assigned(cluster, "T") == {}


def test_scope(cluster, export):
    cluster.publish(catalog_of({"www.b.org": 1}, crawl_id="small"))
    targets = ["news", "small", "domain:a.org", "www.a.org", "b.org", "www.b.org", "absent.org"]
    export([f"C,G,,{target},ACCEPTED" for target in targets], "--crawl", "small")
    assert assigned(cluster, "C").keys() == {"small", "b.org", "www.b.org"}
    export([f"D,G,,{target},ACCEPTED" for target in targets], "--domain", "A.org")
    assert assigned(cluster, "D").keys() == {"a.org", "www.a.org"}
    assert "has no crawl typo@" in export([], "--crawl", "typo", code=2).stderr


def test_every_bad_row_is_reported_before_anything_is_written(export, writes):
    rows = {
        "Good,G,One,news,ACCEPTED": None,
        "v1.0,G,,news,ACCEPTED": "has '.'",
        "T,,,news,ACCEPTED": "glossary is empty",
        "T,G,,news,MAYBE": "'MAYBE' is not",
        "T,G,,absent.org,ACCEPTED": "no such crawl",
        "T,G,,a.org,ACCEPTED": "write host:a.org or domain:a.org",
        "T,G,red, green,news,ACCEPTED": "more cells",
        "Good,G,Two,b.org,ACCEPTED": "another description on line 2",
        "Good,G,,crawl:news,REJECTED": "ACCEPTED on line 2",
        "GOOD,G,,b.org,ACCEPTED": "another case on line 2",
        'T,G,"open,news,ACCEPTED': "quote is misplaced",
    }
    writes.clear()
    reported = dict(re.findall(r"line (\d+): (.*)", export(rows, code=2).stderr))
    expected = {str(line): cause for line, cause in enumerate(rows.values(), start=2) if cause}
    assert reported.keys() == expected.keys()
    assert all(cause in reported[line] for line, cause in expected.items()), reported
    assert not writes


def test_a_file_as_a_spreadsheet_saves_it(tmp_path):
    lines = ['"Terms; 2027";;;', "", " Status ;TERM;Glossary;Target;Description;Notes", ";;;;"]
    lines += ['accepted;Café;Topics;news;"a; b\r\nc, d";x', "Rejected; Tea ;Topics;a.org"]
    (tmp_path / "t.csv").write_text("\r\n".join(lines), "utf-8-sig")
    rows, faults = read_terms(tmp_path / "t.csv")
    assert not faults
    assert [tuple(vars(row).values()) for row in rows] == [
        (5, "Café", "Topics", "a; b\nc, d", "news", "ACCEPTED"),
        (7, "Tea", "Topics", "", "a.org", "REJECTED"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"term,status\n", "no header line"), (b"caf\xe9", "CSV UTF-8"), (f"{HEADER},Term".encode(), "called term")],
)
def test_a_file_that_is_no_table_of_terms(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        read_terms(tmp_path / "t.csv")
