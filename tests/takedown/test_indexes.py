"""`verify-gone` against a real Solr and a real OpenSearch, and the takedown guide with real Nutch."""

import csv
import gzip
import os
import subprocess
from pathlib import Path

import pytest

from tests import synthetic, truth
from tests.cli.program import run, run_json
from tests.manual.guides import commands_in
from tests.rigs import nutch
from tests.rigs.proxy import Reply, running_proxy
from tests.rigs.search import SOLR_LOGIN
from tests.rigs.server import free_ports
from tests.takedown.writers import elastic_writer, solr_writer, write_conf

LONG = "https://long.a.org/" + "x" * 300
ON_SITE = ["http://a.org", "https://www.a.org:8443/x", "ftp://me@files.a.org./", "http://WWW.A.ORG/?q", LONG]
ELSEWHERE = ["http://ba.org/", "http://a.org.uk/", "http://x.net/a.org/", "http://a.org@x.net/", "http://axorg/"]
ODD = "http://x.net/${q}?a=*:*&b=%22\\"


@pytest.fixture
def crawl(tmp_path):
    return synthetic.write_crawldb(tmp_path / "crawl", {"http://other.test/": synthetic.datum()})


@pytest.fixture(params=["solr", "opensearch", "keyword ids", "text ids"])
def new_writer(request):
    if request.param == "solr":
        return lambda urls: solr_writer(request.getfixturevalue("solr").new_index(urls))
    id_type = request.param.split()[0] if " " in request.param else None
    return lambda urls: elastic_writer(request.getfixturevalue("opensearch").new_index(urls, id_type))


def ask(crawl, writers, *subjects, code):
    answer = run_json(
        "verify-gone", *subjects, "-d", crawl, "--nutch-conf", write_conf(crawl.parent / "conf", *writers), code=code
    )
    return answer | {"indexes": [place for place in answer["places"] if place["kind"].endswith("index")]}


def counts(index):
    return {name: hit["held"] for name, hit in index["hits"].items()}


def carry_out(steps, tools=None):
    """As an operator would. curl has Solr's login in its settings."""
    for step in steps:
        login = f'curl() {{ command curl --user {":".join(SOLR_LOGIN)} "$@"; }}'
        path = {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"} if tools else {}
        done = subprocess.run(["bash", "-ec", f"{login}\n{step['text']}"], env=os.environ | path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-3000:]


def test_counts_are_exact_and_the_printed_request_deletes_no_more(crawl, new_writer):
    writers = [new_writer([*ON_SITE, *ELSEWHERE, ODD])]
    hostile = ["*", "a.org|x.net", ".*", 'a"org', "a.org)|(x.net", "a.o\\rg", "${q}"]
    answer = ask(crawl, writers, "a.org", "www.a.org", LONG, ODD, "http://a.org/x", *hostile, code=4)
    [index] = answer["indexes"]
    assert (index["size"], counts(index)) == (11, {"a.org": 5, "www.a.org": 2, LONG: 1, ODD: 1})
    carry_out(step for step in answer["steps"] if step["kind"] == "command")
    assert ask(crawl, writers, "a.org", ODD, code=0)["indexes"][0]["size"] == len(ELSEWHERE)


def test_an_empty_index_is_clean_and_one_whose_ids_are_no_urls_is_unknown(crawl, new_writer):
    ask(crawl, [new_writer([])], "a.org", code=0)
    assert "are not URLs" in ask(crawl, [new_writer(["5f3a"])], "a.org", code=3)["unread"][0]


def test_an_index_that_cannot_be_asked_is_unknown(crawl, solr, opensearch):
    down = f"http://127.0.0.1:{free_ports(1)[0]}"
    writers = {
        "does not answer": solr_writer(f"{down}/solr/pages"),
        "refuses the login": solr_writer(solr.new_index([]), password="wrong-secret"),
        "no such index": elastic_writer(f"{opensearch.url}/missing"),
        "Only Solr": ("kafka", {"host": "127.0.0.1", "topic": "pages"}),
    }
    answer = ask(crawl, writers.values(), "a.org", "--index", "bare", code=3)
    assert [index["result"] for index in answer["indexes"]] == ["unread"] * 5
    assert all(cause in reason for cause, reason in zip([*writers, "bare"], answer["unread"], strict=True))
    assert "secret" not in str(answer)


@pytest.mark.parametrize(
    "reply",
    [
        Reply(200, b"<html>Log in</html>"),
        Reply(200, b'{"responseHeader": {"partialResults": true}, "response": {"numFound": 0, "docs": []}}'),
        Reply(302, headers=(("Location", "/login"),)),
    ],
)
def test_a_reply_that_is_no_whole_answer_is_unknown(crawl, solr, reply):
    with running_proxy(solr.url) as proxy:
        proxy.fault = lambda request, relay: reply
        ask(crawl, [solr_writer(f"{proxy.url}/solr/pages")], "a.org", code=3)
        assert len(proxy.requests) == 1


def test_each_solr_of_a_list_is_asked_but_one_server_of_a_cloud_is_enough(crawl, solr):
    empty, full = solr.new_index([]), solr.new_index(ON_SITE)
    assert len(ask(crawl, [solr_writer(f"{empty},{full}")], "a.org", code=4)["indexes"]) == 2
    servers = f"http://127.0.0.1:{free_ports(1)[0]}/solr,{solr.url}"
    ask(crawl, [solr_writer(servers, type="cloud", collection=empty.rpartition("/")[2])], "a.org", code=0)


def test_the_login_is_read_when_asking_and_never_stored(crawl, solr, tmp_path):
    index = solr.new_index([])
    conf = write_conf(tmp_path / "conf", solr_writer(index, password="old-secret"))
    run("import", "-c", "news", "-d", crawl, "--nutch-conf", conf, "--offline", "--catalog", tmp_path / "catalog")
    write_conf(conf, solr_writer(index))
    run("verify-gone", "a.org", "--catalog", tmp_path / "catalog", "-o", tmp_path / "catalog/proof.html", "-v")
    assert not any(b"-secret" in file.read_bytes() for file in tmp_path.glob("catalog/**/*.*") if file.is_file())
    write_conf(conf)
    assert index in run("verify-gone", "a.org", "--catalog", tmp_path / "catalog", code=3).stdout


def test_explain_asks_the_indexes_only_when_told_to(crawl, solr, opensearch):
    full, empty = solr.new_index(["http://other.test/"]), opensearch.new_index([])
    conf = write_conf(crawl.parent / "conf", solr_writer(full), elastic_writer(empty, "elastic"))
    run("import", "-c", "news", "-d", crawl, "--nutch-conf", conf, "--index", "bare", "--offline")
    assert run_json("explain", "other.test/", "-c", "news")["indexes"] == {}
    answer = run_json("explain", "http://other.test/", "-c", "news", "--ask-indexes", code=3)
    assert answer["indexes"] == {full: True, empty: False, "bare": None}


def test_the_guide_leads_from_a_request_to_proof(solr, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crawl = synthetic.copy_crawl("signals", tmp_path)
    with gzip.open(truth.CRAWLS / "signals/truth/index-all.csv.gz", "rt") as file:
        indexed = [row["id"] for row in csv.DictReader(file)]
    kept = [url for url in indexed if not truth.is_on("daily.example", url)]
    write_conf(Path("conf"), solr_writer(solr.new_index(indexed)))
    importing, looking, proving = [words for words in commands_in("takedown.md") if words[0] != "impact"]
    run(*importing, "--offline")
    before = run_json(*looking, code=4)
    assert before["places"][-1]["hits"]["daily.example"]["held"] == len(indexed) - len(kept) == 58

    rule, *steps = before["steps"] + before["optional_steps"]
    rules = synthetic.write(tmp_path / "regex-urlfilter.txt", f"{rule['text']}\n+.\n".encode())
    tools = nutch.launcher(tmp_path / "bin", rules).parent
    carry_out((step for step in steps if step["kind"] == "command"), tools)
    [seeds] = run_json(*looking, code=4)["steps"][1:]
    file = crawl / "seeds/seeds.txt"
    file.write_text(file.read_text().replace(seeds["text"], ""))

    after = run_json(*proving)
    assert after["places"][-1]["size"] == len(kept)
    assert {place["kind"] for place in after["places"] if place["hits"]} <= {"parse_data"}
    assert "Gone" in Path(proving[-1]).read_text()
    others = sum(not truth.is_on("daily.example", record["url"]) for record in truth.records("signals"))
    assert run_json(*importing, "--offline")["totals"]["url_count"] == others
    stored = [run_json("verify-gone", "example.com", "-d", path, code=4) for path in (truth.CRAWLS / "signals", crawl)]
    assert [counts(place) for place in stored[0]["places"] if place["kind"] == "content"] == [
        counts(place) for place in stored[1]["places"] if place["kind"] == "content"
    ]
