"""The options that commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

CrawlId = Annotated[
    str,
    Option("-c", "--crawl-id", "--crawlId", metavar="ID", help="The crawl's name, the same for every round."),
]


def _option(variable: str, metavar: str | None, text: str) -> Any:
    return Option(envvar=variable, metavar=metavar, help=text, show_default=False)


def _limit_arrow(threads: int | None) -> int | None:
    """Arrow has a pool of its own, which is one for the whole process."""
    if threads:
        import pyarrow as pa

        pa.set_cpu_count(min(threads, pa.cpu_count()))
    return threads


@dataclass(frozen=True)
class Atlas:
    """How to reach it. Settings reads the variables of the first two, as either flag beats both of those."""

    atlas_url: Annotated[
        str | None,
        Option(metavar="URL", help="Atlas's address, or several with commas.  [default: ATLAS_URL, else localhost]"),
    ] = None
    purview: Annotated[
        str | None, Option(metavar="ACCOUNT", help="Microsoft Purview instead.  [default: NUTCH_BRIDGE_PURVIEW]")
    ] = None
    collection: Annotated[str | None, Option(metavar="ID", help="Purview's collection for new entities.")] = None
    kerberos: Annotated[bool | None, _option("NUTCH_BRIDGE_KERBEROS", None, "Log in with a Kerberos ticket.")] = None
    keytab: Annotated[Path | None, _option("ATLAS_KEYTAB", "FILE", "Get the ticket with this.")] = None
    principal: Annotated[str | None, _option("ATLAS_PRINCIPAL", "NAME", "Whose ticket to use.")] = None
    ca_bundle: Annotated[Path | None, _option("ATLAS_CA_BUNDLE", "FILE", "The authorities to trust.")] = None
    client_cert: Annotated[Path | None, _option("ATLAS_CLIENT_CERT", "FILE", "A certificate to present.")] = None
    client_key: Annotated[Path | None, _option("ATLAS_CLIENT_KEY", "FILE", "Its key, if in another file.")] = None


Cluster = Annotated[
    str | None,
    Option(envvar="NUTCH_BRIDGE_CLUSTER", metavar="NAME", help="Ends every qualified name.  [default: primary]"),
]
Catalog = Annotated[
    Path | None,
    Option(envvar="NUTCH_BRIDGE_CATALOG", metavar="DIR", help="The local catalog.  [default: in your data folder]"),
]

HdfsClient = Annotated[
    Literal["auto", "native", "pydoop", "libhdfs"],
    Option(envvar="NUTCH_BRIDGE_HDFS_CLIENT", help="What reads hdfs://. auto is native if installed, else pydoop."),
]
S3Endpoint = Annotated[
    str | None,
    Option(envvar="NUTCH_BRIDGE_S3_ENDPOINT", metavar="URL", help="The server for s3:// and s3a://.  [default: AWS]"),
]

Model = Annotated[
    Literal["extended", "standard"],
    Option(envvar="NUTCH_BRIDGE_MODEL", help="All types, or only those of the Java bridge."),
]
Threads = Annotated[
    int | None,
    Option(
        "--threads",
        min=1,
        callback=_limit_arrow,
        envvar="NUTCH_BRIDGE_THREADS",
        metavar="N",
        help="How many to use.  [default: one a core]",
    ),
]

DryRun = Annotated[bool, Option("--dry-run", help="Print the plan and write nothing.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Quiet = Annotated[bool, Option("-q", "--quiet", help="Print nothing on success.")]


@dataclass(frozen=True)
class Sync:
    """What `import` and `publish` write."""

    hosts: Annotated[
        Literal["fetched", "attempted", "all"],
        Option(envvar="NUTCH_BRIDGE_HOSTS", help="Which hosts to add to Atlas: with a page, with an attempt, or all."),
    ] = "fetched"
    min_fetched: Annotated[int, Option(min=0, metavar="N", help="Add only hosts with at least this many pages.")] = 0
    include_domains: Annotated[
        list[str] | None, Option("--include-domain", metavar="DOMAIN", help="Add only hosts under this. Repeatable.")
    ] = None
    exclude_domains: Annotated[
        list[str] | None, Option("--exclude-domain", metavar="DOMAIN", help="Add no hosts under this. Repeatable.")
    ] = None
    model: Model = "extended"
    edge_metrics: Annotated[
        bool, Option(help="Keep the metrics on the crawl-to-host edges current, as well as on the entities.")
    ] = True
    force: Annotated[
        bool, Option("--force", help="Write to Atlas even if this looks like the wrong crawl or an old copy of it.")
    ] = False
    dry_run: DryRun = False


@dataclass(frozen=True)
class Scan:
    """What to read, and how: the keywords of `scan`."""

    hostdb: Annotated[
        str | None, Option("-H", "--hostdb", metavar="PATH", help="The HostDB.  [default: beside the CrawlDb]")
    ] = None
    seeds: Annotated[str | None, Option("-s", "--seeds", metavar="PATH", help="A seed file or directory.")] = None
    segments: Annotated[
        str | None,
        Option("-g", "--segments", metavar="PATH", help="The segments' directory.  [default: beside the CrawlDb]"),
    ] = None
    indexes: Annotated[
        list[str] | None, Option("--index", metavar="NAME", help="An index that the crawl feeds. Repeatable.")
    ] = None
    nutch_conf: Annotated[
        str | None, Option(metavar="DIR", help="Nutch's conf directory, for its index writers and its agent.")
    ] = None
    with_bytes: Annotated[
        bool | None,
        Option(
            "--bytes/--no-bytes",
            envvar="NUTCH_BRIDGE_BYTES",
            help="Also add up the stored pages' sizes.  [default: as in the crawl's last import, at first off]",
        ),
    ] = None
    host_source: Annotated[
        Literal["auto", "hostdb", "crawldb"], Option(help="Read both databases, or only the one named.")
    ] = "auto"
    hdfs_client: HdfsClient = "auto"
    s3_endpoint: S3Endpoint = None
    threads: Threads = None
    engine: Annotated[
        Literal["threads", "spark"], Option(envvar="NUTCH_BRIDGE_ENGINE", help="What reads the crawl.")
    ] = "threads"
    spark_master: Annotated[
        str | None, Option(metavar="URL", help="Such as spark://host:7077.  [default: Spark's own]")
    ] = None
