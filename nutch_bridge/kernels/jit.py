"""Hot loops, which numba compiles and caches.

A kernel takes ints and contiguous one-dimensional arrays, and returns ints. It allocates nothing: it
checks every length against its buffer, fills arrays that the caller brings, and returns where it
stopped and why.
"""

import hashlib
import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
import numpy.ma  # numba would import it in the first call, outside `_loading`, where a fork can hang
import pyarrow as pa
from filelock import FileLock
from numba.extending import register_jitable
from numpy.typing import DTypeLike, NDArray

from nutch_bridge.version import digest_on_disk, source_digest

log = logging.getLogger(__name__)

Bytes = NDArray[np.uint8]
Rows = NDArray[Any]
"""A structured array."""
Signature = tuple[np.dtype[Any] | None, ...]
"""For each argument, the type of an array's items, or None for an int."""
Function = Callable[..., Any]

wide = cast(Callable[[Any], int], np.int64)
"""Converts a narrow or unsigned number to 64 signed bits, which numba's `int` does not."""

_LOCK_SECONDS = 60
_unregistered: list[Function] = []
_digests_seen = {source_digest()}

# A fork waits for a load to finish. Otherwise the child would inherit numba's locks, held by a thread that it lacks.
_loading = threading.RLock()
os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


def subroutine[F: Function](function: F) -> F:
    """Let kernels call this function. From Python it runs as written."""
    _unregistered.append(function)
    return function


def kernel[F: Function](function: F) -> F:
    """Run this function as machine code, without the GIL. The first call loads or compiles the code."""
    loaded: dict[Signature, Function] = {}
    subroutine(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        signature = tuple(value.dtype if isinstance(value, np.ndarray) else None for value in arguments)
        if signature not in loaded:
            with _loading:
                loaded[signature] = loaded.get(signature) or _load(function, signature)
        return loaded[signature](*arguments)

    return cast(F, call)


def scratch(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array with undefined contents. Arrow's pool reuses memory, while numpy maps new pages for each batch."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def as_bytes(buffer: Any) -> Bytes:
    return np.frombuffer(buffer, np.uint8)


def _load(function: Function, signature: Signature) -> Function:
    if _unregistered:  # modules were imported since the last load, perhaps after an upgrade
        _digests_seen.add(digest_on_disk())
    while _unregistered:
        register_jitable(forceinline=True, error_model="numpy")(_unregistered.pop())
    entry = _entry(function, signature)
    # Declared read-only, an array matches whether it is writable or not, so a kernel is compiled only once.
    types = tuple(
        numba.int64 if dtype is None else numba.types.Array(numba.from_dtype(dtype), 1, "C", readonly=True)
        for dtype in signature
    )
    if len(_digests_seen) == 1:  # otherwise this process may hold a mix of old and new code
        with suppress(RuntimeError, OSError):  # numba has no folder to write to, or the disk is full
            return _through_cache(entry, types)
    _announce_compiling()
    return cast(Function, numba.njit([types], nogil=True)(entry))


def _entry(function: Function, signature: Signature) -> Function:
    """A function that calls the kernel with views that own no memory, so that loops count no references.

    Numba notices only edits of the file that holds a function, but it names its cache files after the
    function. So the entry's name holds the digest of all sources, and whatever else changes the machine code.
    """
    names = [f"a{index}" for index in range(len(signature))]
    views = [
        name if dtype is None else f"carray(pointer({name}.ctypes.data), {name}.size, {name}.dtype)"
        for name, dtype in zip(names, signature, strict=True)
    ]
    scope = {"__name__": __name__, "kernel": function, "carray": numba.carray, "pointer": _pointer}
    entry = eval(compile(f"lambda {', '.join(names)}: kernel({', '.join(views)})", __file__, "eval"), scope)
    variant = function.__module__, signature, bool(numba.config.BOUNDSCHECK), os.environ.get("NUMBA_OPT")
    entry.__qualname__ = f"{function.__name__}_{source_digest()}_{_checksum(repr(variant).encode())}"
    return cast(Function, entry)


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return numba.types.voidptr(address), generate


def _through_cache(entry: Function, types: tuple[Any, ...]) -> Function:
    """Load the entry from numba's cache, or compile it into the cache.

    Numba would run damaged machine code, so a checksum of its files is kept beside them.
    """
    folder, name = Path(numba.njit(cache=True)(entry).stats.cache_path), entry.__qualname__
    checksum_file = folder / f"jit.{name}.checksum"

    def checksum() -> bytes:
        return _checksum(b"".join(map(Path.read_bytes, sorted(folder.glob(f"jit.{name}*.nb?"))))).encode()

    with FileLock(folder / f"jit.{name}.lock", _LOCK_SECONDS):
        expected = checksum_file.read_bytes() if checksum_file.exists() else None
        if checksum() != expected:
            _announce_compiling()
            for path in folder.glob("jit.*_*_*"):
                if source_digest() not in path.name or (name in path.name and path.suffix != ".lock"):
                    path.unlink(missing_ok=True)  # of another version of the bridge, or damaged
        compiled = numba.njit([types], nogil=True, cache=True)(entry)
        if compiled.stats.cache_misses:
            checksum_file.write_bytes(checksum())
    return cast(Function, compiled)


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def _announce_compiling() -> None:
    log.info("Compiling the readers for this machine, which takes a few seconds.", extra={"for_user": True})
