"""A crawl's indexes and agent, which the operator declares because the crawl directory does not record them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from nutch_bridge.catalog.crawl import Agent, CrawlCatalog, Index, check_name
from nutch_bridge.hadoop.fs.location import StrPath
from nutch_bridge.nutch.configuration import NutchConf, read_conf
from nutch_bridge.nutch.index_writers import Target, read_targets
from nutch_bridge.urls import without_secrets


@dataclass(frozen=True)
class Declarations:
    indexes: tuple[Index, ...] | None
    agent: Agent | None
    nutch_conf: str | None
    notes: tuple[str, ...]

    def added_to(self, catalog: CrawlCatalog) -> CrawlCatalog:
        notes = catalog.notes + self.notes
        return replace(catalog, indexes=self.indexes, agent=self.agent, nutch_conf=self.nutch_conf, notes=notes)


def declare(index_names: Iterable[str], nutch_conf: StrPath | None) -> Declarations:
    indexes = {name: Index(name) for name in ([index_names] if isinstance(index_names, str) else index_names)}
    conf = None if nutch_conf is None else read_conf(nutch_conf)
    writers_file, notes = conf and conf.writers_file, list[str]()
    if conf and writers_file:
        targets, notes = read_targets(conf, writers_file)
        indexes |= {target.name: _index([same for same in targets if same.name == target.name]) for target in targets}
        if not targets and not notes:
            notes.append(f"plugin.includes turns on none of the writers in {writers_file}.")
    elif conf and not indexes:
        notes.append(f"{conf.folder} has no index-writers.xml. Declare the crawl's indexes with --index.")
    for name in indexes:
        check_name("index name", name)
    declared = tuple(indexes[name] for name in sorted(indexes)) if indexes or writers_file else None
    return Declarations(declared, _agent(conf) if conf else None, str(conf.folder) if conf else None, tuple(notes))


def _index(targets: list[Target]) -> Index:
    """Atlas knows an index by its name alone, so writers that share a name share an index."""
    return Index(
        targets[0].name,
        kind=", ".join(sorted({target.kind for target in targets})),
        location=", ".join(sorted({target.location for target in targets} - {""})) or None,
        columns=tuple(sorted({column for target in targets for column in target.columns})),
    )


def _agent(conf: NutchConf) -> Agent:
    """No other property is copied into the catalog. Up to Nutch 1.18, the allowlist is named whitelist."""

    def text(name: str) -> str:
        return " ".join(conf.properties.get(name).split())

    return Agent(
        name=text("http.agent.name") or None,
        url=without_secrets(text("http.agent.url")) or None,
        robots_agents=text("http.robots.agents") or None,
        robots_allowlist=text("http.robot.rules.allowlist") or text("http.robot.rules.whitelist") or None,
    )
