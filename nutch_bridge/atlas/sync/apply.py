"""Carries out a plan, in an order that lets the next run finish it from any point."""

from collections.abc import Sequence
from functools import partial

from nutch_bridge.atlas.errors import ForbiddenError
from nutch_bridge.atlas.keys import (
    CRAWL,
    DATASET,
    EDGE,
    INDEX,
    KINDS,
    METRICS,
    PROCESSES,
    SEEDLIST,
    SEGMENT,
    SPELLINGS,
    Key,
)
from nutch_bridge.atlas.rest.client import Json
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync import edges
from nutch_bridge.atlas.sync.desired import UNFINISHED
from nutch_bridge.atlas.sync.hosts import write_hosts
from nutch_bridge.atlas.sync.job import ENTITIES_A_REQUEST, Job, singly
from nutch_bridge.atlas.sync.leaving import prepare_to_leave, without_propagation
from nutch_bridge.atlas.sync.plan import count_changes, writes
from nutch_bridge.atlas.sync.readback import shortfalls
from nutch_bridge.atlas.sync.writer import entity_body
from nutch_bridge.errors import AtlasError

_NAMED_REJECTIONS = 20


def apply(job: Job) -> None:
    """The crawl's totals and lineage go first, so that they are in Atlas even if the run stops early."""
    crawl = job.names.crawl
    if job.is_to_write(crawl):
        _write_crawl(job, _opening(job))
    for type_name in (SEEDLIST, SEGMENT, INDEX, DATASET, *PROCESSES):
        keys = singly(job.keys(type_name, "created", "updated"))
        job.run(f"Writing {KINDS[type_name]}", keys, job.post, ENTITIES_A_REQUEST, can_wait=False)
    write_hosts(job)
    for type_name in SPELLINGS.values():
        job.run("Linking spellings", singly(job.keys(type_name, "created")), partial(_link_spellings, job))
    _remove(job)
    if job.is_to_write(crawl):
        _write_crawl(job, job.plan[crawl].item.attributes)
    if not job.client.confirms_writes and writes(job.plan):
        _read_back(job)
    if job.is_to_write(crawl) and (job.postponed or any(job.plan[k].action == "created" for k in job.writer.rejected)):
        _write_crawl(job, _opening(job))


def result_of(job: Job, *, dry_run: bool) -> SyncResult:
    """The plan, less what Atlas has rejected and what the time limit has postponed."""
    rejected, guid = job.writer.rejected, job.writer.guids.get(job.names.crawl)
    undone = [f"{key.type} {key.qualified_name} is not up to date. {why}" for key, why in rejected.items()]
    if len(undone) > _NAMED_REJECTIONS:
        undone[_NAMED_REJECTIONS:] = [f"{len(undone) - _NAMED_REJECTIONS:,} more are not up to date."]
    if job.postponed:
        undone.append(f"The time limit was reached with {len(job.postponed):,} changes left. Later imports make them.")
    return SyncResult(
        count_changes({key: step for key, step in job.plan.items() if job.is_done(key)}),
        job.client.page_of(guid) if guid else None,
        notes=tuple(job.notes),
        undone=tuple(undone),
        dry_run=dry_run,
    )


def _opening(job: Job) -> Json:
    """The crawl's attributes while its import is unfinished."""
    crawl = job.names.crawl
    attributes = dict(job.plan[crawl].item.attributes)
    if crawl in job.observed:  # the old path is how a later run would know that the crawl has moved
        attributes.pop("crawldbPath", None)
    if "coverage" in attributes:
        missing = sum(key not in job.writer.guids for key in job.keys(METRICS, "created"))
        attributes["coverage"] = UNFINISHED
        attributes["publishedHostCount"] -= missing
        attributes["unpublishedHostCount"] += missing
    return attributes


def _write_crawl(job: Job, attributes: Json) -> None:
    crawl = job.names.crawl
    job.writer.post([job.plan[crawl].item], lambda key: entity_body(key, attributes))
    if reason := job.writer.rejected.get(crawl):
        raise AtlasError(f"The crawl {crawl.qualified_name} could not be written. {reason}")


def _link_spellings(job: Job, keys: Sequence[Key]) -> None:
    for key in keys:
        job.writer.reject_if_missing(key, (ends := job.plan[key].item.links).values())
        if key not in job.writer.rejected:
            references = {end: job.writer.reference(target) for end, target in ends.items()}
            with job.writer.relationship_call(key):
                job.client.upload_relationship({"typeName": key.type, "propagateTags": "BOTH"} | references)


def _remove(job: Job) -> None:
    """The crawl goes last, because it is how a later run finds the rest."""

    def delete(keys: Sequence[Key]) -> None:
        with without_propagation(job, [link for key in keys for link in tagging.get(key, ())]):
            job.client.delete_entity([job.writer.guids[key] for key in keys])
        job.writer.forget(keys)

    leaving = {name: job.keys(name, "removed") for name in (*PROCESSES, METRICS, EDGE, SEGMENT, SEEDLIST, CRAWL)}
    try:
        tagging = prepare_to_leave(job)
        for name, keys in leaving.items():
            if name == EDGE:
                edges.unlink_hosts(job, keys)
            else:  # segments are few, and must go before the crawl's path is updated
                job.run(f"Removing {KINDS[name]}", singly(keys), delete, ENTITIES_A_REQUEST, can_wait=name == METRICS)
    except ForbiddenError as error:  # Atlas's stock steward role may write but not delete
        if job.names.crawl not in job.plan or leaving[CRAWL]:
            raise
        left = (key for keys in leaving.values() for key in keys if key in job.writer.guids)
        job.writer.rejected.update(dict.fromkeys(left, str(error)))


def _read_back(job: Job) -> None:
    """What is there overrules the replies, since the server may refuse the replay of a write that had landed."""
    rejected = job.writer.rejected
    begun = {key: step for key, step in job.plan.items() if key not in job.postponed}
    reasons = {
        key: rejected.get(key, why) for key, why in shortfalls(job.client, job.names, begun, job.progress).items()
    }
    rejected.clear()
    rejected.update(reasons)
