"""Two proxies before the one Atlas play a high-availability pair, and answer as its ActiveServerFilter does."""

import json
import socket
from contextlib import ExitStack

import pytest

from nutch_bridge.atlas.rest import failover
from tests.atlas.rest.commands import failure, import_into, passed
from tests.rigs.proxy import Reply, no_fault, running_proxy

pytestmark = pytest.mark.usefixtures("password")


def standing_by(state, active=None):
    def answer(request, relay):
        if "/admin/" in request.path:
            return Reply(200, json.dumps({"Status": state}).encode())
        if active is None:
            return Reply(503)
        return Reply(307 if request.is_write else 302, headers=(("Location", active.url + request.path),))

    return answer


def taking_over():
    """Passive, then in transition, then active, one step for each time that it is asked."""
    steps = [standing_by("PASSIVE"), standing_by("BECOMING_ACTIVE")]
    return lambda request, relay: (steps.pop(0) if steps else no_fault)(request, relay)


def dies(old, new):
    old.fault = lambda request, relay: None
    old.shutdown()
    old.socket.close()


def steps_down(old, new):
    old.fault = standing_by("PASSIVE", new)


def is_in_transition(old, new):
    old.fault = standing_by("BECOMING_PASSIVE")


@pytest.fixture
def pair(atlas_server, monkeypatch):
    """The passive server, which is listed first, and the active one."""
    monkeypatch.setattr(failover, "_PAUSE", 0.01)
    with ExitStack() as stack:
        passive, active = (stack.enter_context(running_proxy(atlas_server.url)) for _ in range(2))
        passive.fault = standing_by("PASSIVE", active)
        monkeypatch.setenv("ATLAS_URL", f"{passive.url},{active.url}")
        yield passive, active


def test_the_active_server_is_found(pair):
    passive, active = pair
    assert passed()["connection"] == f"{active.url} answers, and is the active server."
    assert [request.path for request in passive.requests] == ["/api/atlas/admin/status"]


@pytest.mark.parametrize("fate", [dies, steps_down, is_in_transition])
def test_failover_just_after_the_hosts_were_committed(fate, pair, cluster, clean):
    new, old = pair

    def until_the_hosts(request, relay):
        reply = relay(request)
        if "nutch_host" not in request.entity_types:
            return reply
        new.fault = taking_over()
        fate(old, new)
        return old.fault(request, relay)

    old.fault = until_the_hosts
    assert import_into(cluster, "research")["outcome"] == "done"
    assert new.writes[0].entity_types == {"nutch_domain", "nutch_host", "nutch_host_metrics"}
    assert cluster.contents() == clean["research"]


def test_failover_under_parallel_readers(pair, cluster):
    new, old = pair
    cluster.publish("research")

    def until_the_members_are_read(request, relay):
        if "/entity/bulk?guid" in request.path:
            new.fault = taking_over()
            steps_down(old, new)
            return old.fault(request, relay)
        return relay(request)

    old.fault = until_the_members_are_read
    import_into(cluster, "research")
    assert any("/entity/bulk?guid" in request.path for request in new.requests)
    assert old.writes == new.writes == []


def test_with_no_active_server_each_ones_state_is_given(pair, cluster):
    passive, other = pair
    dies(other, passive)
    line = failure("connection")
    assert f"{passive.url} is PASSIVE" in line
    assert f"{other.url}: [Errno 111] Connection refused" in line
    gave_up = import_into(cluster, "research", env={"NUTCH_BRIDGE_FAILOVER_WAIT": "0.1"}, code=1)
    assert "No Atlas server is active" in gave_up["error"]


def test_a_server_that_hangs_is_passed_over(pair):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        urls = f"http://127.0.0.1:{mute.getsockname()[1]},{pair[1].url}"
        assert pair[1].url in passed("--atlas-url", urls, NUTCH_BRIDGE_TIMEOUT="3")["connection"]


def test_a_passive_server_alone_names_the_active_one(pair):
    passive, active = pair
    assert f"redirects to {active.url}," in failure("login", "--atlas-url", passive.url)
    assert active.requests == []


def test_a_wrong_password_is_not_tried_on_server_after_server(pair):
    failure("login", ATLAS_PASSWORD="wrong")
    assert sum("/admin/" not in request.path for proxy in pair for request in proxy.requests) <= 1
