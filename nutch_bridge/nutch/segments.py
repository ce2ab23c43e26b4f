"""Segments: one directory for each round, which Nutch's jobs fill one after another."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from nutch_bridge.errors import CrawlError
from nutch_bridge.hadoop.fs.location import File, Folder, Location, links_in, partial_listing
from nutch_bridge.hadoop.mapfile import Part, find_parts, is_part_file, missing_part, part_numbers
from nutch_bridge.hadoop.sequencefile import header_of
from nutch_bridge.nutch import content, crawldatum, parsedata, parsetext

State = Literal["generated", "fetched", "parsed", "writing"]

OUTPUTS = {
    "crawl_generate": crawldatum.CLASS,
    "crawl_fetch": crawldatum.CLASS,
    "content": content.CLASS,
    "crawl_parse": crawldatum.CLASS,
    "parse_data": parsedata.CLASS,
    "parse_text": parsetext.CLASS,
}
"""A segment's outputs in the order in which they are written, with the class of their values."""

_FETCH_AND_PARSE = tuple(OUTPUTS)[1:]
_NAME = re.compile(r"\d{14}(-\d+)?|\d{13}\.\d+")
_SLICE_NAME = re.compile(r".*-\d+")
_UNFINISHED = "It is still being written, or its job was killed"


@dataclass(frozen=True)
class Segment:
    """A segment as it was listed."""

    folder: Folder

    @property
    def name(self) -> str:
        return self.folder.location.name

    @property
    def path(self) -> str:
        return str(self.folder.location)

    @cached_property
    def outputs(self) -> dict[str, Folder]:
        return {name: entry for name in OUTPUTS if isinstance(entry := self.folder.entries.get(name), Folder)}

    @property
    def state(self) -> State | None:
        """None if the directory cannot be listed."""
        if self.folder.fault:
            return None
        if self._unfinished:
            return "writing"
        if self.outputs.keys() & {"crawl_parse", "parse_data"}:
            return "parsed"
        return "fetched" if "crawl_fetch" in self.outputs else "generated"

    @property
    def faults(self) -> dict[str, str]:
        """The outputs that the listing alone shows to be unreadable, each with the reason."""
        if self.folder.fault:
            return dict.fromkeys(OUTPUTS, self.folder.fault)
        if "crawl_fetch" not in self.outputs and (later := self.outputs.keys() & _FETCH_AND_PARSE):
            return {"crawl_fetch": f"{self.path} has {min(later)} but no crawl_fetch"} | self._unfinished
        return self._unfinished

    @cached_property
    def fingerprint(self) -> str:
        """Changes when the segment's path does, or any file's name, size or time."""
        entries = [
            (entry.location.path, entry.size, entry.modified) if isinstance(entry, File) else entry.location.path
            for entry in self.folder.walk()
        ]
        return hashlib.sha256(repr((self.path, entries)).encode()).hexdigest()

    def parts(self, output: str) -> list[Part]:
        """The parts of one output. An output that the segment lacks has none."""
        if (folder := self.outputs.get(output)) is None:
            return []
        if folder.fault:
            raise CrawlError(folder.fault)
        is_hashed = output != "crawl_generate" and not self._may_lack_parts(folder)
        return find_parts(folder, hashed=is_hashed)

    @cached_property
    def _unfinished(self) -> dict[str, str]:
        """Jobs write straight to their final paths, so an output that exists may be unfinished."""
        if not self.outputs:
            return dict.fromkeys(OUTPUTS, f"{self.path} has no crawl_generate. {_UNFINISHED}")
        signs = {name: sign for name, folder in self.outputs.items() if (sign := _sign_of_work(folder))}
        if "_temporary" in self.folder.entries:  # the fetcher's or the parser's; both write to these outputs
            signs |= dict.fromkeys(_FETCH_AND_PARSE, f"{self.path}/_temporary exists")
        return {name: f"{sign}. {_UNFINISHED}" for name, sign in signs.items()}

    def _may_lack_parts(self, output: Folder) -> bool:
        """Unlike other jobs, `mergesegs` writes a part only if it has a record for it."""
        pages = self.outputs.get("content") if output.location.name == "crawl_fetch" else None
        if pages and (lost := part_numbers(pages) - part_numbers(output)):  # each page has a record in both
            raise CrawlError(f"{output.location} lacks part number {min(lost)}")
        return bool(_SLICE_NAME.fullmatch(self.name)) or (missing_part(output) is not None and self._is_merged)

    @cached_property
    def _is_merged(self) -> bool:
        """By default `mergesegs` compresses the fetch list, and `generate` does not."""
        return any(header_of(part.data).codec for part in self.parts("crawl_generate")[:1])


def _sign_of_work(output: Folder) -> str | None:
    for entry in output.walk():
        if entry.location.name == "_temporary":
            return f"{entry.location} exists"
        if isinstance(entry, File) and not entry.size and is_part_file(entry):
            return f"{entry.location} is empty"
    return None if output.fault or output.visible() else f"{output.location} is empty"


def is_segment_name(name: str) -> bool:
    """Whether Nutch could have given this name. People may give a segment any other."""
    return bool(_NAME.fullmatch(name))


def find_segments(location: Location) -> tuple[list[Segment], dict[str, str]]:
    """The segments in a directory, sorted by name, and the error of each unreadable folder that may be a segment."""
    top = partial_listing(location, levels=2)
    if isinstance(top, File):
        raise CrawlError(f"{location} is a file, not a directory of segments")
    if Segment(top).outputs:
        raise CrawlError(f"{location} is one segment; name the directory that holds them, {location.parent}")
    folders = [Segment(folder) for folder in _distinct_folders(top)]
    segments = [segment for segment in folders if segment.outputs or _NAME.fullmatch(segment.name)]
    unknown = {s.name: s.folder.fault for s in folders if s.folder.fault and not _NAME.fullmatch(s.name)}
    if folders and not segments and not unknown:
        raise CrawlError(f"{location} holds directories, but none of them is a segment")
    return segments, unknown


def _distinct_folders(top: Folder) -> list[Folder]:
    """The folders, sorted by name. A link such as `latest` is left out if its target is listed too."""
    folders = {name: entry for name, entry in top.visible().items() if isinstance(entry, Folder)}
    folders.pop("lost+found", None)
    links = links_in(top.location)
    for name in filter(_NAME.fullmatch, links - top.entries.keys()):  # broken links, as to an unmounted disk
        folders[name] = Folder(top.location / name, fault=f"{top.location / name} is a broken link")
    by_target: dict[str, str] = {}
    for name in sorted(folders, key=lambda name: (name in links, not _NAME.fullmatch(name), name)):
        by_target.setdefault(folders[name].location.real_path if links else name, name)
    return [folders[name] for name in sorted(by_target.values())]
