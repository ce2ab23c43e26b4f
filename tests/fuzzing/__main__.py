"""Damages real files at random and reads them: `python -m tests.fuzzing SEED ROUNDS`.

Every result must be the right counts or a named error. Run it both ways: as shipped, and with
NUMBA_BOUNDSCHECK=1, under which a kernel that trusts a length from the file raises IndexError.
"""

import io
import json
import random
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from nutch_bridge import scan
from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import locate
from nutch_bridge.records.dump import write_lines
from nutch_bridge.records.selection import Selection
from nutch_bridge.records.sources import sources_at
from nutch_bridge.scanning import tasks
from tests.truth import CRAWLS, NOW

SAMPLES = [CRAWLS / "research", CRAWLS / "signals"] * 3 + [CRAWLS / "nutch-1.15", CRAWLS / "nutch-1.20"] * 2
SAMPLES += sorted((CRAWLS / "codecs").iterdir())
UNREAD = shutil.ignore_patterns("truth", "seeds", "conf", "old")
EXTREMES = [b"\xff" * 4, bytes(4), b"\x7f\xff\xff\xff", b"\x80\0\0\0", b"\x88" + b"\x7f" * 8, b"\x87", b"\x8f\xff"]


def damaged(data, rng):
    at = rng.randrange(min(len(data), 200) if rng.random() < 0.15 else len(data))
    match how := rng.choice(["flip", "flip", "overwrite", "overwrite", "cut", "extend", "drop"]):
        case "flip":
            return how, data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :]
        case "overwrite":
            patch = rng.choice(EXTREMES)
            return how, (data[:at] + patch + data[at + len(patch) :])[: len(data)]
        case "cut":
            return how, data[:at]
        case "extend":
            return how, data + rng.choice([rng.randbytes, bytes])(rng.randint(1, 600))
    return how, data[:at] + data[at + rng.randint(1, 20) :]


def read(crawl):
    catalog = scan(crawl, "x", with_bytes=True, threads=1, now=NOW)
    if catalog.skipped:
        raise CrawlError(" ".join(catalog.skipped))
    return catalog


def dumped(folder, urls=()):
    sources, lines = sources_at(locate(folder)), io.BytesIO()
    if sources.unread:
        raise CrawlError(sources.unread[0])
    write_lines(sources, Selection(urls), lines, threads=1)
    return lines.getvalue().splitlines()


def record_counts(catalog):
    fetches = [row["attempted_count"] + row["linked_count"] for row in catalog.segments.to_pylist()]
    return catalog.totals["url_count"], fetches, catalog.segments.select(["generated_count", "parsed_count"])


def one_round(crawl, whole, checked, rng):
    files = sorted(path for path in crawl.rglob("*") if path.is_file())
    path = rng.choices(files, [min(file.stat().st_size, 20_000) + 500 for file in files])[0]
    original = path.read_bytes()
    how, data = damaged(original, rng)
    parts = path.relative_to(crawl).parts
    output = crawl.joinpath(*parts[: 3 if parts[0] == "segments" else 1])
    records = dumped(output)
    urls = [url for line in records[::40] if (url := json.loads(line).get("url"))]
    path.write_bytes(data)
    tasks.SPLIT_SIZE = rng.choice([30_000, 1 << 25])
    try:
        catalog, records_now = read(crawl), dumped(output)
        dumped(output, urls)
    except CrawlError as error:
        if str(crawl) not in str(error):
            raise
        return "refused"
    else:
        if checked:
            assert (catalog.hosts, catalog.totals, records_now) == (whole.hosts, whole.totals, records), (path, how)
        elif (record_counts(catalog), len(records_now)) != (record_counts(whole), len(records)):
            # With no checksum, nothing tells a cut between two records behind the index's last entry.
            assert how == "cut", (path, how)
            return "cut between records"
        return "read"
    finally:
        path.write_bytes(original)


def main(seed, rounds):
    rng, outcomes = random.Random(seed), Counter()
    for sample in SAMPLES:
        for checked in (True, False):
            with tempfile.TemporaryDirectory() as folder:
                crawl = shutil.copytree(sample, Path(folder, "crawl"), ignore=UNREAD)
                for checksums in [] if checked else list(crawl.rglob(".*.crc")):
                    checksums.unlink()
                whole = read(crawl)
                outcomes.update(one_round(crawl, whole, checked, rng) for _ in range(rounds // (4 if checked else 1)))
    print(dict(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
