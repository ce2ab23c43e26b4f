"""What a sync did, or would do, as plain data."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Change:
    """What happened to one kind of thing."""

    created: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    samples: dict[str, list[str]] = field(default_factory=dict)
    """A few qualified names for each count above that is not zero."""


@dataclass(frozen=True)
class SyncResult:
    changes: dict[str, Change]
    """By kind, such as `hosts` or `host edges`."""
    crawl_url: str | None = None
    """The crawl's page in the Atlas UI, if it has one."""
    notes: tuple[str, ...] = ()
    undone: tuple[str, ...] = ()
    """What could not be written or read, and so is still wrong in Atlas."""
    dry_run: bool = False
