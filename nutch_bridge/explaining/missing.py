"""Looks for traces of a URL that the CrawlDb lacks: other spellings, and links that Nutch did not keep."""

import html
import re
from contextlib import suppress
from itertools import chain, islice
from urllib.parse import urljoin

import pyarrow.compute as pc

from nutch_bridge.explaining.evidence import Evidence
from nutch_bridge.explaining.links import Link
from nutch_bridge.hadoop.records import Records
from nutch_bridge.nutch import content
from nutch_bridge.nutch.normalizer import normalize
from nutch_bridge.records.sources import Source
from nutch_bridge.records.tables import TABLES
from nutch_bridge.sites import spellings

_PARTS = re.compile(r"https?://(?:www\.)?([^/?:]*)([^/?]*)([^?]*?)/?(\?.*)?", re.DOTALL)
_HREF = re.compile(rb"""href\s{0,20}=\s{0,20}["']?([^"'\s>]{1,4000})""", re.IGNORECASE)
_MOST_LINKS = 20


def near_spellings(url: str) -> list[str]:
    """With either scheme, with and without `www` and a trailing slash, and with the host in Unicode and Punycode."""
    if not (parts := _PARTS.fullmatch(url)):
        return []
    host, port, path, query = parts.groups("")
    sites = [
        f"{scheme}://{www}{name}{port}"
        for scheme in ("https", "http")
        for www in ("", "www.")
        for name in sorted(spellings(host))
    ]
    return [near for site in sites for slash in ("", "/") if (near := f"{site}{path}{slash}{query}") != url]


def links_in_bodies(evidence: Evidence, url: str) -> list[Link]:
    """Some stored pages that link to the URL. A link that a filter or `nofollow` stopped is nowhere else."""
    # However a link is abbreviated, it has the last part of the path.
    ending = url.partition("?")[0].rstrip("/").rpartition("/")[2].encode(errors="replace")

    def search(records: Records, source: Source) -> list[Link]:
        pages = TABLES[content.CLASS].convert(records, source)
        pages = pages.filter(pc.match_substring(pages["body"], ending)).select(["url", "base_url", "body"])
        return [
            Link(page["url"], url)
            for page in pages.to_pylist()
            if any(ending in href and _target(page["base_url"], href) == url for href in _HREF.findall(page["body"]))
        ]

    return list(islice(chain.from_iterable(evidence.read("content", search)), _MOST_LINKS))


def _target(base: str, href: bytes) -> str | None:
    with suppress(ValueError):
        return normalize(urljoin(base, html.unescape(href.decode(errors="replace"))))
    return None
