"""The health rules. Each gives at least one verdict, or raises `UnknownError`."""

from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, pairwise, takewhile
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from nutch_bridge.catalog.run import Run
from nutch_bridge.monitoring.rounds import ENOUGH_ATTEMPTS, LARGE_PAGES, Rounds, UnknownError, host_with_most
from nutch_bridge.sites import is_under
from nutch_bridge.wording import counted, duration

type State = Literal["ok", "broken", "unknown"]

_PAUSES, _PATIENCE = 100, 3
_LEAST_IDLE, _LEAST_IDLE_WHEN_YOUNG = timedelta(hours=1), timedelta(days=2)
_USUAL_SEGMENTS, _LEAST_USUAL_RATE = 10, 0.1
_LEAST_LOSS = {"URL": 10, "host": 3}
_LEAST_EXPLOSION, _LEAST_SETTLED = 1000, 100
_SITE_ATTEMPTS, _SITE_SHARE = 10, 0.8
_DEAD_SEEDS = ("absent", "db_gone", "db_orphan")
_MOST_SITES = 10


@dataclass(frozen=True)
class Verdict:
    state: State
    message: str
    subject: str | None = None
    """The host or URL to explain."""


type Verdicts = Iterator[Verdict]


def _judged(is_broken: bool, message: str, subject: Callable[[], str | None] = lambda: None) -> Verdict:
    return Verdict("broken", message, subject()) if is_broken else Verdict("ok", message)


def _when(run: Run) -> str:
    return f"{run.started_at:%F %H:%M} UTC"


def stalled(rounds: Rounds) -> Verdicts:
    times = {segment["fetch_end_time"] for segment in rounds.segments}
    times |= {time for run in rounds.recent if (time := run.totals.get("last_fetch_time"))}
    if not times:
        raise UnknownError("No fetch is known.")
    idle, limit = rounds.now - max(times), rounds.limits.max_idle or _usual_limit(sorted(times))
    message = f"The last fetch was {_span(idle)} ago, and the limit is {_span(limit)}."
    # A segment that is being fetched is unread. So is one whose job died long ago, which is no excuse.
    if idle > limit and any(rounds.now - since <= limit for since in rounds.unread_segments.values()):
        raise UnknownError(f"{message} A segment that was not read may hold newer fetches.")
    hosts = rounds.hosts(rounds.run)
    yield _judged(idle > limit, message, lambda: host_with_most(hosts, hosts["url_count"]))


def _usual_limit(times: list[datetime]) -> timedelta:
    """Rounds come in bursts, so the rhythm is in the longest pause. Of many, that one may be a past stall."""
    times = times[min(bisect(times, times[-1] - _LEAST_IDLE_WHEN_YOUNG), max(len(times) - _PAUSES, 0)) :]
    pauses = sorted(later - earlier for earlier, later in pairwise(times))
    if not pauses:
        raise UnknownError("One round shows no rhythm. To set a limit, use --max-idle.")
    has_seen_a_night = times[-1] - times[0] >= timedelta(days=1)
    longest = pauses[-2 if len(pauses) >= 10 and _PATIENCE * pauses[-2] > _LEAST_IDLE else -1]
    return max(_PATIENCE * longest, _LEAST_IDLE if has_seen_a_night else _LEAST_IDLE_WHEN_YOUNG)


def _span(time: timedelta) -> str:
    return duration(max(time.total_seconds(), 0))


def success_rate(rounds: Rounds) -> Verdicts:
    if not (last := rounds.last_round):
        raise UnknownError(f"The segments that were read have fewer than {ENOUGH_ATTEMPTS} attempts.")
    (pages, attempts), (usual_pages, usual_attempts) = (
        [sum(segment[name] for segment in some) for name in ("succeeded_count", "attempted_count")]
        for some in (last, rounds.segments[len(last) :][:_USUAL_SEGMENTS])
    )
    message = f"{pages:,} of the last {attempts:,} attempts gave a page ({pages / attempts:.0%})"
    usual = usual_pages / usual_attempts if usual_attempts >= ENOUGH_ATTEMPTS else None
    is_broken = 100 * pages / attempts < rounds.limits.min_success * max(usual or 0, _LEAST_USUAL_RATE)
    if usual is None and not is_broken:
        raise UnknownError(f"{message}. There are too few earlier attempts to compare with.")
    message += "." if usual is None else f", against {usual:.0%} before."

    def worst() -> str | None:
        hosts = rounds.last_round_by_host
        return host_with_most(hosts, pc.add(hosts["denied"], hosts["failed"]))

    yield _judged(is_broken, message, worst)


def lost_urls(rounds: Rounds) -> Verdicts:
    yield _loss(rounds, "URL", lambda run: run.totals["url_count"])


def lost_hosts(rounds: Rounds) -> Verdicts:
    yield _loss(rounds, "host", lambda run: pc.sum(pc.greater(rounds.hosts(run)["url_count"], 0), min_count=0).as_py())


def _loss(rounds: Rounds, noun: str, count: Callable[[Run], int]) -> Verdict:
    peak = max(rounds.baselines, key=count)
    now, then = count(rounds.run), count(peak)
    is_broken = then - now >= min(_LEAST_LOSS[noun], then) and 100 * (then - now) > rounds.limits.max_loss * then

    def worst() -> str | None:
        hosts = rounds.url_counts(peak, rounds.run)
        return host_with_most(hosts, pc.subtract(hosts["here"], hosts["there"]))

    loss = f", a loss of {1 - now / then:.0%}" if now < then else ""
    return _judged(is_broken, f"The crawl has {counted(now, noun)}, and had {then:,} at {_when(peak)}{loss}.", worst)


def exploding_host(rounds: Rounds) -> Verdicts:
    """In a young crawl every host multiplies. So a host must outgrow a large rest, or a crawl that had settled."""
    total = rounds.run.totals["url_count"]
    for base in rounds.baselines:
        if (before := base.totals["url_count"]) == total:
            continue
        hosts = rounds.url_counts(rounds.run, base)
        gains = pc.subtract(hosts["here"], hosts["there"])
        if (gain := pc.max(gains).as_py() or 0) < _LEAST_EXPLOSION:
            continue
        [(hostname, now, then)] = (row.values() for row in hosts.filter(pc.equal(gains, gain))[:1].to_pylist())
        rest_then, rest_now = before - then, total - now
        stands_out = now >= rounds.limits.max_growth * then and rest_now - rest_then <= gain
        rest_is_calm = rest_then >= max(then, _LEAST_SETTLED) and rest_now <= 2 * rest_then
        if stands_out and (rest_is_calm or _had_settled(rounds, base)):
            growth = f"{hostname} grew from {then:,} to {now:,} URLs since {_when(base)}"
            yield Verdict("broken", f"{growth}, and all other hosts from {rest_then:,} to {rest_now:,}.", hostname)
            return
    yield Verdict("ok", "No host has outgrown the rest of the crawl.")


def _had_settled(rounds: Rounds, base: Run) -> bool:
    """Whether the round before this run added less than half to the crawl."""
    size, fetched = base.totals["url_count"], base.totals["last_fetch_time"]
    earlier = (run.totals for run in rounds.recent if run.name < base.name and run.totals)
    before = next((t["url_count"] for t in earlier if (t["url_count"], t["last_fetch_time"]) != (size, fetched)), 0)
    return bool(1.5 * before > size >= _LEAST_SETTLED)


def site_denies(rounds: Rounds) -> Verdicts:
    return _site_trouble(rounds, "denied", "were denied by robots.txt", "deny robots")


def site_fails(rounds: Rounds) -> Verdicts:
    return _site_trouble(rounds, "failed", "failed", "fail")


def _site_trouble(rounds: Rounds, kind: str, outcome: str, verb: str) -> Verdicts:
    """A CrawlDb shows trouble only once many URLs were tried again, so the last round's attempts count too."""
    if not (names := rounds.important_hosts):
        raise UnknownError(f"No host had {LARGE_PAGES} pages, and no watched site is in the crawl.")
    now = [trouble for trouble in rounds.troubles(rounds.run) if trouble.kind == kind]
    if not any(trouble.is_known for trouble in now):
        raise UnknownError(f"The {now[0].evidence} of the large and watched hosts are unknown.")
    found = {}
    for trouble in now:
        for row in trouble.hosts.to_pylist():
            unit = trouble.unit or f"of {row['tried']:,} tried URLs"
            found[row["hostname"]] = f"is now {trouble.title.lower()}: {row['value']:,} {unit}"
    attempts = rounds.last_round_by_host
    for row in attempts.filter(pc.is_in(attempts["hostname"], pa.array(names))).to_pylist():
        if row["attempts"] >= _SITE_ATTEMPTS and row[kind] >= _SITE_SHARE * row["attempts"]:
            found[row["hostname"]] = (
                f"has begun to {verb}: {row[kind]:,} of its last {row['attempts']:,} attempts {outcome}"
            )
    if found:  # a host that was in this trouble in every baseline is no news
        earlier = (
            [t.hosts["hostname"].to_pylist() for t in rounds.troubles(run) if t.kind == kind]
            for run in rounds.baselines
        )
        known = set(found).intersection(*map(chain.from_iterable, earlier))
        found = {name: line for name, line in found.items() if name not in known}
    yield from (Verdict("broken", f"{name} {found[name]}.", name) for name in sorted(found)[:_MOST_SITES])
    if len(found) > _MOST_SITES:
        yield Verdict("broken", f"{counted(len(found) - _MOST_SITES, 'more host')} began to {verb}.", max(found))
    for site in rounds.limits.watch or ():
        if not pc.any(is_under(pa.array(names), [site])).as_py():
            yield Verdict("unknown", f"The watched site {site} is not in the crawl.")
    if not found:
        yield Verdict("ok", f"Of {counted(len(names), 'large or watched host')}, none has begun to {verb}.")


def dead_seeds(rounds: Rounds) -> Verdicts:
    record = rounds.run.record
    if not (statuses := record["breakdowns"].get("seed_status")):
        raise UnknownError("The import read no seeds. Name them with -s.")
    dead, count = sum(statuses.get(status, 0) for status in _DEAD_SEEDS), sum(statuses.values())
    examples = (url for url, status in record["troubled_seeds"].items() if status in _DEAD_SEEDS)
    message = f"{dead:,} of {counted(count, 'seed')} gave no page: they are gone, or not in the CrawlDb."
    yield _judged(100 * dead > rounds.limits.max_dead_seeds * count, message, lambda: next(examples, None))


def failed_imports(rounds: Rounds) -> Verdicts:
    """An offline import makes up for failed offline ones. Atlas is behind until an import or `publish` reaches it."""
    ended = [run for run in rounds.recent if run.outcome != "running"]
    since = list(takewhile(lambda run: not run.record.get("atlas"), ended))
    if len(since) < len(ended) and (published := ended[len(since)].record.get("published_at")):
        since = [run for run in since if run.started_at > datetime.fromisoformat(published)]
    failed = [run for run in since if run.outcome in ("failed", "interrupted")]
    in_a_row = list(takewhile(failed.__contains__, since))
    failed = [run for run in failed if run in in_a_row or run.record.get("offline") is False]
    if not failed:
        yield Verdict("ok", "No import has failed since the last good one.")
        return
    behind = "the local catalog" if all(run.record.get("offline") for run in failed) else "Atlas"
    cause = (failed[0].record.get("error") or "it was interrupted").partition("\n")[0]
    message = f"{counted(len(failed), 'import')} failed since {_when(failed[-1])}, so {behind} is behind. Last: {cause}"
    yield _judged(len(failed) > rounds.limits.max_failed_imports, message)


RULES: dict[str, Callable[[Rounds], Verdicts]] = {
    rule.__name__.replace("_", "-"): rule
    for rule in (
        stalled,
        success_rate,
        lost_urls,
        lost_hosts,
        exploding_host,
        site_denies,
        site_fails,
        dead_seeds,
        failed_imports,
    )
}
