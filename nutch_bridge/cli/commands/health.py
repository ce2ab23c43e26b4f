"""The `health` command."""

from dataclasses import asdict

from nutch_bridge.cli.output.destination import destination
from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
lazy from nutch_bridge.cli.output.health import health_summary
lazy from nutch_bridge.monitoring import judging
lazy from nutch_bridge.monitoring.prometheus import exposition


@with_groups
def health(
    crawl_id: options.CrawlId,
    *,
    limits: options.Limits,
    prometheus: options.Prometheus = None,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    config: options.Config = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    verbose: options.Verbose = False,
) -> None:
    """Judge how a crawl is doing, from its runs in the local catalog.

    The exit code is 4 if a rule is broken. With --quiet, only the broken rules are printed.
    """
    with terminal(as_json, verbose=verbose) as user:
        found = judging.health(crawl_id, config=config, cluster=cluster, catalog=catalog, **vars(limits))
        if prometheus:
            text = exposition(Settings(cluster_name=cluster, catalog=catalog).store, found)
            with destination(prometheus.expanduser()) as file:
                file.write(text)
        user.finish(asdict(found), lambda: health_summary(found, quiet), found.unread, is_bad=bool(found.broken))
