"""What a page says in its headers and meta tags about indexing, AI use and its language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.hadoop.records import Records
from nutch_bridge.kernels.jit import Rows
from nutch_bridge.kernels.strings import texts

Agents = frozenset[str] | None
"""The names that a crawler answers to, in lower case. None if they are unknown."""

NOINDEX, AI_OPT_OUT = "noindex", "ai_opt_out"

_ROBOTS_HEADER, _TDM = "x-robots-tag", "tdm-reservation"
_MEANINGS = {"noindex": NOINDEX, "none": NOINDEX, "noai": AI_OPT_OUT, "noimageai": AI_OPT_OUT}
_RULES_WITH_VALUES = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")
_PREFIX = re.compile(r"\s*([a-z*][\w.*-]*)\s*:")
_LIKE_AN_AGENT = re.compile("bot|crawl|spider|nutch")
_LANGUAGE_NAMES = pa.array(["language", "content-language"])
_PRIMARY_TAG = r"^\s*(?P<tag>[a-z]{2,3})(?:[-_,;\s]|$)"
_BEFORE_1_15 = re.compile(r"/part-\d+/data$")
"""Up to 1.12, Nutch's HTML parser kept no meta tags. Only the name of a part shows that it may be that old."""


@dataclass(frozen=True)
class Signals:
    """The headers and tags of a batch of pages."""

    records: Records
    properties: Rows

    def verdicts(self, agents: Agents) -> dict[str, pa.BooleanArray]:
        """Whether each page has each signal. Null if it depends on an unknown agent, or on tags that Nutch lost."""
        is_set = {signal: np.zeros(len(self.records), bool) for signal in (NOINDEX, AI_OPT_OUT)}
        is_open = {
            signal: np.full(len(self.records), bool(_BEFORE_1_15.search(self.records.path))) for signal in is_set
        }
        for record, is_tag, name, value in self.statements():
            for signal, agent in _rules(is_tag, name, value):
                is_set[signal][record] |= agent is None or agent in (agents or ())
                is_open[signal][record] |= agents is None
        return {signal: pa.array(found, mask=is_open[signal] & ~found) for signal, found in is_set.items()}

    def statements(self) -> Iterator[tuple[int, bool, str, str]]:
        """Each header or tag that has a rule for some agent: its record, whether it is a tag, its name and value."""
        names = self._lower(self.properties, "name")
        rows = self.properties[self.properties["is_tag"].astype(bool) | _among(names, _ROBOTS_HEADER, _TDM)]
        names, values = self._lower(rows, "name"), self._lower(rows)
        hits = _among(names, _TDM) | np.asarray(pc.match_substring_regex(values, "|".join(_MEANINGS)))
        columns = rows["record"][hits].tolist(), rows["is_tag"][hits].astype(bool).tolist()
        found = zip(*columns, names.filter(hits).to_pylist(), values.filter(hits).to_pylist(), strict=True)
        return (statement for statement in found if _rules(*statement[1:]))

    def languages(self) -> pa.StringArray:
        """Each page's primary language tag: what Nutch identified, else what a tag says, else what a header says."""
        ranks = pc.index_in(self._lower(self.properties, "name"), _LANGUAGE_NAMES).fill_null(-1).to_numpy()
        is_said = (ranks == 1) | ((ranks == 0) & (self.properties["is_tag"] == 1))
        rows = self.properties[is_said]
        rows = rows[np.lexsort((-rows["is_tag"], ranks[is_said]))]
        tags = pc.struct_field(pc.extract_regex(self._lower(rows), _PRIMARY_TAG), 0)
        owners = pa.array(rows["record"]).filter(tags.is_valid())
        return tags.drop_null().take(pc.index_in(np.arange(len(self.records), dtype=np.int32), owners))

    def _lower(self, rows: Rows, field: str = "") -> pa.StringArray:
        return pc.ascii_lower(texts(self.records.values, rows, field))


def agents_of(name: str | None, others: str | None) -> Agents:
    """From the settings `http.agent.name` and `http.robots.agents`."""
    return frozenset(agent.strip().lower() for agent in f"{name},{others or ''}".split(",")) if name else None


def _among(names: pa.StringArray, *wanted: str) -> Rows:
    return np.asarray(pc.is_in(names, pa.array(wanted)))


@lru_cache(1024)
def _rules(is_tag: bool, name: str, value: str) -> tuple[tuple[str, str | None], ...]:
    """The signals in a header or tag, each with the agent that it is meant for, or None for every agent."""
    if name == _TDM:
        return ((AI_OPT_OUT, None),) if value.strip() == "1" else ()
    rules, agent = [], None if name in ("robots", _ROBOTS_HEADER) else name
    for rule in value.split(","):
        if not is_tag and (prefix := _PREFIX.match(rule)) and prefix[1] not in _RULES_WITH_VALUES:
            agent, rule = None if prefix[1] == "*" else prefix[1], rule[prefix.end() :]
        words = [] if ":" in rule else rule.replace(";", " ").split()
        # Any meta tag could be named after an agent, but `none` is also a common word and a common setting.
        if is_tag and agent and not _LIKE_AN_AGENT.search(agent):
            words = [word for word in words if word != "none"]
        rules += [(_MEANINGS[word], agent) for word in words if word in _MEANINGS]
    return tuple(rules)
