"""Finds the files behind a name such as `linkdb` or `parse_text`."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from nutch_bridge.errors import CrawlError, UsageError
from nutch_bridge.hadoop.fs.location import Folder, Location, StrPath, listing, locate
from nutch_bridge.hadoop.lookup import Finder
from nutch_bridge.nutch import crawldatum, hostdatum, links
from nutch_bridge.nutch.layout import Database, crawl_directory, open_database
from nutch_bridge.nutch.segments import OUTPUTS, Segment, find_segments, is_segment_name

DATABASES = {"crawldb": crawldatum.CLASS, "hostdb": hostdatum.CLASS, "linkdb": links.CLASS}
CLASSES = DATABASES | OUTPUTS


@dataclass(frozen=True)
class Source:
    """A database, or one output of one segment."""

    database: Database
    segment_name: str | None = None

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.database.parts, self.database.value_class)


@dataclass(frozen=True)
class Sources:
    """Records of one class, in one or more places."""

    value_class: str
    in_segments: bool
    found: list[Source]
    unread: list[str] = field(default_factory=list)
    """Why each of the other places cannot be read."""

    def __add__(self, other: Sources) -> Sources:
        if (self.value_class, self.in_segments) != (other.value_class, other.in_segments):
            raise UsageError("the paths hold different kinds of records. Dump one kind at a time")
        return replace(self, found=self.found + other.found, unread=self.unread + other.unread)


@dataclass(frozen=True)
class CrawlFiles:
    """A crawl's files, each listed when it is first asked for."""

    path: Location
    """The crawl directory, or its CrawlDb."""
    segments_folder: Location | None = None

    @classmethod
    def at(
        cls, path: StrPath, segments: StrPath | None = None, hdfs_client: str = "auto", s3_endpoint: str | None = None
    ) -> CrawlFiles:
        """Raises if there is nothing at `path`."""
        place = locate(path, hdfs_client, s3_endpoint)
        listing(place, deep=False)
        return cls(place, None if segments is None else locate(segments, hdfs_client, s3_endpoint))

    def sources(self, name: str) -> Sources:
        if name in DATABASES:
            place = self.path if name == "crawldb" else self.place_of(name)
            return _of_database(open_database(place, name, DATABASES[name]))
        return _of_segments(*self.segments, name)

    def has(self, name: str) -> bool:
        """False if the folder for these records is known not to exist. A folder that the user named has to."""
        if name == "crawldb" or (name in OUTPUTS and self.segments_folder):
            return True
        return self.place_of("segments" if name in OUTPUTS else name).exists()

    def place_of(self, name: str) -> Location:
        if (crawl := crawl_directory(self.path)) is None:
            raise CrawlError(f"{self.path} is not in a crawl directory, so there is no telling where {name} is")
        return crawl / name

    @cached_property
    def segments(self) -> tuple[list[Segment], dict[str, str]]:
        """As `find_segments` gives them."""
        return find_segments(self.segments_folder or self.place_of("segments"))


def sources_at(place: Location, name: str | None = None) -> Sources:
    """The records at any path in a crawl.

    Without a `name`, a crawl directory stands for its CrawlDb, and a segment for its `crawl_fetch`.
    """
    top = listing(place, deep=False)
    entries = top.entries.keys() if isinstance(top, Folder) else set()
    if place.name in OUTPUTS and name in (None, place.name):
        return _of_one_segment(place.parent, place.name)
    if entries & OUTPUTS.keys() and name not in DATABASES:
        return _of_one_segment(place, name or "crawl_fetch")
    if any(map(is_segment_name, entries)) and not entries & DATABASES.keys() and name not in DATABASES:
        return _of_segments(*find_segments(place), name or "crawl_fetch")
    if name in OUTPUTS:
        return _of_segments(*find_segments(place / "segments" if "segments" in entries else place), name)
    return _of_database(open_database(place, name or "crawldb", DATABASES[name] if name else None))


def _of_database(database: Database) -> Sources:
    return Sources(database.value_class, False, [Source(database)])


def _of_one_segment(place: Location, name: str) -> Sources:
    folder = listing(place)
    assert isinstance(folder, Folder)
    segment = Segment(folder)
    if name not in segment.outputs:
        raise CrawlError(f"{place} has no {name}. It has {', '.join(segment.outputs)}")
    return _of_segments([segment], {}, name)


def _of_segments(segments: list[Segment], unlisted: dict[str, str], name: str) -> Sources:
    found, unread = [], list(unlisted.values())
    for segment in segments:
        try:
            if fault := segment.faults.get(name):
                raise CrawlError(fault)
            if parts := segment.parts(name):
                found.append(Source(Database(segment.outputs[name], parts, OUTPUTS[name]), segment.name))
        except CrawlError as error:
            unread.append(str(error))
    return Sources(OUTPUTS[name], True, found, unread)
