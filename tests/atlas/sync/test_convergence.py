"""For any sequence of catalogs: Atlas ends equal to the last, and holds still, and others' data is whole."""

import random
from dataclasses import replace

import pytest

from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.cluster import changed, column
from tests.rigs.atlas import eventually

HOSTS = sorted(numbered(range(60)))
ROUNDS = 7


def random_columns(choose):
    return {
        "fetched_count": choose([0, 1, 1, 2, 2**40]),
        "dns_failures": choose([None, 0, 3]),
        "max_score": choose([None, 0.1, 1e-9, 2e-9, float("nan")]),
        "last_fetch_time": choose([None, 1_700_000_000_123]),
        "protocol": choose([None, "http", "https"]),
    }


@pytest.mark.parametrize(("seed", "large"), [(0, 4000), (1, 0)], ids=["read whole", "read from its members"])
def test_any_sequence_of_catalogs_converges(cluster, writes, monkeypatch, seed, large):
    monkeypatch.setattr("nutch_bridge.atlas.sync.members._LARGE", large)
    chance = random.Random(seed)
    fetched = {"news": {}, "research": {}}  # what each crawl's edges should say; None on one kept for the index
    indexed = {crawl_id: {} for crawl_id in fetched}
    described = set()

    for _ in range(ROUNDS):
        crawl_id = chance.choice(["news", "news", "research"])
        hosts = {name: random_columns(chance.choice) for name in chance.sample(HOSTS, chance.choice([2, 50, 55]))}
        segments = chance.sample("123", chance.randint(0, 2))
        catalog = catalog_of(hosts, crawl_id=crawl_id, segments=segments)

        planned = cluster.publish(catalog, force=True, dry_run=True)
        done = cluster.publish(catalog, force=True)
        writes.clear()
        eventually(lambda catalog=catalog: changed(cluster.publish(catalog, dry_run=True)), {})  # search lags
        assert changed(cluster.publish(catalog)) == {}
        assert writes == []
        assert planned == replace(done, dry_run=True, crawl_url=planned.crawl_url)

        counts = column(hosts, "fetched_count")
        held = {name: count for name, count in counts.items() if count or name in fetched[crawl_id]}
        fetched[crawl_id] = dict.fromkeys(indexed[crawl_id]) | held
        assert column(cluster.metrics(crawl_id)) == held
        assert cluster.linked(crawl_id, "segments").keys() == set(segments)
        for other in (other for other in fetched if fetched[other]):
            edges = cluster.edges(other)
            assert column(edges) == fetched[other]
            assert column(edges, "indexedCount") == dict.fromkeys(edges) | indexed[other]
        for name in described:
            assert cluster.entity("nutch_host", name)["attributes"]["description"] == "A steward's words"

        for name in chance.sample(sorted(held), min(len(held), chance.randint(0, 1))):
            indexed[crawl_id][name] = chance.randint(1, 9)
            cluster.mark_indexed(crawl_id, name, indexed[crawl_id][name])
            cluster.post("nutch_host", name, hostname=name, clusterName=cluster.name, description="A steward's words")
            described.add(name)
