"""Works out what an import has to write: `diff(desired, observed)`. It writes nothing itself."""

import time
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.atlas.keys import CRAWL, DATASET, EDGE, INDEX, METRICS, SEGMENT, CrawlKeys
from nutch_bridge.atlas.model import (
    Types,
    additions,
    attribute_names,
    common_types,
    missing_types,
)
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.sync.cascades import side_effects
from nutch_bridge.atlas.sync.desired import (
    UNFINISHED,
    Item,
    chosen_hosts,
    desired_items,
    epoch_ms,
    held_by,
)
from nutch_bridge.atlas.sync.guards import departures, objection, with_segments_elsewhere
from nutch_bridge.atlas.sync.job import Job
from nutch_bridge.atlas.sync.observed import Observed, clashing_segments, look_up, observe_crawl
from nutch_bridge.atlas.sync.orphans import adoptions, find_orphans
from nutch_bridge.atlas.sync.plan import Plan, Step, diff, writes
from nutch_bridge.atlas.sync.processes import lineage_items, undeclared
from nutch_bridge.atlas.sync.tags import classified_hosts, spelling_links
from nutch_bridge.catalog.crawl import CrawlCatalog
from nutch_bridge.catalog.run import CLOCK_TOLERANCE
from nutch_bridge.catalog.selection import HostSelection
from nutch_bridge.progress import Progress
from nutch_bridge.sites import LONGEST_HOSTNAME
from nutch_bridge.wording import counted


@dataclass(frozen=True)
class Request:
    catalog: CrawlCatalog
    names: CrawlKeys
    selection: HostSelection
    model: Types
    edge_metrics: bool
    dry_run: bool
    force: bool
    progress: Progress
    seconds_to_write: float
    """Reading does not count. It could use up the time in every round, and then no host would ever be written."""


class Prepared(NamedTuple):
    job: Job
    notes: list[str]
    undone: list[str]
    refusal: str
    """Why the plan looks like a mistake, if it does."""


def prepare(client: Client, request: Request, present: Types, new_types: Types) -> Prepared:
    types = common_types(present | new_types, request.model)
    observed = _observe(client, request, types, present)
    segment_names = request.catalog.segments["segment_name"].to_pylist() if SEGMENT in present else []
    names = replace(request.names, clashing_segments=clashing_segments(client, request.names, segment_names, observed))
    catalog = with_segments_elsewhere(request.catalog, names, observed)
    unread = catalog.skipped[len(request.catalog.skipped) :]
    request = replace(request, catalog=catalog, names=names)

    desired, notes = _desired(client, request, types, observed)
    keys = {item.key for item in desired}
    leaving = [key for key in departures(catalog, names, keys, observed) if key.type in types]
    desired += held_by(types, list(adoptions(names, observed, keys.union(leaving))))
    wanted = {key: None for item in desired for key in (item.key, *item.links.values()) if key not in observed}
    observed |= look_up(client, (key for key in wanted if key.type in present.keys() - {CRAWL, EDGE}), request.progress)
    if catalog.coverage.blind_spots and any(key.type == EDGE and key not in keys for key in observed):
        notes.append("No host is removed, because a part of the crawl that was not read may hold it.")

    plan = diff(desired, observed, leaving)
    links, other_spellings = spelling_links(client, names, plan, types.keys() if client.propagates_tags else ())
    plan |= links
    if writes(plan) and "lastChangeTime" in attribute_names(types[CRAWL]):
        is_future = catalog.scanned_at > client.now + CLOCK_TOLERANCE  # such a stamp would bar every later import
        plan = _with_change_time(plan, names, client.now if is_future else catalog.scanned_at)

    deadline = time.monotonic() + request.seconds_to_write
    job = Job(plan, names, other_spellings | observed, types, client, request.progress, deadline)
    refusal = "" if request.force else objection(catalog, names, plan, observed, leaving, client.now)
    notes += [*side_effects(job), *_model_notes(request, present | new_types, observed)]
    return Prepared(job, notes, [*unread, *undeclared(catalog, names, plan)], refusal)


def _observe(client: Client, request: Request, types: Types, present: Types) -> Observed:
    """Orphans take a search, so they are looked for only until an import has finished with this crawl entity."""
    names = request.names
    segment_names = request.catalog.segments["segment_name"].to_pylist()
    observed = observe_crawl(client, names, request.progress, segment_names) if CRAWL in present else {}
    is_new = names.crawl not in observed
    if is_new or (
        "coverage" in attribute_names(types[CRAWL])
        and observed[names.crawl].attributes.get("coverage") in (None, UNFINISHED)
    ):
        observed |= find_orphans(client, names, types.keys() & present, observed)
    return observed


def _desired(client: Client, request: Request, types: Types, observed: Observed) -> tuple[list[Item], list[str]]:
    """The items and notes. Adds the declared indexes that Atlas has to `observed`."""
    catalog, names, notes = request.catalog, request.names, []
    chosen = chosen_hosts(catalog.hosts, names, request.selection, observed)
    if METRICS in types and client.propagates_tags:  # or no tag could reach the crawl
        sites = catalog.hosts.select(["hostname", "domain", "url_count"])
        if tagged := classified_hosts(client, names, sites.filter(chosen), sites.filter(pc.invert(chosen))):
            chosen = pc.or_(chosen, pc.is_in(sites["hostname"], pa.array(tagged)))
            added = counted(len(tagged), "host")
            notes.append(f"Added {added} despite host selection, so that their classifications reach the crawl.")
    hosts = catalog.hosts.filter(chosen)
    edge_metrics = request.edge_metrics or METRICS not in types
    datasets = look_up(client, (names.dataset(index.name) for index in catalog.indexes or ()))
    observed |= {key: stored for key, stored in datasets.items() if key.type in (DATASET, INDEX)}
    items = desired_items(catalog, hosts, names, edge_metrics=edge_metrics)

    if too_long := sum(len(name) > LONGEST_HOSTNAME for name in hosts["hostname"].to_pylist()):
        notes.append(f"Left out: {counted(too_long, 'host name')} of over {LONGEST_HOSTNAME} characters.")
    if edge_metrics != request.edge_metrics:
        notes.append("The metrics stay on the edges, because there are no metrics entities to hold them.")
    return held_by(types, [*items, *lineage_items(catalog, names, types, datasets)]), notes


def _with_change_time(plan: Plan, names: CrawlKeys, scanned_at: datetime) -> Plan:
    """Set only along with another change, or no import would ever find Atlas unchanged."""
    step = plan[names.crawl]
    attributes = step.item.attributes | {"lastChangeTime": epoch_ms(scanned_at)}
    action = "updated" if step.action == "unchanged" else step.action
    return plan | {step.item.key: Step(action, replace(step.item, attributes=attributes))}


def _model_notes(request: Request, types: Types, observed: Observed) -> list[str]:
    notes = []
    if missing_types(types, request.model) or additions(types, request.model):
        notes.append(
            "The types in Atlas lack some of the bridge's attributes. "
            "To add them, an Atlas administrator must run `nutch-bridge model install`."
        )
    if METRICS not in request.model and any(key.type == METRICS for key in observed):
        notes.append("The standard model leaves this crawl's host metrics entities as they were.")
    return notes
