"""From the targets that a file of terms names to the crawls, hosts and domains in Atlas."""

from collections.abc import Sequence

from nutch_bridge.atlas.keys import CRAWL, DOMAIN, HOST, CrawlKeys, Key
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.rest.graph import linked, named
from nutch_bridge.errors import UsageError
from nutch_bridge.sites import endings, site_name, under

_TYPES = {"crawl": CRAWL, "host": HOST, "domain": DOMAIN}


def in_scope(
    client: Client, keys: set[Key], crawl_ids: Sequence[str], domains: Sequence[str], cluster: str
) -> set[Key]:
    """The keys that belong to one of the crawls, if any are given, and to one of the domains, if any are given."""
    if crawl_ids:
        keys = keys & {key for crawl_id in crawl_ids for key in _members(client, CrawlKeys(crawl_id, cluster))}
    if domains:
        names = {key: key.qualified_name.removesuffix(f"@{cluster}") for key in keys if key.type != CRAWL}
        inside = under(list(names.values()), domains)
        keys = {key for key, name in names.items() if name in inside}
    return keys


def readings(target: str, cluster: str) -> list[Key]:
    """All that `host:example.org`, `example.org` or `example.org@primary` can mean."""
    kind, colon, name = target.partition(":")
    if colon and (type_name := _TYPES.get(kind.strip().lower())):
        types = [type_name]
    else:
        types, name = list(_TYPES.values()), target
    name = name.strip().removesuffix(f"@{cluster}")
    try:
        site = site_name(name)
    except UsageError:
        types, site = [type_name for type_name in types if type_name == CRAWL], ""
    return [Key(type_name, f"{name if type_name == CRAWL else site}@{cluster}") for type_name in types]


def existing(client: Client, keys: set[Key]) -> dict[Key, str]:
    """The guid of each key that exists in Atlas."""
    return {
        Key(type_name, entity["attributes"]["qualifiedName"]): entity["guid"]
        for type_name in _TYPES.values()
        for entity in named(client, type_name, (k.qualified_name for k in keys if k.type == type_name), related=False)
    }


def written(key: Key) -> str:
    """A target in its unambiguous form, such as `host:example.org`."""
    return f"{key.type.removeprefix('nutch_')}:{key.qualified_name.rpartition('@')[0]}"


def _members(client: Client, names: CrawlKeys) -> set[Key]:
    """A crawl, its hosts, and all that could be their domains."""
    crawls = named(client, CRAWL, [names.crawl.qualified_name])
    if not crawls:
        raise UsageError(f"Atlas has no crawl {names.crawl.qualified_name}")
    hosts = [entry["displayText"] for entry in linked(crawls[0], "hosts")]
    return {names.crawl, *map(names.host, hosts), *(names.domain(name) for host in hosts for name in endings(host))}
