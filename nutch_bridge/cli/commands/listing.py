"""The `crawls` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nutch_bridge.cli.output.terminal import terminal
from nutch_bridge.cli.settings import Settings
from nutch_bridge.errors import AtlasError
from nutch_bridge.settings import options
from nutch_bridge.settings.groups import with_groups
from nutch_bridge.settings.values import load
lazy from nutch_bridge.atlas.crawls import agrees, crawls_in_atlas
lazy from nutch_bridge.atlas.rest.connecting import connect
lazy from nutch_bridge.atlas.sync.desired import from_epoch_ms
lazy from nutch_bridge.catalog.store import Store
lazy from nutch_bridge.cli.output.text import table
lazy from nutch_bridge.monitoring.judging import judge

_TITLES = {"crawl_id": "Crawl", "url_count": "URLs", "host_count": "Hosts", "last_import": "Last import"}
_TITLES |= {"outcome": "Outcome", "health": "Health", "atlas": "Atlas"}


@with_groups
def crawls(
    offline: Annotated[bool, Option("--offline/--online", help="List only the local catalog.")] = False,
    *,
    atlas: options.Atlas,
    cluster: options.Cluster = None,
    catalog: options.Catalog = None,
    config: options.Config = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """List the crawls in the local catalog and in Atlas."""
    with terminal(as_json, verbose=verbose) as user:
        settings = Settings(atlas, cluster, catalog)
        store, entities, unread = settings.store, None, list[str]()
        local = store.crawl_ids()
        try:
            if not offline:
                with connect(settings.connection) as client:
                    found = crawls_in_atlas(client, store.cluster, local)
                    unread += client.denied.values()
                    unread += [] if client.has_search else ["This server cannot list crawls that other machines import"]
                    entities = found
        except AtlasError as error:
            unread.append(str(error))
        rows = [_in_atlas(name, entities[name]) for name in entities.keys() - local] if entities else []
        rows += [_local(store, name, config, entities, is_whole=not unread) for name in local]
        rows.sort(key=lambda row: row["crawl_id"])
        nothing = f"No crawl was found in the cluster {store.cluster}."
        shown = table(list(_TITLES.values()), ([row[name] for name in _TITLES] for row in rows)) if rows else nothing
        user.finish({"cluster": store.cluster, "crawls": rows}, lambda: [shown], unread)


def _in_atlas(crawl_id: str, entity: dict[str, Any]) -> dict[str, Any]:
    stored = entity["attributes"]
    return dict.fromkeys(_TITLES) | {
        "crawl_id": crawl_id,
        "url_count": stored.get("urlCount"),
        "host_count": stored.get("hostCount") if stored.get("coverage") else None,
        "last_import": from_epoch_ms(stored.get("lastChangeTime")),
        "atlas": "only in Atlas",
    }


def _local(store: Store, crawl_id: str, config: Path | None, entities: Any, is_whole: bool) -> dict[str, Any]:
    health, last = judge(store, crawl_id, load(crawl_id, config).limits), store.history(crawl_id, 1)[0]
    totals = run.totals if (run := next(store.with_tables(crawl_id), None)) else {}
    if entities and crawl_id in entities:
        atlas = ("agrees" if agrees(entities[crawl_id], totals) else "differs") if totals else None
    else:
        atlas = "not in Atlas" if entities is not None and is_whole else None
    sizes = {name: totals.get(name) for name in ("url_count", "host_count")}
    facts = {"last_import": last.started_at, "outcome": last.outcome, "health": health.headline, "atlas": atlas}
    return {"crawl_id": crawl_id, **sizes, **facts}
