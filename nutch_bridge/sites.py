"""A site is a host or domain as a person names it. The site includes every host under that name."""

from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.errors import UsageError

LONGEST_HOSTNAME = 253
"""DNS's limit. Links on the web can have longer host names."""


def site_name(text: str) -> str:
    """The spelling that the catalog has, from a name in any case or a pasted URL."""
    text = text.strip()
    with suppress(ValueError):
        host = urlsplit(text if "://" in text else f"//{text}").hostname or ""
        name = f"[{host}]" if ":" in host else host.removeprefix("*.").strip(".")
        is_qualified = "@" in text and "://" not in text  # urlsplit would take the cluster for the host
        if 0 < len(name) <= LONGEST_HOSTNAME and set(name).isdisjoint(" ,;") and not is_qualified:
            return name
    raise UsageError(
        "a host or domain must look like example.org or https://example.org/"
    )  # not quoted, as it may hold a login


def spellings(name: str) -> set[str]:
    """Nutch keeps an international name as it was linked: in Unicode or in Punycode."""
    with suppress(UnicodeError):
        punycode = name.encode("idna")
        if not name.isascii() and not set(name).isdisjoint("ßς"):  # IDNA 2003 would give another site's name
            return {name}
        return {name, punycode.decode(), punycode.decode("idna")}
    return {name}


def is_under(hostnames: pa.Array | pa.ChunkedArray, sites: Iterable[str]) -> pa.Array | pa.ChunkedArray:
    """For each host, whether it belongs to one of the sites."""
    dotted = pc.binary_join_element_wise(".", hostnames, "")
    matches = (pc.ends_with(dotted, f".{name}") for site in sites for name in spellings(site_name(site)))
    return reduce(pc.or_, matches, pa.repeat(False, len(hostnames)))


def under(hostnames: Iterable[str], sites: Iterable[str]) -> set[str]:
    """Those of the hosts that belong to one of the sites."""
    names = pa.array(hostnames, pa.string())
    return set(names.filter(is_under(names, sites)).to_pylist())


def endings(name: str) -> list[str]:
    """A name and all the names above it: `a.example.org`, `example.org` and `org`."""
    labels = name.split(".")
    return [".".join(labels[start:]) for start in range(len(labels))]
