"""Every metric, declared once. Tables, entities and the docs derive from these lists."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import pyarrow as pa

COUNT = pa.int64()
TIME = pa.timestamp("ms", "UTC")
REAL = pa.float32()


@dataclass(frozen=True)
class Metric:
    """A column of the catalog. Null means unknown."""

    name: str
    meaning: str
    type: pa.DataType = COUNT
    merge: Literal["sum", "min", "max"] | None = "sum"
    """How rows combine; None for a value that is worked out after merging."""
    in_atlas: bool = True
    sources: tuple[str, ...] = ()
    """What a scan must have read for the metric to be exact, as `Coverage.has_all_of` names it."""
    counts_hosts: bool = False
    """Any part of the crawl can add a host, so any unread part may add to such a metric."""

    @property
    def needs_segments(self) -> bool:
        return not set(self.sources) <= {"crawldb", "hostdb"}

    @property
    def attribute(self) -> str:
        """The name in Atlas."""
        first, *rest = self.name.split("_")
        return first + "".join(word.title() for word in rest)


_CrawlDbMetric = partial(Metric, sources=("crawldb",))
_HostDbMetric = partial(Metric, sources=("hostdb",))
_FetchMetric = partial(Metric, sources=("crawl_fetch",))

STATUS_METRICS = (
    Metric("fetched_count", "URLs that are `db_fetched` or `db_notmodified`"),
    Metric("unfetched_count", "URLs that are `db_unfetched`"),
    Metric("gone_count", "URLs that are `db_gone`: not found, denied or out of retries"),
    Metric("redir_temp_count", "URLs that are `db_redir_temp`"),
    Metric("redir_perm_count", "URLs that are `db_redir_perm`"),
    _CrawlDbMetric("duplicate_count", "URLs that are `db_duplicate`"),
    _CrawlDbMetric("orphan_count", "URLs that are `db_orphan`"),
    _CrawlDbMetric("parse_failed_count", "URLs that are `db_parse_failed`"),
    _CrawlDbMetric("other_status_count", "URLs with a status that Nutch calls unknown"),
)
"""Each URL is in exactly one of these."""

_STORED_BYTES = Metric(
    "stored_bytes", "Bytes of page bodies in the segments' `content`; needs `--bytes`", sources=("content",)
)

_ParseMetric = partial(Metric, sources=("parse_data",))
SIGNAL_METRICS = (
    _ParseMetric("noindex_count", "Parsed pages that say `noindex` or `none` to every agent, or to this crawl's"),
    _ParseMetric("ai_opt_out_count", "Parsed pages that say `noai`, `noimageai` or `tdm-reservation: 1`"),
)
_UNPARSED = Metric(
    "unparsed_count",
    "Pages that were fetched in a parsed segment and have no successful parse",
    sources=("crawl_fetch", "parse_data"),
)
_PARSE_SUCCESSES = _ParseMetric("parse_success_count", "Successful parses, refetches included", in_atlas=False)
PARSE_COUNTS = (*SIGNAL_METRICS, _UNPARSED, _PARSE_SUCCESSES)

HOST_METRICS = (
    Metric("url_count", "All URLs: the sum of the nine status counts"),
    *STATUS_METRICS,
    Metric("not_modified_count", "Of the fetched URLs, those that are `db_notmodified`"),
    _CrawlDbMetric("retry_count", "Of the unfetched URLs, those that failed and wait for a retry"),
    _CrawlDbMetric("robots_denied_count", "Of the gone URLs, those that robots.txt denied"),
    _CrawlDbMetric("client_error_count", "URLs whose last reply had a 4xx code"),
    _CrawlDbMetric("server_error_count", "URLs whose last reply had a 5xx code"),
    _CrawlDbMetric("response_count", "Fetched and duplicate URLs that have a response time", in_atlas=False),
    _CrawlDbMetric("response_ms_total", "The sum of those response times", in_atlas=False),
    _CrawlDbMetric("avg_response_ms", "The mean response time of a successful fetch", REAL, None),
    _CrawlDbMetric("max_score", "The highest finite score of a URL", REAL, "max"),
    _FetchMetric(
        "first_fetch_time", "The earliest successful fetch that any import has seen in a segment", TIME, "min"
    ),
    Metric("last_fetch_time", "The latest successful fetch", TIME, "max", sources=("crawldb", "crawl_fetch")),
    _FetchMetric("segment_page_count", "Successful fetches in the segments on disk, refetches included"),
    _STORED_BYTES,
    _HostDbMetric("dns_failures", "Failed DNS look-ups, from the HostDB"),
    _HostDbMetric("connection_failures", "Failed connections, from the HostDB, which never resets them"),
    *PARSE_COUNTS,
    _ParseMetric("language", "The commonest language of the parsed pages, such as `de`", pa.string(), None),
)
"""The metrics of a host in a crawl. Merged, they give those of a domain and of the whole crawl."""

HOST_DETAILS = (
    _HostDbMetric("homepage_url", "The homepage, from a HostDB of Nutch 1.18 or older", pa.string(), "max"),
    Metric("segment_count", "The segments on disk that hold a URL of the host", sources=("segments",)),
)
"""The metrics of a host that make no sense for a domain."""

SEGMENT_METRICS = (
    Metric("generated_count", "URLs on the fetch list"),
    Metric("attempted_count", "Fetch attempts: succeeded, redirected, failed and robots-denied"),
    Metric("succeeded_count", "Attempts that gave a page or 'not modified'"),
    Metric("redirected_count", "Attempts that gave a redirect"),
    Metric("failed_count", "Attempts that gave an error"),
    Metric("robots_denied_count", "Attempts that robots.txt denied"),
    Metric("linked_count", "Redirect targets that were recorded but not requested", in_atlas=False),
    Metric("parsed_count", "Pages that went through the parser, failures included"),
    _STORED_BYTES,
    Metric("generated_time", "When the fetch list was made", TIME, "min"),
    Metric("fetch_start_time", "When the first attempt ended", TIME, "min"),
    Metric("fetch_end_time", "When the last attempt ended", TIME, "max"),
    Metric("first_fetch_time", "The earliest successful fetch", TIME, "min", in_atlas=False),
    Metric("last_fetch_time", "The latest successful fetch", TIME, "max", in_atlas=False),
    *(replace(metric, in_atlas=False) for metric in PARSE_COUNTS),
)
"""The metrics of a host in a segment. Merged, they give those of the segment."""

LANGUAGES, UNPARSED_TYPES = (
    Metric(name, meaning, pa.list_(pa.struct({"name": pa.string(), "pages": COUNT})), None, in_atlas=False)
    for name, meaning in {
        "languages": "In `segment_hosts`: the parsed pages by language, as a list of `name` and `pages`",
        "unparsed_types": "In `segments`: the unparsed pages by content type, as a list of `name` and `pages`",
    }.items()
)

CRAWL_COUNTS = (
    Metric("host_count", "Hosts in the crawl, whether or not they are in Atlas", counts_hosts=True),
    Metric("domain_count", "Domains of those hosts", counts_hosts=True),
    Metric("segment_count", "Segments on disk", sources=("listing",)),
    Metric("hostless_url_count", "Of all URLs, those that have no host"),
)
"""The metrics that only the whole crawl has."""

CRAWL_METRICS = (*HOST_METRICS, *CRAWL_COUNTS)

RESPONSE_FLOORS = (0, 10, 25, 50, 100, 250, 500, 1_000, 2_500, 5_000, 10_000)
"""Where the ranges of the breakdown `response_ms` begin."""

PAGELESS_SEEDS = ("absent", "db_gone", "db_unfetched", "db_orphan", "db_redir_perm", "db_redir_temp")
"""The values of the breakdown `seed_status` that mean trouble, worst first."""


def _schema(text_columns: list[str], *metrics: Metric) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in text_columns] + [(m.name, m.type) for m in metrics])


SCHEMAS = {
    "hosts": _schema(["hostname", "domain", "protocol"], *HOST_METRICS, *HOST_DETAILS),
    "domains": _schema(["domain"], CRAWL_COUNTS[0], *HOST_METRICS),
    "segments": _schema(["segment_name", "path", "state", "fingerprint"], *SEGMENT_METRICS, UNPARSED_TYPES),
    "segment_hosts": _schema(["segment_name", "hostname", "domain"], *SEGMENT_METRICS, LANGUAGES),
}
"""The catalog's tables."""


def conform(columns: dict[str, Any], name: str) -> pa.Table:
    """The catalog's table of that name, from the columns that are known."""
    schema, length = SCHEMAS[name], len(next(iter(columns.values())))
    nulls = {kind: pa.nulls(length, kind) for kind in {field.type for field in schema if field.name not in columns}}
    return pa.table([columns.get(field.name, nulls.get(field.type)) for field in schema], schema)
