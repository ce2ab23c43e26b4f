"""Reads a crawl back after writing, for a server whose replies are not known to prove a write."""

from nutch_bridge.atlas.keys import EDGE, CrawlKeys, Key
from nutch_bridge.atlas.rest.client import Client
from nutch_bridge.atlas.sync.observed import Observed, look_up, observe_crawl
from nutch_bridge.atlas.sync.plan import Plan, Step, diff
from nutch_bridge.progress import Progress


def shortfalls(client: Client, names: CrawlKeys, plan: Plan, progress: Progress) -> dict[Key, str]:
    """The steps whose outcome cannot be read back, and how that shows."""
    found = observe_crawl(client, names, progress)
    found |= look_up(client, (key for key in plan if key not in found and key.type != EDGE), progress)
    return {key: reason for key, step in plan.items() if (reason := _shortfall(key, step, found))}


def _shortfall(key: Key, step: Step, found: Observed) -> str | None:
    if step.action == "removed":
        return "It is still there when read back." if key in found else None
    match diff([step.item], found, ())[key].action:
        case "created":
            return "It is missing when read back."
        case "updated" if key.type == EDGE:
            return "It has other values when read back. If edges cannot hold any here, use --no-edge-metrics."
        case "updated":
            return "It has other values or relationships when read back."
    return None
