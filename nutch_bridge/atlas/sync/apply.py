"""Carries out a plan, in an order that lets the next run finish it from any point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from nutch_bridge.atlas.errors import ForbiddenError
from nutch_bridge.atlas.keys import (
    CRAWL,
    DATASET,
    DOMAIN,
    EDGE,
    HOST,
    INDEX,
    KINDS,
    METRICS,
    PROCESSES,
    SEEDLIST,
    SEGMENT,
    SPELLINGS,
    CrawlKeys,
    Key,
)
from nutch_bridge.atlas.model import Types
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync import edges
from nutch_bridge.atlas.sync.desired import UNFINISHED
from nutch_bridge.atlas.sync.observed import Observed, look_up
from nutch_bridge.atlas.sync.plan import Action, Plan, count_changes, link_state, writes
from nutch_bridge.atlas.sync.readback import shortfalls
from nutch_bridge.atlas.sync.writer import Writer, batches, entity_body
from nutch_bridge.errors import AtlasError
from nutch_bridge.progress import Progress

_ENTITIES_A_CALL = 50
"""Atlas's cost grows with the square of a batch."""
_REMOVALS_A_LIST = 1000
_NAMED_REJECTIONS = 20
_CRAWL_FIRST = ("name", "crawlId", "clusterName", "lastChangeTime")
_PROCESS_RELATIONSHIPS = {
    "inputs": {"typeName": "dataset_process_inputs", "propagateTags": "TWO_TO_ONE"},
    "outputs": {"typeName": "process_dataset_outputs", "propagateTags": "ONE_TO_TWO"},
}


@dataclass(frozen=True)
class Job:
    """A plan for one crawl, and all that is needed to carry it out."""

    plan: Plan
    names: CrawlKeys
    observed: Observed
    types: Types
    writer: Writer
    progress: Progress

    @classmethod
    def of(
        cls, plan: Plan, names: CrawlKeys, observed: Observed, types: Types, client: Client, progress: Progress
    ) -> "Job":
        guids = {key: stored.guid for key, stored in observed.items()}
        return cls(plan, names, observed, types, Writer(client, guids), progress)

    @property
    def crawl(self) -> Key:
        return self.names.crawl

    @property
    def _can_nest(self) -> bool:
        return self.writer.client.takes_nested_relationships

    @cached_property
    def _edge_count(self) -> int:
        """The most that the crawl has at any point."""
        return sum(key.type == EDGE for key in self.plan.keys() | self.observed.keys())

    def apply(self) -> None:
        """The time of the change goes first, to stand even if the run is killed. The totals go last."""
        step = self.plan.get(self.crawl)  # a removal may be of orphans alone
        action, attributes = (step.action, step.item.attributes) if step else ("unchanged", {})
        opening = {name: attributes[name] for name in _CRAWL_FIRST if name in attributes}
        opening |= {"coverage": UNFINISHED} if "coverage" in attributes else {}
        if action in ("created", "updated"):
            self._write_crawl(opening)
        for type_name in (SEEDLIST, SEGMENT):
            self._write_entities(type_name)
        domains = self._keys(DOMAIN, "updated") if self._can_nest else self._keys(DOMAIN, "created", "updated")
        self._each("Writing domains", domains, _ENTITIES_A_CALL, self._post)
        old_hosts = [key for key in self._keys(EDGE, "created") if key.as_type(HOST) in self.observed]
        standing = sum(key.type == EDGE for key in self.observed)  # those that are added here keep their places
        size = edges.links_a_call(len(old_hosts))
        self._each("Linking hosts", old_hosts, size, partial(self._link, standing=standing))
        self._each("Writing hosts", self._keys(HOST, "created", "updated"), _ENTITIES_A_CALL, self._post_hosts)
        self._each("Updating host edges", self._keys(EDGE, "updated"), 1, self._update_edges)
        for type_name in SPELLINGS.values():
            self._each("Linking spellings", self._keys(type_name, "created"), 1, self._link_spellings)
        for type_name in (METRICS, INDEX, DATASET, *PROCESSES):
            self._write_entities(type_name)
        self._remove()
        if action in ("created", "updated"):
            self._write_crawl(attributes)
        if not self.writer.client.confirms_writes and writes(self.plan):
            self._read_back()
        if "coverage" in opening and any(self.plan[key].action == "created" for key in self.writer.rejected):
            self._write_crawl(opening)

    def result(self, *, dry_run: bool) -> SyncResult:
        """The plan, less whatever Atlas has rejected."""
        rejected, guid = self.writer.rejected, self.writer.guids.get(self.crawl)
        undone = [f"{key.type} {key.qualified_name} is not up to date. {why}" for key, why in rejected.items()]
        if len(undone) > _NAMED_REJECTIONS:
            undone[_NAMED_REJECTIONS:] = [f"{len(undone) - _NAMED_REJECTIONS:,} more are not up to date."]
        return SyncResult(
            count_changes({key: step for key, step in self.plan.items() if key not in rejected}),
            self.writer.client.page_of(guid) if guid else None,
            undone=tuple(undone),
            dry_run=dry_run,
        )

    def _read_back(self) -> None:
        """What is there overrules the replies: one may have refused the replay of a write that had landed."""
        rejected = self.writer.rejected
        found = shortfalls(self.writer.client, self.names, self.plan, self.progress)
        reasons = {key: rejected.get(key, reason) for key, reason in found.items()}
        rejected.clear()
        rejected.update(reasons)

    def _remove(self) -> None:
        """The crawl goes last, because it is how a later run finds the rest."""
        leaving = {name: self._keys(name, "removed") for name in (*PROCESSES, METRICS, EDGE, SEGMENT, SEEDLIST, CRAWL)}
        try:
            for name, keys in leaving.items():
                send, size = (self._unlink, _REMOVALS_A_LIST) if name == EDGE else (self._delete, _ENTITIES_A_CALL)
                self._each(f"Removing {KINDS[name]}", keys, size, send)
        except ForbiddenError as error:  # Atlas's stock steward role may write but not delete
            if self.crawl not in self.plan or leaving[CRAWL]:
                raise
            left = (key for keys in leaving.values() for key in keys if key in self.writer.guids)
            self.writer.rejected.update(dict.fromkeys(left, str(error)))

    def _delete(self, keys: Sequence[Key]) -> None:
        self.writer.client.delete_entity([self.writer.guids[key] for key in keys])
        self.writer.forget(keys)

    def _write_crawl(self, attributes: Json) -> None:
        self.writer.post([self.plan[self.crawl].item], lambda key: entity_body(key, attributes))
        if reason := self.writer.rejected.get(self.crawl):
            raise AtlasError(f"The crawl {self.crawl.qualified_name} could not be written. {reason}")

    def _write_entities(self, type_name: str) -> None:
        keys = self._keys(type_name, "created", "updated")
        self._each(f"Writing {KINDS[type_name]}", keys, _ENTITIES_A_CALL, self._post)

    def _post(self, keys: Sequence[Key]) -> None:
        for key in keys:
            self._revive_links(key)
        self.writer.post([self.plan[key].item for key in keys], self._body)

    def _post_hosts(self, keys: Sequence[Key]) -> None:
        # A large import takes minutes. Posting as new a host that was made meanwhile would delete its edges.
        created_meanwhile = look_up(self.writer.client, (key for key in keys if key not in self.observed))
        self.writer.guids.update({key: stored.guid for key, stored in created_meanwhile.items()})
        # A new domain goes with its hosts, which spares Atlas indexing it a second time.
        domains = dict.fromkeys(self.plan[key].item.links["domain"] for key in keys)
        self._post([*(key for key in domains if key not in self.writer.guids), *keys])
        unlinked = created_meanwhile if self._can_nest else [key for key in keys if key not in self.observed]
        self._link([key.as_type(EDGE) for key in unlinked], self._edge_count)
        for key in keys:
            self.writer.reject_if_missing(key.as_type(EDGE), [key])  # a new host that was rejected has no edge either

    def _body(self, key: Key) -> Json:
        item, reference = self.plan[key].item, self.writer.reference
        ends: Json = {end: reference(target) for end, target in item.links.items()}
        if key.type in PROCESSES:  # a list would replace the datasets that people added
            ends = {} if key in self.observed else {end: [dataset] for end, dataset in ends.items()}
        if key.type == HOST and key not in self.writer.guids and self._can_nest:
            ends["crawls"] = [edges.inline_edge(reference(self.crawl), self.plan[key.as_type(EDGE)].item)]
        return entity_body(key, item.attributes, **ends)

    def _revive_links(self, key: Key) -> None:
        """Atlas takes a deleted relationship for the one that an entity names, and changes nothing."""
        mended = ("dead", "none") if key.type in PROCESSES and key in self.observed else ("dead",)
        for end, target in self.plan[key].item.links.items():
            if link_state(key, target, self.observed) in mended and target in self.writer.guids:
                with self.writer.relationship_call(key):
                    self.writer.client.upload_relationship(self._relationship(key, end, target))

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

    def _link(self, keys: Sequence[Key], standing: int) -> None:
        edges.link_hosts(self.writer, self.crawl, [self.plan[key].item for key in keys], standing)

    def _unlink(self, keys: Sequence[Key]) -> None:
        edges.unlink_hosts(self.writer, self.crawl, keys, self._edge_count)
        self.writer.forget(keys)

    def _update_edges(self, keys: Sequence[Key]) -> None:
        for key in keys:
            edges.update_edge(self.writer, self.plan[key].item)

    def _link_spellings(self, keys: Sequence[Key]) -> None:
        for key in keys:
            self.writer.reject_if_missing(key, (ends := self.plan[key].item.links).values())
            if key not in self.writer.rejected:
                references = {end: self.writer.reference(target) for end, target in ends.items()}
                with self.writer.relationship_call(key):
                    self.writer.client.upload_relationship({"typeName": key.type, "propagateTags": "BOTH"} | references)

    def _keys(self, type_name: str, *actions: Action) -> list[Key]:
        return [key for key, step in self.plan.items() if key.type == type_name and step.action in actions]

    def _each(self, stage: str, keys: list[Key], size: int, send: Callable[[Sequence[Key]], None]) -> None:
        done = 0
        for batch in batches(keys, size):
            self.progress(stage, done, len(keys))
            send(batch)
            done += len(batch)
        if keys:
            self.progress(stage, done, len(keys))
