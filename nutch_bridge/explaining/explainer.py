"""Explain one page or one host."""

from dataclasses import dataclass
from pathlib import Path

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

LONGEST_URL = 65_536


@dataclass(frozen=True)
class Explanation:
    verdict: str
    """The answer in one or two sentences."""
    page: Page | None
    host: Host | None
    unread: list[str]
    """What could not be read, and so may change the answer."""


def explain(
    url_or_host: str,
    path: StrPath,
    *,
    segments: StrPath | None = None,
    seeds: StrPath | None = None,
    nutch_conf: StrPath | None = None,
    agents: Agents = None,
    may_scan: bool = True,
    hdfs_client: str = "auto",
    s3_endpoint: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Explanation:
    """Tell what a crawl knows of a URL, or of a host if the text has no slash. `path` is the crawl directory.

    The crawler's names come from `nutch_conf`, or else are `agents`. Without `may_scan`, records are only looked up.
    """
    subject = url_or_host.strip().encode(errors="replace").decode()
    if not 0 < len(subject) <= LONGEST_URL:
        raise UsageError(f"give a URL or a host name of up to {LONGEST_URL:,} characters")
    hostname = None if "/" in subject else site_name(subject)
    if hostname and not may_scan:
        raise UsageError("a host cannot be explained without scanning. For its home page, add a slash")
    evidence = Evidence(
        CrawlFiles.at(path, segments, hdfs_client, s3_endpoint),
        None if seeds is None else StringIndex(read_seeds(locate(seeds, hdfs_client, s3_endpoint)).urls),
        agents if nutch_conf is None else read_conf(Path(nutch_conf).expanduser().absolute()).agents,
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
    return Explanation(verdict(page), page, None, evidence.unread)
