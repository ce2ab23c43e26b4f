"""Finds out, while writing, how many requests a server should get at once and how large they should be.

No one setting suits all stores. BerkeleyDB deadlocks under two writers and PostgreSQL under four, while HBase, or any
server behind a slow link, is fastest with several. So the pace starts with one writer, tries one change at a time,
and keeps the setting with the best rate. It backs off when the server asks for a retry or slows down.
"""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from nutch_bridge.atlas.errors import UnavailableError

log = logging.getLogger(__name__)


MAX_WRITERS = 8
_GAIN = 1.04
"""A higher load on the server must raise the rate by this factor."""
_LOSS = 0.8
"""A short trial's rate is noisy, so only one below this share of the best rate ends a series of trials."""
_SLUMP = 0.5
"""A rate below this share of the usual one means that the server is busy with others."""
_SLOWEST_REQUEST = 5.0
"""In seconds. Knox gives up after 20."""
_SHORTEST_TRIAL = 0.3
_SAMPLES = 3
"""How many trials make one measurement of a rate."""
_FIRST_REST, _LONGEST_REST = 8, 40
"""For how many measurements a setting is kept before others are tried again."""


@dataclass(frozen=True)
class Setting:
    writers: int
    size: int
    """How many items go in one request."""


def settings(sizes: Sequence[int]) -> Generator[Setting, float]:
    """Yields each setting to use, and is sent the rate that it gave: 0 if the server was in trouble.

    `sizes` are the request sizes to choose from, smallest first.
    """
    best, rest, samples = Setting(1, sizes[len(sizes) // 2]), _FIRST_REST, 1
    while True:
        rate = yield from _mean_rate(best, samples)
        for change in (_more_writers, _larger) if rate else ():
            trial, trial_rate = best, rate
            while trial_rate > rate * _LOSS and change(trial, sizes) != trial:
                trial_rate = yield from _mean_rate(trial := change(trial, sizes), samples)
                if trial_rate > rate * _GAIN:
                    best, rate = trial, trial_rate
            if not trial_rate:  # a deadlock costs seconds, so it is not risked again soon
                rest = _LONGEST_REST
        samples = _SAMPLES  # only the first round is in a hurry
        for _ in range(rest):
            if (yield from _mean_rate(best, samples)) <= rate * _SLUMP and (lighter := _lighter(best, sizes)) != best:
                best, rate = lighter, 0
        # The next round of trials starts one step down, so a setting that no longer pays is given up.
        best, rest = _lighter(best, sizes), min(2 * rest, _LONGEST_REST)


def _mean_rate(setting: Setting, samples: int) -> Generator[Setting, float, float]:
    """0 at the first sign of trouble."""
    total = 0.0
    for _ in range(samples):
        if not (rate := (yield setting)):
            return 0
        total += rate
    return total / samples


def _more_writers(setting: Setting, _: Sequence[int]) -> Setting:
    return replace(setting, writers=min(2 * setting.writers, MAX_WRITERS))


def _larger(setting: Setting, sizes: Sequence[int]) -> Setting:
    return replace(setting, size=min((size for size in sizes if size > setting.size), default=setting.size))


def _lighter(setting: Setting, sizes: Sequence[int]) -> Setting:
    if setting.writers > 1:
        return replace(setting, writers=setting.writers // 2)
    return replace(setting, size=max((size for size in sizes if size < setting.size), default=setting.size))


@dataclass
class _Trial:
    """The requests that were started under one setting."""

    setting: Setting
    began: float
    requests: int = 0
    items: int = 0
    seconds: float = 0

    @property
    def rate(self) -> float | None:
        """Items a second, or None while too few requests have ended to tell."""
        if self.requests < 2 * self.setting.writers + 1 or time.monotonic() - self.began < _SHORTEST_TRIAL:
            return None
        return self.setting.writers * self.items / self.seconds


@dataclass
class _Request[T]:
    groups: list[Sequence[T]]
    trial: _Trial
    is_alone: bool
    """Whether no other request has been under way at the same time."""
    seconds: float = 0
    error: BaseException | None = None

    @property
    def items(self) -> list[T]:
        return [item for group in self.groups for item in group]


def send_paced[T](
    groups: Sequence[Sequence[T]],
    send: Callable[[list[T]], None],
    sizes: Sequence[int],
    retries: Callable[[], int],
    deadline: float,
) -> Iterator[list[T]]:
    """Call `send` on batches of items, in order, and yield each batch that is done. A group is never split.

    `send` must be safe to repeat. `retries` counts the requests that the server has made the client send again.
    No batch is started after the `deadline`, which is a time of `time.monotonic`.
    """
    waiting, search = deque(groups), settings(sizes)
    trial, known_retries = _Trial(next(search), time.monotonic()), retries()
    running: list[_Request[T]] = []
    ended: queue.SimpleQueue[_Request[T]] = queue.SimpleQueue()
    failure: BaseException | None = None
    is_serial = False
    while True:
        writers = 1 if is_serial else trial.setting.writers
        while waiting and not failure and len(running) < writers and time.monotonic() < deadline:
            for other in running:
                other.is_alone = False
            running.append(_Request(_take(waiting, trial.setting.size), trial, is_alone=not running))
            # A daemon, so that Ctrl-C does not wait for the reply.
            threading.Thread(target=_run, args=(running[-1], send, ended), daemon=True).start()
        if not running:
            break
        request = ended.get()
        running = [other for other in running if other is not request]
        if isinstance(request.error, UnavailableError) and not request.is_alone:  # our own writers may be the cause
            waiting.extendleft(reversed(request.groups))
            is_serial = True
        elif request.error:
            failure = failure or request.error
        else:
            yield request.items
        has_trouble = retries() > known_retries or request.seconds > _SLOWEST_REQUEST
        known_retries = retries()
        if request.trial is trial:
            trial.requests += 1
            trial.items += len(request.items)
            trial.seconds += request.seconds
            if (rate := 0 if has_trouble else trial.rate) is not None:
                log.debug("%d at once, of %d each: %.0f a second", trial.setting.writers, trial.setting.size, rate)
                trial = _Trial(search.send(rate), time.monotonic())
    if failure:
        raise failure


def _take[T](waiting: deque[Sequence[T]], size: int) -> list[Sequence[T]]:
    groups = []
    while waiting and size > 0:
        groups.append(waiting.popleft())
        size -= len(groups[-1])
    return groups


def _run[T](request: _Request[T], send: Callable[[list[T]], None], ended: queue.SimpleQueue[_Request[T]]) -> None:
    began = time.monotonic()
    try:
        send(request.items)
    except BaseException as error:
        request.error = error
    request.seconds = time.monotonic() - began
    ended.put(request)
