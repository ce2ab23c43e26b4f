"""Apache Solr. Nutch's schema splits `host` and `url` into words, so only `id` gives exact counts."""

from collections.abc import Iterator, Sequence
from itertools import batched

from nutch_bridge.takedown.findings import MAX_EXAMPLES, Hit
from nutch_bridge.takedown.indexes.http import SearchError, SearchServer, any_case, curl
from nutch_bridge.takedown.subjects import Subject

_SETTINGS = {"wt": "json", "fl": "id", "rows": MAX_EXAMPLES, "omitHeader": "false"}
_SETTINGS |= {"defType": "lucene", "expandMacros": "false", "shards.tolerant": "false"}
_IDS_A_COMMAND = 200


class Solr(SearchServer):
    def size(self) -> int:
        return self._select("*:*").held

    def has_urls(self) -> bool:
        return self._select(r"id:/[a-zA-Z]+:\/.*/").held > 0

    def find(self, subjects: Sequence[Subject]) -> Iterator[tuple[Subject, Hit]]:
        for subject in subjects:
            if subject.is_site:
                yield subject, self._select(_site_query(subject))
            else:
                yield from ((subject, self._select("{!term f=id v=$url}", url=url)) for url in subject.spellings)

    def deletion(self, subjects: Sequence[Subject]) -> str:
        urls = [url for subject in subjects if not subject.is_site for url in subject.spellings]
        targets = [{"query": _site_query(subject)} for subject in subjects if subject.is_site]
        every = [*targets, *batched(urls, _IDS_A_COMMAND, strict=False)]
        return "\n".join(curl(f"{self.url}/update?commit=true", {"delete": target}) for target in every)

    def _select(self, query: str, **values: str) -> Hit:
        reply = self.ask(f"{self.url}/select", data=_SETTINGS | values | {"q": query})
        found = reply["response"]
        if reply["responseHeader"].get("partialResults") or not found.get("numFoundExact", True):
            raise SearchError("it gave only a part of the answer")
        return Hit(int(found["numFound"]), examples=[str(document["id"]) for document in found["docs"]])


def _site_query(site: Subject) -> str:
    return f"id:/{site.pattern(any_case)}/"
