"""Where things are in a crawl directory."""

from dataclasses import dataclass

from nutch_bridge.errors import CrawlError, FormatError
from nutch_bridge.hadoop.fs.location import File, Folder, Location, listing
from nutch_bridge.hadoop.mapfile import Part, find_parts, is_output
from nutch_bridge.hadoop.sequencefile import header_of
from nutch_bridge.nutch import content, crawldatum, hostdatum, links, parsedata, parsetext

GENERATIONS = ("current", "old")
_KINDS = {
    crawldatum.CLASS: "a CrawlDb",
    hostdatum.CLASS: "a HostDB",
    links.CLASS: "a LinkDb",
    content.CLASS: "a segment's content",
    parsedata.CLASS: "a segment's parse_data",
    parsetext.CLASS: "a segment's parse_text",
}


@dataclass(frozen=True)
class Database:
    """One generation (`current` or `old`) of a database, or one output of a segment, as it was listed."""

    files: File | Folder
    parts: list[Part]
    value_class: str

    @property
    def location(self) -> Location:
        return self.files.location

    def has_changed(self) -> bool:
        return not self.location.exists() or listing(self.location) != self.files

    def require_unchanged(self) -> None:
        if self.has_changed():
            raise CrawlError(f"{self.location} was replaced while it was read, so the records are mixed")


def crawl_directory(given: Location) -> Location | None:
    """The directory that holds `crawldb`, `hostdb` and `segments`, from any spelling of the CrawlDb's path."""
    if given.name in GENERATIONS and not (given / "crawldb").exists():
        return given.parent.parent
    top = listing(given, deep=False)
    if isinstance(top, File):
        return None
    if "crawldb" in top.entries:
        return given
    if "current" in top.entries:
        return given.parent
    return None if is_output(top) else given


def open_database(given: Location, name: str, value_class: str | None = None) -> Database:
    """List the database `name`. `given` is its folder, the crawl directory, `current`, `old` or a single part.

    Without a `value_class`, the records may be of any of Nutch's classes.
    """
    kind = _KINDS[value_class] if value_class else "a crawl or a part of one"
    files = listing(_generation(given, name, kind))
    parts = find_parts(files)
    found = header_of(parts[0].data).value_class
    if found not in ([value_class] if value_class else _KINDS):
        cause = f"this is {_KINDS.get(found, 'another kind of file')} (its values are {found!r}), not {kind}"
        raise FormatError(str(parts[0].data.location), 0, cause)
    return Database(files, parts, found)


def _generation(given: Location, name: str, kind: str) -> Location:
    top = listing(given, deep=False)
    if given.name == "crawl_generate":
        raise CrawlError(f"{given} is a segment's crawl_generate, not {kind}")
    if isinstance(top, File):
        return given
    if name in top.entries:
        return _generation(given / name, name, kind)
    if "current" in top.entries:
        return given / "current"
    if is_output(top) or given.name == "current":
        return given
    if "old" in top.entries:
        raise CrawlError(
            f"{given / 'current'} does not exist. If a Nutch job is running, try again when it has ended. "
            f"If one was killed, {given / 'old'} may be the last good copy"
        )
    raise CrawlError(f"{given} is not {kind}: it holds no {name}, no current and no part-r-00000")
