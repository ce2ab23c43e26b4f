"""The domain of a host, as Nutch 1.21 and later define it: one label and an ICANN suffix.

A kernel applies the rules, since asking the suffix list's library about every host takes longer than the scan.
"""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from publicsuffixlist import PSLFILE

from nutch_bridge.kernels.jit import Bytes, kernel, scratch, subroutine, wide
from nutch_bridge.kernels.memory import u8
from nutch_bridge.kernels.string_index import ABSENT, Slots, StringIndex, locate
from nutch_bridge.kernels.strings import Positions, gather, layout_of

# The kinds of rule in the suffix list, as in `co.uk`, `*.ck` and `!www.ck`.
_SUFFIX, _WILDCARD, _EXCEPTION = 1, 2, 4
_DOT = ord(".")


def domains_of(hosts: pa.StringArray) -> pa.StringArray:
    """Each host's domain. An IP address, a bare suffix or a name with an unlisted suffix is its own domain."""
    text, offsets = layout_of(hosts)
    endings, rules = _endings()
    starts = scratch(len(hosts), np.int32)
    _find_domains(text, offsets, rules, starts, *endings.table)
    return gather(text, starts, offsets[1:]).view(pa.string())


@cache
def suffix_list_digest() -> str:
    """Changes when the public suffix list does, which may move hosts to other domains."""
    return hashlib.sha256(Path(PSLFILE).read_bytes()).hexdigest()


@kernel
def _find_domains(
    text: Bytes,
    offsets: Positions,
    rules: Bytes,
    starts: Positions,
    slots: Slots,
    known: Bytes,
    known_offsets: Positions,
) -> None:
    """Try ever longer endings of each host, as long as the list mentions them."""
    for index in range(len(starts)):
        start, end = wide(offsets[index]), wide(offsets[index + 1])
        suffix, ending, rule, number = start, end + 1, 0, 0
        while ending > start and number != ABSENT and not rule & _EXCEPTION:
            is_wild, ending = rule & _WILDCARD, _label_before(text, start, ending)
            number = locate(text, ending, end - ending, slots, known, known_offsets)[0]
            rule = 0 if number == ABSENT else rules[number]
            if is_wild or rule & _SUFFIX:
                suffix = ending
        starts[index] = ending if rule & _EXCEPTION else _domain_start(text, start, suffix)


@subroutine
def _label_before(text: Bytes, start: int, pos: int) -> int:
    """The start of the label that ends just before `pos`."""
    pos -= 1
    while pos > start and u8(text, pos - 1) != _DOT:
        pos -= 1
    return pos


@subroutine
def _domain_start(text: Bytes, start: int, suffix: int) -> int:
    """The start of the label before the suffix. As in Nutch, a host with an empty label is its own domain."""
    domain = pos = suffix
    while pos > start:
        label = _label_before(text, start, pos)
        if label == pos - 1:
            return start
        domain, pos = label if pos == suffix else domain, label
    return domain


@cache
def _endings() -> tuple[StringIndex, Bytes]:
    """Every ending of an ICANN rule, and its kinds of rule. A non-ASCII ending is also listed in Punycode."""
    icann = Path(PSLFILE).read_text("utf-8").partition("===END ICANN DOMAINS===")[0]
    lines = [line for line in icann.splitlines() if line and not line.startswith("//")]
    lines += [".".join(map(_punycode, line.split("."))) for line in lines if not line.isascii()]
    rules: dict[str, int] = {}
    for line in lines:
        name = line.lstrip("!*.")
        rules[name] = rules.get(name, 0) | {"!": _EXCEPTION, "*": _WILDCARD}.get(line[0], _SUFFIX)
        while (name := name.partition(".")[2]) and name not in rules:
            rules[name] = 0
    return StringIndex(pa.array(rules.keys(), pa.string())), np.fromiter(rules.values(), np.uint8)


@cache
def _punycode(label: str) -> str:
    return label if label.isascii() else "xn--" + label.encode("punycode").decode()
