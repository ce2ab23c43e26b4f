"""The options that commands share, and the topics under which the help lists them."""

import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import BadParameter, Context, Option
lazy import pyarrow as pa

from nutch_bridge.errors import UsageError
lazy from nutch_bridge.sites import site_name

CRAWL, READING, PUBLISHING = "The crawl", "How to read it", "What to write to Atlas"
CONNECTING, CATALOG, OUTPUT = "Connecting to Atlas", "The local catalog", "Output"
HEALTH = "Health rules"


def option(topic: str, text: str, *flags: str, **settings: Any) -> Any:
    return Option(*flags, help=text, rich_help_panel=topic, **settings)


def _limit_arrow(context: Context, threads: int | None) -> int | None:
    """Arrow has a thread pool of its own, which the whole process shares."""
    if threads and not context.resilient_parsing:
        pa.set_cpu_count(min(threads, pa.cpu_count()))
    return threads


CrawlId = Annotated[
    str,
    option(CRAWL, "Your name for the crawl. Keep it for every round.", "-c", "--crawl-id", "--crawlId", metavar="ID"),
]
CrawlIds = Annotated[list[str] | None, Option("-c", "--crawl-id", metavar="ID", help="Only this crawl. Repeatable.")]
AsOf = Annotated[
    str | None, Option(metavar="DATE", help="Use the last run at or before this date or time, as in 2027-01-04.")
]
Config = Annotated[
    Path | None,
    Option(
        "--config", metavar="FILE", help="The settings file.", show_default="NUTCH_BRIDGE_CONFIG, else the usual one"
    ),
]
Prometheus = Annotated[
    Path | None, option(OUTPUT, "Also write the crawl's metrics to this file, for node_exporter.", metavar="FILE")
]
Cluster = Annotated[
    str | None,
    option(
        CONNECTING,
        "Atlas cluster name, as in news@primary.",
        envvar="NUTCH_BRIDGE_CLUSTER",
        metavar="NAME",
        show_default="primary",
    ),
]
Catalog = Annotated[
    Path | None,
    option(
        CATALOG,
        "The folder in which runs are saved.",
        envvar="NUTCH_BRIDGE_CATALOG",
        metavar="DIR",
        show_default="in your data folder",
    ),
]
Seeds = Annotated[
    str | None, option(CRAWL, "A seed file, or a directory of seed files.", "-s", "--seeds", metavar="PATH")
]
Segments = Annotated[
    str | None,
    option(CRAWL, "The directory of segments.", "-g", "--segments", metavar="PATH", show_default="beside the CrawlDb"),
]
HostDb = Annotated[
    str | None, option(CRAWL, "The HostDB.", "-H", "--hostdb", metavar="PATH", show_default="beside the CrawlDb")
]
Indexes = Annotated[
    list[str] | None, option(CRAWL, "An index that the crawl feeds. Repeatable.", "--index", metavar="NAME")
]
NutchConf = Annotated[
    str | None, option(CRAWL, "Nutch's conf directory, which names the indexes and the agent.", metavar="DIR")
]
HdfsClient = Annotated[
    Literal["auto", "native", "pydoop", "libhdfs"],
    option(READING, "The library that reads HDFS. auto tries native, then pydoop.", envvar="NUTCH_BRIDGE_HDFS_CLIENT"),
]
S3Endpoint = Annotated[
    str | None,
    option(READING, "The S3 server, if it is not AWS.", envvar="NUTCH_BRIDGE_S3_ENDPOINT", metavar="URL"),
]
Threads = Annotated[
    int | None,
    option(
        READING,
        "How many threads to use.",
        "--threads",
        min=1,
        callback=_limit_arrow,
        envvar="NUTCH_BRIDGE_THREADS",
        metavar="N",
        show_default="one for each core",
    ),
]
Model = Annotated[
    Literal["extended", "standard"],
    option(PUBLISHING, "standard uses only the Java bridge's types.", envvar="NUTCH_BRIDGE_MODEL"),
]
DryRun = Annotated[bool, option(PUBLISHING, "Show what would change, and write nothing.", "--dry-run")]
Json = Annotated[bool, option(OUTPUT, "Print the result as one JSON object.", "--json")]
Quiet = Annotated[bool, option(OUTPUT, "Print only warnings and errors.", "-q", "--quiet")]
Verbose = Annotated[bool, option(OUTPUT, "Print each step and each HTTP request to stderr.", "-v", "--verbose")]


def _duration(text: str) -> timedelta:
    units = {"s": "seconds", "m": "minutes", "min": "minutes", "h": "hours", "d": "days"}
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|m|min|h|d)", text.strip().lower())):
        raise BadParameter(f"give a number and a unit, as in 90s, 10m or 2h, not {text!r}")
    return timedelta(**{units[match[2]]: float(match[1])})


def _login_file(text: str, variable: str) -> Any:
    return option(CONNECTING, text, envvar=variable, metavar="FILE")


@dataclass(frozen=True)
class Atlas:
    """How to reach Atlas. The variables for the first two are read later, because either flag overrides both."""

    atlas_url: Annotated[
        str | None,
        option(
            CONNECTING,
            "Atlas's address. Separate several with commas.",
            metavar="URL",
            show_default="ATLAS_URL, else localhost",
        ),
    ] = None
    purview: Annotated[
        str | None,
        option(
            CONNECTING,
            "Use this Microsoft Purview account instead.",
            metavar="ACCOUNT",
            show_default="NUTCH_BRIDGE_PURVIEW",
        ),
    ] = None
    collection: Annotated[str | None, option(CONNECTING, "The Purview collection for new entities.", metavar="ID")] = (
        None
    )
    username: Annotated[str | None, option(CONNECTING, "The Atlas user.", envvar="ATLAS_USERNAME", metavar="NAME")] = (
        None
    )
    password_file: Annotated[
        Path | None, _login_file("A file that holds the user's password.", "ATLAS_PASSWORD_FILE")
    ] = None
    token_file: Annotated[Path | None, _login_file("A file that holds a bearer token.", "ATLAS_TOKEN_FILE")] = None
    kerberos: Annotated[
        bool | None,
        option(CONNECTING, "Log in with a Kerberos ticket.", envvar="NUTCH_BRIDGE_KERBEROS", show_default=False),
    ] = None
    keytab: Annotated[Path | None, _login_file("Get the Kerberos ticket from this keytab.", "ATLAS_KEYTAB")] = None
    principal: Annotated[
        str | None, option(CONNECTING, "The Kerberos principal to log in as.", envvar="ATLAS_PRINCIPAL", metavar="NAME")
    ] = None
    ca_bundle: Annotated[Path | None, _login_file("The certificate authorities to trust.", "ATLAS_CA_BUNDLE")] = None
    client_cert: Annotated[Path | None, _login_file("A TLS client certificate.", "ATLAS_CLIENT_CERT")] = None
    client_key: Annotated[Path | None, _login_file("The client certificate's key.", "ATLAS_CLIENT_KEY")] = None


@dataclass(frozen=True)
class Sync:
    """What `import` and `publish` write to Atlas."""

    hosts: Annotated[
        Literal["fetched", "attempted", "all"],
        option(
            PUBLISHING, "Add the hosts that gave a page, those that were tried, or all.", envvar="NUTCH_BRIDGE_HOSTS"
        ),
    ] = "fetched"
    min_fetched: Annotated[int, option(PUBLISHING, "Add only hosts with at least N pages.", min=0, metavar="N")] = 0
    include_domains: Annotated[
        list[str] | None,
        option(PUBLISHING, "Add only hosts in this domain. Repeatable.", "--include-domain", metavar="DOMAIN"),
    ] = None
    exclude_domains: Annotated[
        list[str] | None,
        option(PUBLISHING, "Add no hosts in this domain. Repeatable.", "--exclude-domain", metavar="DOMAIN"),
    ] = None
    top_hosts: Annotated[
        int | None, option(PUBLISHING, "Add only the N hosts with the most pages.", min=1, metavar="N")
    ] = None
    time_limit: Annotated[
        timedelta | None,
        option(
            PUBLISHING,
            "Stop writing after this long, as in 90s, 10m or 2h. Later imports go on from there.",
            parser=_duration,
            metavar="TIME",
        ),
    ] = None
    model: Model = "extended"
    edge_metrics: Annotated[
        bool, option(PUBLISHING, "Also keep each host's counts on its relationship to the crawl.")
    ] = True
    force: Annotated[
        bool, option(PUBLISHING, "Write even if this looks like the wrong crawl or an old copy of it.", "--force")
    ] = False
    dry_run: DryRun = False


@dataclass(frozen=True)
class Scan:
    """What to read, and how. These are the keywords of `scan`."""

    hostdb: HostDb = None
    seeds: Seeds = None
    segments: Segments = None
    indexes: Indexes = None
    nutch_conf: NutchConf = None
    with_bytes: Annotated[
        bool | None,
        option(
            READING,
            "Also add up the sizes of the stored pages.",
            "--bytes/--no-bytes",
            envvar="NUTCH_BRIDGE_BYTES",
            show_default="as in the crawl's last import, at first off",
        ),
    ] = None
    with_parses: Annotated[
        bool | None,
        option(
            READING,
            "Read the parses of new segments, for noindex, AI opt-outs, languages and unparsed pages.",
            "--parses/--no-parses",
            envvar="NUTCH_BRIDGE_PARSES",
            show_default="as in the crawl's last import, at first on",
        ),
    ] = None
    host_source: Annotated[
        Literal["auto", "hostdb", "crawldb"], option(READING, "Read only this database. auto reads both.")
    ] = "auto"
    hdfs_client: HdfsClient = "auto"
    s3_endpoint: S3Endpoint = None
    threads: Threads = None
    engine: Annotated[
        Literal["threads", "spark"], option(READING, "Read on this machine, or on Spark.", envvar="NUTCH_BRIDGE_ENGINE")
    ] = "threads"
    spark_master: Annotated[
        str | None, option(READING, "Spark's master, such as spark://host:7077.", metavar="URL")
    ] = None


@dataclass(frozen=True)
class Job:
    """What an import reads, and what it keeps."""

    crawldb: Annotated[
        str | None,
        option(CRAWL, "The crawl directory, its crawldb, or crawldb/current.", "-d", "--crawldb", metavar="PATH"),
    ] = None
    keep_runs: Annotated[
        int | None,
        option(
            CATALOG,
            "Keep the tables of only this many runs.",
            min=1,
            envvar="NUTCH_BRIDGE_KEEP_RUNS",
            metavar="N",
            show_default="as in the crawl's last import, at first 30",
        ),
    ] = None
    keep_history: Annotated[
        bool | None,
        option(
            CATALOG,
            "Also keep the last run of each day for 30 days, and of each month for good.",
            show_default="on, until --keep-runs is given",
        ),
    ] = None
    offline: Annotated[bool, option(PUBLISHING, "Write nothing to Atlas. Only save the run.", "--offline/--online")] = (
        False
    )


def _site(text: str) -> str:
    try:
        return site_name(text)
    except UsageError as error:
        raise BadParameter(str(error)) from error


def _percent(text: str) -> Any:
    return option(HEALTH, f"{text} From 0 to 100.", min=0, max=100, metavar="PERCENT")


@dataclass(frozen=True)
class Limits:
    """Where the health rules draw their lines."""

    watch: Annotated[
        list[str] | None,
        option(HEALTH, "Also watch this site for denials and failures. Repeatable.", parser=_site, metavar="SITE"),
    ] = None
    max_idle: Annotated[
        timedelta | None,
        option(
            HEALTH,
            "The longest time without a fetch, as in 6h or 2d.",
            parser=_duration,
            metavar="TIME",
            show_default="by the crawl's own rhythm",
        ),
    ] = None
    min_success: Annotated[float, _percent("The lowest success rate, as a share of the usual one.")] = 50
    max_loss: Annotated[float, _percent("The largest share of URLs or hosts to lose in a day.")] = 20
    max_growth: Annotated[
        float, option(HEALTH, "The factor by which one host may grow in a day.", min=1, metavar="FACTOR")
    ] = 3
    max_dead_seeds: Annotated[float, _percent("The largest share of seeds that give no page.")] = 10
    max_failed_imports: Annotated[int, option(HEALTH, "How many imports may fail in a row.", min=0, metavar="N")] = 0
