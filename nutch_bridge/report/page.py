"""Gathers what the templates need from a run and from earlier runs, and renders the page."""

from dataclasses import replace

from nutch_bridge.catalog.comparison import compare, sites_with_urls
from nutch_bridge.catalog.metrics import CRAWL_METRICS, SIGNAL_METRICS
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.setup_changes import setup_changes
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from nutch_bridge.monitoring.judging import judge
from nutch_bridge.monitoring.trouble import find_troubles, with_rule_counts
from nutch_bridge.report import breakdowns, rankings
from nutch_bridge.report.hosts import host_table
from nutch_bridge.report.rendering import fill
from nutch_bridge.settings.options import Limits


def render(store: Store, run: Run, limits: Limits | None = None) -> str:
    """The page for the crawl as it was at `run`. The run must still have its tables."""
    catalog = run.load()
    runs = store.history(catalog.crawl_id)
    history = [other for other in reversed(runs) if other.name <= run.name and other.totals]
    then = replace(store, until=run.started_at)
    before, changes, comparison_error = store.before(run), None, None
    try:
        changes = compare(before, run) if before else None
    except CatalogError as error:
        comparison_error = str(error)
    hosts = with_rule_counts(catalog.hosts)
    troubles = find_troubles(hosts)
    worst = {trouble.id: rankings.highest(trouble.hosts, "value", rankings.MAX_IN_TROUBLE) for trouble in troubles}
    largest_hosts, changed = rankings.largest(hosts), rankings.changed(changes)
    lists = [*worst.values(), *largest_hosts.values(), *(first for first, _ in changed.values())]
    named = [name for listed in lists for name in listed["hostname"].to_pylist()]
    named += rankings.seed_hosts(catalog.troubled_seeds, hosts)
    return fill(
        "page.html",
        catalog=catalog,
        totals=catalog.totals | sites_with_urls(run),
        inexact={metric.name for metric in CRAWL_METRICS if not catalog.coverage.is_exact(metric)},
        health=judge(then, catalog.crawl_id, limits or Limits(), max(run.started_at, catalog.scanned_at)),
        cluster=store.cluster,
        run=run,
        later=[other for other in runs if other.name > run.name],
        history=history,
        setup_changes=list(setup_changes(history)),
        before=before,
        changes=changes,
        comparison_error=comparison_error,
        changed=changed,
        troubles=troubles,
        worst=worst,
        largest_hosts=largest_hosts,
        signal_hosts={metric.name: breakdowns.by_host(hosts, metric.name) for metric in SIGNAL_METRICS},
        largest_domains=rankings.largest(catalog.domains),
        table=host_table(hosts, named, troubles),
    )
