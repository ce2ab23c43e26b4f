"""Gathers the evidence on one host. A host's URLs are spread over every part, so each step is a scan."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.facts import reply_of
from nutch_bridge.explaining.host_graph import HostGraph, Neighbour
from nutch_bridge.explaining.links import Link
from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.strings import to_text
from nutch_bridge.nutch import parsedata
from nutch_bridge.nutch.signals import AI_OPT_OUT, NOINDEX, Signals
from nutch_bridge.records import crawldb
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import Source
from nutch_bridge.sites import spellings
from nutch_bridge.wording import counted

_EXAMPLES = 3
_FETCHED = ("db_fetched", "db_notmodified")
_SIGNALS = {NOINDEX: "says noindex", AI_OPT_OUT: "opts out of AI use"}


@dataclass
class Finding:
    """Some of a host's URLs that have one thing in common."""

    reason: str
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Host:
    hostname: str
    counts: dict[str, int] | None
    """URLs by their status in the CrawlDb. None if that could not be read whole."""
    failures: list[Finding]
    signals: list[Finding]
    subdomains: list[str]
    """The hosts under this name that have URLs, largest first. Their URLs are not counted here."""
    neighbours: list[Neighbour]
    is_seed: bool | None
    path: list[Link] | None
    """A link for each step from host to host: from a seed's host or, without seeds, from one of the oldest segment."""


def gather_host(evidence: Evidence, hostname: str) -> Host:
    names = sorted(spellings(hostname))
    counts, subdomains, failures, signals = Counter[str](), Counter[str](), dict[str, Finding](), dict[str, Finding]()
    for urls in evidence.read("crawldb", crawldb.to_batch, Selection(domains=names)):
        is_own = pc.is_in(urls["hostname"], pa.array(names))
        subdomains.update(_counted(urls["hostname"].filter(pc.invert(is_own))))
        urls = urls.filter(is_own)
        counts.update(_counted(urls["status"]))
        is_gone = pc.field("status").isin(["db_gone", "db_parse_failed"])
        is_retried = (pc.field("status") == "db_unfetched") & (pc.field("retries") > 0)
        is_unparsed = pc.field("status").isin(_FETCHED) & pc.field("signature").is_null()
        columns = urls.filter(is_gone | is_retried | is_unparsed).select(
            ["url", "status", "protocol_status", "http_code", "content_type"]
        )
        for url, *facts in zip(*columns.to_pydict().values(), strict=True):
            _add(failures, _failure(*facts), [url])

    def judge(records: Records, _: Source) -> dict[str, list[str]]:
        parses, urls = parsedata.decode(records, with_outlinks=False), to_text(records.key_bytes())
        is_good, verdicts = (
            parses.rows["major"] == parsedata.SUCCESS,
            Signals(records, parses.properties).verdicts(evidence.agents),
        )
        masks = {reason: pc.and_(is_good, verdicts[name]) for name, reason in _SIGNALS.items()} | {
            "the parse failed": ~is_good
        }
        return {reason: urls.filter(mask).to_pylist() for reason, mask in masks.items()}

    for found in evidence.read("parse_data", judge, Selection(hosts=names)):
        for reason in filter(found.get, found):
            _add(signals if reason in _SIGNALS.values() else failures, reason, found[reason])
    graph = HostGraph(evidence, names)
    return Host(
        hostname,
        dict(counts.most_common()) if evidence.has_read("crawldb") else None,
        failures=_commonest_first(failures),
        signals=_commonest_first(signals),
        subdomains=[name for name, _ in subdomains.most_common()],
        neighbours=graph.neighbours(),
        is_seed=None if evidence.seeds is None else graph.is_start,
        path=graph.path(),
    )


def host_verdict(host: Host) -> str:
    if host.counts is None:
        return f"It is unknown what the crawl has of {host.hostname}, because the CrawlDb could not be read."
    if not host.counts:
        hint = f", but it has some on {host.subdomains[0]}" if host.subdomains else ""
        return f"The CrawlDb has no URL on {host.hostname}{hint}."
    fetched = sum(host.counts.get(status, 0) for status in _FETCHED)
    size = f"{host.hostname} has {counted(sum(host.counts.values()), 'URL')}, {fetched:,} of them fetched"
    if host.is_seed:
        return f"{size}, and is among the seeds."
    return f"{size}, and is reached by a {host.path[-1].kind} from {host.path[-1].source}." if host.path else f"{size}."


def _failure(status: str, protocol_status: int | None, http_code: int | None, content_type: str | None) -> str:
    if status in (*_FETCHED, "db_parse_failed"):
        return f"fetched but not parsed: {content_type or 'unknown type'}"
    reply = reply_of(protocol_status, http_code) or "no reason was stored"
    return f"gone: {reply}" if status == "db_gone" else f"waits for a retry: {reply}"


def _commonest_first(findings: dict[str, Finding]) -> list[Finding]:
    return sorted(findings.values(), key=lambda finding: (-finding.count, finding.reason))


def _counted(values: pa.Array) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in pc.value_counts(values).to_pylist()}


def _add(findings: dict[str, Finding], reason: str, urls: list[str]) -> None:
    finding = findings.setdefault(reason, Finding(reason))
    finding.count += len(urls)
    if len(finding.examples) < _EXAMPLES:
        finding.examples = list(dict.fromkeys(finding.examples + urls))[:_EXAMPLES]
