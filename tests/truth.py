"""What Nutch's own tools said about the sample crawls."""

import csv
import gzip
import json
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

CRAWLS = Path(__file__).parent / "crawls"
CASES = Path(__file__).parent / "cases"
NOW = datetime(2027, 1, 2, 16, tzinfo=UTC)
"""Shortly after the crawls ran."""

STATUS_COLUMNS = {
    "db_unfetched": ["unfetched_count"],
    "db_fetched": ["fetched_count"],
    "db_notmodified": ["fetched_count", "not_modified_count"],
    "db_gone": ["gone_count"],
    "db_redir_temp": ["redir_temp_count"],
    "db_redir_perm": ["redir_perm_count"],
    "db_duplicate": ["duplicate_count"],
}
COUNT_COLUMNS = sorted({"url_count", *(name for names in STATUS_COLUMNS.values() for name in names)})


def is_on(site, url):
    return f".{urlsplit(url).hostname}".endswith(f".{site}")


def zone(crawl):
    return ZoneInfo("America/New_York" if crawl == "research" else "UTC")


def host_counts(crawl):
    """`readdb -stats -sort`: for each host, its counts under the catalog's names."""
    hosts = defaultdict(lambda: Counter(dict.fromkeys(COUNT_COLUMNS, 0)))
    for line in (CRAWLS / crawl / "truth/readdb-stats-sort.txt").read_text().splitlines():
        if status := re.match(r"status \d+ \((\w+)\)", line):
            columns = ["url_count", *STATUS_COLUMNS[status[1]]]
        elif host := re.match(r"   (\S+) :\t(\d+)", line):
            hosts[host[1].lower()].update(dict.fromkeys(columns, int(host[2])))
    return {host: dict(counts) for host, counts in hosts.items()}


def records(crawl):
    """`readdb -dump -format json`."""
    with gzip.open(CRAWLS / crawl / "truth/readdb-dump.json.gz", "rt") as lines:
        return [json.loads(line) for line in lines]


def dump_time(crawl, text):
    _, month, day, clock, _, year = text.split()
    return datetime.strptime(f"{year} {month} {day} {clock}", "%Y %b %d %X").replace(tzinfo=zone(crawl))


def hostdb(crawl):
    """`readhostdb`, by host."""
    with (CRAWLS / crawl / "truth/readhostdb.tsv").open(newline="") as lines:
        header = next(lines).replace("redirSum\tok", "notModified")  # Nutch 1.15 names a column too many
        rows = csv.DictReader(lines, header.split(), delimiter="\t")
        return {row["hostname"]: row for row in rows if row["hostname"] != "hostname"}


def fetched_by_domain(crawl):
    """`domainstats domain`."""
    lines = (CRAWLS / crawl / "truth/domainstats-domain.txt").read_text().splitlines()
    return {name: int(count) for count, name in map(str.split, lines) if not name.endswith("FETCHED")}


def segments(crawl):
    """`readseg -list`, by name: generated, start, end, fetched and parsed, or None."""

    def value(text):
        if "T" in text:
            return datetime.fromisoformat(text).replace(tzinfo=zone(crawl))
        return None if text == "?" else int(text)

    lines = (CRAWLS / crawl / "truth/readseg-list.txt").read_text().splitlines()[1:]
    return {name: tuple(map(value, rest)) for name, *rest in map(str.split, lines)}


def unzipped(crawl, name):
    return gzip.decompress((CRAWLS / crawl / "truth" / f"{name}.txt.gz").read_bytes()).decode()


def inlinks(crawl):
    """`readlinkdb -dump`, as sorted (target, source, anchor)."""
    entries = re.findall(r"^(\S+)\tInlinks:\n((?: .*\n)*)", unzipped(crawl, "readlinkdb-dump"), re.MULTILINE)
    link = re.compile(r" fromUrl: (\S+) anchor: (.*) metadata: ")
    return sorted((target, *found) for target, lines in entries for found in link.findall(lines))


def segment_dump(crawl, kind):
    """`readseg -dump` of every segment: the segment, the URL and the text of each record of one class."""
    for segment in sorted(segments(crawl)):
        for entry in re.split(r"\nRecno:: \d+\nURL:: ", unzipped(crawl, f"readseg-dump-{segment}"))[1:]:
            url, *pieces = re.split(r"\n(CrawlDatum|Content|ParseData|ParseText)::\n", entry)
            records = zip(pieces[::2], pieces[1::2], strict=True)
            yield from ((segment, url.strip(), text) for name, text in records if name == kind)


def site():
    """What the server of the crawl `signals` sent, by URL."""
    with (CRAWLS / "signals/truth/site.tsv").open(newline="", encoding="utf-8") as lines:
        return {row["url"]: row for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}
