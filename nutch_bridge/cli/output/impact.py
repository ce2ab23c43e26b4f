"""The answer of `impact`, as text."""

from collections.abc import Iterator
from dataclasses import astuple

from rich.console import RenderableType

from nutch_bridge.atlas.impact import CrawlImpact, Impact
from nutch_bridge.atlas.lineage import Node
from nutch_bridge.cli.output.text import cell, first_few, heading, labelled, table
from nutch_bridge.wording import counted

_MOST_HOSTS = 5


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
    if former := {dataset for holding in impact.formerly_held for dataset in holding.datasets} - datasets:
        yield heading(f"{counted(len(former), 'dataset')} formerly held it, and may still. Check with verify-gone.")
    for crawl in impact.crawls:
        yield ""
        yield heading(_marked(crawl.crawl))
        yield from _crawl_tables(crawl)
    for holding in impact.formerly_held:
        yield ""
        until = f"until {cell(holding.until)}" if holding.until else "until an unknown date"
        hosts = first_few(holding.hostnames[:_MOST_HOSTS], len(holding.hostnames))
        yield heading(f"{holding.crawl_id}@{impact.cluster} formerly held {hosts}, {until}")
        if holding.datasets:
            yield table(["Formerly held", "Type"], ([_marked(node), node.type] for node in holding.datasets))
        else:
            yield "  Atlas knows of no dataset that it fed then."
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
