"""The local catalog on disk: CATALOG/CLUSTER/CRAWL/RUN."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice, takewhile
from pathlib import Path
from urllib.parse import quote, unquote

from nutch_bridge.catalog.crawl import CrawlCatalog, check_name
from nutch_bridge.catalog.first_fetches import FIRST_FETCH, SITE_KEYS
from nutch_bridge.catalog.locks import locked
from nutch_bridge.catalog.retention import kept
from nutch_bridge.catalog.run import DAMAGED, FORMAT_VERSION, RUNNING, Run, has_a_table
from nutch_bridge.catalog.tables import naming
from nutch_bridge.errors import CatalogError, UsageError
lazy from nutch_bridge.catalog.dates import period
lazy from nutch_bridge.settings.values import Settings

_RUN_NAME = "%Y%m%dT%H%M%S.%fZ"


@dataclass(frozen=True)
class Store:
    """One cluster's part of a local catalog."""

    root: Path
    cluster: str = "primary"
    until: datetime | None = None
    """If set, the runs that began later are not seen."""

    @classmethod
    def of(cls, settings: Settings) -> Store:
        return cls(settings.catalog_folder, settings.cluster)

    def as_of(self, date: str | None) -> Store:
        """The catalog as it was at the end of a date that a person typed."""
        return self if date is None else replace(self, until=period(date)[1])

    @contextmanager
    def new_run(self, crawl_id: str) -> Iterator[Run]:
        """A draft, which counts as running until the block ends."""
        crawl = self._crawl_folder(crawl_id)
        draft = crawl / f".{datetime.now(UTC):{_RUN_NAME}}"
        with naming(self.root, "written"):
            for folder in (self.root, crawl.parent, crawl, draft):
                folder.mkdir(0o700, parents=True, exist_ok=folder != draft)
        with locked(draft):
            facts = {"format_version": FORMAT_VERSION, "cluster": self.cluster, "crawl_id": crawl_id}
            yield Run(draft, facts).updated(outcome=RUNNING)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """No tables are pruned until the block ends."""
        with locked(self._cluster_folder, shared=True):
            yield

    def crawl_ids(self) -> list[str]:
        folders = [folder.name for folder in self._cluster_folder.glob("*/") if any(self._run_folders(folder))]
        return sorted(unquote(name) for name in folders if _quoted(unquote(name)) == name)

    def runs(self, crawl_id: str) -> Iterator[Run]:
        """A crawl's runs, newest first, with those that are running or damaged."""
        return _read(self._run_folders(self._crawl_folder(crawl_id)), crawl_id)

    def with_tables(self, crawl_id: str) -> Iterator[Run]:
        """Newest first. Runs that are stamped in the future come last, as nothing tells when they really began."""
        doubtful = []
        folders = filter(has_a_table, self._run_folders(self._crawl_folder(crawl_id)))
        for run in (run for run in _read(folders, crawl_id) if run.has_tables):
            if run.fault:
                doubtful.append(run)
            else:
                yield run
        yield from doubtful

    def passed_over(self, crawl_id: str, newer_than: Run | None) -> list[str]:
        """The faults of the runs that an answer from an older run, or from none, has left out."""
        newer = takewhile(lambda run: not newer_than or run.name > newer_than.name, self.runs(crawl_id))
        return [fault for run in newer if (fault := run.fault)]

    def history(self, crawl_id: str, limit: int | None = None) -> list[Run]:
        """As `runs`, but a crawl without any run is an error."""
        if runs := list(islice(self.runs(crawl_id), limit)):
            return runs
        if self.until and (later := replace(self, until=None).history(crawl_id)):
            raise CatalogError(
                f"{crawl_id!r} has no run that early. Its first began at {later[-1].started_at:%F %T} UTC"
            )
        known = f" It has {', '.join(map(repr, others))}." if (others := self.crawl_ids()) else " Import it first."
        raise CatalogError(f"{self.root} has no run of the crawl {crawl_id!r} in the cluster {self.cluster!r}.{known}")

    def latest(self, crawl_id: str) -> Run:
        """The newest run that has tables."""
        if run := next(self.with_tables(crawl_id), None):
            return run
        newest = self.history(crawl_id, 1)[0]
        raise CatalogError(f"no run of {crawl_id!r} has tables. {newest.fault or f'The newest is {newest.outcome}'}")

    def find(self, crawl_id: str, start: str | None) -> Run:
        """The run with tables whose name begins with `start`, or else the last of that date. By default, the newest."""
        if start is None:
            return self.latest(crawl_id)
        matches = [run for run in self.history(crawl_id) if run.name.startswith(start)]
        usable = [run for run in matches if run.has_tables]
        if not matches and not re.fullmatch(r"\d{0,7}|\d{8}T[\d.]*Z?", start):
            first, last = period(start)
            matches = [run for run in self.runs(crawl_id) if first <= run.started_at <= last]
            usable = [run for run in matches if run.has_tables][:1]
            if not matches:
                raise UsageError(f"{crawl_id!r} has no run of {start}. For the last one before, use --as-of")
        if len(usable) == 1:
            return usable[0]
        if matches and not usable:
            cause = f"the run {matches[0].name} has no tables: it failed, or is older than --keep-runs"
            raise CatalogError(matches[0].fault or cause)
        raise UsageError(
            f"{len(usable) or 'no'} runs of {crawl_id!r} start with {start!r}. `nutch-bridge runs` lists them"
        )

    def before(self, run: Run) -> Run | None:
        """The newest run with tables that is older."""
        return next((other for other in self.with_tables(run.record["crawl_id"]) if other.name < run.name), None)

    def reusable(self, crawl_id: str) -> CrawlCatalog | None:
        """What a scan takes from the newest run: its segments and first fetches. None if they are unreadable."""
        with suppress(CatalogError):
            run = self.latest(crawl_id)
            firsts = {name: run.table(name, [key, FIRST_FETCH]) for name, key in SITE_KEYS.items()}
            return replace(run.load(("segments", "segment_hosts")), **firsts)
        return None

    def prune(self, crawl_id: str, keep: int, with_history: bool = False) -> None:
        """Delete the tables of the runs that are not `kept`, and of drafts that were killed. Every `run.json` stays.

        While another command reads the catalog, nothing is deleted. The next import catches up.
        """
        with locked(self._cluster_folder, wait=False) as is_ours:
            if is_ours is False:
                return
            folders = filter(has_a_table, self._run_folders(self._crawl_folder(crawl_id)))
            runs, whole = [Run(folder, {"outcome": RUNNING}) for folder in folders], list(self.with_tables(crawl_id))
            killed = [run for run in runs if run.is_draft and run.outcome != RUNNING]
            spared = {run.name for run in kept(whole, keep, with_history)}
            oldest = min(run.name for run in whole[:keep]) if len(whole) >= keep else ""
            for run in [
                run for run in runs if run.name < oldest and run.name not in spared and not run.is_draft
            ] + killed:
                run.drop_tables()

    def delete(self, crawl_id: str) -> int:
        """Delete all of a crawl's runs, and return how many there were. It waits for the commands that read."""
        with locked(self._cluster_folder):
            runs = self.history(crawl_id)
            if any(run.outcome == RUNNING for run in runs):
                raise CatalogError(f"an import of {crawl_id!r} is running. Its runs can be deleted when it has ended")
            for run in runs:
                with naming(run.folder, "deleted"):
                    shutil.rmtree(run.folder)
            with suppress(OSError):  # it holds something that a person put there
                self._crawl_folder(crawl_id).rmdir()
        return len(runs)

    @property
    def _cluster_folder(self) -> Path:
        check_name("cluster", self.cluster)
        return self.root / _quoted(self.cluster)

    def _crawl_folder(self, crawl_id: str) -> Path:
        check_name("crawl id", crawl_id)
        return self._cluster_folder / _quoted(crawl_id)

    def _run_folders(self, crawl: Path) -> Iterator[Path]:
        """Newest first. A crawl may have tens of thousands, so each is looked at only when it is asked for."""
        names: list[str] = []
        with suppress(OSError):
            names = [entry.name for entry in list(os.scandir(crawl)) if entry.is_dir()]
        for name in sorted(names, key=lambda name: name.removeprefix("."), reverse=True):
            if (time := _time_of(name.removeprefix("."))) and not (self.until and time > self.until):
                yield crawl / name


def _read(folders: Iterable[Path], crawl_id: str) -> Iterator[Run]:
    for run in (Run.read(folder, crawl_id) for folder in folders):
        if not (run.is_draft and run.outcome == DAMAGED):  # it may have no record yet, or have just been renamed
            yield run


def _time_of(name: str) -> datetime | None:
    """None if this is no run's name."""
    with suppress(ValueError):
        return datetime.fromisoformat(name) if re.fullmatch(r"\d{8}T\d{6}\.\d{6}Z", name) else None
    return None


def _quoted(name: str) -> str:
    quoted = quote(name, safe="")
    return "%2E" + quoted[1:] if quoted.startswith(".") else quoted
