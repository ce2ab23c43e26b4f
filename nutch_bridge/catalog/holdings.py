"""What each crawl in the local catalog holds of one site."""

from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.run import Run
from nutch_bridge.catalog.selection import PAGE_COLUMNS, pages_of
from nutch_bridge.catalog.store import Store
from nutch_bridge.errors import CatalogError
from nutch_bridge.sites import is_under

_COLUMNS = ["hostname", "fetched_count", "unfetched_count", "gone_count", "last_fetch_time"]


@dataclass(frozen=True)
class HeldHost:
    """One host in one crawl. None means unknown."""

    hostname: str
    fetched_count: int | None
    unfetched_count: int | None
    gone_count: int | None
    last_fetch_time: datetime | None
    indexed_count: int | None = None
    in_atlas: bool = True


@dataclass(frozen=True)
class HeldSegment:
    """The site's share of one segment."""

    segment_name: str
    path: str
    page_count: int | None
    last_fetch_time: datetime | None


@dataclass(frozen=True)
class Holding:
    """One crawl's part of a site, by its newest run."""

    as_of: datetime
    url_count: int
    """Of the whole crawl."""
    is_published: bool
    hosts: dict[str, HeldHost]
    segments: list[HeldSegment]
    clear_segments: set[str]
    """The segments that were fetched and read whole, and do not hold the site."""
    indexes: list[str]
    """Those that were declared last."""
    unread: list[str]
    earlier: dict[str, tuple[list[str], datetime]]
    """For each index that an older run declared while the site had pages: those hosts, and the last such run's time."""


def holdings(store: Store, site: str) -> tuple[dict[str, Holding], list[str]]:
    """By crawl id. Also what is wrong with the runs that could not be used."""
    found: dict[str, Holding] = {}
    faults = []
    for crawl_id in store.crawl_ids():
        run = next(store.with_tables(crawl_id), None)
        faults += [f"{crawl_id}: {fault}" for fault in store.passed_over(crawl_id, run)]
        try:
            found |= {crawl_id: _holding(store, run, site)} if run else {}
        except CatalogError as error:
            faults.append(f"{crawl_id}: {error}")
    return found, faults


def _holding(store: Store, run: Run, site: str) -> Holding:
    catalog = run.load(["segments"])
    hosts = run.table("hosts", [*_COLUMNS, "url_count", "segment_count"])
    hosts = hosts.filter(is_under(hosts["hostname"], [site]))
    hosts = hosts.filter(pc.greater(pc.add(hosts["url_count"], hosts["segment_count"].fill_null(0)), 0))
    segments = {row["segment_name"]: row for row in catalog.segments.to_pylist()}
    held = [HeldSegment(name, segments[name]["path"], pages, last) for name, pages, last in _shares(run, hosts)]
    fetched = (name for name, row in segments.items() if row["state"] in ("fetched", "parsed"))
    declared = _declared_indexes(store, run)
    return Holding(
        as_of=catalog.scanned_at,
        url_count=catalog.totals["url_count"],
        is_published=bool(run.record.get("atlas")),
        hosts={row["hostname"]: HeldHost(**row, in_atlas=False) for row in hosts.select(_COLUMNS).to_pylist()},
        segments=held,
        clear_segments=set(filter(catalog.coverage.has_read_segment, fetched)) - {s.segment_name for s in held},
        indexes=declared[-1][1],
        earlier=_earlier(declared[:-1], site, known=declared[-1][1] if len(hosts) else []),
        unread=catalog.coverage.blind_spots,
    )


def _declared_indexes(store: Store, newest: Run) -> list[tuple[Run, list[str]]]:
    """Each run up to `newest`, oldest first, with the indexes that it or an earlier run declared last."""
    declared, names = [], []
    for run in reversed([run for run in store.runs(newest.record["crawl_id"]) if run.name <= newest.name]):
        if (indexes := run.record.get("indexes")) is not None:
            names = [index["name"] for index in indexes]
        declared.append((run, names))
    return declared


def _earlier(runs: list[tuple[Run, list[str]]], site: str, known: list[str]) -> dict[str, tuple[list[str], datetime]]:
    """A run's hosts are read only if it could add an index to those that are `known` or found."""
    found: dict[str, tuple[list[str], datetime]] = {}
    for run, indexes in reversed(runs):
        if (new := set(indexes).difference(known, found)) and run.has_tables:
            hosts = run.table("hosts", ["hostname", *PAGE_COLUMNS])
            hosts = hosts.filter(is_under(hosts["hostname"], [site]))
            if names := hosts["hostname"].filter(pc.greater(pages_of(hosts), 0)).to_pylist():
                found |= dict.fromkeys(new, (names, run.started_at))
    return found


def _shares(run: Run, hosts: pa.Table) -> list[tuple[str, int | None, datetime | None]]:
    """For each segment that holds one of the hosts: its name, their pages in it, and their last fetch."""
    if not len(hosts):
        return []
    pieces = run.by_segment().pieces(["segment_name", "hostname", "succeeded_count", "last_fetch_time"])
    rows = pa.concat_tables(piece.filter(pc.is_in(piece["hostname"], hosts["hostname"])) for piece in pieces)
    shares = rows.group_by("segment_name").aggregate([("succeeded_count", "sum"), ("last_fetch_time", "max")])
    return [tuple(row.values()) for row in shares.sort_by("segment_name").to_pylist()]
