"""An import is stopped just after Atlas has committed a write, before it hears of that."""

import signal

import pytest

from tests.atlas.rest.cluster import HISTORY


@pytest.fixture(autouse=True)
def _ctrl_c_is_not_ignored():
    """A shell ignores SIGINT in its background jobs, and the import would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def stage_of(write):
    """What tells a write from those of the other stages of an import."""
    return write.method, "/relationship" in write.path, *sorted(write.entity_types), b'"hosts"' in write.body


def interrupted(cluster, proxy, crawl, sent_signal, is_the_moment):
    def stop(request, relay):
        reply = relay(request)
        if request.is_write and is_the_moment(request):
            process.send_signal(sent_signal)
            process.wait(60)
        return reply

    proxy.fault = stop
    with cluster.start_import(crawl, proxy.url) as process:
        output, _ = process.communicate()
    return process.returncode, output


def test_sigkill_in_each_stage(cluster, proxy, clean):
    """Each run is killed in the first stage that no run was killed in, until one gets through."""
    stages = set()

    def begins_a_new_stage(write):
        is_new = stage_of(write) not in stages
        stages.add(stage_of(write))
        return is_new

    cluster.publish(HISTORY[0])
    for crawl in HISTORY[1:]:
        code = -signal.SIGKILL
        while code == -signal.SIGKILL:
            code, output = interrupted(cluster, proxy, crawl, signal.SIGKILL, begins_a_new_stage)
        assert code == 0, output
        assert cluster.contents() == clean[crawl]
    assert {method for method, *_ in stages} == {"POST", "PUT", "DELETE"}


def test_ctrl_c(cluster, proxy, clean):
    stopped = interrupted(cluster, proxy, "research", signal.SIGINT, lambda w: "nutch_host" in w.entity_types)
    assert stopped == (130, "error: interrupted\n")

    cluster.publish("research")
    assert cluster.contents() == clean["research"]
