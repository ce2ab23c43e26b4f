"""Lists the places in a crawl's files that could hold a site, each with the command that would clean it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import PurePosixPath

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import File, Folder, Location, listing
from nutch_bridge.nutch.layout import GENERATIONS, Database, crawl_directory, open_database
from nutch_bridge.nutch.segments import OUTPUTS, find_segments
from nutch_bridge.records.sources import DATABASES
from nutch_bridge.takedown import remedies
from nutch_bridge.takedown.findings import Place


@dataclass
class Inventory:
    """The places of one crawl."""

    crawl: str
    places: list[Place] = field(default_factory=list)
    to_read: list[tuple[Place, Database]] = field(default_factory=list)
    _parents: set[Location] = field(default_factory=set)

    def add_files(self, path: Location, given: dict[str, Location | None]) -> None:
        """`given` tells where `hostdb`, `linkdb` and `segments` are, if they were named."""
        self._add_database("crawldb", path)
        for kind, named in given.items():
            with self._if_unreadable(kind, named or path):
                usual = (directory := crawl_directory(path)) and directory / kind
                self._parents.update([directory] if directory else [])
                if not (location := named or usual):
                    raise CrawlError(f"{path} is not in a crawl directory, so there is no telling where {kind} is")
                # A folder that lies elsewhere may only be out of reach, as on a disk that is not mounted.
                if usual and usual in (location, location.parent) and not usual.exists():
                    self.places.append(Place(self.crawl, kind, str(usual), is_absent=True))
                elif kind == "segments":
                    self._add_segments(location)
                else:
                    self._add_database(kind, location)

    def other_folders(self) -> list[str]:
        """The folders in the crawl directory and among the segments that hold no place, such as a backup."""
        folders: list[str] = []
        for parent in sorted(self._parents, key=str):
            with suppress(CrawlError):
                if isinstance(top := listing(parent, deep=False), Folder):
                    folders += [str(entry.location) for entry in top.visible().values() if isinstance(entry, Folder)]
        searched = {str(folder) for place in self.places for folder in PurePosixPath(place.location, "any").parents}
        return [folder for folder in folders if str(PurePosixPath(folder)) not in searched]

    def _add_database(self, kind: str, given: Location) -> None:
        with self._if_unreadable(kind, given):
            for location in _generations(given, kind):
                with self._if_unreadable(kind, location):
                    database = open_database(location, kind, DATABASES[kind])
                    # A folder that only leads to a database, such as a whole crawl, is no generation to delete.
                    remedy = remedies.for_database(kind, location) if database.location == location else None
                    self._add(Place(self.crawl, kind, str(database.location), remedy=remedy), database)

    def _add_segments(self, folder: Location) -> None:
        segments, unlisted = find_segments(folder)
        self._parents.add(folder)
        self.places += [Place(self.crawl, "segment", str(folder / name), fault=why) for name, why in unlisted.items()]
        if not (segments or unlisted):
            self.places.append(Place(self.crawl, "segments", str(folder), size=0))
        for segment in segments:
            for kind in (kind for kind in OUTPUTS if kind in segment.outputs or kind in segment.faults):
                with self._if_unreadable(kind, location := segment.folder.location / kind):
                    if fault := segment.faults.get(kind):
                        raise CrawlError(fault)
                    place = Place(self.crawl, kind, str(location), remedy=remedies.for_segment(location.parent))
                    self._add(place, Database(segment.outputs[kind], segment.parts(kind), OUTPUTS[kind]))

    def _add(self, place: Place, database: Database) -> None:
        measure(place, [part.data for part in database.parts])
        self.places.append(place)
        self.to_read.append((place, database))

    @contextmanager
    def _if_unreadable(self, kind: str, location: Location) -> Iterator[None]:
        try:
            yield
        except CrawlError as error:
            self.places.append(Place(self.crawl, kind, str(location), fault=str(error)))


def measure(place: Place, files: list[File]) -> None:
    place.size = sum(file.size for file in files)
    if nanoseconds := max((file.modified or 0 for file in files), default=0):
        place.modified = datetime.fromtimestamp(nanoseconds // 10**9, UTC)


def _generations(given: Location, kind: str) -> list[Location]:
    """`current`, `old`, and any folder that a killed job has left beside them."""
    if (given / kind).exists():
        given /= kind
    elif given.name in GENERATIONS:
        given = given.parent
    top = listing(given, deep=False)
    if isinstance(top, File) or top.entries.keys().isdisjoint(GENERATIONS):
        return [given]
    folders = [name for name, entry in top.visible().items() if isinstance(entry, Folder)]
    return [given / name for name in dict.fromkeys(["current", *folders])]
