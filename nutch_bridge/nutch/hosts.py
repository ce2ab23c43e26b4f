"""The host of a URL, as `java.net.URL` and so Nutch finds it; in lower case and with no trailing dot."""

import ipaddress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nutch_bridge.hadoop.records import SPAN, Records
from nutch_bridge.kernels.jit import Bytes, Rows, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import same, u8
from nutch_bridge.kernels.strings import gather, layout_of, to_text

PROTOCOLS = (None, "ftp", "http", "https")
"""The schemes that are told apart, from least to most preferred."""

_SLASH, _QUERY, _FRAGMENT, _COLON, _AT, _OPEN, _CLOSE, _PLUS, _MINUS, _DOT, _SPACE, _CAPITAL_A = b"/?#:@[]+-. A"
_FTP, _HTTP, _HTTPS, _URL = (int.from_bytes(word) for word in (b"ftp", b"http", b"https", b"url"))

_RUN = np.dtype([(name, np.int32) for name in ("first", "stop", "host_start", "host_end", "protocol")])


@dataclass(frozen=True)
class HostRuns:
    """A batch of URLs, cut into runs that share a scheme and an authority. Sorted URLs give long runs."""

    names: pa.StringArray
    """Each run's host; empty for URLs that have none."""
    runs: Rows
    """Each run's records, from `first` up to `stop`, and its `protocol` as an index of PROTOCOLS."""

    def of_each_record(self) -> pa.StringArray:
        return self.names.take(np.repeat(np.arange(len(self.runs)), self.runs["stop"] - self.runs["first"]))


def host_runs(records: Records) -> HostRuns:
    runs = scratch(len(records), _RUN)
    runs = runs[: _find_runs(records.keys, records.spans, runs)]
    return HostRuns(host_names(gather(records.keys, runs["host_start"], runs["host_end"])), runs)


def hosts_of(urls: pa.StringArray) -> pa.StringArray:
    """The host of each URL; empty if it has none."""
    return host_runs(as_keys(urls)).of_each_record()


def as_keys(urls: pa.StringArray) -> Records:
    """Records that have these keys and no values."""
    text, offsets = layout_of(urls)
    spans = scratch(len(urls), SPAN)
    spans["key_start"], spans["key_end"] = offsets[:-1], offsets[1:]
    return Records("", 0, text, text, spans)


def host_names(raw: pa.BinaryArray) -> pa.StringArray:
    """Each host in lower case, with no trailing dot."""
    if _are_plain(*layout_of(raw)):
        return raw.view(pa.string())
    names = pc.ascii_rtrim(pc.ascii_lower(to_text(raw)), ".")
    rare = pc.match_substring_regex(names, r"^\[|[^\x00-\x7f]")
    spelled = [_rare_name(name) for name in names.filter(rare).to_pylist()]
    return pc.replace_with_mask(names, rare, pa.array(spelled, pa.string()))


@kernel
def _are_plain(text: Bytes, offsets: NDArray[np.int32]) -> bool:
    """Whether all names are ASCII, with no capital, bracket or trailing dot. Nutch's nearly always are."""
    odd = False
    for pos in range(len(text)):
        odd |= (text[pos] >= 0x80) | ((text[pos] >= _CAPITAL_A) & (text[pos] <= _OPEN))
    for end in offsets:
        odd |= end > 0 and u8(text, wide(end) - 1) == _DOT
    return not odd


def _rare_name(name: str) -> str:
    if name.startswith("["):
        try:
            ipaddress.IPv6Address(name[1:-1])
        except ValueError:
            return ""
    return name.lower()


@kernel
def _find_runs(keys: Bytes, spans: Rows, runs: Rows) -> int:
    count = prefix = size = 0
    for index in range(len(spans)):
        start, end = wide(spans[index].key_start), wide(spans[index].key_end)
        if not (0 < size < end - start and u8(keys, start + size) == _SLASH and same(keys, start, keys, prefix, size)):
            run = runs[count]
            run.first = index
            run.host_start, run.host_end, run.protocol, authority_end = _parse(keys, start, end)
            prefix, size = start, authority_end - start
            count += 1
        runs[count - 1].stop = index + 1
    return count


@subroutine
def _parse(url: Bytes, pos: int, end: int) -> tuple[int, int, int, int]:
    """Where the host starts and ends, the protocol, and where the authority ends. Zeros for no host."""
    while pos < end and u8(url, pos) <= _SPACE:
        pos += 1
    padded_end = end
    while pos < end and u8(url, end - 1) <= _SPACE:
        end -= 1
    scheme, pos = _read_scheme(url, pos, end)
    if scheme == _URL:
        scheme, pos = _read_scheme(url, pos, end)
    if not scheme or pos + 2 > end or u8(url, pos) != _SLASH or u8(url, pos + 1) != _SLASH:
        return 0, 0, 0, 0

    start = stop = pos + 2
    while stop < end and u8(url, stop) not in (_SLASH, _QUERY, _FRAGMENT):
        if u8(url, stop) == _AT:
            if start > pos + 2:
                return 0, 0, 0, 0
            start = stop + 1
        stop += 1

    bracketed = start < stop and u8(url, start) == _OPEN
    host_end = start
    while host_end < stop and u8(url, host_end) != (_CLOSE if bracketed else _COLON):
        host_end += 1
    if bracketed:
        host_end += 1
    if host_end > stop or not _is_port(url, host_end, stop):
        return 0, 0, 0, 0
    protocol = 3 if scheme == _HTTPS else 2 if scheme == _HTTP else 1 if scheme == _FTP else 0
    return start, host_end, protocol, stop if stop < end or end == padded_end else 0


@subroutine
def _read_scheme(url: Bytes, start: int, end: int) -> tuple[int, int]:
    """The scheme as a number (its last seven bytes in lower case, or 0 for none), and the position after its colon."""
    scheme = 0
    for pos in range(start, end):
        byte = u8(url, pos)
        if byte == _COLON:
            return scheme, pos + 1
        letter = 97 <= byte | 0x20 <= 122
        if not (letter or (pos > start and (_is_digit(byte) or byte in (_PLUS, _MINUS, _DOT)))):
            break
        scheme = (scheme & 0xFFFF_FFFF_FFFF) << 8 | byte | 0x20
    return 0, end


@subroutine
def _is_port(url: Bytes, pos: int, end: int) -> bool:
    """Whether the text after the host is valid: empty, a colon alone, or a colon and a Java int of -1 or more."""
    if pos == end:
        return True
    if u8(url, pos) != _COLON:
        return False
    sign = u8(url, pos + 1) if pos + 2 < end else 0
    value = 0
    for at in range(pos + (2 if sign in (_PLUS, _MINUS) else 1), end):
        value = 10 * value + u8(url, at) - 48
        if not _is_digit(u8(url, at)) or value > (1 if sign == _MINUS else 0x7FFF_FFFF):
            return False
    return True


@subroutine
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57
