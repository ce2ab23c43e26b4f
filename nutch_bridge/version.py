"""A digest that tells this copy of the bridge from any other, for results that are kept between runs."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable


@cache
def source_digest() -> str:
    """The digest of the code as it was at the first call, which is made when the kernels are imported."""
    return digest_on_disk()


def digest_on_disk() -> str:
    """Changes with any edit of the package's code, and so with any upgrade."""
    return hashlib.sha256(b"\0".join(_sources(files("nutch_bridge")))).hexdigest()[:16]


def _sources(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py"):
            yield entry.read_bytes()
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry)
