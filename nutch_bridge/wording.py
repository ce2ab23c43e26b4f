"""Phrases that messages share."""


def counted(number: int, noun: str) -> str:
    """`1 host`, `1,200 hosts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """Roughly: `40 s`, `12 min`, `2.5 h`, `3 days`."""
    if seconds < 100:
        return f"{seconds:.0f} s"
    if seconds < 6000:
        return f"{seconds / 60:.0f} min"
    return f"{round(seconds / 3600, 1):g} h" if seconds < 2 * 86_400 else f"{round(seconds / 86_400, 1):g} days"


def plain(text: str) -> str:
    """Crawled text with its control characters spelled out, so that it can neither hide nor drive a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
