"""Compiled code, and its way to raw memory. This loads numba, so import it only when needed."""

import ctypes
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload, register_jitable
from numpy.typing import NDArray

from linreg.base.values import Array

INTERPRETED_CELLS = 1_000_000
"""How many cells a loop may visit as plain Python: about a second, half of its compilation."""
LANES = 8
compile_at_once = ContextVar("compile_at_once", default=False)
"""For a thread that nobody waits for."""


class _OptionalCache(FunctionCache):
    """A full disk costs the next run a compilation, and this run nothing."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)

    def is_filled(self) -> bool:
        return bool(self._cache_file._load_index())


def compiled(function: Callable[..., Any], fastmath: bool | None = None, **options: Any) -> Any:
    """Machine code, kept on disk where that is possible.

    Sums may be reordered, so that they vectorise. `fastmath=False` forbids that, and
    `fastmath=True` also gives up on NaN and infinity.
    """
    flags = {"reassoc", "contract"} if fastmath is None else fastmath
    kernel: Any = numba.njit(nogil=True, fastmath=flags, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # No folder is writable.
        kernel._cache = _OptionalCache(function)
    return kernel


class Loop:
    """A function that runs as plain Python until it has been given enough work to compile it.

    Its arithmetic is compiled as it is written, so both ways give the same bits. It may call only
    functions marked `inlined`.
    """

    def __init__(self, function: Callable[..., None], **options: Any) -> None:
        self._function, self._kernel = function, compiled(function, fastmath=False, **options)
        self._cells = 0

    def __call__(self, *arguments: Any, cells: int) -> None:
        self._cells += cells
        if self._cells > INTERPRETED_CELLS or compile_at_once.get() or self._is_compiled():
            self._kernel(*arguments)
        else:
            with np.errstate(all="ignore"):
                self._function(*arguments)

    def _is_compiled(self) -> bool:
        cache = self._kernel._cache
        return bool(self._kernel.signatures) or (
            isinstance(cache, _OptionalCache) and cache.is_filled()
        )


inlined: Any = register_jitable(forceinline=True, error_model="numpy")


def addresses_of(columns: Sequence[Array]) -> tuple[list[Array], NDArray[np.intp]]:
    """Where the columns are in memory, and the arrays to keep alive meanwhile.

    A table's columns are separate arrays. Stacking them would cost more than the whole fit, and
    numba compiles a tuple of arrays anew for every length, so the kernels take addresses.
    """
    held = [np.ascontiguousarray(column, dtype=np.float64) for column in columns]
    return held, np.array([column.ctypes.data for column in held], dtype=np.intp)


def _cast_to_pointer(typing_context: Any, address: Any) -> Any:
    pointer = numba.types.CPointer(numba.float64)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(pointer))

    return pointer(address), generate


def _hint_to_cache(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_read, nearest, as_data = flag(0), flag(3), flag(1)
        builder.call(prefetch, [builder.inttoptr(arguments[0], pointer), to_read, nearest, as_data])

    return numba.void(address), generate


def _multiply_in_lanes(typing_context: Any, left: Any, right: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        starts = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip((left, right), arguments[:2], strict=True)
        ]
        sums = cgutils.alloca_once_value(builder, vector([0.0] * LANES))
        with cgutils.for_range(
            builder, builder.udiv(arguments[2], arguments[2].type(LANES))
        ) as loop:
            a, b = (
                builder.load(
                    builder.gep(builder.bitcast(start, vector.as_pointer()), [loop.index]), align=8
                )
                for start in starts
            )
            builder.store(builder.fadd(builder.load(sums), builder.fmul(a, b)), sums)
        return _halved(
            [builder.extract_element(builder.load(sums), ir.IntType(32)(k)) for k in range(LANES)],
            builder.fadd,
        )

    return numba.float64(left, right, count), generate


def _halved(sums: list[Any], add: Callable[[Any, Any], Any]) -> Any:
    half = len(sums) // 2
    return _halved(list(map(add, sums[:half], sums[half:], strict=True)), add) if half else sums[0]


_lanes: Any = intrinsic(_multiply_in_lanes)
_pointer: Any = intrinsic(_cast_to_pointer)
_prefetch: Any = intrinsic(_hint_to_cache)


def pointer_at(address: int) -> Any:
    return ctypes.cast(int(address), ctypes.POINTER(ctypes.c_double))


def dot_in_lanes(left: Array, right: Array, count: int) -> float:
    """Σ left·right over a multiple of `LANES`, in an order that vectorises and never varies."""
    products = (left[:count] * right[:count]).reshape(-1, LANES)
    return _halved(list(sum(products, np.zeros(LANES))), operator.add)


def prefetch_row(rows: Array, row: int) -> None:
    """Have the processor load a row while it works on earlier ones. Only compiled code does."""


@overload(dot_in_lanes)
def _compiled_dot_in_lanes(left: Any, right: Any, count: Any) -> Any:
    def dot(left: Any, right: Any, count: Any) -> Any:
        return _lanes(left, right, count)

    return dot if left.layout == right.layout == "C" else None


@overload(pointer_at)
def _compiled_pointer_at(address: Any) -> Any:
    def cast(address: Any) -> Any:
        return _pointer(address)

    return cast


@overload(prefetch_row)
def _compiled_prefetch_row(rows: Any, row: Any) -> Any:
    def prefetch(rows: Any, row: Any) -> None:
        first = np.int64(rows.ctypes.data) + np.int64(row) * rows.strides[0]
        for offset in range(0, rows.strides[0], 64):
            _prefetch(first + offset)

    return prefetch
