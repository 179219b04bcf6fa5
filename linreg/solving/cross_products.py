"""The compiled sums of products of a table's columns."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numba
import numpy as np

from linreg.base.compiling import addresses_of, compiled, pointer_at
from linreg.base.values import Array

TILE_ROWS, TILE_COLUMNS = 512, 48
"""So much of a table stays in a core's own cache."""


def cross_products(columns: Sequence[Array], origin: Array) -> tuple[Array, Array, Array]:
    """The upper triangle of AᵀA for A = [1 | columns − origin], and each column's extremes."""
    held, addresses = addresses_of(columns)
    return _cross_products(addresses, len(held[0]), origin)


def sums_by_cell(cells: Any, count: int, values: Array, columns: Sequence[Array]) -> Array:
    """For each column and cell: the sum of the column times `values`, over the cell's rows."""
    sums = np.zeros((len(columns), count))
    for column, own in zip(columns, sums, strict=True):
        _add_by_cell(cells, *map(np.ascontiguousarray, (values, column)), own)
    return sums


@compiled
def _add_by_cell(cells: Any, values: Array, column: Array, sums: Array) -> None:
    for i in range(len(cells)):
        sums[np.uintp(cells[i])] += values[i] * column[i]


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
            column = numba.carray(pointer_at(addresses[j] + 8 * start), size)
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
