"""Elasticsearch and OpenSearch.

`_id` can be matched only whole. A site is therefore found by the keyword field of `id`, and the documents that lack
that field are read one by one. By default those are the ones whose URL has over 256 characters.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched

import pyarrow as pa

from nutch_bridge.nutch.hosts import hosts_of
from nutch_bridge.takedown.findings import MAX_EXAMPLES, Hit
from nutch_bridge.takedown.indexes.http import Json, SearchError, SearchServer, any_case, curl
from nutch_bridge.takedown.subjects import Matcher, Subject

_PAGE, _IDS_A_COMMAND = 5000, 100
_KEEP_SCROLL = "1m"


@dataclass
class Elastic(SearchServer):
    _unlisted: dict[Subject, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The documents of each site that lack the keyword field."""

    def size(self) -> int:
        return self._count({"match_all": {}}).held

    def has_urls(self) -> bool:
        if self._keyword and self._count({"regexp": {self._keyword: r"[a-zA-Z]+:\/.*"}}).held:
            return True
        return any(":/" in url for urls in self._without_keyword() for url in urls)

    def find(self, subjects: Sequence[Subject]) -> Iterator[tuple[Subject, Hit]]:
        for subject in subjects:
            if not subject.is_site:
                yield subject, self._count({"ids": {"values": subject.spellings}})
            elif self._keyword:
                yield subject, self._count(self._site_query(subject))
        matcher = Matcher(subjects)
        for urls in self._without_keyword() if matcher.has_sites else ():
            for site, rows in matcher.in_hosts(hosts_of(pa.array(urls, pa.string()))):
                self._unlisted[site] += (found := [urls[row] for row in rows])
                yield site, Hit(len(found), examples=found[:MAX_EXAMPLES])

    def deletion(self, subjects: Sequence[Subject]) -> str:
        urls = [url for s in subjects for url in (self._unlisted[s] if s.is_site else s.spellings)]
        queries = [self._site_query(subject) for subject in subjects if subject.is_site and self._keyword]
        queries += [{"ids": {"values": some}} for some in batched(urls, _IDS_A_COMMAND, strict=False)]
        return "\n".join(curl(f"{self.url}/_delete_by_query?refresh=true", {"query": query}) for query in queries)

    @cached_property
    def _keyword(self) -> str | None:
        fields = self.ask(f"{self.url}/_field_caps", params={"fields": "id,id.keyword"})["fields"]
        return next((name for name, types in sorted(fields.items()) if _is_keyword(types)), None)

    def _site_query(self, site: Subject) -> Json:
        return {"regexp": {self._keyword: site.pattern(any_case)}}

    def _count(self, query: Json) -> Hit:
        body = {"query": query, "size": MAX_EXAMPLES, "_source": False, "track_total_hits": True}
        reply = self.ask(f"{self.url}/_search", json=body)
        return Hit(int(reply["hits"]["total"]["value"]), examples=_ids(reply))

    def _without_keyword(self) -> Iterator[list[str]]:
        lacking = [{"exists": {"field": self._keyword}}] if self._keyword else []
        body = {"query": {"bool": {"must_not": lacking}}, "size": _PAGE, "_source": False, "sort": ["_doc"]}
        reply = self.ask(f"{self.url}/_search", params={"scroll": _KEEP_SCROLL}, json=body)
        while urls := _ids(reply):
            yield urls
            scroll = {"scroll": _KEEP_SCROLL, "scroll_id": reply["_scroll_id"]}
            reply = self.ask(f"{self.url.rpartition('/')[0]}/_search/scroll", json=scroll)


def _is_keyword(types: Json) -> bool:
    return types.keys() == {"keyword"} and bool(types["keyword"]["searchable"])


def _ids(reply: Json) -> list[str]:
    shards = reply["_shards"]
    if reply["timed_out"] or not 0 < shards["successful"] == shards["total"]:
        raise SearchError("it gave only a part of the answer")
    return [document["_id"] for document in reply["hits"]["hits"]]
