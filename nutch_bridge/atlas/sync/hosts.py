"""Writes hosts with their domains, metrics and edges, which is nearly all of an import's work.

A host, its metrics and its new domain go in one request, so Atlas indexes each of them once. The plan lists the most
important hosts first, and each stage keeps that order.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from nutch_bridge.atlas.keys import DOMAIN, EDGE, HOST, METRICS, Key
from nutch_bridge.atlas.sync import edges
from nutch_bridge.atlas.sync.job import ENTITIES_A_REQUEST, Job, singly
from nutch_bridge.atlas.sync.observed import look_up

_HOSTS_A_REQUEST = (12, 24, 48)
_FRESH_SECONDS = 60
"""For how long a host that was not found is still taken to be missing."""


def write_hosts(job: Job) -> None:
    hosts = [key for key in job.plan if key.type == HOST]
    new = job.keys(HOST, "created")
    _write_new(job, new)

    unlinked = [key.as_type(HOST) for key in job.keys(EDGE, "created") if key.as_type(HOST) in job.observed]
    appended = edges.hosts_to_append(job, unlinked)
    carried = {*appended, *(new if job.client.takes_nested_relationships else ())} - job.writer.found
    # Lists go before the metrics, because each list needs a read of the crawl with all of its relationships.
    unlisted = edges.link_by_lists(job, [key for key in job.keys(EDGE, "created") if key.as_type(HOST) not in carried])
    known = [key for key in hosts if key in job.observed and _parts(job, key, appended)]
    joining = {key for key in known if key in appended or _metrics(job, key) not in job.observed}
    for stage, keys, sizes in (
        ("Adding hosts to the crawl", [key for key in known if key in joining], _HOSTS_A_REQUEST),
        ("Updating metrics", [key for key in known if key not in joining], ENTITIES_A_REQUEST),
    ):
        _postpone(job, job.run(stage, singly(keys), partial(_post, job, with_edge=appended), sizes), appended)

    # Metrics that are in no host's request belong to hosts that this run has no word on.
    adopted = set(job.keys(METRICS, "updated")) - {_metrics(job, key) for key in hosts}
    job.run("Updating metrics", singly(sorted(adopted)), job.post, ENTITIES_A_REQUEST)
    edges.link_singly(job, unlisted)
    edges.update_edges(job)


def _write_new(job: Job, hosts: list[Key]) -> None:
    """Only one request may create a domain. So a domain that does not fit in one with its hosts is written before."""
    by_domain = defaultdict(list)
    for key in hosts:
        by_domain[job.plan[key].item.links["domain"]].append(key)
    can_nest = job.client.takes_nested_relationships
    nested = {domain for domain, members in by_domain.items() if can_nest and len(members) <= _HOSTS_A_REQUEST[0]}
    nested &= set(job.keys(DOMAIN, "created"))
    ahead = [key for key in job.keys(DOMAIN, "created", "updated") if key not in nested]
    job.run("Writing domains", singly(ahead), job.post, ENTITIES_A_REQUEST)

    groups: dict[Key, Sequence[Key]] = {}
    for key in hosts:
        domain = job.plan[key].item.links["domain"]
        groups.setdefault(*((domain, by_domain[domain]) if domain in nested else (key, [key])))
    stale_at = time.monotonic() + _FRESH_SECONDS

    def send(keys: list[Key]) -> None:
        # Posting as new a host that another import has made would delete that import's edge to it.
        if time.monotonic() > stale_at:
            job.writer.note_found({key: stored.guid for key, stored in look_up(job.client, keys).items()})
        missing = {key for key in keys if key not in job.writer.guids}
        _post(job, keys, with_edge=missing if can_nest else set())
        edges.restore_others(job, [key for key in missing if key in job.writer.overwritten])

    _postpone(job, job.run("Writing hosts", list(groups.values()), send, _HOSTS_A_REQUEST), set(hosts))


def _post(job: Job, hosts: list[Key], with_edge: set[Key]) -> None:
    keys = dict.fromkeys(part for key in hosts for part in _parts(job, key, with_edge))
    job.post(list(keys), {key: edges.to_crawl(job, key) for key in hosts if key in with_edge})
    for key in with_edge.intersection(hosts, job.writer.rejected):
        job.writer.rejected[key.as_type(EDGE)] = f"It needs {key.qualified_name}."


def _parts(job: Job, host: Key, with_edge: set[Key]) -> list[Key]:
    """The entities to send for one host."""
    domain, metrics = job.plan[host].item.links["domain"], _metrics(job, host)
    parts = [domain] if host not in job.observed and domain not in job.writer.guids else []
    parts += [host] if job.is_to_write(host) or host in with_edge else []
    return [*parts, metrics] if job.is_to_write(metrics) else parts


def _postpone(job: Job, hosts: list[Key], with_edge: set[Key]) -> None:
    for key in hosts:
        job.postponed.discard(key)
        job.postponed.update(part for part in _parts(job, key, with_edge) if job.is_to_write(part))
        job.postponed.update([key.as_type(EDGE)] if key in with_edge else [])


def _metrics(job: Job, host: Key) -> Key:
    return job.names.metrics(job.plan[host].item.attributes["hostname"])
