"""`crawls`, and `remove` for local runs and for orphans."""

import pytest

from nutch_bridge.atlas.impact import impact
from nutch_bridge.catalog.crawl import Index
from tests import synthetic
from tests.atlas.catalogs import catalog_of
from tests.atlas.sync.test_tags import classify
from tests.cli.program import run, run_json
from tests.rigs.atlas import eventually
from tests.rigs.server import free_ports


@pytest.fixture
def crawl(tmp_path):
    return synthetic.write_crawldb(tmp_path, {"http://a.org/": synthetic.datum()})


def test_crawls_lists_both_sides_and_whether_they_agree(cluster, crawl):
    cluster.publish(catalog_of({"b.org": 4}, crawl_id="theirs"))
    for crawl_id in ("same", "behind"):
        run("import", "-c", crawl_id, "-d", crawl)
    synthetic.write_crawldb(crawl, {f"http://a.org/{n}": synthetic.datum() for n in range(2)})
    for crawl_id in ("behind", "mine"):
        run("import", "-c", crawl_id, "-d", crawl, "--offline")

    def listed(*flags, code=0):
        return {
            row["crawl_id"]: (row["url_count"], row["atlas"]) for row in run_json("crawls", *flags, code=code)["crawls"]
        }

    expected = {
        "behind": (2, "differs"),
        "mine": (2, "not in Atlas"),
        "same": (1, "agrees"),
        "theirs": (5, "only in Atlas"),
    }
    assert eventually(listed, expected) == expected
    unknown = {"behind": (2, None), "mine": (2, None), "same": (1, None)}
    assert listed("--offline") == listed("--atlas-url", f"http://127.0.0.1:{free_ports(1)[0]}", code=3) == unknown
    assert "no rule broken" in run("crawls").stdout


def test_remove_drops_the_local_runs_only_when_told_to(cluster, crawl):
    def counted():
        return [row["crawl_id"] for row in run_json("query", "select crawl_id from hosts order by 1")["rows"]]

    for crawl_id in ("one", "three", "two"):
        run("import", "-c", crawl_id, "-d", crawl)
    assert "add --local" in run("remove", "-c", "one", "--yes").stdout
    run("remove", "-c", "two", "--local", "--dry-run")
    assert "Atlas and the local catalog?" in run("remove", "-c", "two", "--local", input="n\n", code=1).stderr
    assert counted() == ["one", "three", "two"]
    for flags in (["one"], ["two"], ["three", "--offline"]):
        assert run_json("remove", "--local", "--yes", "-c", *flags)["changes"]["local runs"]["removed"] == 1
    assert (counted(), [bool(cluster.entity("nutch_crawl", name)) for name in ("two", "three")]) == ([], [False, True])
    run("remove", "-c", "two", "--local", "--yes", code=1)


def test_orphans_go_unless_a_crawl_or_a_person_has_a_claim(cluster):
    claimed = ["held.org", "tagged.org", "described.org", "labelled.org", "noted.org", "renamed.org"]
    hosts = dict.fromkeys(["a.bare.org", "b.bare.org", "bare.held.org", "www.owned.org", *claimed], 1)
    cluster.publish(catalog_of(hosts, indexes=(Index("pages"),)), model="standard")
    cluster.publish(catalog_of({"held.org": 1}, indexes=()), model="standard", force=True)
    classify(cluster, "nutch_host", "tagged.org")
    for name, change in {"described.org": {"description": "ours"}, "renamed.org": {"name": "Renamed"}}.items():
        cluster.post("nutch_host", name, hostname=name, clusterName=cluster.name, **change)
    cluster.post("nutch_domain", "owned.org", clusterName=cluster.name, owner="ada")
    cluster.send("PUT", f"/entity/guid/{cluster.entity('nutch_host', 'labelled.org')['guid']}/labels", ["keep"])
    cluster.send(
        "POST", "/entity", {"entity": cluster.entity("nutch_host", "noted.org") | {"customAttributes": {"a": "b"}}}
    )

    def planned():
        return {
            kind: change["removed"] for kind, change in run_json("remove", "--orphans", "--dry-run")["changes"].items()
        }

    assert eventually(planned, {"hosts": 4, "domains": 1}) == {"hosts": 4, "domains": 1}
    assert "a.bare.org" in run("remove", "--orphans", input="", code=2).stderr
    run("remove", "--orphans", input="y\n")
    assert [name for name in hosts if cluster.entity("nutch_host", name)] == claimed
    assert [bool(cluster.entity("nutch_domain", f"{name}.org")) for name in ("bare", "owned", "held")] == [
        False,
        True,
        True,
    ]

    def formerly():
        found = impact("bare.org", cluster.connection, cluster=cluster.name).formerly_held
        return [dataset.name for holding in found for dataset in holding.datasets]

    assert eventually(formerly, ["pages"]) == ["pages"]
