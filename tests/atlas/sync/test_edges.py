"""Each way to write an edge, and the values that it must carry."""

import pytest

from nutch_bridge.catalog.coverage import Gap
from tests.atlas.catalogs import catalog_of, numbered
from tests.atlas.cluster import changed, column, live


def relationship_calls(writes):
    return [request.method for request in writes if "/relationship" in request.url]


@pytest.mark.parametrize(("count", "calls"), [(3, ["POST"] * 3), (24, [])])
def test_a_second_crawl_leaves_the_first_crawls_edges(cluster, writes, count, calls):
    first, second = numbered(range(count), 5), numbered(range(count), 7)
    cluster.publish(catalog_of(first), model="standard")
    cluster.publish(catalog_of(second, crawl_id="research"), model="standard")
    assert (column(cluster.edges("news")), column(cluster.edges("research"))) == (first, second)
    assert relationship_calls(writes) == calls


def test_a_host_that_returns_has_one_live_edge_through_later_bulk_changes(cluster):
    def publish(numbers, fetched=1):
        hosts = numbered([0], fetched) | numbered(numbers)
        cluster.publish(catalog_of(hosts), model="standard", force=True)
        assert column(cluster.edges()) == hosts

    cluster.publish(catalog_of(numbered(range(48)), crawl_id="research"), model="standard")
    publish([1, 2])
    publish([2])
    publish(range(1, 24), fetched=2)  # one returns among many that are new to the crawl
    publish(range(1, 48))  # the crawl's list would now delete its live edge
    publish([1], fetched=3)
    assert len(cluster.edges("research")) == 48


def test_a_list_of_new_hosts_leaves_the_attributes_of_the_other_edges(cluster, writes, monkeypatch):
    monkeypatch.setattr("nutch_bridge.atlas.rest.client.Client.release", (2, 1))
    cluster.publish(catalog_of(numbered(range(24)), crawl_id="research"), model="standard")
    cluster.publish(catalog_of(numbered(range(2), 4)), model="standard")
    cluster.mark_indexed("news", "h1.site0.org", 9)
    writes.clear()
    cluster.publish(catalog_of(numbered(range(24), 4)), model="standard")
    assert column(cluster.edges()) == numbered(range(24), 4)
    assert cluster.edges()["h1.site0.org"]["indexedCount"] == 9
    assert relationship_calls(writes) == []


def test_a_removed_crawl_loses_its_edges_in_one_call(cluster, writes):
    cluster.publish(catalog_of(numbered(range(24))), model="standard")
    assert changed(cluster.remove("news"))["host edges removed"] == 24
    [edge] = cluster.entity("nutch_host", "h1.site0.org")["relationshipAttributes"]["crawls"]
    assert (edge["relationshipStatus"], relationship_calls(writes)) == ("DELETED", [])


def test_a_large_crawl_is_never_sent_its_whole_list(cluster, writes, monkeypatch):
    monkeypatch.setattr("nutch_bridge.atlas.sync.edges._LONGEST_LIST", 30)
    monkeypatch.setattr("nutch_bridge.atlas.rest.client.Client.release", (2, 1))
    cluster.publish(catalog_of(numbered(range(48)), crawl_id="research"), model="standard")
    for numbers, calls in ((range(24), []), (range(48), ["POST"] * 24), (range(24), ["DELETE"] * 24)):
        writes.clear()
        cluster.publish(catalog_of(numbered(numbers)), model="standard", force=True)
        assert column(cluster.edges()) == numbered(numbers)
        assert relationship_calls(writes) == calls


def test_without_edge_metrics_no_stale_number_stays_and_no_edge_is_updated(cluster, writes):
    cluster.publish(catalog_of({"a.org": 1}))
    cluster.publish(catalog_of({"a.org": 2, "b.org": 2}), edge_metrics=False)
    writes.clear()
    cluster.publish(catalog_of({"a.org": 3, "b.org": 4}), edge_metrics=False)
    assert column(cluster.edges()) == {"a.org": None, "b.org": None}
    assert column(cluster.metrics()) == {"a.org": 3, "b.org": 4}
    assert relationship_calls(writes) == []


def test_the_standard_model_writes_the_standard_part_alone(cluster):
    cluster.publish(catalog_of({"a.org": 3}), model="standard", edge_metrics=False)
    crawl = cluster.entity("nutch_crawl", "news")["attributes"]
    assert (crawl["urlCount"], crawl["hostCount"], crawl["lastChangeTime"]) == (4, 0, 0)
    assert (column(cluster.edges()), cluster.metrics()) == ({"a.org": 3}, {})


def test_a_value_that_is_no_longer_known_is_cleared_unless_a_read_failed(cluster):
    cluster.publish(catalog_of({"a.org": {"dns_failures": 2, "homepage_url": "http://a.org/"}}))
    unread = catalog_of({"a.org": 1}, gaps=[Gap("hostdb", "cut short")])
    assert changed(cluster.publish(unread)) == {"crawls updated": 1}
    assert cluster.entity("nutch_crawl", "news")["attributes"]["unreadParts"] == "hostdb: cut short"
    cluster.publish(catalog_of({"a.org": 1}))
    edge, metrics = cluster.edges()["a.org"], cluster.metrics()["a.org"]
    assert (edge.get("dnsFailures"), edge.get("homepageUrl")) == (None, None)
    assert (metrics["dnsFailures"], metrics["homepageUrl"]) == (0, None)
    assert changed(cluster.publish(catalog_of({"a.org": 1}))) == {}


def test_crawls_do_not_take_turns_to_change_a_hosts_protocol(cluster):
    plain = catalog_of({"a.org": {"protocol": "http"}})
    cluster.publish(plain)
    cluster.publish(catalog_of({"a.org": {"protocol": "https"}}, crawl_id="research"))
    assert changed(cluster.publish(plain)) == {}
    assert cluster.entity("nutch_host", "a.org")["attributes"]["protocol"] == "https"


def test_a_host_follows_its_domain_there_and_back(cluster):
    for domain in ("b.org", "a.b.org", "b.org"):  # as the public suffix list changes
        catalog = catalog_of({"a.b.org": {"domain": domain}})
        cluster.publish(catalog)
        for entity in (cluster.entity("nutch_host", "a.b.org"), cluster.entity("nutch_host_metrics", "news/a.b.org")):
            assert [link["displayText"] for link in live(entity, "domain")] == [domain]
        assert changed(cluster.publish(catalog)) == {}


@pytest.mark.parametrize("crawl_id", ["news.2027", "my news", "a/b", 'é&x=1#%"\\?'])
def test_odd_crawl_ids(cluster, crawl_id):
    catalog = catalog_of({"a.org": 3}, crawl_id=crawl_id, segments=["1"])
    assert cluster.publish(catalog).undone == ()
    assert column(cluster.metrics(crawl_id)) == column(cluster.edges(crawl_id)) == {"a.org": 3}
    assert changed(cluster.publish(catalog)) == {}


def test_odd_hosts_and_values(cluster):
    longest = [f"{number:02}{'a' * 59}.{'b' * 63}.{'c' * 63}.{'d' * 59}.org" for number in range(70)]
    hosts = dict.fromkeys([*longest, "bücher.example", "例え.テスト", "[2001:db8::1]", "a&b=c%20+\"'<i>.org"], 1)
    hosts |= {
        "large.org": {"fetched_count": 2**53 + 1, "max_score": 3.4e38},
        "nan.org": {"max_score": float("nan"), "avg_response_ms": float("inf")},
        "tiny.org": {"max_score": 1e-12, "homepage_url": "http://tiny.org/" + "é" * 40_000},
    }
    catalog = catalog_of(hosts | {"x" * 20_000: 1})
    result = cluster.publish(catalog)
    assert len(longest[0]) == 253
    assert (result.undone, result.notes) == ((), ("Left out: 1 host name of over 253 characters.",))
    edges, metrics = cluster.edges(), cluster.metrics()
    assert edges.keys() == metrics.keys() == hosts.keys()
    assert edges["large.org"]["fetchedCount"] == metrics["large.org"]["fetchedCount"] == 2**53 + 1
    assert (edges["nan.org"].get("maxScore"), metrics["nan.org"]["maxScore"]) == (None, 0)
    assert changed(cluster.publish(catalog)) == {}


def test_a_first_fetch_never_moves_forward(cluster):
    """As when another machine imports, after the oldest segment was deleted."""
    for given, expected in ((2000, 2000), (3000, 2000), (None, 2000), (1000, 1000)):
        cluster.publish(catalog_of({"a.org": {"first_fetch_time": given}}))
        assert cluster.metrics()["a.org"]["firstFetchTime"] == expected
