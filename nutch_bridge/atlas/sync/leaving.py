"""An index keeps its pages when a host leaves the crawl, or when the crawl stops feeding it.

So before either link is removed, Atlas gets a record of the hosts that the index may still hold, and the index gets
their classifications as its own. Nothing in Atlas can tell when the pages are gone, so only a person removes those.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from nutch_bridge.atlas.keys import CRAWL, EDGE, FORMER_HOLDING, INDEX_PROCESS, METRICS, Key
from nutch_bridge.atlas.lineage import Node, walk
from nutch_bridge.atlas.rest.client import Json
from nutch_bridge.atlas.rest.graph import by_guid, linked, neighbours, own_classifications
from nutch_bridge.atlas.sync.former import record
from nutch_bridge.atlas.sync.job import Job
from nutch_bridge.atlas.sync.observed import key_of
from nutch_bridge.atlas.sync.plan import Action
from nutch_bridge.atlas.sync.writer import unless_done
from nutch_bridge.errors import AtlasError

_TAG_PARTS = ("typeName", "attributes", "validityPeriods")


def prepare_to_leave(job: Job) -> dict[Key, list[Json]]:
    """Returns the relationships by which each leaving entity passes on a classification."""
    left, undeclared = _hostnames(job, "removed"), job.keys(INDEX_PROCESS, "removed")
    if not (left or undeclared) or not job.client.propagates_tags:
        return {}
    cut = _outputs(job, undeclared)
    fed = cut | _outputs(job, job.keys(INDEX_PROCESS, "created", "updated", "unchanged"))
    crawls = by_guid(job.client, _guids(job, [job.names.crawl]), related=False)
    fed |= {hop.far.guid for hop in walk(job.client, map(Node.of, crawls), "downstream", 1) if not hop.far.is_process}
    if FORMER_HOLDING in job.types:
        record(job.client, job.names, left, fed)
        record(job.client, job.names, _hostnames(job, "created", "updated", "unchanged") - left if cut else (), cut)

    has_tags = any(crawl.get("classifications") for crawl in crawls)
    metrics = by_guid(job.client, _guids(job, job.keys(METRICS, "removed") if has_tags else []), related=False)
    tagged = by_guid(job.client, (entity["guid"] for entity in metrics if entity.get("classifications")))
    _hand_over(job, tagged, fed)
    _hand_over(job, crawls, fed if job.keys(CRAWL, "removed") else cut)
    processes = by_guid(job.client, _guids(job, undeclared if has_tags else []))
    return {key_of(entity): _passing_on(entity) for entity in (*tagged, *processes)}


@contextmanager
def without_propagation(job: Job, relationships: Sequence[Json]) -> Iterator[None]:
    """For a deletion. Atlas would otherwise leave the classifications downstream, where nobody can remove them."""

    def update(change: Json) -> None:
        for relationship in relationships:
            with unless_done():
                job.client.update_relationship(relationship | change)

    update({"propagateTags": "NONE"})
    try:
        yield
    except AtlasError:
        update({})
        raise


def _passing_on(entity: Json) -> list[Json]:
    end, direction = ("crawl", "TWO_TO_ONE") if entity["typeName"] == METRICS else ("outputs", "ONE_TO_TWO")
    return [
        {"guid": link["relationshipGuid"], "typeName": link["relationshipType"], "propagateTags": direction}
        for link in linked(entity, end)
    ]


def _hostnames(job: Job, *actions: Action) -> set[str]:
    names = {key.qualified_name for key in job.keys(EDGE, *actions)}
    prefix = f"{job.names.crawl_id}/"
    names |= {key.qualified_name.removeprefix(prefix) for key in job.keys(METRICS, *actions)}
    return {name.removesuffix(f"@{job.names.cluster}") for name in names}


def _guids(job: Job, keys: Collection[Key]) -> list[str]:
    return [job.writer.guids[key] for key in keys if key in job.writer.guids]


def _outputs(job: Job, processes: Collection[Key]) -> set[str]:
    return {guid for process in by_guid(job.client, _guids(job, processes)) for guid in neighbours(process, "outputs")}


def _hand_over(job: Job, carriers: list[Json], datasets: set[str]) -> None:
    """Put on each dataset the classifications that these entities pass on, unless it has them as its own."""
    tags = {tag["typeName"]: tag for e in carriers for tag in e.get("classifications") or () if tag.get("propagate")}
    for dataset in by_guid(job.client, datasets if tags else (), related=False):
        if new := sorted(tags.keys() - {tag["typeName"] for tag in own_classifications(dataset)}):
            copies = [{part: tags[name].get(part) for part in _TAG_PARTS} | {"propagate": True} for name in new]
            job.client.call("POST", f"/v2/entity/guid/{dataset['guid']}/classifications", json=copies)
            job.notes.append(
                f"{Node.of(dataset).qualified_name} keeps {', '.join(new)} as its own, since it may still hold the "
                "pages. Remove that in Atlas when `nutch-bridge verify-gone` finds none."
            )
