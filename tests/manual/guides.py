"""The commands that a how-to page shows, for the tests that run them."""

import re
import shlex

from tests.manual.pages import ROOT


def commands_in(page):
    """The arguments of each `$ nutch-bridge` command. A quoted argument may run over several lines."""
    text = (ROOT / "docs" / page).read_text()
    return [shlex.split(line) for line in re.findall(r'^    \$ nutch-bridge ((?:[^"\n]|"[^"]*")*)', text, re.MULTILINE)]
