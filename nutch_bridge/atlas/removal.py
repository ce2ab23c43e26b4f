"""Takes one crawl out of Atlas. Hosts, domains and indexes are shared, and stay."""

from contextlib import nullcontext

from nutch_bridge.atlas.apply import Job
from nutch_bridge.atlas.client import connect
from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.desired import Item
from nutch_bridge.atlas.lock import writers_turn
from nutch_bridge.atlas.model import server_types
from nutch_bridge.atlas.names import CRAWL, HOST, Names
from nutch_bridge.atlas.observed import observe_crawl
from nutch_bridge.atlas.orphans import find_orphans
from nutch_bridge.atlas.plan import Step
from nutch_bridge.atlas.result import SyncResult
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
    names = Names(crawl_id, cluster, connection.is_purview)
    crawl = names.crawl
    with nullcontext() if dry_run else writers_turn(connection, progress), connect(connection) as client:
        types = server_types(client)
        observed = observe_crawl(client, names, progress) if CRAWL in types else {}
        observed |= find_orphans(client, names, types.keys(), observed)
        if not observed:
            raise AtlasError(f"Atlas has no crawl {crawl.qualified_name}. Check the crawl id and --cluster.")
        plan = {key: Step("removed", Item(key, {})) for key in observed if key.type != HOST}
        job = Job.of(plan, names, observed, types, client, progress)
        if not dry_run:
            job.apply()
        return job.result(dry_run=dry_run)
