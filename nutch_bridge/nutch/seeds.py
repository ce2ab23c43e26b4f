"""Seed lists, read by the rules of Nutch's Injector."""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import File, Location, listing
from nutch_bridge.nutch.normalizer import LACKS_SLASH, NORMAL, normalize
from nutch_bridge.urls import without_login, without_secrets

_COMPRESSION = {".gz": "gzip", ".deflate": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_READ_SIZE = 1 << 20
MAX_LINE = 1 << 20

_BLANKS = "".join(map(chr, range(33)))  # what Java's trim() removes


@dataclass(frozen=True)
class Seeds:
    location: Location
    urls: pa.StringArray
    """Distinct and sorted, spelled as Nutch's basic normalizer would store them."""
    notes: tuple[str, ...]
    typed_logins: Mapping[str, str] = field(repr=False)
    """The original text of each URL that had a login. Nutch can mistake part of a password for the host or path."""

    def printable(self, row: int) -> str:
        """A seed without its secrets."""
        url = self.urls[row].as_py()
        if typed := self.typed_logins.get(url):
            url = normalize(without_login(typed)) or ""
        return without_secrets(url)


def read_seeds(location: Location) -> Seeds:
    """Read a file, or the visible files of a directory."""
    found = listing(location, deep=False)
    entries = [found] if isinstance(found, File) else list(found.visible().values())
    chunks, notes, rejected_any = [], [], False
    typed_logins: dict[str, str] = {}
    for entry in entries:
        if not isinstance(entry, File):
            notes.append(f"{entry.location} is a directory, and Nutch reads no seeds from subdirectories.")
            continue
        rejected: list[int] = []
        for first_line, lines in _read_lines(entry.location):
            urls, logins, not_urls = _parse(lines)
            typed_logins |= logins
            chunks.append(urls)
            rejected += [first_line + index for index in not_urls]
        if rejected:
            rejected_any = True
            more = f" and {len(rejected) - 1:,} more" if len(rejected) > 1 else ""
            notes.append(
                f"{entry.location}, line {rejected[0]:,}{more}: not a seed. A seed starts with a scheme, such as http://."
            )
    urls = pa.chunked_array(chunks, pa.string()).unique().sort()
    if rejected_any and not len(urls):
        raise CrawlError(
            f"{location} holds no seed. Nutch reads UTF-8 text in which each line starts with a URL, "
            "such as https://example.org/, without quotes and with a tab before any metadata"
        )
    return Seeds(location, urls, tuple(notes), typed_logins)


def _read_lines(file: Location) -> Iterator[tuple[int, list[str]]]:
    """Batches of lines, each with the number of its first line."""
    compression = _COMPRESSION.get(PurePosixPath(file.path).suffix)
    with (
        file.reading(),
        file.filesystem.open_input_stream(file.path, compression) as stream,
        io.TextIOWrapper(stream, "utf-8-sig", errors="replace") as text,
    ):
        number = 1
        while chunk := text.read(_READ_SIZE):
            lines = (chunk + text.readline(MAX_LINE)).removesuffix("\n").split("\n")
            if len(lines[-1]) >= MAX_LINE:
                raise CrawlError(f"{file}, line {number + len(lines) - 1:,}: longer than the limit of 1 MiB")
            yield number, lines
            number += len(lines)


def _parse(lines: list[str]) -> tuple[pa.StringArray, dict[str, str], list[int]]:
    """The URLs, the text of those typed with a login, and the indexes of lines that hold no URL.

    Arrow handles the lines that are already normal, so only a few go through `normalize`.
    """
    fields = pc.split_pattern(pa.array(lines, pa.string()), "\t", max_splits=1)
    texts = pc.utf8_trim(pc.list_element(fields, 0), _BLANKS)
    normal = pc.match_substring_regex(texts, NORMAL)
    others = pc.indices_nonzero(pc.invert(normal))
    lacks_slash = pc.match_substring_regex(texts.take(others), LACKS_SLASH)
    sites = pc.binary_join_element_wise(texts.take(others.filter(lacks_slash)), "", "/")
    others = others.filter(pc.invert(lacks_slash))
    respelled, logins, rejected = [], {}, []
    for index, text in zip(others.to_pylist(), texts.take(others).to_pylist(), strict=True):
        if url := normalize(text):
            respelled.append(url)
            if without_login(text) != text:
                logins[url] = text
        elif text and not text.startswith("#"):
            rejected.append(index)
    return pa.concat_arrays([texts.filter(normal), sites, pa.array(respelled, pa.string())]), logins, rejected
