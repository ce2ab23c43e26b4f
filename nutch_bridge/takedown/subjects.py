"""The sites and pages that a takedown is about, and how they are recognized in a URL."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from nutch_bridge.errors import UsageError
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, wide
from nutch_bridge.kernels.memory import u8
from nutch_bridge.kernels.string_index import ABSENT, Numbers, Slots, StringIndex, locate
from nutch_bridge.kernels.strings import Positions, layout_of
from nutch_bridge.nutch.normalizer import normalize
from nutch_bridge.sites import site_name, spellings
from nutch_bridge.urls import LONGEST_URL, without_login

MAX_SUBJECTS = 100_000

_DOT = ord(".")
_FOUND = np.dtype([("row", np.int64), ("number", np.int32)], align=True)

type Matches = Iterator[tuple[Subject, NDArray[np.int64]]]
"""Each subject that was found, with the rows in which it was."""


@dataclass(frozen=True)
class Subject:
    """A site with every host under it, or a single page."""

    name: str
    is_site: bool
    spellings: tuple[str, ...]
    """The host names or the URLs under which Nutch may have stored it."""

    @classmethod
    def as_typed(cls, text: str) -> Subject:
        """Text with a slash is a page. Without a scheme, it stands for both the http and the https page."""
        text = text.strip().encode(errors="replace").decode()
        if len(text) > LONGEST_URL:
            raise UsageError(f"a URL may have up to {LONGEST_URL:,} characters")
        if "/" not in text:
            return cls(name := site_name(text), True, tuple(sorted(spellings(name))))
        if without_login(text) != text:
            raise UsageError("a URL with a login would put that login in the evidence. Ask for its site instead")
        host = None if text.startswith("file:") else site_name(text)
        typed = [text] if normalize(text) else [f"{scheme}://{text.lstrip('/')}" for scheme in ("http", "https")]
        normal = [normalize(url) or url for url in typed]
        respelled = [url.replace(host, other, 1) for url in normal for other in spellings(host)] if host else []
        return cls(text, False, tuple(dict.fromkeys([*typed, *normal, *respelled])))

    def pattern(self, literal: Callable[[str], str] = re.escape) -> str:
        """A regular expression for a whole URL, which Java and Lucene read alike. `literal` quotes a host name."""
        if not self.is_site:
            return f"({'|'.join(map(re.escape, self.spellings))})"
        names = "|".join(map(literal, self.spellings))
        return rf"[a-zA-Z]+:\/\/([^\/?#]*\@)?([^\/?#@:]*\.)?({names})\.?(:[0-9]*)?([\/?#].*)?"

    @property
    def site_instead(self) -> str | None:
        """The host, if this is a home page, which people often paste when they mean the site."""
        url = urlsplit(self.spellings[0])
        return url.hostname if not self.is_site and url.path in ("", "/") and not url.query else None


class Matcher:
    """Finds any number of subjects at a cost that does not grow with their number."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._sites = _Names(subject for subject in subjects if subject.is_site)
        self._pages = _Names(subject for subject in subjects if not subject.is_site)
        self.has_sites, self.has_pages = len(self._sites.index) > 0, len(self._pages.index) > 0

    def in_urls(self, urls: pa.Array) -> Matches:
        numbers = self._pages.index.find(urls)
        return self._pages.matches(numbers[numbers != ABSENT], np.flatnonzero(numbers != ABSENT))

    def in_hosts(self, hostnames: pa.StringArray) -> Matches:
        arguments = *layout_of(hostnames), *self._sites.index.table
        found = scratch(_find_endings(*arguments, np.empty(0, _FOUND)), _FOUND)
        if len(found):
            _find_endings(*arguments, found)
        return self._sites.matches(found["number"], found["row"])


@kernel
def _find_endings(text: Bytes, offsets: Positions, slots: Slots, known: Bytes, bounds: Positions, found: Rows) -> int:
    """Look up each name, and each ending of it after a dot. Fills `found` as far as it goes, and returns the count."""
    count = 0
    for row in range(len(offsets) - 1):
        first, end = wide(offsets[row]), wide(offsets[row + 1])
        for start in range(first, end):
            if start == first or u8(text, start - 1) == _DOT:
                number = locate(text, start, end - start, slots, known, bounds)[0]
                if number != ABSENT and count < len(found):
                    found[count].row, found[count].number = row, number
                count += number != ABSENT
    return count


class _Names:
    def __init__(self, subjects: Iterable[Subject]) -> None:
        self._owners: dict[str, list[Subject]] = {}
        for subject in subjects:
            for spelling in subject.spellings:
                self._owners.setdefault(spelling, []).append(subject)
        self._names = list(self._owners)
        self.index = StringIndex(pa.array(self._names, pa.string()))

    def matches(self, numbers: Numbers, rows: NDArray[np.int64]) -> Matches:
        """From the number of each name that was found, and its row."""
        order = np.argsort(numbers, stable=True)
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, group in zip(distinct, np.split(rows[order], firsts)[1:], strict=True):
            yield from ((subject, group) for subject in self._owners[self._names[number]])


def subjects_of(texts: Iterable[str]) -> list[Subject]:
    subjects = {subject.name: subject for subject in map(Subject.as_typed, texts)}
    if not 0 < len(subjects) <= MAX_SUBJECTS:
        raise UsageError(f"give from 1 to {MAX_SUBJECTS:,} sites or URLs")
    return list(subjects.values())
