"""One import in the local catalog: a folder with a `run.json` and, for a while, the tables as Parquet."""

import json
import os
import re
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from nutch_bridge.catalog.coverage import Coverage, Gap, State
from nutch_bridge.catalog.crawl import Agent, CrawlCatalog, Index, Sources
from nutch_bridge.catalog.locks import locked
from nutch_bridge.catalog.metrics import CRAWL_METRICS, SCHEMAS, TIME
from nutch_bridge.catalog.segment_hosts import SegmentHosts, file_of
from nutch_bridge.catalog.tables import naming, read_table, write_table
from nutch_bridge.errors import CatalogError
from nutch_bridge.threads import map_in_order

FORMAT_VERSION = 2
RUNNING, DAMAGED = "running", "damaged"
CLOCK_TOLERANCE = timedelta(minutes=15)
"""How far ahead of another machine's clock a run may be stamped."""

WHOLE_TABLES = ("hosts", "domains", "segments")

_EMPTY = {name: pa.Table.from_batches([], SCHEMAS[name]) for name in WHOLE_TABLES}
_FLUSHES_AT_ONCE = 8
_TIMES = {metric.name for metric in CRAWL_METRICS if metric.type == TIME}


class LaterFormatError(CatalogError):
    """A later release wrote the run."""


@dataclass(frozen=True)
class Run:
    folder: Path
    """While the run is a draft, the folder's name starts with a dot."""
    record: dict[str, Any]
    """Its `run.json`."""

    @classmethod
    def read(cls, folder: Path, crawl_id: str) -> Run:
        """A run that cannot be opened has the outcome `damaged`, so that it does not hide the others."""
        sound: dict[str, Any] = {"crawl_id": crawl_id}
        try:
            with naming(folder / "run.json", "read"):
                run = cls(folder, json.loads((folder / "run.json").read_bytes()))
                if (version := run.record["format_version"]) > FORMAT_VERSION:
                    raise LaterFormatError(f"{folder} has format version {version}; upgrade nutch-bridge to read it")
                if run.headline["crawl_id"] != crawl_id:
                    raise ValueError(f"it is a run of the crawl {run.record['crawl_id']!r}")
                if run.totals:
                    run.load(tables=())
            sound = run.record
            for name in SCHEMAS if not run.is_draft and has_a_table(folder) else ():
                with naming(path := run.path_of(name), "read"):
                    _ = path.is_dir() or pq.read_metadata(path)
        except LaterFormatError:
            raise
        except CatalogError as error:
            return cls(folder, sound | {"outcome": DAMAGED, "error": str(error)})
        return run

    @property
    def name(self) -> str:
        return self.folder.name.lstrip(".")

    @property
    def is_draft(self) -> bool:
        return self.folder.name != self.name

    @property
    def started_at(self) -> datetime:
        return datetime.fromisoformat(self.name)

    @cached_property
    def outcome(self) -> str:
        """A killed import still says `running`. It shows as `interrupted`, because its lock is free."""
        if (outcome := str(self.record["outcome"])) != RUNNING:
            return outcome
        with locked(self.folder, shared=True, wait=False) as is_free:
            return "interrupted" if is_free else outcome

    @property
    def fault(self) -> str | None:
        """Why the run cannot stand for the crawl."""
        if self.outcome == DAMAGED:
            return f"The run {self.name} is damaged: {self.record['error']}"
        if self.started_at > datetime.now(UTC) + CLOCK_TOLERANCE:
            return f"The run {self.name} is stamped in the future. If the clock was wrong then, delete {self.folder}"
        return None

    @property
    def seconds(self) -> float:
        running = self.outcome == RUNNING
        return (
            (datetime.now(UTC) - self.started_at).total_seconds() if running else float(self.record.get("seconds", 0))
        )

    @cached_property
    def totals(self) -> dict[str, Any]:
        """Empty if the scan did not end. A metric that is newer than the run is None."""
        stored = self.record.get("totals")
        values = {metric.name: stored.get(metric.name) for metric in CRAWL_METRICS} if stored else {}
        return {name: datetime.fromisoformat(v) if v and name in _TIMES else v for name, v in values.items()}

    @property
    def coverage(self) -> Coverage:
        """A source that is newer than the run was ignored."""
        if stored := self.record.get("coverage"):
            gaps = tuple(Gap(**gap | {"outputs": tuple(gap["outputs"])}) for gap in stored["gaps"])
            coverage = Coverage(**stored | {"gaps": gaps})
        else:
            coverage = _coverage_from_messages(self.record)
        return coverage.with_states(parse_data=coverage.sources.get("parse_data", "ignored"))

    @property
    def headline(self) -> dict[str, Any]:
        """What every list of runs shows."""
        recorded = {name: self.record.get(name) for name in ("crawl_id", "error")}
        live = {"run": self.name, "started_at": self.started_at, "outcome": self.outcome, "seconds": self.seconds}
        return live | recorded

    @property
    def has_tables(self) -> bool:
        return (
            not self.is_draft
            and self.record["outcome"] != DAMAGED
            and all(self.path_of(name).exists() for name in SCHEMAS)
        )

    def path_of(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """One of the WHOLE_TABLES. A column that is newer than the run is null."""
        return read_table(self.path_of(name), name, columns)

    def by_segment(self) -> SegmentHosts:
        """A single file, as format 1 has, stands under no segment's name."""
        if not (folder := self.path_of("segment_hosts")).is_dir():
            return SegmentHosts({"": folder})
        names = self.table("segments", ["segment_name"])["segment_name"].to_pylist()
        return SegmentHosts({name: file_of(folder, name) for name in names})

    def load(self, tables: Collection[str] = SCHEMAS) -> CrawlCatalog:
        """The run as a catalog. Tables that are not asked for are left empty."""
        with naming(self.folder, "read"):
            record = self.record
            indexes = record["indexes"]
            plain = {name: record[name] for name in ("crawl_id", "seed_count", "troubled_seeds", "breakdowns")}
            plain |= {name: tuple(record[name]) for name in ("hostless_samples", "notes")}
            return CrawlCatalog(
                **plain,
                **{name: self.table(name) if name in tables else _EMPTY[name] for name in WHOLE_TABLES},
                by_segment=self.by_segment() if "segment_hosts" in tables else SegmentHosts(),
                scanned_at=datetime.fromisoformat(record["scanned_at"]),
                sources=Sources(**record["sources"]),
                coverage=self.coverage,
                totals=self.totals,
                indexes=None if indexes is None else tuple(map(_index, indexes)),
                agent=record["agent"] and Agent(**record["agent"]),
                nutch_conf=record.get("nutch_conf"),
            )

    def updated(self, **facts: Any) -> Run:
        record = self.record | facts
        with naming(self.folder, "written"):
            (draft := self.folder / ".run.json").write_text(json.dumps(record, indent=1))
            if not self.is_draft:  # a draft's progress is not worth waiting for the disk
                _flush(draft)
            draft.replace(self.folder / "run.json")
        return Run(self.folder, record)

    def with_catalog(self, catalog: CrawlCatalog, threads: int | None = None) -> Run:
        """Write the tables, and rename the draft so that other commands use it."""

        def write(name: str) -> None:
            if name in WHOLE_TABLES or not catalog.by_segment.files:  # an empty folder would tell no reader the columns
                with self.path_of(name).open("wb") as file:
                    write_table(getattr(catalog, name), file)
                _flush(self.path_of(name))
            else:
                list(map_in_order(_flush, catalog.by_segment.save(self.path_of(name)), threads or _FLUSHES_AT_ONCE))

        try:
            with naming(self.folder.parent, "written"):
                list(map_in_order(write, SCHEMAS, threads))
            return self.updated(**describe(catalog)).revealed()
        except BaseException:
            self.drop_tables()
            raise

    def revealed(self) -> Run:
        with naming(self.folder, "written"):
            _flush(self.folder / "run.json")
            return Run(self.folder.rename(self.folder.with_name(self.name)), self.record)

    def drop_tables(self) -> None:
        with naming(self.folder, "written"):
            for path in map(self.path_of, SCHEMAS):
                if path.is_dir():
                    shutil.rmtree(path)
                path.unlink(missing_ok=True)


def has_a_table(folder: Path) -> bool:
    """Most runs of a long history have none, and this tells without opening them."""
    with suppress(OSError):  # a draft has just been renamed
        return any(name.endswith(".parquet") for name in os.listdir(folder))  # noqa: PTH208 (Path is slow to make)
    return False


def describe(catalog: CrawlCatalog) -> dict[str, Any]:
    """All of a catalog but its tables, as plain JSON values."""
    facts = {name: value for name, value in vars(catalog).items() if name not in (*WHOLE_TABLES, "by_segment")}
    plain: dict[str, Any] = json.loads(json.dumps(facts | {"skipped": catalog.skipped}, default=_plain))
    return plain


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, datetime) else asdict(value)


def _index(record: dict[str, Any]) -> Index:
    return replace(Index(**record), columns=tuple(map(tuple, record["columns"])))


def _coverage_from_messages(record: dict[str, Any]) -> Coverage:
    """For a run that has no `coverage`. It does not tell a source that was absent from one that was not looked for."""
    states: dict[str, State] = {name: "read" if place else "ignored" for name, place in record["sources"].items()}
    states["content"] = "ignored" if record["totals"].get("stored_bytes") is None else "read"
    gaps = []
    for line in record["skipped"]:
        name, _, reason = line.partition(": ")
        segment = name.removeprefix("segment ") if name.startswith("segment ") else None
        gaps.append(Gap("hostdb" if name == "hostdb" else "segments", reason, segment))
        states |= {} if segment else {name: "unread"}
    for note in record["notes"]:
        if busy := re.match("Segment (.*) is still being written", note):
            gaps.append(Gap("segments", "it was still being written", busy[1]))
    return Coverage(states, tuple(gaps), record["sources"]["segments"])


def _flush(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
