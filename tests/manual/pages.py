"""The pages that are made from the code. `scripts/docs` writes them."""

from pathlib import Path

import typer

from nutch_bridge.catalog import metrics
from nutch_bridge.cli.app import app

ROOT = Path(__file__).parents[2]
PROGRAM = typer.main.get_command(app)


def commands(command=PROGRAM, words=()):
    """Each command that does something, by the words that call it."""
    if not hasattr(command, "commands"):
        return {" ".join(words): command}
    return {k: v for name, child in command.commands.items() for k, v in commands(child, (*words, name)).items()}


def cli_page():
    sections = []
    for name, command in commands().items():
        context = command.context_class(command, info_name=f"nutch-bridge {name}", terminal_width=116)
        sections.append(f"## {name}\n\n```text\n{command.get_help(context)}\n```\n")
    links = " · ".join(f"[{name}](#{name.replace(' ', '-')})" for name in commands())
    return "\n".join([f"`import-nutch.sh ARGS` is `nutch-bridge import ARGS`.\n\n{links}\n", *sections])


def metrics_page():
    groups = {
        "A host, a domain or the crawl": metrics.HOST_METRICS,
        "A host alone": metrics.HOST_DETAILS,
        "The crawl alone": metrics.CRAWL_COUNTS,
        "A segment, or a host in one": (*metrics.SEGMENT_METRICS, metrics.LANGUAGES, metrics.UNPARSED_TYPES),
    }
    lines = []
    for title, group in groups.items():
        lines += [f"## {title}", "", "| Column | In Atlas | Meaning |", "|---|---|---|"]
        lines += [f"| `{m.name}` | {f'`{m.attribute}`' if m.in_atlas else ''} | {m.meaning} |" for m in group]
        lines.append("")
    return "\n".join(lines)


MARK = "<!-- The rest of this page is made by scripts/docs. -->\n\n"
GENERATED = {ROOT / "docs/cli.md": cli_page, ROOT / "docs/metrics.md": metrics_page}


def current_text(path):
    return path.read_text().partition(MARK)[0] + MARK + GENERATED[path]()


if __name__ == "__main__":
    for page in GENERATED:
        page.write_text(current_text(page))
