"""Gathers the evidence on one URL."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.facts import Parse, Record, as_records, parse_of, records_of
from nutch_bridge.explaining.links import Link
from nutch_bridge.explaining.missing import links_in_bodies, near_spellings
from nutch_bridge.explaining.paths import MOST_INLINKS, Backtrack, oldest_segment
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.string_index import ABSENT
from nutch_bridge.kernels.strings import gather
from nutch_bridge.nutch import crawldatum
from nutch_bridge.nutch.normalizer import normalize
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source

_MOST_REDIRECTS = 20


@dataclass(frozen=True)
class Hop:
    url: str
    status: str | None
    """None if the CrawlDb has no record of it."""


@dataclass(frozen=True)
class Page:
    url: str
    """As Nutch spells it."""
    record: Record | None
    has_read_crawldb: bool
    attempts: list[Record]
    waiting_in: list[str]
    """The segments that have the URL on their fetch list, and have not been fetched."""
    redirects: list[Hop]
    duplicate_of: str | None
    parse: Parse | None
    near: list[Record]
    """For a URL that the CrawlDb lacks, the records of similar URLs."""
    inlinks: list[Link]
    is_seed: bool | None
    path: list[Link] | None
    """From a seed or, if no seeds were given, from a page of the oldest segment. None if no path was found."""
    notes: list[str]


def gather_page(evidence: Evidence, typed: str) -> Page:
    url, record, near = _look_up(evidence, typed)
    attempts = records_of(evidence, "crawl_fetch", url)
    parse = parse_of(evidence, url, attempts)
    is_seed = None if evidence.seeds is None else bool(evidence.seeds.find(pa.array([url]))[0] != ABSENT)
    is_first = any(attempt.segment_name == oldest_segment(evidence) and attempt.reply for attempt in attempts)
    is_start = is_first if is_seed is None else is_seed
    backtrack = Backtrack(evidence, url)
    path, inlinks = backtrack.search(with_path=not is_start), sorted(backtrack.inlinks)
    if not (record or attempts or inlinks) and evidence.may_scan:
        inlinks = sorted(set(links_in_bodies(evidence, url)))
    target = (record.redirect if record else None) or (parse.redirect if parse else None)
    return Page(
        url=url,
        record=record,
        has_read_crawldb=evidence.has_read("crawldb"),
        attempts=attempts,
        waiting_in=_waiting_in(evidence, url) if evidence.may_scan else [],
        redirects=_redirects(evidence, url, target),
        duplicate_of=_original(evidence, record) if record and record.status == "db_duplicate" else None,
        parse=parse,
        near=near,
        inlinks=_distinct(inlinks),
        is_seed=is_seed,
        path=[] if is_start else path,
        notes=_notes(evidence, len(inlinks)),
    )


def _look_up(evidence: Evidence, typed: str) -> tuple[str, Record | None, list[Record]]:
    """The URL that is meant and its record, or else the records of similar URLs. With no scheme, either will do."""
    normal = normalize(typed)
    meant = [normal] if normal else [normalize(f"{scheme}://{typed}") or typed for scheme in ("http", "https")]
    found = records_of(evidence, "crawldb", typed, *meant, *near_spellings(meant[-1]))
    records = {record.url: record for record in found}
    if url := next((url for url in (typed, *meant) if url in records), None):
        return url, records[url], []
    return meant[-1], None, found


def _waiting_in(evidence: Evidence, url: str) -> list[str]:
    unfetched = {segment.name for segment in evidence.segments() if segment.state == "generated"}
    lists = [source for source in evidence.sources("crawl_generate") if source.segment_name in unfetched]
    return list(evidence.read("crawl_generate", lambda _, source: source.segment_name or "", Selection([url]), lists))


def _redirects(evidence: Evidence, url: str, target: str | None) -> list[Hop]:
    """In a loop, the last hop repeats an earlier URL."""
    hops: list[Hop] = []
    while target and len(hops) < _MOST_REDIRECTS:
        record = next(iter(records_of(evidence, "crawldb", target)), None)
        is_loop = target in (url, *(hop.url for hop in hops))
        hops.append(Hop(target, record.status if record else None))
        target = record.redirect if record and not is_loop else None
    return hops


def _original(evidence: Evidence, duplicate: Record) -> str | None:
    """Nutch keeps no pointer. The original is the fetched page with the same signature."""
    signature = bytes.fromhex(duplicate.signature or "")

    def matches(records: Records, source: Source) -> list[Record]:
        datums = crawldatum.decode(records)
        is_same = pc.equal(gather(records.values, datums["signature_start"], datums["signature_end"]), signature)
        is_same = np.asarray(is_same) & np.isin(datums["status"], (crawldatum.DB_FETCHED, crawldatum.DB_NOTMODIFIED))
        return as_records(records.only(is_same), source) if is_same.any() else []

    batches = evidence.read("crawldb", matches, Selection()) if signature and evidence.may_scan else ()
    return next((record.url for batch in batches for record in batch), None)


def _distinct(links: list[Link]) -> list[Link]:
    """The LinkDb shortens anchors, so a link can come once from there and once, whole, from a parse."""
    following = zip(links, [*links[1:], None], strict=False)
    return [
        link
        for link, later in following
        if not (
            later and (later.source, later.kind) == (link.source, link.kind) and later.anchor.startswith(link.anchor)
        )
    ]


def _notes(evidence: Evidence, inlinks: int) -> list[str]:
    notes = {
        "The crawl has no LinkDb.": not evidence.sources("linkdb") and evidence.has_read("linkdb"),
        "No fetched segment is on disk.": not evidence.sources("crawl_fetch") and evidence.has_read("crawl_fetch"),
        "With --no-scan, links within a host are not found, unless the LinkDb has them.": not evidence.may_scan,
        f"Only the first {MOST_INLINKS:,} links to it were kept.": inlinks >= MOST_INLINKS,
    }
    return [note for note, applies in notes.items() if applies]
