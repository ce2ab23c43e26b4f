"""From release 2.5 on, Atlas deletes a process together with its last output, whoever wrote the process."""

from nutch_bridge.atlas.keys import CRAWL, SEEDLIST, SEGMENT
from nutch_bridge.atlas.lineage import Node, walk
from nutch_bridge.atlas.rest.graph import by_guid, neighbours
from nutch_bridge.atlas.sync.job import Job


def side_effects(job: Job) -> list[str]:
    """A sentence for each process of another writer that the plan's removals will take with them."""
    keys = [key for type_name in (CRAWL, SEEDLIST, SEGMENT) for key in job.keys(type_name, "removed")]
    if not keys or job.client.release < (2, 5):
        return []
    leaving = {job.observed[key].guid for key, step in job.plan.items() if step.action == "removed"}
    datasets = [Node(key.qualified_name, key.type, key.qualified_name, job.observed[key].guid) for key in keys]
    writers = {hop.far.guid for hop in walk(job.client, datasets, "upstream", depth=1) if hop.far.is_process}
    return [
        f"Atlas also deletes the {process['typeName']} {Node.of(process).qualified_name}, as it loses its last output."
        for process in by_guid(job.client, writers - leaving)
        if neighbours(process, "outputs") <= leaving
    ]
