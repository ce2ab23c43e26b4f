"""The answer of `impact`, as text."""

from collections.abc import Iterator
from dataclasses import astuple

from rich.console import RenderableType

from nutch_bridge.atlas.impact import CrawlImpact, Impact
from nutch_bridge.atlas.lineage import Node
from nutch_bridge.cli.output.text import heading, labelled, table
from nutch_bridge.wording import counted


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
