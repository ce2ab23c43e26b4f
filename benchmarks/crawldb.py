"""Large CrawlDbs, written by Nutch's own classes and kept in the rigs' cache."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from tests.rigs import nutch, programs
from tests.rigs.cache import cached

GENERATOR = Path(__file__).parent / "java" / "GenerateCrawlDb.java"


@dataclass(frozen=True)
class Shape:
    """Host sizes follow Zipf's law, with about three hosts a domain. Every host has a fetched page.

    60% of the URLs are unfetched; the others carry a signature and four metadata entries.
    With these defaults a URL takes about 150 bytes.
    """

    urls: int
    hosts: int
    parts: int = 4
    compression: Literal["NONE", "RECORD", "BLOCK"] = "NONE"
    codec: Literal["default", "gzip", "bzip2", "snappy", "lz4"] = "default"  # Hadoop's name for zlib
    url_length: int = 53  # the mean, in bytes
    extra_metadata: int = 0  # further entries, of about 50 bytes each
    changed_percent: int = 0  # of the hosts, which gain a fetched URL. At 110, all gain one and a tenth two
    seed: int = 1


def generated(shape: Shape) -> Path:
    """The `current` folder of a CrawlDb of this shape."""
    current = Path("crawldb", "current")

    def write(crawl: Path) -> None:
        print(f"Generating {shape}", file=sys.stderr)
        options = [f"-D{name}={value}" for name, value in asdict(shape).items()]
        programs.run(*nutch.program(GENERATOR, jvm_options=options), crawl / current)

    return cached("crawl", (shape, GENERATOR.read_bytes()), write) / current
