"""Hot loops, compiled by numba and kept as machine code.

A kernel takes ints and contiguous one-dimensional arrays, and gives ints. It allocates nothing and
raises nothing: it checks every length against its buffer, fills arrays that the caller brings, and
returns where it stopped and why. That makes it a plain C function, which later runs can load without
numba. Numba's own cache would cost them its import, half a second, which is as long as a large scan.
"""

import contextlib
import ctypes
import hashlib
import os
import threading
from collections.abc import Callable
from functools import cache, wraps
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import llvmlite
import llvmlite.binding as llvm
import numpy as np
import platformdirs
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

Bytes = NDArray[np.uint8]
Rows = NDArray[Any]
"""A structured array."""
Signature = tuple[np.dtype[Any] | None, ...]
"""The type of each array argument's items, and None for an int."""

F = TypeVar("F", bound=Callable[..., Any])

wide = cast(Callable[[Any], int], np.int64)
"""Makes a narrow or unsigned number a plain one, which numba's `int` does not."""

SUBROUTINES: list[Callable[..., Any]] = []
"""Those that numba has not been told of yet."""
ENTRY = "entry"

_DIGEST_SIZE = hashlib.sha256().digest_size
_loading = threading.Lock()


def subroutine(function: F) -> F:
    """Let kernels call this function. From Python it runs as written."""
    SUBROUTINES.append(function)
    return function


def kernel(function: F) -> F:
    """Run this function as machine code, without the GIL. The first call loads or compiles it."""
    loaded: dict[Signature, Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        signature = tuple(value.dtype if isinstance(value, np.ndarray) else None for value in arguments)
        if signature not in loaded:
            with _loading:
                loaded[signature] = loaded.get(signature) or _load(function, signature)
        return loaded[signature](*arguments)

    return cast(F, call)


def scratch(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array with undefined contents. Arrow's pool reuses memory where numpy's maps new pages for each batch."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)


def as_bytes(buffer: Any) -> Bytes:
    return np.frombuffer(buffer, np.uint8)


def target_machine() -> llvm.TargetMachine:
    """Any processor of this architecture, since machines may share a home folder."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=3, jit=True)


def result_count(function: Callable[..., Any]) -> int:
    result = function.__annotations__["return"]
    return 0 if result is None else len(get_args(result)) or 1


def _load(function: Callable[..., Any], signature: Signature) -> Callable[..., Any]:
    if os.environ.get("NUMBA_BOUNDSCHECK") == "1":
        from nutch_bridge.kernels.compiler import with_exceptions

        return with_exceptions(function)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(function, signature)))
    engine.finalize_object()
    word_types = [ctypes.c_int64] * sum(1 if dtype is None else 2 for dtype in signature)
    entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p, *word_types)(engine.get_function_address(ENTRY))
    results_type = ctypes.c_int64 * result_count(function)

    def run(*arguments: Any, _owner: Any = engine) -> Any:
        words, results = [], results_type()
        for value in arguments:
            if isinstance(value, np.ndarray):
                assert value.ndim == 1
                assert value.flags.c_contiguous
                words += [value.ctypes.data, len(value)]
            else:
                words.append(value)
        entry(results, *words)
        return results[0] if len(results) == 1 else tuple(results)

    return run


def _machine_code(function: Callable[..., Any], signature: Signature) -> bytes:
    """From the cache, behind its digest. If the cache is damaged or not writable, it is compiled each time."""
    name = hashlib.sha256(repr((_sources(), llvmlite.__version__, llvm.get_process_triple(), signature)).encode())
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir(), "nutch-bridge")
    path = folder / f"{function.__module__}.{function.__name__}.{name.hexdigest()[:16]}"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_SIZE:]).digest() == stored[:_DIGEST_SIZE]:
            return stored[_DIGEST_SIZE:]

    from nutch_bridge.kernels.compiler import compile_kernel

    code = compile_kernel(function, signature)
    with contextlib.suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(code).digest() + code)
    return code


@cache
def _sources() -> str:
    """A digest of every module that has kernels or subroutines, as a kernel may use any of them."""
    packages = (files("nutch_bridge") / name for name in ("kernels", "hadoop", "nutch", "scanning", "records"))
    sources = sorted(file.read_bytes() for package in packages for file in package.iterdir() if file.is_file())
    return hashlib.sha256(b"".join(source for source in sources if b"nutch_bridge.kernels" in source)).hexdigest()
