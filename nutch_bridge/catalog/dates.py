"""Dates as people type them."""

import re
from datetime import UTC, datetime, timedelta, timezone

from dateutil import parser

from nutch_bridge.errors import UsageError

_LONGEST = 100
_FIRST, _LAST = datetime(2001, 1, 1), datetime(2004, 12, 31, 23, 59, 59, 999_999)
"""What the text leaves out is taken from these. Their years differ, so that a missing year shows."""
_DAYS_AGO = {"today": 0, "yesterday": 1}


def period(text: str) -> tuple[datetime, datetime]:
    """The first and last moment of a year, month, day or minute. It is in UTC, unless the text has an offset."""
    if (days := _DAYS_AGO.get(text.strip().lower())) is not None:
        text = f"{datetime.now(UTC) - timedelta(days):%F}"
    spelled = re.sub(r"(?i)(UTC|GMT)(?=[+-])", "", text.strip())  # dateutil would reverse the sign, as POSIX does
    try:
        if len(text) > _LONGEST or not re.search(r"\d{4}", text):
            raise ValueError
        first, last = (parser.parse(spelled, default=default, tzinfos=_zone) for default in (_FIRST, _LAST))
        if first.year != last.year:
            raise ValueError
        if not spelled[:4].isdigit() and first != (
            other := parser.parse(spelled, default=_FIRST, tzinfos=_zone, dayfirst=True)
        ):
            raise UsageError(f"{text!r} could be {first:%F} or {other:%F}. Type it in that form")
        return first.astimezone(UTC), last.astimezone(UTC)
    except (ValueError, OverflowError) as error:
        raise UsageError(
            f"{text[:_LONGEST]!r} is no date with a year, such as 2027-01-04 or 4 Jan 2027 15:00"
        ) from error


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:
        raise UsageError(f"the time zone {name} is unclear. Give its offset, as in 2027-01-04 15:00 +01:00")
    return timezone(timedelta(seconds=offset or 0))
