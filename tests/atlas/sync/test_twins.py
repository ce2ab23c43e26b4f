"""Two writers at the same moment: the twins that they make, and imports from two machines."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from nutch_bridge.atlas.model import install
from nutch_bridge.atlas.rest.client import Client
from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.cluster import Cluster, changed, column, live
from tests.atlas.pipelines import reference
from tests.rigs.atlas import eventually
from tests.rigs.hbase import running_atlas_on_hbase

IMPORT = """
import sys
from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.sync.publishing import publish
from tests.atlas.catalogs import catalog_of, numbered

url, user, password, cluster, crawl_id, first = sys.argv[1:]
catalog = catalog_of(numbered(range(int(first), int(first) + 60)), crawl_id=crawl_id, segments=["1"])
print(flush=True)
input()
sys.exit(" ".join(publish(catalog, Connection((url,), user, password), cluster=cluster).undone) or None)
"""


@pytest.fixture(scope="module", params=["berkeleydb", "hbase"])
def store(request):
    if request.param == "berkeleydb":
        yield request.getfixturevalue("extended_atlas")
    else:
        with running_atlas_on_hbase() as server:
            install(Cluster(server).connection)
            yield server


def live_names(cluster, type_name):
    """By search, which shows twins."""
    ours = {"attributeName": "qualifiedName", "operator": "endsWith", "attributeValue": cluster.name}
    query = {"typeName": type_name, "entityFilters": ours, "excludeDeletedEntities": True, "limit": 1000}
    return sorted(hit["attributes"]["name"] for hit in cluster.send("POST", "/search/basic", query).get("entities", []))


@pytest.mark.parametrize("crawls", [[("news", 0), ("news", 0)], [("news", 0), ("research", 0)]], ids=["one", "two"])
def test_first_imports_on_two_machines_both_end_right(store, crawls, tmp_path):
    cluster = Cluster(store)
    machines = [
        subprocess.Popen(
            [sys.executable, "-c", IMPORT, store.url, store.username, store.password, cluster.name, name, str(first)],
            env=os.environ | {"XDG_STATE_HOME": str(tmp_path / str(number))},
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
            text=True,
        )
        for number, (name, first) in enumerate(crawls)
    ]
    for machine in machines:
        machine.stdout.readline()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda machine: machine.communicate("\n")[1], machines)) == ["", ""]
    assert [machine.returncode for machine in machines] == [0, 0]

    hosts, crawl_ids = numbered(range(60)), sorted(dict(crawls))
    expected = {
        "nutch_crawl": crawl_ids,
        "nutch_segment": ["1"] * len(crawl_ids),
        "nutch_domain": sorted({host.partition(".")[2] for host in hosts}),
        "nutch_host": sorted(hosts),
        "nutch_host_metrics": sorted(f"{host} ({crawl_id})" for host in hosts for crawl_id in crawl_ids),
    }
    assert (
        eventually(lambda: {type_name: live_names(cluster, type_name) for type_name in expected}, expected) == expected
    )
    for crawl_id in crawl_ids:
        assert column(cluster.edges(crawl_id)) == column(cluster.metrics(crawl_id)) == hosts
        assert changed(cluster.publish(catalog_of(hosts, crawl_id=crawl_id, segments=["1"]))) == {}


def host(cluster, name, ends=None):
    return cluster.post("nutch_host", name, ends, hostname=name, clusterName=cluster.name)


def make_twins(cluster, create, prepare=str):
    """Atlas lets two writers create one qualified name at the same moment, more often than not."""

    def race(site):
        start.wait()
        return create(site)

    start = Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        for attempt in range(50):
            prepare(f"twin{attempt}.org")
            posts = [pool.submit(race, f"twin{attempt}.org") for _ in range(2)]
            twins = [post.result() for post in posts if not post.exception()]
            if len({twin["guid"] for twin in twins}) == 2:
                return f"twin{attempt}.org", twins
            if twins:
                cluster.send("DELETE", f"/entity/guid/{twins[0]['guid']}")
    pytest.fail("this Atlas never made twins")


def relate(cluster, type_name, end1, end2, **attributes):
    cluster.send("POST", "/relationship", {"typeName": type_name, "end1": end1, "end2": end2, "attributes": attributes})


def twin_hosts(cluster):
    cluster.publish(catalog_of({"a.org": 1}))
    site, twins = make_twins(cluster, lambda site: host(cluster, site))
    for twin in twins:
        relate(cluster, "nutch_crawl_hosts", reference(cluster, "nutch_crawl", "news"), twin)
    return site, site, twins


def twin_domains(cluster):
    site, twins = make_twins(cluster, lambda site: cluster.post("nutch_domain", site, clusterName=cluster.name))
    for name, twin in zip((site, f"www.{site}"), twins, strict=True):
        host(cluster, name, {"domain": twin})
    return site, site, twins


def twin_metrics(cluster):
    cluster.publish(catalog_of({"a.org": 1}))

    def create(site):
        values = {"crawlId": "news", "hostname": site, "domainName": site, "clusterName": cluster.name}
        ends = {"crawl": reference(cluster, "nutch_crawl", "news"), "host": reference(cluster, "nutch_host", site)}
        return cluster.post("nutch_host_metrics", f"news/{site}", ends, **values)

    site, twins = make_twins(cluster, create, prepare=lambda site: host(cluster, site))
    return site, f"news/{site}", twins


@pytest.mark.parametrize("make", [twin_hosts, twin_domains, twin_metrics])
def test_twins_are_merged_with_all_that_people_put_on_them(cluster, make):
    site, name, twins = make(cluster)
    tags = [f"tag{number}_{cluster.name}" for number in range(2)]
    cluster.send("POST", "/types/typedefs", {"classificationDefs": [{"name": tag} for tag in tags]})
    anchor = {"glossaryGuid": cluster.send("POST", "/glossary", {"name": cluster.name})["guid"]}
    for number, twin in enumerate(twins):
        path = f"/entity/guid/{twin['guid']}"
        cluster.send("PUT", f"{path}?name=description", f"Note {number}")
        cluster.send("POST", f"{path}/classifications", [{"typeName": tags[number], "propagate": False}])
        cluster.send("PUT", f"{path}/labels", [f"label{number}"])
        term = cluster.send("POST", "/glossary/term", {"name": f"Term {number}", "anchor": anchor})
        cluster.send("POST", f"/glossary/terms/{term['guid']}/assignedEntities", [{"guid": twin["guid"]}])
    hosts = {"a.org": 1, site: 2, f"www.{site}": 3}

    assert (
        f"Would merge the twins of 1 name: {name}@{cluster.name}"
        in cluster.publish(catalog_of(hosts), dry_run=True).notes
    )
    result = cluster.publish(catalog_of(hosts))
    assert (result.notes, result.undone) == ((f"Merged the twins of 1 name: {name}@{cluster.name}",), ())
    entity = cluster.entity(twins[0]["typeName"], name)
    states = {twin["guid"]: cluster.server.get(f"/entity/guid/{twin['guid']}")["entity"]["status"] for twin in twins}
    assert (states.pop(entity["guid"]), *states.values()) == ("ACTIVE", "DELETED")
    assert sorted(entity["attributes"]["description"].split("\n\n")) == ["Note 0", "Note 1"]
    assert sorted(tag["typeName"] for tag in entity["classifications"]) == tags
    assert sorted(entity["labels"]) == ["label0", "label1"]
    assert sorted(term["displayText"] for term in live(entity, "meanings")) == ["Term 0", "Term 1"]
    assert column(cluster.edges()) == column(cluster.metrics()) == hosts
    assert changed(cluster.publish(catalog_of(hosts))) == {}


def test_a_merged_host_keeps_other_crawls_edges_and_the_index_writers_counts(cluster):
    site, _, twins = twin_hosts(cluster)
    for number, twin in enumerate(twins):
        crawl = cluster.post("nutch_crawl", f"other{number}", crawlId=f"other{number}", clusterName=cluster.name)
        relate(cluster, "nutch_crawl_hosts", crawl, twin, indexedCount=number + 5)
    cluster.publish(catalog_of({"a.org": 1, site: 2}))
    assert [column(cluster.edges(f"other{number}"), "indexedCount") for number in range(2)] == [{site: 5}, {site: 6}]


@pytest.mark.parametrize("stop_at", [1, 2])
def test_a_merge_that_was_killed_is_finished_by_the_next_import(cluster, monkeypatch, stop_at):
    site, _, twins = twin_hosts(cluster)
    upload, delete, steps = Client.upload_entities, Client.delete_entity, []

    def dying(method):
        def call(client, argument):
            if len(steps) >= stop_at:
                raise KeyboardInterrupt
            steps.append(method)
            return method(client, argument)

        return call

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Client, "upload_entities", dying(upload))
        patch.setattr(Client, "delete_entity", dying(delete))
        cluster.publish(catalog_of({"a.org": 1, site: 2}))
    cluster.publish(catalog_of({"a.org": 1, site: 2}))
    assert cluster.entity("nutch_host", site)["guid"] in [twin["guid"] for twin in twins]
    assert column(cluster.edges()) == {"a.org": 1, site: 2}


def test_remove_leaves_no_twin_metrics(cluster):
    twin_metrics(cluster)
    cluster.remove("news")
    assert eventually(lambda: live_names(cluster, "nutch_host_metrics"), []) == []
