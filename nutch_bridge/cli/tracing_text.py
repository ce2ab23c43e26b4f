"""Lineage and impact, as a steward wants to read them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, astuple
from typing import Any

from rich.console import RenderableType

from nutch_bridge.atlas.impact import CrawlImpact, Impact
from nutch_bridge.atlas.lineage import Lineage, Node, Step
from nutch_bridge.cli.text import heading, labelled, table
from nutch_bridge.wording import counted, plain


def lineage_facts(lineage: Lineage) -> dict[str, Any]:
    return {
        "start": lineage.start.guid,
        "nodes": [asdict(node) for node in lineage.nodes],
        "edges": [{"from": source.guid, "to": target.guid} for source, target in lineage.edges],
    }


def lineage_tree(lineage: Lineage) -> Iterator[RenderableType]:
    yield heading(_label(lineage.start))
    for way, steps in lineage.steps.items():
        yield ""
        yield way.title() if steps else f"Nothing is {way}."
        yield from _branches(lineage.start, steps)


def _branches(start: Node, steps: list[Step]) -> Iterator[str]:
    """A node's branches are drawn once, under the step that first reached it."""
    onward = defaultdict(list)
    first: dict[Node, Step] = {}
    for step in steps:
        onward[step.near].append(step)
        first.setdefault(step.far, step)
    stack = [("", step) for step in reversed(onward[start])]
    while stack:
        indent, step = stack.pop()
        is_last, is_first = step == onward[step.near][-1], step.far != start and first[step.far] == step
        yield f"{indent}{'└── ' if is_last else '├── '}{_label(step.far)}{'' if is_first else ', again'}"
        if is_first:
            stack += [(indent + ("    " if is_last else "│   "), each) for each in reversed(onward[step.far])]


def _label(node: Node) -> str:
    return f"{node.qualified_name} ({node.type})"


def lineage_flowchart(lineage: Lineage) -> Iterator[str]:
    ids = {node: f"n{number}" for number, node in enumerate(lineage.nodes)}
    yield "flowchart LR"
    for node, name in ids.items():
        label = f'"{_mermaid_text(node.name)}<br>{_mermaid_text(node.type)}"'
        yield f"  {name}([{label}])" if node.is_process else f"  {name}[{label}]"
    yield from (f"  {ids[source]} --> {ids[target]}" for source, target in lineage.edges)
    yield f"  style {ids[lineage.start]} stroke-width:3px"


def _mermaid_text(text: str) -> str:
    """Mermaid reads HTML, Markdown and its own directives even in quotes, so signs become entity codes."""
    return re.sub(r"[^\w .-]|\b_|_\b", lambda sign: f"#{ord(sign[0])};", plain(text))


def impact_summary(impact: Impact) -> Iterator[RenderableType]:
    datasets = {dataset for crawl in impact.crawls for dataset in crawl.datasets}
    at_least = "at least " if impact.unseen else ""
    if impact.crawls:
        crawls, downstream = counted(len(impact.crawls), "crawl"), counted(len(datasets), "dataset")
        yield heading(f"{impact.site} is in {at_least}{crawls}, with {at_least}{downstream} downstream")
    elif impact.unseen:
        yield heading(f"It is unknown whether a crawl holds {impact.site}. It is in nothing that could be searched.")
    else:
        yield heading(f"{impact.site} is in no crawl of the cluster {impact.cluster}")
    for crawl in impact.crawls:
        yield ""
        yield heading(_marked(crawl.crawl))
        yield from _crawl_tables(crawl)
    if impact.searched:
        yield ""
        yield table(["Crawl searched", "As of"], impact.searched.items())
    if impact.unseen:
        yield ""
        yield from (labelled("Not seen", reason) for reason in impact.unseen)


def _marked(node: Node) -> str:
    return node.qualified_name if node.guid else f"{node.qualified_name} (not in Atlas)"


def _crawl_tables(crawl: CrawlImpact) -> Iterator[RenderableType]:
    hosts = ([h.hostname if h.in_atlas else f"{h.hostname} (not in Atlas)", *astuple(h)[1:-1]] for h in crawl.hosts)
    yield table(["Host", "Fetched", "Unfetched", "Gone", "Last fetch", "Indexed"], hosts)
    yield ""
    if crawl.segments:
        yield table(["Segment", "Pages", "Last fetch"], (astuple(segment)[1:] for segment in crawl.segments))
    else:
        yield "  Which segments hold it is unknown." if crawl.segments is None else "  No segment holds it."
    yield ""
    if crawl.datasets:
        yield table(["Downstream", "Type"], ([_marked(node), node.type] for node in crawl.datasets))
    else:
        yield "  No index was declared for it, and Atlas knows of no dataset that was made from it."
