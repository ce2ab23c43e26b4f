"""What it takes for a steward's classification on a site to reach every crawl that holds the site.

Atlas passes a classification only along relationships. So a crawl must be linked to a classified host even if host
selection would leave it out, and the two spellings of an international name must be linked to each other.
"""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.atlas.keys import DOMAIN, HOST, SPELLINGS, CrawlKeys, Key
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.graph import named, neighbours
from nutch_bridge.atlas.rest.search import search, short_name, where
from nutch_bridge.atlas.sync.desired import Item
from nutch_bridge.atlas.sync.observed import Observed, look_up
from nutch_bridge.atlas.sync.plan import Plan, Step
from nutch_bridge.sites import spellings

_HAS_A_TAG = [where(name, "not_null") for name in ("__classificationNames", "__propagatedClassificationNames")]


def classified_hosts(client: Client, names: CrawlKeys, published: pa.Table, left_out: pa.Table) -> list[str]:
    """The left-out hosts that must be added: each that is classified, and one for each classified domain."""
    if not len(left_out):
        return []
    hosts, domains = (_classified(client, type_name, names.cluster) for type_name in (HOST, DOMAIN))
    added = left_out["hostname"].filter(pc.is_in(left_out["hostname"], pa.array(hosts, pa.string()))).to_pylist()
    unreached = pa.array(domains - set(published["domain"].to_pylist()), pa.string())
    members = left_out.filter(pc.is_in(left_out["domain"], unreached)).sort_by("url_count")
    largest = dict(zip(members["domain"].to_pylist(), members["hostname"].to_pylist(), strict=True))
    return sorted({*added, *largest.values()})


def _classified(client: Client, type_name: str, cluster: str) -> set[str]:
    headers = (header for header in search(client, type_name, *_HAS_A_TAG) if header.get("classificationNames"))
    return {other for header in headers if (name := short_name(header, cluster)) for other in spellings(name)}


def spelling_links(client: Client, names: CrawlKeys, plan: Plan, types: Collection[str]) -> tuple[Plan, Observed]:
    """A step for each planned host or domain whose other spelling is in Atlas or planned too, and those in Atlas."""
    pairs = set(_pairs(names, [key for key in plan if SPELLINGS.get(key.type) in types]))
    found = look_up(client, {key for pair in pairs for key in pair if key not in plan})
    pairs = {pair for pair in pairs if all(key in plan or key in found for key in pair)}
    old = [unicode for unicode, _ in pairs if unicode in found or plan[unicode].action != "created"]
    linked = {
        Key(kind, entity["attributes"]["qualifiedName"])
        for kind in SPELLINGS
        for entity in named(client, kind, (key.qualified_name for key in old if key.type == kind))
        if neighbours(entity, "punycodeSpelling")
    }
    steps = {}
    for unicode, punycode in sorted(pairs):
        key = unicode.as_type(SPELLINGS[unicode.type])
        item = Item(key, {}, {"end1": unicode, "end2": punycode})
        steps[key] = Step("unchanged" if unicode in linked else "created", item)
    return steps, found


def _pairs(names: CrawlKeys, keys: list[Key]) -> Iterator[tuple[Key, Key]]:
    """The Unicode and the Punycode key of each international name."""
    for key in keys:
        name = key.qualified_name.removesuffix(f"@{names.cluster}")
        if not name.isascii() or "xn--" in name:
            both = {other: Key(key.type, f"{other}@{names.cluster}") for other in spellings(name)}
            yield from ((both[one], both[other]) for one in both for other in both if other.isascii() > one.isascii())
