"""What a command tells its user: the result on stdout, progress and errors on stderr, and the log file."""

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import typer
lazy from rich import console, progress
lazy from rich.console import Console, RenderableType

from nutch_bridge.errors import BridgeError, UsageError
from nutch_bridge.progress import Progress, no_progress
from nutch_bridge.wording import duration, plain

FAILED, WRONG_USAGE, PARTIAL, BAD_NEWS, INTERRUPTED = 1, 2, 3, 4, 130
_SECONDS_BETWEEN_LINES = 60

log = logging.getLogger("nutch_bridge")


@dataclass
class Terminal:
    as_json: bool
    quiet: bool
    progress: Progress = no_progress
    _bars: ExitStack = field(default_factory=ExitStack)

    def finish(
        self,
        facts: Any,
        text: Callable[[], Iterable[RenderableType]],
        undone: Sequence[str] = (),
        *,
        is_bad: bool = False,
    ) -> None:
        """Print the result. Exit with 4 if it is bad news, or else with 3 if anything was left undone."""
        self._bars.close()
        try:
            if self.as_json:
                typer.echo(as_json_text(facts))
            elif not self.quiet:
                _print(text(), sys.stdout)
        finally:  # stdout may be closed
            for reason in undone:
                log.warning("left undone: %s", reason)
        if undone or is_bad:
            raise typer.Exit(BAD_NEWS if is_bad else PARTIAL)

    def tell(self, text: Iterable[RenderableType]) -> None:
        """Print something that is not the result."""
        _print(text, sys.stderr)


def as_json_text(facts: Any) -> str:
    return json.dumps(facts, indent=2, default=lambda value: value.isoformat())


def _print(text: Iterable[RenderableType], stream: TextIO) -> None:
    width = None if stream.isatty() else 10_000  # in a file or a pipe, nothing is folded
    console = Console(file=stream, markup=False, highlight=False, emoji=False, width=width)
    for piece in text:
        console.print(plain(piece) if isinstance(piece, str) else piece, soft_wrap=isinstance(piece, str))


@contextmanager
def terminal(as_json: bool = False, quiet: bool = False, *, verbose: bool = False) -> Iterator[Terminal]:
    """Run a command, and turn the bridge's errors into a message and an exit code."""
    user = Terminal(as_json, quiet)
    with ExitStack() as stack:
        log.setLevel(logging.DEBUG if verbose else logging.INFO)
        _log_to(stack, _Stderr(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO))
        try:
            if folder := os.environ.get("ATLAS_LOG_DIR"):
                _log_to(stack, _log_file(Path(folder)))
            with user._bars:
                has_bars = sys.stderr.isatty() and not (quiet or verbose)
                user.progress = user._bars.enter_context(_bars()) if has_bars else _log_stages()
                yield user
        except (BridgeError, KeyboardInterrupt) as error:
            lines = [str(error) or "interrupted", *getattr(error, "__notes__", ())]
            log.error("%s", "\n".join(map(plain, "\n".join(lines).split("\n"))), extra={"is_plain": True})
            if as_json:
                with suppress(BridgeError, typer.Exit):  # if stdout fails too, the first error gives the exit code
                    typer.echo(json.dumps({"outcome": "failed", "error": "\n".join(lines)}, indent=2))
            code = WRONG_USAGE if isinstance(error, UsageError) else FAILED
            raise typer.Exit(code if isinstance(error, BridgeError) else INTERRUPTED) from error


class _Stderr(logging.Handler):
    """Shows warnings, errors and the records that are marked `for_user`. With `--verbose`, it shows all."""

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage() if hasattr(record, "is_plain") else plain(record.getMessage())
        if record.levelno >= logging.WARNING:
            sys.stderr.write(f"{record.levelname.lower()}: {message}\n")
        elif hasattr(record, "for_user") or self.level == logging.DEBUG:
            sys.stderr.write(f"{message}\n")


def _log_to(stack: ExitStack, handler: logging.Handler) -> None:
    log.addHandler(handler)
    stack.callback(handler.close)
    stack.callback(log.removeHandler, handler)


def _log_file(folder: Path) -> logging.Handler:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handler = logging.FileHandler(folder / "import-nutch.log", encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise UsageError(f"ATLAS_LOG_DIR cannot be written: {error}") from error
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(message)s"))
    return handler


def _log_stages() -> Progress:
    """Without bars, a long stage says once a minute how much time is left."""
    began: dict[str, float] = {}
    told: dict[str, float] = {}

    def advance(stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage not in began or not done:
            began[stage] = told[stage] = now
            log.debug("%s", stage)
        elif done < total and now - told[stage] >= _SECONDS_BETWEEN_LINES:
            told[stage], left = now, duration((now - began[stage]) * (total - done) / done)
            log.info("%s: %d%%, about %s left", stage, 100 * done // total, left, extra={"for_user": True})

    return advance


@contextmanager
def _bars() -> Iterator[Progress]:
    bars = progress.Progress(console=console.Console(stderr=True), transient=True, redirect_stdout=False)
    stages: dict[str, progress.TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            bars.start()  # only now, or the bars would be drawn over a password prompt
            stages[stage] = bars.add_task(stage)
        bars.update(stages[stage], completed=done, total=total)

    try:
        yield advance
    finally:
        if stages:
            bars.stop()
