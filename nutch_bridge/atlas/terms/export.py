"""Brings Atlas's glossaries up to a file of business terms. It removes only assignments that it made."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nutch_bridge.atlas.connection import Connection
from nutch_bridge.atlas.keys import Key
from nutch_bridge.atlas.rest.client import Client, Json
from nutch_bridge.atlas.rest.connecting import connect
from nutch_bridge.atlas.rest.graph import named
from nutch_bridge.atlas.result import SyncResult
from nutch_bridge.atlas.sync.plan import Action, change_of
from nutch_bridge.atlas.terms import glossary
from nutch_bridge.atlas.terms.file import STATUSES, Fault, Row, name_faults, read_terms
from nutch_bridge.atlas.terms.glossary import GLOSSARY, TERM, Assignment
from nutch_bridge.atlas.terms.targets import existing, in_scope, readings, written
from nutch_bridge.errors import UsageError
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.wording import counted

_BATCH = 200


@dataclass(frozen=True)
class _Claim:
    """A row, with the crawl, host or domain that it is about."""

    row: Row
    chosen: bool
    """Whether it has one of the statuses to export."""
    target: Key | None = None
    guid: str = ""

    @property
    def status(self) -> str:
        return STATUSES[self.row.status]

    @property
    def is_withdrawn(self) -> bool:
        """Whether the term must come off the target."""
        return self.row.status == "REJECTED" and not self.chosen


@dataclass
class _Term:
    """One term as the file wants it, and as Atlas has it."""

    name: str
    glossary: str
    description: str = ""
    claims: dict[str, _Claim] = field(default_factory=dict)
    """By the guid of the target."""
    stored: Json | None = None

    @property
    def qualified_name(self) -> str:
        return f"{self.name}@{self.glossary}"

    @property
    def stored_description(self) -> str | None:
        return self.stored["attributes"].get("shortDescription") if self.stored else None

    @property
    def is_chosen(self) -> bool:
        return any(claim.chosen for claim in self.claims.values())

    @property
    def action(self) -> Action:
        if not self.stored:
            return "created"
        return "updated" if self.is_chosen and self.description and not self.stored_description else "unchanged"

    def assignments(self) -> Iterator[tuple[Action, _Claim, Assignment | None]]:
        """Only a chosen row is added, but an assignment that the bridge made follows any row."""
        present = glossary.assignments(self.stored) if self.stored else {}
        for guid, claim in self.claims.items():
            assignment = present.get(guid)
            if assignment and claim.is_withdrawn:
                yield "unchanged" if assignment.status is None else "removed", claim, assignment
            elif assignment and assignment.status not in (None, claim.status):
                yield "updated", claim, assignment
            elif claim.chosen and claim.target:
                yield "unchanged" if assignment else "created", claim, assignment


def export_terms(
    path: Path,
    connection: Connection,
    *,
    cluster: str = "primary",
    statuses: Collection[str] = ("ACCEPTED",),
    prefix: str | None = None,
    crawls: Sequence[str] = (),
    domains: Sequence[str] = (),
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> SyncResult:
    """Create the glossaries and terms of a CSV file, and assign them. With any bad row, nothing is written."""
    if unknown := sorted(set(statuses) - STATUSES.keys()):
        raise UsageError(f"a status must be ACCEPTED, SUGGESTED or REJECTED, not {unknown[0]!r}")
    if prefix and (causes := name_faults("prefix", prefix)):
        raise UsageError(causes[0])
    with connect(connection, to_write=not dry_run, progress=progress) as client:
        client.require("terms export")
        rows, faults = read_terms(path)
        claims, target_faults = _claims(client, rows, statuses, crawls, domains, cluster)
        if faults := sorted([*faults, *target_faults, *_conflicts(claims)]):
            lines = "".join(f"\n  line {line}: {cause}" for line, cause in faults)
            raise UsageError(f"{path} has {counted(len(faults), 'fault')}. Nothing was written.{lines}")
        terms = _terms(client, rows, claims, prefix)
        glossaries = _guids(client, GLOSSARY, {term.glossary for term in terms})
        result = _result(terms, glossaries, len(rows) - sum(claim.chosen for claim in claims), dry_run)
        if not dry_run:
            _write(client, terms, glossaries, progress)
    return result


def _claims(
    client: Client,
    rows: list[Row],
    statuses: Collection[str],
    crawls: Sequence[str],
    domains: Sequence[str],
    cluster: str,
) -> tuple[list[_Claim], list[Fault]]:
    """The rows in scope. Only a chosen one needs a target that exists."""
    meanings = {row.target: readings(row.target, cluster) for row in rows if row.target}
    candidates = {key for keys in meanings.values() for key in keys}
    guids, allowed = existing(client, candidates), in_scope(client, candidates, crawls, domains, cluster)
    claims, faults = [], []
    for row in rows:
        chosen, keys = row.status in statuses, meanings.get(row.target, [])
        found = [key for key in keys if key in guids]
        if (crawls or domains) and allowed.isdisjoint(found or keys):
            continue
        if not row.target:
            claims.append(_Claim(row, chosen))
        elif len(found) == 1:
            claims.append(_Claim(row, chosen, found[0], guids[found[0]]))
        elif found:
            faults.append(Fault(row.line, f"the target is ambiguous: write {' or '.join(map(written, found))}"))
        elif chosen:
            faults.append(Fault(row.line, f"the cluster {cluster} has no such crawl, host or domain: {row.target!r}"))
    return claims, faults


def _conflicts(claims: list[_Claim]) -> Iterator[Fault]:
    first: dict[tuple[str, str, str], Row] = {}
    for claim in claims:
        row = claim.row
        other = first.setdefault((row.glossary, row.term, claim.guid), row)
        if other.status != row.status:
            yield Fault(row.line, f"the same term and target are {other.status} on line {other.line}")


def _terms(client: Client, rows: list[Row], claims: list[_Claim], prefix: str | None) -> list[_Term]:
    descriptions = {(row.glossary, row.term): row.description for row in rows if row.description}
    terms: dict[tuple[str, str], _Term] = {}
    for claim in claims:
        key = glossary_name, name = claim.row.glossary, claim.row.term
        name = f"{prefix}_{glossary_name}_{name}" if prefix else name
        terms.setdefault(key, _Term(name, glossary_name, descriptions.get(key, ""))).claims[claim.guid] = claim
    found = named(client, TERM, (term.qualified_name for term in terms.values()))
    stored = {entity["attributes"]["qualifiedName"]: entity for entity in found}
    for term in terms.values():
        term.stored = stored.get(term.qualified_name)
    return [term for term in terms.values() if any(term.assignments()) or term.is_chosen]


def _result(terms: list[_Term], glossaries: Collection[str], left_out: int, dry_run: bool) -> SyncResult:
    names = dict.fromkeys(term.glossary for term in terms)
    assignments = [
        (action, f"{term.name} on {written(claim.target)}", assignment)
        for term in terms
        for action, claim, assignment in term.assignments()
        if claim.target
    ]
    changes = {
        "glossaries": change_of([("unchanged" if name in glossaries else "created", name) for name in names]),
        "terms": change_of([(term.action, term.qualified_name) for term in terms]),
        "assignments": change_of([(action, name) for action, name, _ in assignments]),
    }
    differing = sum(bool(t.description) and t.stored_description not in (None, "", t.description) for t in terms)
    others = sum(assignment is not None and assignment.status is None for *_, assignment in assignments)
    notes = (
        (left_out, "Not exported, because of --status, --crawl or --domain: {}.", "row"),
        (others, "Not changed, because someone else made them: {}.", "assignment"),
        (differing, "Not changed, because they have a description in Atlas: {}.", "term"),
    )
    return SyncResult(changes, notes=tuple(t.format(counted(n, noun)) for n, t, noun in notes if n), dry_run=dry_run)


def _write(client: Client, terms: list[_Term], glossaries: dict[str, str], progress: Progress) -> None:
    missing = {term.glossary for term in terms} - glossaries.keys()
    for name in sorted(missing):
        glossary.create_glossary(client, name)
    glossaries = glossaries | _guids(client, GLOSSARY, missing)
    for done, term in enumerate(terms, start=1):
        _write_term(client, term, glossaries[term.glossary])
        progress("Writing terms", done, len(terms))


def _write_term(client: Client, term: _Term, glossary_guid: str) -> None:
    if term.action == "created":
        glossary.create_term(client, glossary_guid, term.name, term.description)
    guid = term.stored["guid"] if term.stored else _guids(client, TERM, {term.qualified_name})[term.qualified_name]
    if term.action == "updated":
        glossary.describe_term(client, guid, term.description)
    new, withdrawn = [], []
    for action, claim, assignment in term.assignments():
        if not assignment:
            new.append((claim.guid, claim.status))
        elif action == "removed":
            withdrawn.append((claim.guid, assignment))
        elif action == "updated":
            glossary.set_status(client, assignment, claim.status)
    for start in range(0, len(withdrawn), _BATCH):
        glossary.unassign(client, guid, dict(withdrawn[start : start + _BATCH]))
    for start in range(0, len(new), _BATCH):
        glossary.assign(client, guid, dict(new[start : start + _BATCH]))


def _guids(client: Client, type_name: str, names: set[str]) -> dict[str, str]:
    return {e["attributes"]["qualifiedName"]: e["guid"] for e in named(client, type_name, names, related=False)}
