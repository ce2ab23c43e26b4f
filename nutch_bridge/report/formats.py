"""Formats values for the page. None means unknown, and is shown as a dash, never as 0."""

from contextlib import suppress
from datetime import datetime, timedelta

from nutch_bridge.wording import plain

UNKNOWN = "\N{EN DASH}"
MAX_TEXT = 500

_MAX_DNS_NAME = 253


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value):,}"


def change(value: int) -> str:
    return f"{value:+,}".replace("-", "\N{MINUS SIGN}") if value else "0"


def size(value: float | None) -> str:
    """Bytes in decimal units: 1 kB is 1,000 B."""
    return UNKNOWN if value is None else _scaled(value, [" B", " kB", " MB", " GB", " TB", " PB", " EB"])


def abbreviated(value: int) -> str:
    """A short number for a chart's axis, such as `1.5k`."""
    return _scaled(value, ["", "k", "M", "bn", "tn"])


def _scaled(value: float, units: list[str]) -> str:
    while value >= 999.5 and units[1:]:
        value, units = value / 1000, units[1:]
    return f"{value:.3g}{units[0]}"


def share(part: int, whole: int) -> str:
    """A percentage that is never rounded down to 0% or up to 100%."""
    if not whole:
        return UNKNOWN
    text = f"{part / whole:.0%}"
    return "<1%" if text == "0%" and part else ">99%" if text == "100%" and part < whole else text


def moment(value: datetime | None) -> str:
    return UNKNOWN if value is None else f"{value:%Y-%m-%d %H:%M:%S}"


def duration(value: timedelta) -> str:
    seconds = value.total_seconds()
    if seconds < 100:
        return "<0.1 s" if seconds < 0.1 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def visible(text: str) -> str:
    """Shorten crawled text, and spell out control characters, which could hide text or reverse its direction."""
    short = text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "\N{HORIZONTAL ELLIPSIS}"
    return plain(short)


def spellings(hostname: str) -> list[str]:
    """A host's name and, for an international name, its other spelling: Unicode or `xn--`."""
    other = hostname
    if len(hostname) <= _MAX_DNS_NAME and ("xn--" in hostname or not hostname.isascii()):
        with suppress(UnicodeError):
            other = ".".join(map(_respelled, hostname.split(".")))
    return [visible(name) for name in dict.fromkeys([hostname, other])]


def _respelled(label: str) -> str:
    # Python's `idna` codec follows the standard of 2003, which refuses names such as xn--strae-oqa.
    if label.startswith("xn--"):
        return label[4:].encode().decode("punycode")
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
