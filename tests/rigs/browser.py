"""The machine's Chromium, headless under Playwright, and unable to reach anything but loopback."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tests.rigs.programs import find
from tests.rigs.server import LOOPBACK

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page


@contextmanager
def running_browser() -> Iterator[Browser]:
    """Open a page with `browser.new_page()`, and address servers as 127.0.0.1."""
    from playwright.sync_api import sync_playwright  # slow, and few tests need it

    chromium = find("chromium", "apt-get install chromium")
    with socket.socket() as dead_end, sync_playwright() as playwright:
        dead_end.bind((LOOPBACK, 0))  # held but not listening, so every connection is refused
        flags = [
            f"--proxy-server={LOOPBACK}:{dead_end.getsockname()[1]}",
            f"--proxy-bypass-list=<-loopback>;{LOOPBACK}",
            f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
            "--disable-gpu",
            "--disable-quic",
        ]
        with playwright.chromium.launch(executable_path=chromium, args=flags) as browser:
            yield browser


def illustrate(page: Page, name: str) -> None:
    """Save the page as a picture for the docs, if NUTCH_BRIDGE_TEST_SCREENSHOTS names their folder."""
    if folder := os.environ.get("NUTCH_BRIDGE_TEST_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")
