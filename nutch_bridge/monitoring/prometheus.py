"""A crawl's totals, ages, imports and rule states in Prometheus's text format. No label holds a host or a URL."""

from collections import Counter
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from nutch_bridge.catalog.statuses import COLUMNS
from nutch_bridge.catalog.store import Store
from nutch_bridge.monitoring.judging import Health

_OUTCOMES = ("done", "partial", "failed", "interrupted", "damaged")
_TOTALS = {"url_count": "urls", "host_count": "hosts", "domain_count": "domains", "segment_count": "segments"}
_RECENT = 30


def exposition(store: Store, health: Health) -> bytes:
    """A value that is unknown has no sample."""
    registry, crawl = CollectorRegistry(), {"crawl": health.crawl_id, "atlas_cluster": health.cluster}
    gauges: dict[str, Gauge] = {}

    def sample(name: str, meaning: str, value: float | None, **labels: str) -> None:
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(f"nutch_bridge_{name}", meaning, [*crawl, *labels], registry=registry)
            gauges[name].labels(**crawl, **labels).set(value)

    def moment(name: str, meaning: str, time: datetime | None) -> None:
        if time:
            sample(f"{name}_timestamp_seconds", f"When {meaning}.", time.timestamp())
            age = (health.judged_at - time).total_seconds()
            sample(f"{name}_age_seconds", f"How long before this file {meaning}.", age)

    sample("health_timestamp_seconds", "When this file was written.", health.judged_at.timestamp())
    totals = store.find(health.crawl_id, health.run).totals if health.run else {}
    for column, name in _TOTALS.items():
        sample(name, f"The crawl's {name}.", totals.get(column))
    for column, status in COLUMNS.items():
        sample("urls_by_status", "The crawl's URLs by their status.", totals.get(column), status=status)
    moment("last_fetch", "a page was last fetched", totals.get("last_fetch_time"))

    ended = [run for run in store.history(health.crawl_id, _RECENT) if run.outcome != "running"]
    outcomes = Counter(run.outcome for run in ended)
    for run in ended[:1]:
        moment("last_import", "the last import began", run.started_at)
        sample("last_import_duration_seconds", "How long the last import took.", run.seconds)
        for outcome in _OUTCOMES:
            sample("last_import_outcome", "1 for how the last import ended.", run.outcome == outcome, outcome=outcome)
            sample("recent_imports", f"The last {_RECENT} imports by outcome.", outcomes[outcome], outcome=outcome)
    for rule, found in health.states.items():
        for state in ("ok", "broken", "unknown"):
            sample("rule_state", "1 for the state that a health rule is in.", found == state, rule=rule, state=state)
    return generate_latest(registry)
