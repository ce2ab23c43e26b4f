"""`verify-gone` on a crawl's files."""

import gzip
import json
import re
import shutil

import pytest

from tests import synthetic, truth
from tests.cli.program import run, run_json
from tests.truth import is_on

SIGNALS = truth.CRAWLS / "signals"


def verify(*arguments, code):
    return run_json("verify-gone", *arguments, code=code)


def hits(answer, kind, count="held"):
    return sum(hit[count] for place in answer["places"] if place["kind"] == kind for hit in place["hits"].values())


@pytest.fixture
def crawl(tmp_path):
    """It stores a page of a.org that links to b.org."""
    crawl = synthetic.write_crawldb(tmp_path / "crawl", {"http://a.org/": synthetic.datum()})
    parses = {"http://a.org/": synthetic.parse_data(outlinks=[("http://www.b.org/x", "see")])}
    synthetic.write_segment(crawl / "segments/20270101000000", {"http://a.org/": 1}, ["http://a.org/"], parses)
    return crawl


@pytest.mark.parametrize("site", ["daily.example", "docs.example.com", "shop.test"])
def test_the_counts_are_those_of_nutchs_dumps(site):
    answer = verify(site, "-d", SIGNALS, "-s", SIGNALS / "seeds", code=4)
    [current] = [place for place in answer["places"] if place["location"].endswith("crawldb/current")]
    assert current["hits"][site]["held"] == sum(is_on(site, record["url"]) for record in truth.records("signals"))
    assert current["size"] == sum(file.stat().st_size for file in SIGNALS.glob("crawldb/current/*/data"))
    assert hits(answer, "seeds") == 1

    segments = "".join(gzip.open(dump, "rt").read() for dump in SIGNALS.glob("truth/readseg-dump-*"))  # noqa: SIM115
    records = [(record.split()[0], record) for record in segments.split("\nURL:: ")[1:]]
    for kind, title in {"parse_data": "ParseData", "parse_text": "ParseText"}.items():
        assert hits(answer, kind) == sum(is_on(site, url) and f"\n{title}::" in text for url, text in records)
    outlinks = re.findall(r"outlink: toUrl: (\S+)", segments)
    assert hits(answer, "parse_data", "mentions") == sum(is_on(site, url) for url in outlinks)

    linkdb = gzip.decompress((SIGNALS / "truth/readlinkdb-dump.txt.gz").read_bytes()).decode()
    assert hits(answer, "linkdb") == sum(is_on(site, url) for url in re.findall(r"fromUrl: (\S+)", linkdb))
    assert hits(answer, "linkdb", "mentions") == sum(is_on(site, url) for url in re.findall(r"(\S+)\tInlinks", linkdb))


def test_a_link_from_another_site_is_only_a_mention(crawl):
    answer = verify("b.org", "-d", crawl, code=0)
    assert (answer["verdict"], hits(answer, "parse_data", "mentions"), answer["steps"]) == ("gone", 1, [])
    assert [note.split(": ")[1][:8] for note in answer["notes"]] == ["no seeds", "no index"]


@pytest.mark.parametrize("folder", ["old", "184467"])
def test_a_spare_copy_of_the_crawldb_counts(crawl, folder):
    data = synthetic.sequence_file([("https://user:hidden@WWW.B.org.:8443/x", synthetic.datum())])
    synthetic.write(crawl / f"crawldb/{folder}/part-r-00000/data", data)
    result = run("verify-gone", "b.org", "-d", crawl / "crawldb/current", code=4)
    assert f"rm -rf {crawl}/crawldb/{folder}\n" in result.stdout
    assert "hidden" not in result.output


@pytest.mark.parametrize(
    ("asked", "is_there"),
    [
        ("org", True),
        ("A.ORG.", True),
        ("ba.org", False),
        ("www.a.org", False),
        ("bücher.de", True),
        ("http://a.org/page", True),
        ("HTTP://A.org:80/page#top", True),
        ("a.org/page", True),
        ("https://a.org/page", False),
        ("http://a.org/", False),
        ("http://a.org/pag", False),
        ("http://www.bücher.de/ü", True),
    ],
)
def test_a_site_covers_its_hosts_and_a_url_only_itself(tmp_path, asked, is_there):
    urls = ["http://a.org/page", "http://www.xn--bcher-kva.de/%C3%BC", "http://x.net/www.a.org"]
    crawl = synthetic.write_crawldb(tmp_path, dict.fromkeys(urls, synthetic.datum()))
    answer = verify(asked, "-d", crawl, code=4 if is_there else 0)
    assert ("For the whole site" in answer["notes"][0]) == (asked == "http://a.org/")


def test_a_url_with_a_login_is_refused_and_not_shown(crawl):
    assert "hunter2" not in run("verify-gone", "ftp://me:hunter2@a.org/x", "-d", crawl, code=2).output


def cut(file):
    file.write_bytes(file.read_bytes()[:-3])


@pytest.mark.parametrize(
    "damage",
    [
        lambda crawl: cut(crawl / "segments/20270101000000/content/part-r-00000/data"),
        lambda crawl: cut(crawl / "crawldb/current/part-r-00000/data"),
        lambda crawl: (crawl / "segments/20270101000000/_temporary").mkdir(),
        lambda crawl: (crawl / "crawldb/current").rename(crawl / "crawldb/old"),
        lambda crawl: (crawl / "linkdb/current").mkdir(parents=True),
    ],
)
def test_an_unread_place_is_never_clean_and_a_hit_goes_first(crawl, damage):
    damage(crawl)
    answer = verify("c.org", "-d", crawl, code=3)
    assert (answer["verdict"], len(answer["unread"])) == ("unknown", 1)
    assert verify("a.org", "c.org", "-d", crawl, code=4)["answers"] == {"a.org": "still there", "c.org": "unknown"}


def test_no_step_deletes_a_folder_that_is_more_than_a_generation(crawl, tmp_path):
    for name in ("current", "last-year"):
        shutil.copytree(crawl, tmp_path / "crawls" / name)
    assert [step["kind"] for step in verify("a.org", "-d", tmp_path / "crawls", code=4)["steps"]] == ["rule"]


def test_a_backup_is_named_as_not_searched(crawl):
    shutil.copytree(crawl / "crawldb", crawl / "crawldb.bak")
    shutil.copytree(crawl / "segments", crawl / "segments/archive")
    note = verify("c.org", "-d", crawl, code=0)["notes"][1]
    assert note.endswith(f": {crawl}/crawldb.bak, {crawl}/segments/archive.")


def test_it_looks_at_the_live_files_of_every_imported_crawl(crawl, tmp_path):
    assert "has no crawl" in run("verify-gone", "c.org", code=1).stderr
    seeds = synthetic.write(tmp_path / "seeds.txt", b"http://a.org/\n")
    run("import", "-c", "one", "-d", crawl, "-s", seeds, "--offline")
    run("import", "-c", "one", "-d", crawl, "--offline")
    run("import", "-c", "two", "-d", synthetic.copy_crawl("signals", tmp_path / "two"), "--offline")
    assert {place["crawl"] for place in verify("c.org", code=0)["places"]} == {"one", "two"}
    seeds.write_text("http://a.org/\nHTTP://C.org\tnutch.score=2\n")
    assert verify("c.org", code=4)["steps"][1]["text"] == "http://c.org/"
    verify("c.org", "-c", "two", code=0)
    shutil.rmtree(tmp_path / "two")
    verify("c.org", "-c", "two", code=3)


@pytest.mark.parametrize(
    "text",
    [
        "a.org\nhttp://c.org/x,y\n",
        '\ufeff# ticket 7\r\n\r\n  A.org \r\n"http://c.org/x,y"\r\na.org',
        "Takedowns of 4 January\n\nURL\na.org\nhttp://c.org/x,y\n",
        'Takedowns of 4 January;;\n;;\nTicket;Site;Note\n7;a.org;by mail\n8;"http://c.org/x,y";\n',
        'site,ticket\na.org,7\n"http://c.org/x,y",8\n',
    ],
)
def test_a_list_as_people_save_it(crawl, tmp_path, text):
    answer = verify("--from-file", synthetic.write(tmp_path / "list.csv", text.encode()), "-d", crawl, code=4)
    assert answer["answers"] == {"a.org": "still there", "http://c.org/x,y": "gone"}


@pytest.mark.parametrize(
    ("text", "cause"), [("c.org\na.org b.org", "line 2"), ("a.org,7", "line 1"), ("# a.org", "lists no site")]
)
def test_a_list_that_is_unclear_is_refused(crawl, tmp_path, text, cause):
    file = synthetic.write(tmp_path / "list.txt", text.encode())
    assert cause in run("verify-gone", "--from-file", file, "-d", crawl, code=2).stderr


def test_the_evidence_is_saved_as_json_or_as_a_page(crawl, tmp_path, browser):
    asked = "http://a.org/<img/src=x>"
    printed = verify(asked, "a.org", "-d", crawl, "-o", tmp_path / "proof.json", code=4)
    assert json.loads((tmp_path / "proof.json").read_text()) == printed
    run("verify-gone", asked, "a.org", "-d", crawl, "-o", tmp_path / "proof.html", code=4)
    page = browser.new_page()
    page.goto((tmp_path / "proof.html").as_uri())
    assert page.inner_text("h1") == "Still there"
    assert printed["version"] in page.inner_text("header")
    assert page.locator("#asked li .name").all_inner_texts() == [asked, "a.org"]
    assert page.locator("#places tbody b").all_inner_texts() == [place["result"] for place in printed["places"]]
