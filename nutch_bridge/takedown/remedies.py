"""What an operator can run to take a site out of a crawl's files. Nothing here runs anything."""

import shlex
from collections.abc import Iterable

from nutch_bridge.hadoop.fs.location import Location
from nutch_bridge.takedown.findings import Step
from nutch_bridge.takedown.subjects import Subject


def filter_rules(subjects: Iterable[Subject]) -> Step:
    """Nutch's filter looks for a match anywhere in a URL, and the first rule that matches decides."""
    rules = (f"-{'(?iu)' if subject.is_site else ''}^{subject.pattern()}$" for subject in subjects)
    return Step("Put this at the top of Nutch's conf/regex-urlfilter.txt", "\n".join(rules), "rule")


def for_seeds(location: Location, urls: list[str]) -> Step:
    return Step(f"Delete these seeds from {location}", "\n".join(urls), "edit")


def for_database(kind: str, generation: Location) -> Step | None:
    """None for a database that does not lie in a folder `current`, since Nutch's commands need that."""
    folder = generation.parent
    if generation.name != "current":
        is_spare = (folder / "current").exists()
        return Step(f"Delete the spare copy of {folder}", _delete(generation)) if is_spare else None
    draft = folder.parent / f"{folder.name}.filtered"
    commands = {  # the first two keep the unfiltered records as `old`
        "crawldb": [_nutch("mergedb", folder, folder), _delete(folder / "old")],
        "hostdb": [_nutch("updatehostdb", "-hostdb", folder), _delete(folder / "old")],
        "linkdb": [_nutch("mergelinkdb", draft, folder), *_replace(generation, _word(draft / "current"), draft)],
    }
    return Step(f"Filter {folder}", " && ".join(commands[kind]))


def for_segment(segment: Location) -> Step:
    """`mergesegs` gives its output a new name. Of several segments, it would keep only the outputs that all have."""
    draft = segment.parent.parent / f"{segment.name}.filtered"
    commands = _nutch("mergesegs", draft, segment), *_replace(segment, f"{_word(draft)}/*", draft)
    return Step(f"Filter the segment {segment.name}", " && ".join(commands))


def _nutch(*words: str | Location) -> str:
    return f"nutch {' '.join(map(_word, words))} -filter"


def _replace(target: Location, source: str, draft: Location) -> list[str]:
    return [_delete(target), _move(source, target), _delete(draft)]


def _delete(folder: Location) -> str:
    return f"{'hadoop fs -rm -r -f -skipTrash' if folder.backend.is_remote else 'rm -rf'} {_word(folder)}"


def _move(source: str, target: Location) -> str:
    return f"{'hadoop fs -mv' if target.backend.is_remote else 'mv'} {source} {_word(target)}"


def _word(word: str | Location) -> str:
    """Links are followed, since deleting a link would leave the records where they are."""
    return shlex.quote(word if isinstance(word, str) else word.backend.prefix + word.real_path)
