"""The loops that put rows in a random order."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.compiling import Loop, addresses_of, inlined, pointer_at
from linreg.base.values import Array

Positions = NDArray[np.uint32]


def shuffled(count: int, run_length: int, seed: int) -> Positions:
    order = np.empty(count, dtype=np.uint32)
    _shuffle(order, run_length, seed, cells=4 * count)
    return order


@inlined
def shuffle(order: Positions, run_length: int, seed: int) -> None:
    """Write 0, 1, 2…, with whole runs of neighbours in a random order (Fisher and Yates)."""
    count = len(order)
    for i in range(count):
        order[i] = i
    state = _mix(np.uint64(np.int64(seed)))
    for last in range(count // run_length - 1, 0, -1):
        state += np.uint64(0x9E3779B97F4A7C15)
        other = np.int64(((_mix(state) >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32))
        # With the first swap outside the loop, many single rows wait for memory at once.
        a, b = last * run_length, other * run_length
        order[a], order[b] = order[b], order[a]
        for i in range(1, run_length):
            order[a + i], order[b + i] = order[b + i], order[a + i]


_shuffle = Loop(shuffle)


@inlined
def _mix(z: Any) -> Any:
    """SplitMix64's output function."""
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def scatter(
    columns: Sequence[Array], shift: Array, scale: Array, places: Positions, out: Array
) -> None:
    """Write row i of (columns − shift) · scale to row places[i] of `out`, after a 1 if it fits."""
    held, addresses = addresses_of(columns)
    places = places[: len(held[0])]
    _scatter(addresses, shift, scale, places, out, cells=len(places) * len(held))


@Loop
def _scatter(addresses: Any, shift: Array, scale: Array, places: Positions, out: Array) -> None:
    first, tile = out.shape[1] - len(addresses), np.ones((min(128, len(places)), out.shape[1]))
    for start in range(0, len(places), 128):
        size = min(128, len(places) - start)
        for j in range(len(addresses)):
            column, centre, factor = pointer_at(addresses[j] + 8 * start), shift[j], scale[j]
            for i in range(size):
                tile[i, first + j] = (column[i] - centre) * factor
        for i, place in enumerate(places[start : start + size]):
            for j in range(out.shape[1]):
                out[place, j] = tile[i, j]
