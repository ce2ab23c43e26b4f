"""From a run and those before it to the page."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nutch_bridge.catalog.comparison import compare, with_urls
from nutch_bridge.catalog.metrics import CRAWL_METRICS
from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from nutch_bridge.report import breakdowns, charts, formats, hosts
from nutch_bridge.report.trouble import troubles
from nutch_bridge.wording import counted


def render(store: Store, run: Run) -> str:
    """The crawl as it was at `run`, which must have tables."""
    catalog = run.load()
    runs = store.history(catalog.crawl_id)
    history = [other for other in reversed(runs) if other.name <= run.name and other.totals]
    before, changes, why_no_changes = store.before(run), None, None
    try:
        changes = before and compare(before, run)
    except CatalogError as error:
        why_no_changes = str(error)
    style, script = _asset("report.css"), _asset("hosts.js")
    template = _environment().get_template("page.html")
    return template.render(
        catalog=catalog,
        totals=catalog.totals
        | {"hosts_with_urls": len(with_urls(catalog.hosts.select(["url_count"])))}
        | {"domains_with_urls": len(with_urls(catalog.domains.select(["url_count"])))},
        inexact={metric.name for metric in CRAWL_METRICS if not catalog.coverage.is_exact(metric)},
        cluster=store.cluster,
        run=run,
        later=[other for other in runs if other.name > run.name],
        history=history,
        before=before,
        changes=changes,
        why_no_changes=why_no_changes,
        troubles=troubles(catalog.hosts),
        table=hosts.host_table(catalog.hosts),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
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
    spellings = ("number", "brief", "change", "size", "share", "moment", "duration")
    environment.filters |= {name: getattr(formats, name) for name in spellings} | {"counted": counted}
    environment.globals.update(charts=charts, breakdowns=breakdowns, hosts=hosts)
    return environment


def _visible(value: Any) -> Any:
    return formats.visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> Markup:
    return Markup(files("nutch_bridge.report").joinpath("templates", name).read_text("utf-8"))


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
