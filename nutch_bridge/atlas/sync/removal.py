"""Takes one crawl out of Atlas. Hosts, domains and indexes are shared, and stay."""

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.errors import NoSuchCrawlError
from nutch_bridge.atlas.keys import CRAWL, HOST, CrawlKeys
from nutch_bridge.atlas.model import Types, server_types
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync.apply import apply, result_of
from nutch_bridge.atlas.sync.cascades import side_effects
from nutch_bridge.atlas.sync.desired import Item
from nutch_bridge.atlas.sync.job import Job
from nutch_bridge.atlas.sync.observed import Observed, observe_crawl
from nutch_bridge.atlas.sync.orphans import find_orphans
from nutch_bridge.atlas.sync.plan import Step
from nutch_bridge.atlas.sync.twins import find_faults, mend
from nutch_bridge.progress import Progress, no_progress

_MOST_MERGES = 3
"""Merging two crawl entities can bring twin metrics to light."""


def remove(
    crawl_id: str,
    connection: Connection,
    *,
    cluster: str = "primary",
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> SyncResult:
    """Delete the crawl and all that is its alone. If Atlas has none of that, it is an error."""
    with connect(connection, to_write=not dry_run, progress=progress) as client:
        names, types = CrawlKeys(crawl_id, cluster, client.stored_name), server_types(client)
        observed = _observe(client, names, types, progress)
        if not observed:
            raise NoSuchCrawlError(
                f"Atlas has no crawl {names.crawl.qualified_name}. Check the crawl id and --cluster."
            )
        for _ in range(0 if dry_run else _MOST_MERGES):  # twins are merged first, or one of each would stay
            if not (faults := find_faults(client, names.crawl, {}, observed)):
                break
            mend(client, faults, progress)
            observed = _observe(client, names, types, progress)
        plan = {key: Step("removed", Item(key, {})) for key in observed if key.type != HOST}
        job = Job(plan, names, observed, types, client, progress)
        job.notes.extend(side_effects(job))
        if not dry_run:
            apply(job)
        return result_of(job, dry_run=dry_run)


def _observe(client: Client, names: CrawlKeys, types: Types, progress: Progress) -> Observed:
    observed = observe_crawl(client, names, progress) if CRAWL in types else {}
    return observed | find_orphans(client, names, types.keys(), observed)
