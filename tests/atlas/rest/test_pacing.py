"""The search for a pace, against the rates that were measured on each kind of store."""

import threading
import time
from collections import Counter

import pytest

from nutch_bridge.atlas.errors import LoginError, UnavailableError
from nutch_bridge.atlas.rest.pacing import Setting, send_paced, settings

SIZES = (12, 24, 48)


def used(rate_of, trials=1500):
    search = settings(SIZES)
    history = [next(search)]
    while len(history) < trials:
        history.append(search.send(rate_of(history[-1], len(history))))
    return history


@pytest.mark.parametrize(
    ("by_writers", "best"),
    [({1: 209, 2: 165}, 1), ({1: 45, 2: 87, 4: 19}, 2), ({1: 68, 2: 91, 4: 108, 8: 94}, 4)],
    ids=["berkeleydb", "postgresql", "hbase"],
)
def test_it_settles_on_the_best_number_of_writers(by_writers, best):
    history = used(lambda setting, _: by_writers[setting.writers])
    [(usual, times)] = Counter(history).most_common(1)
    assert usual.writers == best
    assert times > 0.9 * len(history)


def test_one_unlucky_trial_does_not_end_the_search():
    history = used(lambda setting, trial: 66 if trial == 2 else {1: 68, 2: 91, 4: 108, 8: 120}[setting.writers], 10)
    assert history[-1].writers == 8


def test_a_number_of_writers_that_deadlocks_is_seldom_tried_again():
    history = used(lambda setting, _: {1: 45, 2: 87, 4: 0}[setting.writers], trials=100)
    assert sum(setting.writers == 4 for setting in history) == 1


def test_it_takes_larger_requests_only_while_they_pay():
    history = used(lambda setting, _: {12: 50, 24: 70, 48: 71}[setting.size])
    assert Counter(history).most_common(1)[0][0] == Setting(1, 24)


def test_it_backs_off_while_the_server_is_in_trouble_and_returns_afterwards():
    history = used(lambda setting, trial: 0 if 8 <= trial < 40 else 10 * setting.writers)
    assert (history[7].writers, history[-1].writers) == (8, 8)
    assert {setting.writers for setting in history[12:40]} == {1}


def test_a_failure_among_several_writers_is_repeated_alone(monkeypatch):
    monkeypatch.setattr("nutch_bridge.atlas.rest.pacing._SHORTEST_TRIAL", 0)
    alone, failed = threading.Lock(), []

    def send(items):
        if not alone.acquire(blocking=False):
            failed.append(items)
            raise UnavailableError("deadlock")
        time.sleep(0.01)
        alone.release()

    batches = send_paced([(number,) for number in range(20)], send, (1,), lambda: 0, float("inf"))
    assert sorted(item for batch in batches for item in batch) == list(range(20))
    assert failed


def test_any_other_failure_stops_the_writing():
    sent = []

    def send(items):
        sent.extend(items)
        raise LoginError("refused")

    with pytest.raises(LoginError):
        list(send_paced([(1, 2), (3,)], send, (1,), lambda: 0, float("inf")))
    assert sent == [1, 2]
