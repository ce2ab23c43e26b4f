"""How long work tells its caller how far it is, without printing."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the work done in it and its total work."""


def no_progress(stage: str, done: int, total: int) -> None:
    """The default, which ignores progress."""


def to_both(first: Progress, second: Progress) -> Progress:
    def advance(stage: str, done: int, total: int) -> None:
        first(stage, done, total)
        second(stage, done, total)

    return advance
