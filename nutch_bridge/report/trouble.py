"""The kinds of trouble that a host can be in, and the rule for each kind."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

SLOW_MS = 1_000

_TRIED_SQL = "(url_count - unfetched_count + coalesce(retry_count, 0))"


@dataclass(frozen=True)
class Trouble:
    title: str
    rule: str
    sql: str
    """The rule as a condition for `nutch-bridge query`, which lists the hosts that do not fit on the page."""
    evidence: str
    """What the rule must know about a host, as a plural noun."""
    unit: str | None
    """The unit of a host's `value`. None means that the value counts some of the host's `tried` URLs."""
    hosts: pa.Table
    """Every host that meets the rule, with the columns `hostname`, `value` and `tried`."""
    is_known: bool
    """Whether the rule could check any host."""
    unchecked: int
    """How many hosts could be in this trouble, but lack the evidence."""

    @property
    def id(self) -> str:
        return self.title.lower().replace(" ", "-")


def with_rule_counts(hosts: pa.Table) -> pa.Table:
    """Add the two counts that the rules use and the catalog does not store."""
    tried = pc.add(pc.subtract(hosts["url_count"], hosts["unfetched_count"]), hosts["retry_count"])
    other_gone = pc.subtract(hosts["gone_count"], hosts["robots_denied_count"])
    return hosts.append_column("tried_count", tried).append_column("other_gone_count", other_gone)


def find_troubles(hosts: pa.Table) -> list[Trouble]:
    """Apply each rule to `hosts`, which must have the columns that `with_rule_counts` adds."""
    # A HostDB counts neither retries nor denials, so without them "Mostly gone" uses the statuses alone.
    tried = pc.coalesce(hosts["tried_count"], pc.subtract(hosts["url_count"], hosts["unfetched_count"]))
    gone = pc.coalesce(hosts["other_gone_count"], hosts["gone_count"])
    maybe_tried = pc.greater(pc.coalesce(hosts["tried_count"], hosts["url_count"]), 0)
    has_pages = pc.greater(hosts["fetched_count"], 0)

    def trouble(
        title: str,
        rule: str,
        sql: str,
        evidence: str,
        values: Any,
        meets_rule: Any,
        unit: str | None = None,
        at_risk: Any = maybe_tried,
    ) -> Trouble:
        found = pa.table({"hostname": hosts["hostname"], "value": values, "tried": tried})
        found = found.filter(pc.and_(meets_rule, pc.greater(values, 0)))
        is_known = len(found) > 0 or pc.count(values.filter(maybe_tried)).as_py() > 0
        return Trouble(title, rule, sql, evidence, unit, found, is_known, values.filter(at_risk).null_count)

    def a_quarter(title: str, what: str, column: str, evidence: str) -> Trouble:
        return trouble(
            title,
            f"At least a quarter of the tried URLs {what}.",
            f"{column} > 0 and 4 * {column} >= {_TRIED_SQL}",
            evidence,
            values=hosts[column],
            meets_rule=pc.greater_equal(pc.multiply(hosts[column], 4), tried),
        )

    knows_denials = hosts["robots_denied_count"].null_count < len(hosts)
    return [
        a_quarter("Robots-denied", "were denied by robots.txt", "robots_denied_count", "robots.txt denials"),
        trouble(
            "Mostly gone",
            f"Over half of the tried URLs are gone, {'not counting' if knows_denials else 'including any'} denials.",
            f"2 * (gone_count - coalesce(robots_denied_count, 0)) > {_TRIED_SQL}",
            "statuses",
            values=gone,
            meets_rule=pc.greater(pc.multiply(gone, 2), tried),
        ),
        a_quarter("Failing", "last answered with a 5xx code", "server_error_count", "HTTP codes"),
        a_quarter("Retrying", "are waiting for a retry", "retry_count", "retries"),
        trouble(
            "Unreachable",
            "The HostDB counts DNS or connection failures, and no URL is fetched.",
            "dns_failures + connection_failures > 0 and fetched_count = 0",
            "failures",
            values=pc.add(hosts["dns_failures"], hosts["connection_failures"]),
            meets_rule=pc.invert(has_pages),
            unit="failed",
            at_risk=pc.and_not(maybe_tried, has_pages),
        ),
        trouble(
            "Slow",
            f"The mean response time is {SLOW_MS:,} ms or more.",
            f"avg_response_ms >= {SLOW_MS}",
            "response times",
            values=hosts["avg_response_ms"],
            meets_rule=pc.greater_equal(hosts["avg_response_ms"], SLOW_MS),
            unit="ms",
            at_risk=has_pages,
        ),
    ]
