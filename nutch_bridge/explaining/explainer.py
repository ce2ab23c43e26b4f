"""Explain one page or one host."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from nutch_bridge.catalog.crawl import Index
from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.host import Host, gather_host, host_verdict
from nutch_bridge.explaining.page import Page, gather_page
from nutch_bridge.explaining.verdict import verdict
from nutch_bridge.hadoop.fs.location import StrPath, locate
from nutch_bridge.kernels.string_index import StringIndex
from nutch_bridge.nutch.configuration import read_conf
from nutch_bridge.nutch.seeds import read_seeds
from nutch_bridge.nutch.signals import Agents
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.records.sources import CrawlFiles
from nutch_bridge.sites import site_name
from nutch_bridge.urls import LONGEST_URL
lazy from nutch_bridge.takedown.indexes.asking import ask_indexes
lazy from nutch_bridge.takedown.subjects import Subject


@dataclass(frozen=True)
class Explanation:
    verdict: str
    """The answer in one or two sentences."""
    page: Page | None
    host: Host | None
    unread: list[str]
    """What could not be read, and so may change the answer."""
    indexes: dict[str, bool | None] = field(default_factory=dict)
    """Whether each index that was asked has the page. None if it gave no answer."""


def explain(
    url_or_host: str,
    path: StrPath,
    *,
    segments: StrPath | None = None,
    seeds: StrPath | None = None,
    nutch_conf: StrPath | None = None,
    agents: Agents = None,
    may_scan: bool = True,
    with_indexes: bool = False,
    indexes: Iterable[Index] = (),
    hdfs_client: str = "auto",
    s3_endpoint: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Explanation:
    """Tell what a crawl knows of a URL, or of a host if the text has no slash. `path` is the crawl directory.

    The crawler's names come from `nutch_conf`, or else are `agents`. Without `may_scan`, records are only looked up.
    `with_indexes` also asks the indexes in `nutch_conf` for the page. Other `indexes` of the crawl count as unknown.
    """
    subject = url_or_host.strip().encode(errors="replace").decode()
    if not 0 < len(subject) <= LONGEST_URL:
        raise UsageError(f"give a URL or a host name of up to {LONGEST_URL:,} characters")
    hostname = None if "/" in subject else site_name(subject)
    if hostname and not may_scan:
        raise UsageError("a host cannot be explained without scanning. For its home page, add a slash")
    if with_indexes and (hostname or not (nutch_conf or indexes)):
        raise UsageError("to ask the indexes, give a page's URL and --nutch-conf. For a whole site, use verify-gone")
    evidence = Evidence(
        CrawlFiles.at(path, segments, hdfs_client, s3_endpoint),
        None if seeds is None else StringIndex(read_seeds(locate(seeds, hdfs_client, s3_endpoint)).urls),
        agents if nutch_conf is None else read_conf(nutch_conf).agents,
        may_scan,
        threads,
        progress,
    )
    if not evidence.sources("crawldb") and not evidence.sources("crawl_fetch"):
        raise CrawlError(evidence.unread[0])
    if hostname:
        host = gather_host(evidence, hostname)
        return Explanation(host_verdict(host), None, host, evidence.unread)
    page = gather_page(evidence, subject)
    asked = list(ask_indexes("", nutch_conf, indexes, [Subject(page.url, False, (page.url,))])) if with_indexes else []
    answers = {index.location: {"holds": True, "clean": False}.get(index.result) for index in asked}
    unread = [*evidence.unread, *(index.fault for index in asked if index.fault)]
    return Explanation(verdict(page), page, None, unread, answers)
