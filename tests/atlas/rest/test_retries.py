"""Faults that pass: the import carries on, and leaves what a clean run leaves."""

import threading
import time
from dataclasses import replace

import pytest
from urllib3.util import Retry

from nutch_bridge.atlas.errors import UnavailableError
from tests.atlas.rest.cluster import HISTORY
from tests.rigs.proxy import Reply


def error_500(request, relay):
    return Reply(500, b"There was an error processing your request.")


def error_503(request, relay):
    return Reply(503, b"<html>Service Unavailable</html>")


def reply_lost_after_the_commit(request, relay):
    relay(request)


def reply_cut_short(request, relay):
    return replace(relay(request), cut=True)


def on_first_attempts(fault):
    failed = set()

    def answer(request, relay):
        attempt = (request.method, request.path, request.body)
        if attempt in failed:
            failed.remove(attempt)
            return relay(request)
        failed.add(attempt)
        return fault(request, relay)

    return answer


def test_a_clean_run_holds_what_nutch_counted(clean):
    """Otherwise being equal to it would show nothing."""
    crawls = {name: text for kind, name, text, _ in clean["news-round4"] if kind == "nutch_crawl"}
    assert '"urlCount": 1813' in crawls["news"]
    assert '"urlCount": 533' in crawls["research"]


@pytest.mark.parametrize("fault", [error_500, error_503, reply_cut_short])
def test_every_request_fails_once(fault, cluster, proxy, clean):
    proxy.fault = on_first_attempts(fault)
    assert cluster.publish("research", proxy.url).undone == ()
    assert cluster.contents() == clean["research"]


def test_every_kind_of_write_is_safe_to_send_twice(cluster, proxy, clean):
    proxy.fault = on_first_attempts(reply_lost_after_the_commit)
    for crawl in HISTORY:
        assert cluster.publish(crawl, proxy.url).undone == ()
    assert cluster.contents() == clean[HISTORY[-1]]
    assert {write.method for write in proxy.writes} == {"POST", "PUT", "DELETE"}


def test_after_429_nothing_is_sent_for_as_long_as_it_asks(cluster, proxy, clean):
    refused = []

    def rate_limit(request, relay):
        if not request.is_write or (refused and time.monotonic() >= refused[0] + 1):
            return relay(request)
        refused.append(time.monotonic())
        return Reply(429, headers=(("Retry-After", "1"),))

    proxy.fault = rate_limit
    cluster.publish("research", proxy.url)
    assert len(refused) == 1
    assert cluster.contents() == clean["research"]


def test_hosts_whose_creation_timed_out_are_not_created_twice(cluster, proxy, clean):
    held, sent_again = [], threading.Event()

    def hold_one_reply(request, relay):
        if request.body in held:
            sent_again.set()
        reply = relay(request)
        if not held and "nutch_host" in request.entity_types:
            held.append(request.body)
            sent_again.wait(60)
        return reply

    proxy.fault = hold_one_reply
    cluster.publish("research", proxy.url, timeout=3)
    assert sent_again.is_set()
    assert cluster.contents() == clean["research"]


def test_a_server_that_keeps_failing_is_given_up_on(cluster, proxy, clean, monkeypatch):
    monkeypatch.setattr(Retry, "sleep", lambda *_: None)
    proxy.fault = lambda request, relay: (
        error_500(request, relay) if "nutch_host" in request.entity_types else relay(request)
    )
    with pytest.raises(UnavailableError, match="500"):
        cluster.publish("research", proxy.url)
    assert 1 < sum("nutch_host" in write.entity_types for write in proxy.writes) <= 10

    cluster.publish("research")
    assert cluster.contents() == clean["research"]
