"""Compiled code, and its way to raw memory. This loads numba, so import it only when needed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import NDArray

from linreg.base.values import Array


class _OptionalCache(FunctionCache):
    """A full disk costs the next run a compilation, and this run nothing."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def compiled(function: Callable[..., Any], fastmath: bool = False) -> Any:
    """Machine code, kept on disk where that is possible.

    Sums may be reordered, so that they vectorise. NaN and infinity propagate unless `fastmath`.
    """
    flags = fastmath or {"reassoc", "contract"}
    kernel: Any = numba.njit(nogil=True, fastmath=flags, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable.
        kernel._cache = _OptionalCache(function)
    return kernel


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


pointer_at: Any = intrinsic(_cast_to_pointer)
_prefetch: Any = intrinsic(_hint_to_cache)


@numba.njit(inline="always")
def prefetch_row(rows: Array, row: int) -> None:
    """Have the processor load a row while it works on earlier ones."""
    first = np.int64(rows.ctypes.data) + np.int64(row) * rows.strides[0]
    for offset in range(0, rows.strides[0], 64):
        _prefetch(first + offset)
