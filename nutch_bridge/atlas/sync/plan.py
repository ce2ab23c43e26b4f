"""The difference between what Atlas should hold and what it does, as steps."""

import math
import struct
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from nutch_bridge.atlas.keys import EDGE, HOST, KINDS, PROCESSES, Key
from nutch_bridge.atlas.result import Change
from nutch_bridge.atlas.sync.desired import EDGE_ATTRIBUTES, Attributes, Item
from nutch_bridge.atlas.sync.observed import MERGING, Observed, Stored
from nutch_bridge.catalog.metrics import Metric

Action = Literal["created", "updated", "removed", "unchanged"]

_SAMPLES = 5
_FIRST_FETCH = "firstFetchTime"
_FLOAT_EPSILON = 1e-8
"""Atlas takes two floats that are closer than this for equal, and skips the write."""


@dataclass(frozen=True)
class Step:
    action: Action
    item: Item
    """With the attributes to send. None clears one."""


Plan = dict[Key, Step]


def diff(desired: Iterable[Item], observed: Observed, leaving: Collection[Key]) -> Plan:
    plan = {item.key: _step(item, observed) for item in desired}
    return plan | {key: _departure(key, observed) for key in leaving}


def writes(plan: Plan) -> bool:
    return any(step.action != "unchanged" for step in plan.values())


def link_state(source: Key, target: Key, observed: Observed) -> Literal["live", "dead", "none"]:
    """The state of the relationship between two entities."""
    if source not in observed or target not in observed:
        return "none"
    hub, spoke = (source, target) if source.type in PROCESSES else (target, source)
    neighbours = observed[hub].neighbours
    if neighbours is None:  # metrics and their host, which are deleted together
        return "live"
    if observed[spoke].guid not in neighbours:
        return "none"
    return "live" if neighbours[observed[spoke].guid] else "dead"


def count_changes(plan: Plan) -> dict[str, Change]:
    changes = {}
    for type_name, kind in KINDS.items():
        if steps := [step for key, step in plan.items() if key.type == type_name]:
            changes[kind] = change_of([(step.action, step.item.key.qualified_name) for step in steps])
    return changes


def change_of(outcomes: list[tuple[Action, str]]) -> Change:
    names = {action: sorted(name for done, name in outcomes if done == action) for action in get_args(Action)}
    samples = {action: found[:_SAMPLES] for action, found in names.items() if found}
    return Change(**{action: len(found) for action, found in names.items()}, samples=samples)


def _step(item: Item, observed: Observed) -> Step:
    known = {name: value for name, value in item.attributes.items() if value is not None}
    stored = observed.get(item.key)
    if stored is None:
        return Step("created", replace(item, attributes=known))
    if item.key.type == HOST:
        attributes = _shared(known, stored)
    else:
        attributes = known | _cleared(item, stored)
        for name in item.inexact.keys() & attributes.keys():
            if not _goes_further(item.inexact[name], attributes[name], stored.attributes.get(name)):
                del attributes[name]
        if 0 < (stored.attributes.get(_FIRST_FETCH) or 0) < (attributes.get(_FIRST_FETCH) or math.inf):
            attributes.pop(_FIRST_FETCH, None)  # its segment is deleted, and another machine saw it
    is_current = all(_same(value, stored.attributes.get(name)) for name, value in attributes.items())
    is_current &= not stored.attributes.get("qualifiedName", "").endswith(MERGING)
    is_linked = all(link_state(item.key, target, observed) == "live" for target in item.links.values())
    return Step("unchanged" if is_current and is_linked else "updated", replace(item, attributes=attributes))


def _goes_further(metric: Metric, bound: Any, stored: Any) -> bool:
    """Whether a value from a part of the crawl says more than the stored one, which may be from all of it."""
    if bound is None or not stored:
        return bound is not None
    return metric.merge is not None and bool(bound < stored if metric.merge == "min" else bound > stored)


def _shared(host: Attributes, stored: Stored) -> Attributes:
    """A host keeps the best protocol that any crawl has seen, or the crawls would keep overwriting each other."""
    if host.get("protocol", "") < (stored.attributes.get("protocol") or ""):  # ftp, then http, then https
        return {name: value for name, value in host.items() if name != "protocol"}
    return host


def _cleared(item: Item, stored: Stored) -> Attributes:
    """The stored values to clear. An entity cannot hold an unknown number or date, and has 0 instead."""
    empty = (None,) if item.key.type == EDGE else (None, 0)
    unknown = (name for name, value in item.attributes.items() if value is None)
    return {name: None for name in unknown if stored.attributes.get(name) not in empty}


def _departure(key: Key, observed: Observed) -> Step:
    attributes = observed[key].attributes
    if key.type == EDGE and any(value for name, value in attributes.items() if name not in EDGE_ATTRIBUTES):
        # The index still holds pages of this host, and the index writer's record of that stays.
        return _step(Item(key, dict.fromkeys(EDGE_ATTRIBUTES)), observed)
    return Step("removed", Item(key, {}))


def _same(ours: Any, stored: Any) -> bool:
    if isinstance(ours, float) and isinstance(stored, int | float):
        ours, stored = struct.unpack("2f", struct.pack("2f", ours, stored))  # Atlas keeps 32 bits
        return bool(abs(ours - stored) < _FLOAT_EPSILON)
    return bool(ours == stored)
