"""The manual is complete and current, and its examples run."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
import uuid
from itertools import takewhile
from pathlib import Path

import pytest

from tests.cli.program import run
from tests.manual.pages import GENERATED, ROOT, commands, current_text
from tests.truth import CRAWLS

PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
WRITTEN = {path: text for path, text in PAGES.items() if path.name != "cli.md"}
COMMAND = re.compile(
    r"^(?: {4})?(?:\$ |kinit && )?(?:nutch-bridge|import-nutch\.sh) [a-z-](?:[^\"\n]|\"[^\"]*\")*", re.MULTILINE
)


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_generated_pages_are_current(page):
    assert page.read_text() == current_text(page), "run scripts/docs"


@pytest.mark.parametrize("name", commands())
def test_every_command_is_explained(name):
    assert any(re.search(rf"nutch-bridge {name}\b", text) for text in WRITTEN.values())
    assert commands()[name].help
    assert [option.name for option in commands()[name].params if not option.help] == []


def test_every_variable_is_a_documented_setting():
    source = "".join(path.read_text() for path in (ROOT / "nutch_bridge").rglob("*.py"))
    manual = "".join(WRITTEN.values())
    assert [name for name in re.findall(r'"((?:NUTCH_BRIDGE|ATLAS)_[A-Z_0-9]+)"', source) if name not in manual] == []


def anchors(text):
    """The names that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page])
    return [(Path(os.path.normpath(page.parent / file)) if file else page, anchor) for file, anchor in found]


def test_links_lead_to_files_and_headings_that_exist():
    broken = [
        (page.name, file.name, anchor)
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file.read_text()))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert {file for file, _ in links(ROOT / "README.md")} >= set(ROOT.glob("docs/*.md"))


def test_install_lines_name_the_checkout_or_git_and_extras_that_exist():
    installs = [what for text in PAGES.values() for what in re.findall(r"pip install '?([^\s'`]+)", text)]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {what for what in installs if not what.startswith("git+")} <= {".", *(f".[{extra}]" for extra in extras)}


def test_every_example_has_only_flags_that_exist():
    examples = [line for text in WRITTEN.values() for line in COMMAND.findall(text.replace("\\\n", ""))]
    assert len(examples) > 15
    for line in examples:
        words = shlex.split(
            re.sub(r".*?nutch-bridge ", "", line.replace("import-nutch.sh", "nutch-bridge import")), True
        )
        words = list(takewhile(lambda word: word not in ("|", ">", "&&"), words))
        (name,) = (name for name in commands() if words[: name.count(" ") + 1] == name.split())
        commands()[name].make_context(name, words[name.count(" ") + 1 :])


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder as the manual imagines it, and a local catalog with two rounds."""
    for name, target in {"crawl": "news-round4", "seeds": "news-round4/seeds", "tests": ".."}.items():
        (tmp_path / name).symlink_to(CRAWLS / target)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("NUTCH_BRIDGE_CLUSTER", f"manual{uuid.uuid4().hex[:8]}")
    for crawl in ("news-round2", "news-round4"):
        run("import", "-c", "news", "-d", CRAWLS / crawl, "--offline")


@pytest.mark.parametrize("page", ["history.md", "dump.md", "report.md"])
def test_examples_that_need_no_server(page, workplace):
    examples = COMMAND.findall(PAGES[ROOT / "docs" / page])
    assert examples
    for line in examples:
        done = subprocess.run(["bash", "-ec", line.strip("$ ")], capture_output=True, text=True)
        messages = re.sub(r"^Compiling the readers.*\n", "", done.stderr)  # said only with a cold cache
        assert (done.returncode, messages, bool(done.stdout or "--output" in line)) == (0, "", True), line


def test_the_tutorial_prints_what_it_shows(atlas_server, tmp_path):
    cluster = f"manual{uuid.uuid4().hex[:8]}"
    session = "".join(blocks(PAGES[ROOT / "docs/tutorial.md"], "console"))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    assert sum("nutch-bridge import" in command for command, _ in steps) == 2
    script = "".join(f"{command}\nprintf '\\0'\n" for command, _ in steps)
    folder = str(tmp_path / "tutorial")
    settings = {"NUTCH_BRIDGE_CLUSTER": cluster, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", script.replace("/tmp/tutorial", folder)],
        cwd=ROOT,
        env=os.environ | atlas_server.settings | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    def comparable(text):
        """Without the port, guids and padding at the end of a line, which differ or cannot be seen."""
        text = text.replace(folder, "/tmp/tutorial").replace(cluster, "primary")
        return re.sub(r"http://127\.0\.0\.1:\d+|(?<=detailPage/)\S+| +$", "", text, flags=re.MULTILINE)

    for (command, shown), printed in zip(steps, done.stdout.split("\0")[:-1], strict=True):
        pattern = r"(?:.*\n)+".join(map(re.escape, re.split(r"(?m)^\.\.\.\n", comparable(shown))))
        assert re.fullmatch(pattern, comparable(printed)), f"$ {command}\n{printed}"


def test_python_examples(atlas_server, workplace):
    examples = [block for text in WRITTEN.values() for block in blocks(text, "python")]
    assert len(examples) >= 3
    for example in examples:
        done = subprocess.run(
            [sys.executable, "-c", example], env=os.environ | atlas_server.settings, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
