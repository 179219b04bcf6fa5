"""The compiled inner loops. Importing this module loads numba, so import it only when needed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import NDArray

from linreg.design import Array

Positions = NDArray[np.uint32]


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


TILE_ROWS, TILE_COLUMNS = 512, 48
"""So much of a table stays in a core's own cache."""
ROWS_AHEAD = 8


@compiled
def descend(
    rows: Array,
    theta: Array,
    rates: Array,
    batch_size: int,
    even: bool,
    run_length: int,
    seed: int,
    marks: NDArray[np.int64],
) -> Array:
    """θ ← θ − α · mean((h(x) − y) · x) over each batch of [X | y], an epoch for each rate.

    Changes `theta`, and returns a copy of it after each update whose number is in `marks`.
    With `even`, a short last batch takes a shorter step, so that all rows weigh the same.
    Epoch e visits the rows in the order `shuffled(len(rows), run_length, seed + e)`.
    """
    count, n = len(rows), len(theta)
    recorded = np.empty((len(marks), n))
    gradient = np.zeros(n)
    order = np.arange(count if batch_size >= count else 0).astype(np.uint32)
    update = marked = 0
    for epoch, rate in enumerate(rates):
        if batch_size < count:
            order = shuffled(count, run_length, seed + epoch)
        for start in range(0, count, batch_size):
            size = min(batch_size, count - start)
            for i in range(start, start + size):
                if n >= 8 and run_length > 1 and i + ROWS_AHEAD < count:
                    _fetch_row(rows, order[i + ROWS_AHEAD])
                row = order[i]
                error = -rows[row, n]
                for j in range(n):
                    error += rows[row, j] * theta[j]
                if batch_size == 1:
                    for j in range(n):
                        theta[j] -= rate * error * rows[row, j]
                else:
                    for j in range(n):
                        gradient[j] += error * rows[row, j]
            if batch_size > 1:
                step = rate / (batch_size if even else size)
                for j in range(n):
                    theta[j] -= step * gradient[j]
                    gradient[j] = 0.0
            update += 1
            if marked < len(marks) and marks[marked] == update:
                for j in range(n):
                    recorded[marked, j] = theta[j]
                marked += 1
    return recorded


@compiled
def shuffled(count: int, run_length: int, seed: int) -> Positions:
    """0 … count − 1, with whole runs of neighbours in a random order (Fisher and Yates)."""
    order = np.empty(count, dtype=np.uint32)
    for i in range(count):
        order[i] = i
    state = _mix(np.uint64(seed))
    for last in range(count // run_length - 1, 0, -1):
        state += np.uint64(0x9E3779B97F4A7C15)
        other = np.int64(((_mix(state) >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32))
        for i in range(run_length):
            a, b = last * run_length + i, other * run_length + i
            order[a], order[b] = order[b], order[a]
    return order


@compiled
def _mix(z: Any) -> Any:
    """SplitMix64's output function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def cross_products(columns: Sequence[Array], origin: Array) -> tuple[Array, Array, Array]:
    """The upper triangle of AᵀA for A = [1 | columns − origin], and each column's extremes."""
    held, addresses = _addresses(columns)
    return _cross_products(addresses, len(held[0]), origin)


def scatter(
    columns: Sequence[Array], shift: Array, scale: Array, places: Positions, out: Array
) -> None:
    """Write row i of (columns − shift) · scale to row places[i] of `out`, after a 1 if it fits."""
    held, addresses = _addresses(columns)
    _scatter(addresses, shift, scale, places[: len(held[0])], out)


def _addresses(columns: Sequence[Array]) -> tuple[list[Array], NDArray[np.intp]]:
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


_pointer: Any = intrinsic(_cast_to_pointer)
_prefetch: Any = intrinsic(_hint_to_cache)


@numba.njit(inline="always")
def _fetch_row(rows: Array, row: int) -> None:
    """Have the processor load a row while it works on earlier ones."""
    first = np.int64(rows.ctypes.data) + np.int64(row) * rows.strides[0]
    for offset in range(0, rows.strides[0], 64):
        _prefetch(first + offset)


@compiled
def _scatter(addresses: Any, shift: Array, scale: Array, places: Positions, out: Array) -> None:
    first, tile = out.shape[1] - len(addresses), np.ones((min(128, len(places)), out.shape[1]))
    for start in range(0, len(places), 128):
        size = min(128, len(places) - start)
        for j in range(len(addresses)):
            column, centre, factor = _pointer(addresses[j] + 8 * start), shift[j], scale[j]
            for i in range(size):
                tile[i, first + j] = (column[i] - centre) * factor
        for i, place in enumerate(places[start : start + size]):
            for j in range(out.shape[1]):
                out[place, j] = tile[i, j]


@compiled
def _cross_products(addresses: Any, count: int, origin: Array) -> tuple[Array, Array, Array]:
    n = len(addresses) + 1
    padded = (n + 2) // 3 * 3
    # The 8 spare cells keep the columns from all falling on the same cache sets.
    tile = np.zeros((padded, TILE_ROWS + 8))
    tile[0] = 1.0
    products = np.zeros((padded, padded))
    low, high = origin.copy(), origin.copy()
    for start in range(0, count, TILE_ROWS):
        size = min(TILE_ROWS, count - start)
        for j in range(n - 1):
            column = numba.carray(_pointer(addresses[j] + 8 * start), size)
            low[j], high[j] = _load(column, origin[j], tile[j + 1], low[j], high[j])
        for left in range(0, padded, TILE_COLUMNS):
            right = min(left + TILE_COLUMNS, padded)
            for i in range(0, right, 3):
                for j in range(max(i, left), right, 3):
                    _nine_products(tile, size, i, j, products)
    return products[:n, :n], low, high


@partial(compiled, fastmath=True)
def _extremes(column: Array, low: float, high: float) -> tuple[float, float]:
    """Meaningless if the column holds NaN, in which case the caller discards the result."""
    for i in range(len(column)):
        low = column[i] if column[i] < low else low
        high = column[i] if column[i] > high else high
    return low, high


@compiled
def _load(column: Array, origin: float, out: Array, low: float, high: float) -> tuple[float, float]:
    for i in range(len(column)):
        out[i] = column[i] - origin
    return _extremes(column, low, high)


@compiled
def _nine_products(tile: Array, size: int, i: int, j: int, products: Array) -> None:
    """Three columns against three: nine sums that stay in registers, from six loads a row."""
    a, b, c, x, y, z = tile[i], tile[i + 1], tile[i + 2], tile[j], tile[j + 1], tile[j + 2]
    ax = ay = az = bx = by = bz = cx = cy = cz = 0.0
    for k in range(size):
        ax, ay, az = ax + a[k] * x[k], ay + a[k] * y[k], az + a[k] * z[k]
        bx, by, bz = bx + b[k] * x[k], by + b[k] * y[k], bz + b[k] * z[k]
        cx, cy, cz = cx + c[k] * x[k], cy + c[k] * y[k], cz + c[k] * z[k]
    for k, total in enumerate((ax, ay, az, bx, by, bz, cx, cy, cz)):
        products[i + k // 3, j + k % 3] += total
