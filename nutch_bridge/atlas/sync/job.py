"""A plan under way: what every stage of writing needs."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nutch_bridge.atlas.keys import HOST, METRICS, PROCESSES, CrawlKeys, Key
from nutch_bridge.atlas.model import Types
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.pacing import send_paced
from nutch_bridge.atlas.sync.observed import Observed
from nutch_bridge.atlas.sync.plan import Action, Plan, link_state
from nutch_bridge.atlas.sync.writer import Writer, entity_body
from nutch_bridge.progress import Progress

ENTITIES_A_REQUEST = (25, 50, 100)
_PROCESS_RELATIONSHIPS = {
    "inputs": {"typeName": "dataset_process_inputs", "propagateTags": "TWO_TO_ONE"},
    "outputs": {"typeName": "process_dataset_outputs", "propagateTags": "ONE_TO_TWO"},
}


@dataclass(frozen=True)
class Job:
    plan: Plan
    names: CrawlKeys
    observed: Observed
    types: Types
    client: Client
    progress: Progress
    deadline: float = math.inf
    """The time of `time.monotonic` after which no more hosts are written."""
    postponed: set[Key] = field(default_factory=set)
    """The steps that were not begun by the deadline."""
    notes: list[str] = field(default_factory=list)
    """What the operator should know of the writes."""

    @cached_property
    def writer(self) -> Writer:
        guids = {key: stored.guid for key, stored in self.observed.items()}
        denied = {key: reason for key in self.plan if (reason := self.client.denied.get(key))}
        return Writer(self.client, guids, denied)

    @cached_property
    def _keys(self) -> dict[tuple[str, Action], list[Key]]:
        keys = defaultdict(list)
        for key, step in self.plan.items():
            keys[key.type, step.action].append(key)
        return keys

    def keys(self, type_name: str, *actions: Action) -> list[Key]:
        return [key for action in actions for key in self._keys[type_name, action]]

    def is_to_write(self, key: Key) -> bool:
        return key in self.plan and self.plan[key].action in ("created", "updated")

    def is_done(self, key: Key) -> bool:
        return key not in self.writer.rejected and key not in self.postponed

    def run(
        self,
        stage: str,
        groups: Sequence[Sequence[Key]],
        send: Callable[[list[Key]], None],
        sizes: Sequence[int] = (1,),
        *,
        can_wait: bool = True,
    ) -> list[Key]:
        """Send keys in batches, at the pace that suits the server. Those left at the deadline are postponed."""
        left = {key: None for group in groups for key in group}
        if total := len(left):
            self.progress(stage, 0, total)
        deadline = self.deadline if can_wait else math.inf
        for batch in send_paced(groups, send, sizes, lambda: self.client.retries, deadline):
            for key in batch:
                del left[key]
            self.progress(stage, total - len(left), total)
        self.postponed.update(left)
        return list(left)

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def post(self, keys: Sequence[Key], edges: dict[Key, Json] | None = None) -> None:
        """Write entities in one request. `edges` has the edge to the crawl for each host that is to carry one."""
        for key in keys:
            self._revive_links(key)

        def body(key: Key) -> Json:
            ends: Json = {end: self.writer.reference(target) for end, target in self._links_to_send(key).items()}
            if key.type in PROCESSES:  # a list would replace the datasets that people added
                ends = {} if key in self.observed else {end: [dataset] for end, dataset in ends.items()}
            if key.type == HOST and edges and key in edges:
                ends["crawls"] = [edges[key]]
            return entity_body(key, self.plan[key].item.attributes, **ends)

        self.writer.post([self.plan[key].item for key in keys], body)

    def _links_to_send(self, key: Key) -> dict[str, Key]:
        """Atlas looks up each relationship that is sent. It insists only on the one to an entity's container."""
        return {
            end: target
            for end, target in self.plan[key].item.links.items()
            if key.type not in (HOST, METRICS) or end == "host" or link_state(key, target, self.observed) != "live"
        }

    def _revive_links(self, key: Key) -> None:
        """Posting an entity does not restore a deleted relationship. Atlas takes it for the one that is named."""
        mended = ("dead", "none") if key.type in PROCESSES and key in self.observed else ("dead",)
        for end, target in self.plan[key].item.links.items():
            if link_state(key, target, self.observed) in mended and target in self.writer.guids:
                with self.writer.relationship_call(key):
                    self.client.upload_relationship(self._relationship(key, end, target))

    def _relationship(self, source: Key, end: str, target: Key) -> Json:
        ends = {key.type: self.writer.reference(key) for key in (source, target)}
        if source.type in PROCESSES:
            return _PROCESS_RELATIONSHIPS[end] | {"end1": ends[source.type], "end2": ends[target.type]}
        return next(
            {"typeName": name, "propagateTags": typedef["propagateTags"]}
            | {f"end{n}": ends[typedef[f"endDef{n}"]["type"]] for n in (1, 2)}
            for name, typedef in self.types.items()
            if {typedef.get(f"endDef{n}", {}).get("type") for n in (1, 2)} == ends.keys()
        )


def singly(keys: Iterable[Key]) -> list[Sequence[Key]]:
    """Groups of one key each."""
    return [(key,) for key in keys]
