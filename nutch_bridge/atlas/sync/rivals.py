"""Notices that another machine has created the same entities at the same time, and settles which of the two mends that.

Atlas has no lock to offer. So an import asks afterwards whether as many entities are new as it has made itself.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from nutch_bridge.atlas.keys import CRAWL, DOMAIN, HOST, METRICS, Key
from nutch_bridge.atlas.rest.client import Json
from nutch_bridge.atlas.rest.graph import is_active
from nutch_bridge.atlas.rest.search import count, history, where
from nutch_bridge.atlas.sync.desired import epoch_ms
from nutch_bridge.atlas.sync.job import Job
from nutch_bridge.atlas.sync.observed import key_of, look_up
from nutch_bridge.atlas.sync.twins import Twins, twins_among

_LONGEST_REQUEST = timedelta(seconds=20)
_QUIET = timedelta(seconds=4)
"""A writer that has changed nothing for this long has finished."""
_SEARCH_LAG, _PATIENCE = 5, 120
"""In seconds: how long to wait for search to show a write, and for the other import."""
_WITH_CLUSTER = {CRAWL, DOMAIN, HOST, METRICS}
"""The types that have the attribute `clusterName`."""
_WAITING = "Waiting for an import on another machine"


def settle(job: Job, began: datetime) -> Twins | None:
    """None if no other writer got in the way. Otherwise waits for it, and returns the twins that are left to merge."""
    if not job.client.has_search:
        return None
    since = where("__timestamp", "gte", str(epoch_ms(began - _LONGEST_REQUEST)))
    contested = _contested(job, since)
    if not (contested or job.writer.overwritten or job.writer.found):
        return None
    job.progress(_WAITING, 0, 1)
    _wait(lambda: _is_quiet(job), _PATIENCE)
    guids = _contested(job, since)
    twins = twins_among(job.client, guids)
    # Both imports see the same twins. The one that made the first of them merges them, unless it is gone.
    if twins and twins[min(twins)][0]["guid"] != job.writer.guids.get(min(twins)):
        _wait(lambda: not twins_among(job.client, guids), _PATIENCE, pause=2)
        _wait(lambda: _is_quiet(job), _PATIENCE)
        twins = twins_among(job.client, guids)
    job.progress(_WAITING, 1, 1)
    return twins


def _contested(job: Job, since: Json) -> set[str]:
    """The guids of all that is, or was until it was merged, under a name that this import has created too."""
    made: dict[str, dict[Key, str]] = defaultdict(dict)
    for key in job.writer.created:
        made[key.type][key] = job.writer.guids[key]
    guids = set()
    for type_name, ours in made.items():
        conditions = (since, *_scope(job, type_name))
        if _count_at_least(len(ours), partial(count, job.client, type_name, *conditions)) == len(ours):
            continue
        headers = list(history(job.client, type_name, *conditions))
        shown = {header["guid"] for header in headers}
        found = [(key_of(header), header["guid"]) for header in headers]
        lagging = look_up(job.client, (key for key, guid in ours.items() if guid not in shown))
        for key, guid in [*found, *((key, stored.guid) for key, stored in lagging.items())]:
            if ours.get(key, guid) != guid:
                guids |= {guid, ours[key]}
        guids |= {header["guid"] for header in headers if not is_active(header)}.intersection(ours.values())
    return guids


def _count_at_least(expected: int, count_now: Callable[[], int]) -> int:
    _wait(lambda: count_now() >= expected, _SEARCH_LAG, pause=0.1)
    return count_now()


def _is_quiet(job: Job) -> bool:
    lately = where("__modificationTimestamp", "gte", str(epoch_ms(job.client.now - _QUIET)))
    busy = job.types.keys() & _WITH_CLUSTER
    return not any(
        count(job.client, type_name, lately, where("clusterName", "eq", job.names.cluster)) for type_name in busy
    )


def _scope(job: Job, type_name: str) -> list[Json]:
    """Conditions that the index can answer, and that leave out most of what others write."""
    if type_name not in _WITH_CLUSTER:
        return []
    own = [where("crawlId", "eq", job.names.crawl_id)] if type_name in (CRAWL, METRICS) else []
    return [where("clusterName", "eq", job.names.cluster), *own]


def _wait(until: Callable[[], bool], seconds: float, pause: float = 0.25) -> None:
    deadline = time.monotonic() + seconds
    while not until() and time.monotonic() < deadline:
        time.sleep(pause)
