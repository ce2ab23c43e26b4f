"""Lineage as a tree, a Mermaid flowchart or JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from rich.console import RenderableType

from nutch_bridge.atlas.lineage import Hop, Lineage, Node
from nutch_bridge.cli.output.text import heading
from nutch_bridge.wording import plain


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


def _branches(start: Node, steps: list[Hop]) -> Iterator[str]:
    """A node's branches are drawn once, under the step that first reached it."""
    onward = defaultdict(list)
    first: dict[Node, Hop] = {}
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
