"""Makes Atlas equal to a catalog: plan, write, and do both again if another writer got in the way."""

import logging
import math
from dataclasses import replace
from datetime import timedelta

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import ForbiddenError, GuardError, RejectedError, TypesForbiddenError
from nutch_bridge.atlas.keys import EDGE, CrawlKeys
from nutch_bridge.atlas.model import Model, Types, create_types, missing_types, model_types, server_types
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync.apply import apply, result_of
from nutch_bridge.atlas.sync.plan import Plan, change_of
from nutch_bridge.atlas.sync.planning import Request, prepare
from nutch_bridge.atlas.sync.rivals import settle
from nutch_bridge.atlas.sync.twins import Faults, find_faults, mend
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.selection import HostSelection
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.wording import duration

log = logging.getLogger(__name__)

_MOST_PASSES = 6
_LARGE_PLAN = 10_000
_ENTITIES_A_SECOND, _EDGES_A_SECOND = 150, 60
"""Roughly what a small Atlas on HBase takes."""


def publish(
    catalog: CrawlCatalog,
    connection: Connection | str,
    *,
    cluster: str = "primary",
    selection: HostSelection = HostSelection(),  # noqa: B008 (it is frozen)
    model: Model = "extended",
    edge_metrics: bool = True,
    dry_run: bool = False,
    force: bool = False,
    time_limit: timedelta | None = None,
    progress: Progress = no_progress,
) -> SyncResult:
    """Bring one crawl in Atlas up to its catalog, writing only what differs.

    Raises `GuardError`, with nothing written, if the plan looks like a mistake and `force` is not set.
    """
    if isinstance(connection, str):
        connection = Connection((connection,))
    wanted, seconds = model_types(model), math.inf if time_limit is None else time_limit.total_seconds()
    with connect(connection, to_write=not dry_run, progress=progress) as client:
        names = CrawlKeys(catalog.crawl_id, cluster, client.stored_name)
        request = Request(catalog, names, selection, wanted, edge_metrics, dry_run, force, progress, seconds)
        present = server_types(client)
        try:
            return _sync(client, request, present, missing_types(present, wanted))
        except TypesForbiddenError:
            if missing_types(present, model_types("standard")):
                raise
            return _sync(client, request, present, new_types={})


def _sync(client: Client, request: Request, present: Types, new_types: Types, passes: int = _MOST_PASSES) -> SyncResult:
    began = client.now
    prepared = prepare(client, request, present, new_types)
    job, dry_run = prepared.job, request.dry_run or bool(prepared.refusal)
    faults = find_faults(client, job.names.crawl, job.plan, job.observed)

    def again(faults: Faults) -> SyncResult:
        """Mend the faults, and start over from what Atlas then holds."""
        try:
            mend(client, faults, request.progress)
        except (ForbiddenError, RejectedError) as error:
            result = _sync(client, request, present, new_types, passes=0)
            return replace(result, undone=(*result.undone, f"The merge failed. {error}"))
        result = _sync(client, request, present, new_types, passes - 1)
        return replace(result, notes=(*faults.told("Merged"), *result.notes))

    if faults and passes and not dry_run:
        return again(faults)
    _announce(job.plan)
    created = {"types": change_of([("created", name) for name in new_types])} if new_types else {}
    if not dry_run:
        create_types(client, new_types)
        present, new_types = present | new_types, {}
        apply(job)
    result = result_of(job, dry_run=dry_run)
    result = replace(
        result,
        changes=created | result.changes,
        notes=(*prepared.notes, *result.notes, *(faults.told("Would merge") if dry_run else ())),
        undone=(*prepared.undone, *result.undone, *(() if dry_run else faults.told("Could not merge"))),
    )
    if prepared.refusal:
        raise GuardError(f"{prepared.refusal} Nothing was written. If it is right, use --force.", result)
    if not dry_run and passes and (twins := settle(job, began)) is not None:
        request = replace(request, force=True)  # the guards have passed, and the other import may be a moment newer
        return replace(again(Faults(twins)), changes=result.changes)
    return result


def _announce(plan: Plan) -> None:
    changes = [(key, step.action) for key, step in plan.items() if step.action != "unchanged"]
    if len(changes) >= _LARGE_PLAN:
        edges = [action for key, action in changes if key.type == EDGE]
        entities = len(changes) - len(edges)
        seconds = entities / _ENTITIES_A_SECOND + (len(edges) - edges.count("created")) / _EDGES_A_SECOND
        log.info(
            "The plan changes %s entities and %s edges, which takes about %s on a small server. "
            "To write less, use --top-hosts or --time-limit.",
            *(f"{entities:,}", f"{len(edges):,}", duration(seconds)),
            extra={"for_user": True},
        )
