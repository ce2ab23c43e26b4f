"""Bytes in a buffer, for kernels. Numbers are big-endian, and the caller has checked the positions.

In a kernel, a reader or `copy` becomes one LLVM instruction: the loops written here would slow a scan by a quarter.
The loops run when called from Python, and under NUMBA_BOUNDSCHECK, so that numba can check each index.
"""

import sys
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from nutch_bridge.kernels.jit import Bytes, Function, subroutine

_WORD, _INT = ir.IntType(64), ir.IntType(32)


def _lower(function: Function, typer: Function, generate: Function) -> None:
    """Let `generate` write the function's machine code. It gets an array as a pointer, and a number as 64 bits."""

    def lowering(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        arguments = [
            cgutils.create_struct_proxy(kind)(context, builder, value=value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return generate(builder, *arguments)

    if numba.config.BOUNDSCHECK:
        subroutine(function)
    else:
        extending.type_callable(function)(lambda _: typer)
        extending.lower_builtin(function, types.VarArg(types.Any))(lowering)


def _reader(size: int, *, is_signed: bool) -> Callable[[Bytes, Any], int]:
    def read(buf: Bytes, pos: Any) -> int:
        value = -1 if is_signed and buf[np.uint64(pos)] > 127 else 0
        for index in range(size):
            value = value << 8 | int(buf[np.uint64(pos + index)])
        return value

    def load(builder: ir.IRBuilder, buf: Any, pos: Any) -> Any:
        value = builder.load(builder.bitcast(builder.gep(buf, [pos]), ir.IntType(8 * size).as_pointer()), align=1)
        if size > 1 and sys.byteorder == "little":
            value = builder.bswap(value)
        return (builder.sext if is_signed else builder.zext)(value, _WORD)

    _lower(read, lambda buf, pos: types.int64, load)
    return read


u8, u16, u32 = (_reader(size, is_signed=False) for size in (1, 2, 4))
i8, i32, i64 = (_reader(size, is_signed=True) for size in (1, 4, 8))


def copy(source: Bytes, at: Any, target: Bytes, target_at: Any, size: Any) -> None:
    for index in range(size):
        target[np.uint64(target_at + index)] = source[np.uint64(at + index)]


def _memmove(builder: ir.IRBuilder, source: Any, at: Any, target: Any, target_at: Any, size: Any) -> None:
    memmove = builder.module.declare_intrinsic("llvm.memmove", [target.type, source.type, _WORD])
    builder.call(memmove, [builder.gep(target, [target_at]), builder.gep(source, [at]), size, ir.IntType(1)(0)])


_lower(copy, lambda source, at, target, target_at, size: types.none, _memmove)


@extending.intrinsic  # type: ignore[untyped-decorator]
def call_c(_: Any, address: Any, pointer: Any, number: Any) -> Any:
    """In a kernel, call the C function `int function(void *, int)` that is at an address."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> Any:
        return builder.call(builder.inttoptr(values[0], ir.FunctionType(_INT, [_WORD, _INT]).as_pointer()), values[1:])

    return types.int32(types.int64, types.uint64, types.int32), generate


@subroutine
def f32(buf: Bytes, pos: int) -> np.float32:
    return np.uint32(u32(buf, pos)).view(np.float32)


@subroutine
def same(left: Bytes, at: int, right: Bytes, right_at: int, size: int) -> bool:
    """Whether two ranges of `size` bytes are equal."""
    if size < 8:
        differs = 0
        while size:
            size -= 1
            differs |= u8(left, at + size) ^ u8(right, right_at + size)
        return differs == 0
    while size > 8:
        size -= 8
        if i64(left, at + size) != i64(right, right_at + size):
            return False
    return i64(left, at) == i64(right, right_at)


@subroutine
def spells(buf: Bytes, start: int, end: int, word: Bytes) -> bool:
    """Whether a range holds exactly `word`."""
    return end - start == len(word) and same(buf, start, word, 0, len(word))
