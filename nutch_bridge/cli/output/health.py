"""A crawl's health, as text."""

from collections.abc import Iterator

from rich.console import RenderableType

from nutch_bridge.cli.output.text import heading
from nutch_bridge.monitoring.judging import Finding, Health


def health_summary(health: Health, only_broken: bool) -> Iterator[RenderableType]:
    if health.broken or not only_broken:
        yield heading(f"{health.crawl_id}@{health.cluster}: {health.headline}")
    others = [] if only_broken else [finding for finding in health.findings if finding.state != "broken"]
    yield from map(finding_line, [*health.broken, *others])


def finding_line(finding: Finding) -> str:
    state = finding.state.upper() if finding.command else finding.state
    return f"  {state:<9}{finding.rule:<16}{finding.message}" + (f" Next: {finding.command}" if finding.command else "")
