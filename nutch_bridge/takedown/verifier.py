"""Look for sites and pages in the live files and indexes of crawls."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version

from nutch_bridge.catalog.whereabouts import Whereabouts
from nutch_bridge.hadoop.fs.location import StrPath, locate
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.takedown import remedies
from nutch_bridge.takedown.files import Inventory
from nutch_bridge.takedown.findings import Place, Step, Verdict, Verification
from nutch_bridge.takedown.records import search_files, search_seeds
from nutch_bridge.takedown.subjects import Matcher, Subject, subjects_of
lazy from nutch_bridge.catalog.opening import open_catalog
lazy from nutch_bridge.takedown.indexes.asking import ask_indexes


def verify_gone(
    sites_or_urls: str | Iterable[str],
    *crawls: Whereabouts | StrPath,
    hdfs_client: str = "auto",
    s3_endpoint: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Tell whether any of the crawls still holds a site, or a page if the text has a slash. Changes nothing.

    A crawl is its directory, or its `Whereabouts`, which can also name its seeds and Nutch's configuration.
    Without any, it looks in every crawl of the local catalog.
    """
    subjects = subjects_of([sites_or_urls] if isinstance(sites_or_urls, str) else sites_or_urls)
    crawls = crawls or tuple(open_catalog().whereabouts())
    started, matcher = datetime.now(UTC), Matcher(subjects)
    at = partial(locate, hdfs_client=hdfs_client, s3_endpoint=s3_endpoint)
    places: list[Place] = []
    notes = [f"{s.name} is one page. For the whole site, ask for {s.site_instead}." for s in subjects if s.site_instead]
    for crawl in (crawl if isinstance(crawl, Whereabouts) else Whereabouts(crawl) for crawl in crawls):
        inventory = Inventory(name := crawl.crawl_id or str(at(crawl.path or "")))
        inventory.places += [Place(name, "crawl", name, fault=fault) for fault in crawl.faults]
        if crawl.path is not None:
            given = {"hostdb": crawl.hostdb, "linkdb": crawl.linkdb, "segments": crawl.segments}
            inventory.add_files(at(crawl.path), {kind: at(path) if path else None for kind, path in given.items()})
            search_files(inventory.to_read, matcher, threads, progress)
        if crawl.seeds is None:
            notes.append(f"{name}: no seeds were named, so none were searched. Name them with -s.")
        else:
            inventory.places.append(search_seeds(name, at(crawl.seeds), matcher))
        if others := inventory.other_folders():
            notes.append(
                f"{name}: these folders were not searched, as they are no database or segment: {', '.join(others)}."
            )
        has_indexes = crawl.nutch_conf is not None or crawl.indexes
        if not (indexes := list(ask_indexes(name, crawl.nutch_conf, crawl.indexes, subjects)) if has_indexes else []):
            notes.append(f"{name}: no index is known, so none was asked. Name Nutch's writers with --nutch-conf.")
        places += inventory.places + indexes
    return _conclude(subjects, places, notes, started)


def _conclude(subjects: Sequence[Subject], places: list[Place], notes: list[str], started: datetime) -> Verification:
    held = {name for place in places for name, hit in place.hits.items() if hit.held}
    otherwise: Verdict = "unknown" if any(place.fault for place in places) else "gone"
    named = {name for place in places for name in place.hits}
    rules = [remedies.filter_rules(subject for subject in subjects if subject.name in named)]
    steps = _steps(rules, [place for place in places if place.result == "holds"])
    for place in places:  # nothing short of deleting another site's page removes an outlink from it
        if place.result != "holds" and (place.result != "mentions" or place.kind == "parse_data"):
            place.remedy = None
    mentioning = [place for place in places if place.result == "mentions" and place.remedy]
    return Verification(
        verdict="still there" if held else otherwise,
        answers={subject.name: "still there" if subject.name in held else otherwise for subject in subjects},
        started_at=started,
        ended_at=datetime.now(UTC),
        version=version("nutch-bridge"),
        places=places,
        steps=steps,
        optional_steps=[step for step in _steps(rules, mentioning) if step not in steps],
        notes=notes,
    )


def _steps(rules: list[Step], places: list[Place]) -> list[Step]:
    return list(dict.fromkeys([*rules, *(place.remedy for place in places if place.remedy)])) if places else []
