"""The rows that a model uses, a block at a time."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array, Values
from linreg.terms.design import Design
from linreg.terms.variables import Variable, encode, keys_of

BLOCK_CELLS = 2_000_000
SPARSE_ROWS = 50_000
"""Sparse work passes over a block many times, so the block should stay in the cache."""
LARGEST_VALUE = 1e100
"""Sums of squares of anything larger could overflow."""


@dataclass(frozen=True)
class Block:
    """Some rows: their numbers, and the model's columns as plain numbers."""

    index: pd.Index
    values: Values

    def __len__(self) -> int:
        return len(self.index)

    def take(self, rows: slice | NDArray[Any]) -> Block:
        return Block(self.index[rows], {name: v[rows] for name, v in self.values.items()})

    def cut(self, size: int) -> list[Block]:
        """In blocks of at most this many rows."""
        if len(self) <= size:
            return [self]
        return [self.take(slice(start, start + size)) for start in range(0, len(self), size)]

    def thinned(self, most: int) -> Block:
        """At most this many rows, evenly spaced."""
        return self.take(slice(None, None, max(1, -(-len(self) // most))))

    def columns(self, design: Design) -> list[Array]:
        """[X | y], a column at a time."""
        target = design.target
        return [*design.columns(self.values), target.transform(self.values[target.name])]

    def complete(
        self, variables: Sequence[Variable], weights: Variable | None, to_fill: Collection[str] = ()
    ) -> Block:
        """Without the rows that have a gap or no weight. Refuses values that no fit can use."""
        keep = np.ones(len(self), dtype=bool)
        for variable in variables:
            if variable.name not in to_fill:
                keep &= ~np.isnan(self.values[variable.name])
        if weights:
            _check_weights(weights, self.take(keep))
            keep &= self.values[weights.name] > 0
        block = self if keep.all() else self.take(keep)
        for variable in variables if len(block) else ():
            _check_values(variable, block)
        return block


def split(
    design: Design, frame: pd.DataFrame, exclude: Sequence[int] = (), *, compact: bool = False
) -> list[Block]:
    """A typed frame in blocks small enough to expand into terms. Gaps are still there.

    `compact` blocks are for work that keeps X sparse, and can be too long for any other.
    """
    values = encode(design.variables, frame)
    carried = {name: keys_of(frame[name]) for name in frame.columns.tolist() if name not in values}
    whole = Block(frame.index, values | carried)
    if exclude:
        whole = whole.take(~frame.index.isin(exclude))
    size = max(BLOCK_CELLS // (len(design.kept) + 1), 2048)
    if compact and design.layout.families:
        size = max(min(BLOCK_CELLS // design.layout.width, SPARSE_ROWS), 2048)
    return whole.cut(size)


def join(blocks: Iterable[Block]) -> Block:
    first, *rest = every = list(blocks)
    if not rest:
        return first
    values = {name: np.concatenate([b.values[name] for b in every]) for name in first.values}
    return Block(first.index.append([block.index for block in rest]), values)


def _check_weights(weights: Variable, block: Block) -> None:
    values = block.values[weights.name]
    if not (usable := (values >= 0) & (values <= LARGEST_VALUE)).all():
        at = np.argmin(usable)
        fault = "missing" if np.isnan(values[at]) else "negative" if values[at] < 0 else "too large"
        raise InputError(
            f"The weight “{weights.name}” is {fault} in row {block.index[at]}. "
            "Give that row a weight from 0 up, or leave it out."
        )


def _check_values(variable: Variable, block: Block) -> None:
    values = block.values[variable.name]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if max(-low, high) > LARGEST_VALUE:
        at = np.argmax(np.abs(values) > LARGEST_VALUE)
        fault = "is infinite" if np.isinf(values[at]) else f"is beyond ±{LARGEST_VALUE:g}"
        raise InputError(
            f"“{variable.name}” {fault} in row {block.index[at]}. "
            "Correct or clear that cell, or leave the row out."
        )
    if variable.root and low < 0:
        raise InputError(
            f"“{variable.name}” is negative in row {block.index[np.argmax(values < 0)]}, and this "
            "model fits its square root. Search again, or leave such rows out."
        )
    if variable.log and low <= 0:
        at = np.argmax(values <= 0)
        raise InputError(
            f"“{variable.name}” is {words.number(values[at])} in row {block.index[at]}, and a "
            "logarithm needs values above 0. Use the column as it is, or leave such rows out."
        )
