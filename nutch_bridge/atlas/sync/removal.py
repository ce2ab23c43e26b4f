"""Takes one crawl out of Atlas. Hosts, domains and indexes are shared, and stay."""

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.keys import CRAWL, HOST, CrawlKeys
from nutch_bridge.atlas.model import server_types
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync.apply import Job
from nutch_bridge.atlas.sync.desired import Item
from nutch_bridge.atlas.sync.observed import observe_crawl
from nutch_bridge.atlas.sync.orphans import find_orphans
from nutch_bridge.atlas.sync.plan import Step
from nutch_bridge.errors import AtlasError
from nutch_bridge.progress import Progress, no_progress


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
        observed = observe_crawl(client, names, progress) if CRAWL in types else {}
        observed |= find_orphans(client, names, types.keys(), observed)
        if not observed:
            raise AtlasError(f"Atlas has no crawl {names.crawl.qualified_name}. Check the crawl id and --cluster.")
        plan = {key: Step("removed", Item(key, {})) for key in observed if key.type != HOST}
        job = Job.of(plan, names, observed, types, client, progress)
        if not dry_run:
            job.apply()
        return job.result(dry_run=dry_run)
