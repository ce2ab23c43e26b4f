"""A list of sites and URLs, as people type it or save it from a spreadsheet."""

import csv
import re
from pathlib import Path

from nutch_bridge.errors import UsageError
from nutch_bridge.takedown.subjects import Subject
from nutch_bridge.textfiles import text_of

_HEADING = re.compile(r"((web)?site|url|domain|host|page)s?([ _]?name|[ _]or[ _]urls?)?", re.IGNORECASE)


def read_list(path: Path) -> list[str]:
    """Each line has one entry. A table needs a header that names the entries' column, such as `site` or `url`."""
    lines = [(number, line.strip()) for number, line in enumerate(text_of(path).splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip(',;\t" ') and not line.startswith("#")]
    entries: list[str] = []
    delimiter, columns = "\0", [0]
    for number, line in lines:
        try:
            if not entries and (header := _header(line)):
                delimiter, columns = header
            elif entries or not _is_title(line):
                cells = dict(enumerate(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))))
                entries += _checked([cell for column in columns if (cell := cells.get(column, "").strip())])
        except (UsageError, csv.Error) as error:
            raise UsageError(f"{path}, line {number}: {error}. Put # before a line that is no entry") from error
    if not entries:
        raise UsageError(f"{path} lists no site and no URL")
    return entries


def _header(line: str) -> tuple[str, list[int]] | None:
    """The delimiter, and the columns with entries. A URL may hold a comma, so a single column is never split."""
    for delimiter in "\0\t;,":
        cells = next(csv.reader([line], delimiter=delimiter))
        if columns := [column for column, cell in enumerate(cells) if _HEADING.fullmatch(cell.strip())]:
            return delimiter, columns
    return None


def _is_title(line: str) -> bool:
    return " " in line and not re.search(r"\w\.[^\W\d]|://|\d\.\d+\.\d+\.\d", line)


def _checked(entries: list[str]) -> list[str]:
    if not entries or any(len(entry.split()) > 1 for entry in entries):
        raise UsageError("a line must have one site or URL, unless a header names their column site or url")
    return [Subject.as_typed(entry).name for entry in entries]
