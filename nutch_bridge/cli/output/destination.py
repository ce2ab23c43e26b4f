"""Where a command's output goes, and how the command ends if that cannot be written."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import typer

from nutch_bridge.errors import BridgeError


@contextmanager
def destination(path: Path | None) -> Iterator[BinaryIO]:
    """Stdout, or a file that is replaced only once the output is whole."""
    try:
        if path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a device or a named pipe
            with path.open("wb") as file:
                yield file
        else:
            with _replacing(path.resolve()) as file:
                yield file
    except OSError as error:
        raise _ending(error, path) from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Run the program with streams that may be closed, full or without a reader, whichever library writes to them."""
    sys.stdin = sys.stdin or io.TextIOWrapper(io.FileIO(os.devnull))
    sys.stdout, sys.stderr = _reopened(sys.stdout, _Result), _reopened(sys.stderr, _Messages)
    try:
        yield
    except BridgeError as error:  # from output that no command reports on, such as the help
        sys.exit(f"error: {error}")
    finally:
        with suppress(BridgeError, typer.Exit):  # only a command that has already failed leaves anything to flush
            sys.stdout.flush()


class _Messages(io.FileIO):
    """After a write has failed, everything is dropped, so that Python's last flush does not fail too."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            self.failed(error)
            return len(data)

    def failed(self, error: OSError) -> None:
        """The work goes on without its messages."""


class _Result(_Messages):
    def failed(self, error: OSError) -> None:
        raise _ending(error) from error


def _reopened(stream: TextIO | None, kind: type[_Messages]) -> TextIO:
    """A closed stream gets a read-only descriptor: writes to it fail, and no later file takes its number."""
    raw = kind(stream.fileno() if stream else os.open(os.devnull, os.O_RDONLY), "w", closefd=False)
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding, "backslashreplace", line_buffering=True)


def _ending(error: OSError, path: Path | None = None) -> Exception:
    if isinstance(error, BrokenPipeError):  # the reader has all that it wants, so end as any filter would
        return typer.Exit(128 + signal.SIGPIPE)
    return BridgeError(f"{path or 'the output'} cannot be written: {error.strerror or error}")
