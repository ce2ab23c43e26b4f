"""The hosts that an operator should look at, and the rule that picks each."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.report.hosts import largest

MAX_LISTED = 6
SLOW_MS = 1_000


@dataclass(frozen=True)
class Trouble:
    title: str
    rule: str
    unit: str | None
    """Of a host's `value`. None is a number of its `tried` URLs."""
    needs: str
    """What the rule must know of a host, in the plural."""
    count: int | None
    """None if the rule could judge no host."""
    unjudged: int
    """How many hosts lack what the rule needs."""
    worst: list[dict[str, Any]]


def troubles(hosts: pa.Table) -> list[Trouble]:
    denied, retrying, errors = hosts["robots_denied_count"], hosts["retry_count"], hosts["server_error_count"]
    tried = pc.add(pc.subtract(hosts["url_count"], hosts["unfetched_count"]), retrying.fill_null(0))
    lost = pc.subtract(hosts["gone_count"], denied.fill_null(0))
    failures, mean_ms = pc.add(hosts["dns_failures"], hosts["connection_failures"]), hosts["avg_response_ms"]
    was_tried, has_pages = pc.greater(tried, 0), pc.greater(hosts["fetched_count"], 0)

    def found(
        title: str, rule: str, values: Any, test: Any, needs: str, unit: str | None = None, concerns: Any = was_tried
    ) -> Trouble:
        rows = pa.table({"hostname": hosts["hostname"], "value": values, "tried": tried})
        rows = rows.filter(pc.and_(test, pc.greater(values, 0)))
        unjudged = values.filter(concerns).null_count
        is_judged = len(rows) > 0 or values.filter(was_tried).null_count < len(values.filter(was_tried))
        worst = largest(rows, "value", MAX_LISTED).to_pylist()
        return Trouble(title, rule, unit, needs, len(rows) if is_judged else None, unjudged, worst)

    def quarter(values: Any) -> Any:
        return pc.greater_equal(pc.multiply(values, 4), tried)

    aside = ", denials aside" if denied.null_count < len(denied) else ""
    return [
        found(
            "Robots-denied", "robots.txt denied a quarter or more of the URLs tried", denied, quarter(denied), "denials"
        ),
        found(
            "Mostly gone",
            f"Over half of the URLs tried are gone{aside}",
            lost,
            pc.greater(pc.multiply(lost, 2), tried),
            "statuses",
        ),
        found("Failing", "A quarter or more of the URLs tried last gave a 5xx", errors, quarter(errors), "HTTP codes"),
        found(
            "Retrying", "A quarter or more of the URLs tried wait for a retry", retrying, quarter(retrying), "retries"
        ),
        found(
            "Unreachable",
            "The HostDB counts DNS or connection failures, and no URL is fetched",
            failures,
            pc.invert(has_pages),
            "failures",
            unit="failed",
            concerns=pc.and_not(was_tried, has_pages),
        ),
        found(
            "Slow",
            f"The mean response takes {SLOW_MS:,} ms or more",
            mean_ms,
            pc.greater_equal(mean_ms, SLOW_MS),
            "response times",
            unit="ms",
            concerns=has_pages,
        ),
    ]
