"""The kinds of trouble that a host can be in, and the rule for each kind."""

from dataclasses import dataclass, replace
from typing import Literal

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

SLOW_MS = 1_000
COLUMNS = ["hostname", "url_count", "fetched_count", "unfetched_count", "gone_count", "retry_count"]
COLUMNS += ["robots_denied_count", "server_error_count", "dns_failures", "connection_failures", "avg_response_ms"]
"""Those of `hosts` that the rules use."""

_TRIED = "(url_count - unfetched_count + coalesce(retry_count, 0))"
_MAYBE_TRIED = "coalesce(url_count - unfetched_count + retry_count, url_count) > 0"
"""A HostDB counts no retries, so any of its URLs may have been tried."""


@dataclass(frozen=True)
class Trouble:
    title: str
    rule: str
    sql: str
    """The rule as a condition. The page gives it to `nutch-bridge query`, to list the hosts that do not fit."""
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
    kind: Literal["denied", "failed", "slow"] = "failed"
    """Which of the health rules about sites takes it up."""

    @property
    def id(self) -> str:
        return self.title.lower().replace(" ", "-")


def with_rule_counts(hosts: pa.Table) -> pa.Table:
    """For the host table, add the two counts that the rules use and the catalog does not store."""
    tried = pc.add(pc.subtract(hosts["url_count"], hosts["unfetched_count"]), hosts["retry_count"])
    other_gone = pc.subtract(hosts["gone_count"], hosts["robots_denied_count"])
    return hosts.append_column("tried_count", tried).append_column("other_gone_count", other_gone)


def find_troubles(hosts: pa.Table) -> list[Trouble]:
    database = duckdb.connect(config={"threads": pa.cpu_count()})
    database.register("hosts", hosts)

    def trouble(
        title: str, rule: str, evidence: str, value: str, sql: str, unit: str | None = None, at_risk: str = _MAYBE_TRIED
    ) -> Trouble:
        found = database.sql(
            f"select hostname, {value} as value, {_TRIED} as tried from hosts where {sql}"
        ).to_arrow_table()
        counts = f"count({value}) filter ({_MAYBE_TRIED}), count(*) filter ({at_risk} and ({value}) is null)"
        [(checked, unchecked)] = database.sql(f"select {counts} from hosts").fetchall()
        return Trouble(title, rule, sql, evidence, unit, found, bool(len(found) or checked), unchecked)

    def a_quarter(title: str, what: str, column: str, evidence: str) -> Trouble:
        rule = f"At least a quarter of the tried URLs {what}."
        return trouble(title, rule, evidence, column, f"{column} > 0 and 4 * {column} >= {_TRIED}")

    gone, failures = "gone_count - coalesce(robots_denied_count, 0)", "dns_failures + connection_failures"
    denials = "not counting" if hosts["robots_denied_count"].null_count < len(hosts) else "including any"
    mostly_gone = f"Over half of the tried URLs are gone, {denials} denials."
    unreachable = "The HostDB counts DNS or connection failures, and no URL is fetched."
    slow, no_page = f"The mean response time is {SLOW_MS:,} ms or more.", f"fetched_count = 0 and {_MAYBE_TRIED}"
    with database:
        denied = a_quarter("Robots-denied", "were denied by robots.txt", "robots_denied_count", "robots.txt denials")
        slowness = trouble(
            "Slow",
            slow,
            "response times",
            "avg_response_ms",
            f"avg_response_ms >= {SLOW_MS}",
            "ms",
            "fetched_count > 0",
        )
        return [
            replace(denied, kind="denied"),
            trouble("Mostly gone", mostly_gone, "statuses", gone, f"2 * ({gone}) > {_TRIED}"),
            a_quarter("Failing", "last answered with a 5xx code", "server_error_count", "HTTP codes"),
            a_quarter("Retrying", "are waiting for a retry", "retry_count", "retries"),
            trouble(
                "Unreachable",
                unreachable,
                "failures",
                failures,
                f"{failures} > 0 and fetched_count = 0",
                "failed",
                no_page,
            ),
            replace(slowness, kind="slow"),
        ]
