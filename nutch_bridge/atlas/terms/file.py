"""Business terms and what they describe, from a CSV file as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nutch_bridge.errors import UsageError
from nutch_bridge.textfiles import text_of

STATUSES = {"ACCEPTED": "ACTIVE", "SUGGESTED": "DRAFT", "REJECTED": "OBSOLETE"}
"""Each status in the file, and what it becomes in Atlas."""

_REQUIRED = ("term", "glossary", "target", "status")
_LONGEST = {"term": 200, "glossary": 200, "prefix": 200, "target": 600, "description": 8000}


@dataclass(frozen=True)
class Row:
    line: int
    term: str
    glossary: str
    description: str
    target: str
    """Empty for a term that is assigned to nothing."""
    status: str


class Fault(NamedTuple):
    line: int
    cause: str


def read_terms(path: Path) -> tuple[list[Row], list[Fault]]:
    """The good rows, and what is wrong with each of the others."""
    text = text_of(path)
    for delimiter in ",;\t":
        records = _records(text, delimiter)
        with suppress(csv.Error):  # with the wrong delimiter, quotes stand in wrong places
            header = next((names for _, cells in records if set(_REQUIRED) <= set(names := _lower(cells))), None)
            if header:
                break
    else:
        raise UsageError(f"{path} has no header line with the columns term, glossary, target and status")
    if twice := [name for name in (*_REQUIRED, "description") if header.count(name) > 1]:
        raise UsageError(f"{path} has more than one column called {twice[0]}")
    rows, faults = _rows(header, records)
    return rows, [*faults, *_contradictions(rows)]


def name_faults(what: str, name: str) -> list[str]:
    """Why Atlas would not take a name, or a part of one."""
    if not name:
        return [f"the {what} is empty"]
    if len(name) > _LONGEST[what]:
        return [f"the {what} is longer than {_LONGEST[what]} characters"]
    if barred := re.search(r"[.@<>\x00-\x1f]", name):
        return [f"the {what} {name!r} has {barred[0]!r}, which Atlas does not allow in a name"]
    return []


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record that is not blank, with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line, str(error)) from error


def _lower(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]


def _rows(header: list[str], records: Iterator[tuple[int, list[str]]]) -> tuple[list[Row], list[Fault]]:
    rows: list[Row] = []
    faults: list[Fault] = []
    try:
        for line, cells in records:
            if _lower(cells) == header:  # two files, joined
                continue
            values = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            term, glossary, target, status = (" ".join(values[name].split()) for name in _REQUIRED)
            row = Row(line, term, glossary, values.get("description", ""), target, status.upper())
            causes = ["it has more cells than the header"] if any(cells[len(header) :]) else _causes(row)
            faults += [Fault(line, cause) for cause in causes]
            rows += [] if causes else [row]
    except csv.Error as error:
        faults.append(Fault(error.args[0], f"a quote is misplaced ({error.args[1]}), so the rest cannot be read"))
    return rows, faults


def _causes(row: Row) -> list[str]:
    causes = name_faults("term", row.term) + name_faults("glossary", row.glossary)
    for what, text in (("description", row.description), ("target", row.target)):
        if len(text) > _LONGEST[what]:
            causes.append(f"the {what} is longer than {_LONGEST[what]:,} characters")
    if row.status not in STATUSES:
        causes.append(f"the status {row.status[:40]!r} is not ACCEPTED, SUGGESTED or REJECTED")
    return causes


def _contradictions(rows: list[Row]) -> Iterator[Fault]:
    """Rows must agree. A name in two letter cases, for one, would become two entities in Atlas."""
    first: dict[tuple[str, ...], tuple[int, str]] = {}
    for row in rows:
        glossary, term = row.glossary.casefold(), row.term.casefold()
        for key, value, cause in (
            (("glossary", glossary), row.glossary, "the glossary is written in another case"),
            (("term", glossary, term), row.term, "the term is written in another case"),
            (("description", glossary, term), row.description, "the term has another description"),
        ):
            if value and first.setdefault(key, (row.line, value))[1] != value:
                yield Fault(row.line, f"{cause} on line {first[key][0]}")
