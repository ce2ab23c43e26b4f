"""Gathers what the templates need from a run and from earlier runs, and renders the page."""

import shlex
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nutch_bridge.catalog.comparison import compare, sites_with_urls
from nutch_bridge.catalog.metrics import CRAWL_METRICS, SIGNAL_METRICS
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from nutch_bridge.report import breakdowns, charts, formats, rankings
from nutch_bridge.report.hosts import host_table, script_json
from nutch_bridge.report.trouble import find_troubles, with_rule_counts
from nutch_bridge.wording import counted


def render(store: Store, run: Run) -> str:
    """The page for the crawl as it was at `run`. The run must still have its tables."""
    catalog = run.load()
    runs = store.history(catalog.crawl_id)
    history = [other for other in reversed(runs) if other.name <= run.name and other.totals]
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
    style, script = _asset("report.css"), _asset("hosts.js")
    template = _environment().get_template("page.html")
    return template.render(
        catalog=catalog,
        totals=catalog.totals | sites_with_urls(run),
        inexact={metric.name for metric in CRAWL_METRICS if not catalog.coverage.is_exact(metric)},
        cluster=store.cluster,
        run=run,
        later=[other for other in runs if other.name > run.name],
        history=history,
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
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_policy_hash(style)}; script-src {_policy_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("nutch_bridge.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formatters = ("number", "abbreviated", "change", "size", "share", "moment", "duration")
    environment.filters |= {name: getattr(formats, name) for name in formatters}
    environment.filters |= {"counted": counted, "script_json": script_json, "shell": shlex.quote}
    environment.globals.update(charts=charts, breakdowns=breakdowns)
    return environment


def _visible(value: Any) -> Any:
    return formats.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> Markup:
    return Markup(files("nutch_bridge.report").joinpath("templates", name).read_text("utf-8"))


def _policy_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
