"""Rows that belong together, and the jackknife that leaves out one such unit at a time."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.checks.diagnostics import ALONE
from linreg.checks.sample import SampleFit
from linreg.rows.blocks import Block

Cause = Literal["neighbours", "wandering", "groups", "repeats"]

PERIODS = 10
"""A series is cut into this many units."""
FORECAST_FROM = (4, 6, 8)
"""From each of these periods, the next two are predicted from all before."""


@dataclass(frozen=True)
class Dependence:
    """Why the rows are not independent, and how to deal them into units that are."""

    cause: Cause
    key: tuple[str, ...]
    """The columns that order the rows or that a unit's rows share. Empty for the file's order."""
    rows_per_unit: float
    """How many rows are worth one independent row, for the errors' average."""
    rows_per_spread: float
    """The same for the errors' size, whose correlation is about the square of their own."""
    edges: Array = field(default_factory=lambda: np.empty(0))
    count: int = 0

    @property
    def in_order(self) -> bool:
        return self.cause in ("neighbours", "wandering")

    def dealt(self, fit: SampleFit) -> Dependence:
        """With its units. Many groups are pooled, whole, into a few, which stay independent."""
        keys = self.keys(fit.block, fit.positions)
        if self.in_order:
            edges = np.unique(np.quantile(keys, np.arange(1, PERIODS) / PERIODS, method="lower"))
            return replace(self, edges=edges, count=PERIODS)
        edges, most = np.unique(keys), 40 if fit.span.shape[1] <= 100 else 10
        return replace(self, edges=edges, count=min(len(edges), most))

    def keys(self, block: Block, positions: NDArray[Any]) -> Array:
        if len(self.key) < 2:
            return np.nan_to_num(block.values[self.key[0]] if self.key else positions)
        mixed = np.zeros(len(block), np.uint64)
        for name in self.key:
            mixed = pd.util.hash_array(block.values[name] + 0.0) + mixed * np.uint64(1_000_003)
        return (mixed >> np.uint64(11)).astype(float)

    def units(self, block: Block, positions: NDArray[Any]) -> NDArray[Any]:
        found = np.searchsorted(self.edges, self.keys(block, positions))
        return (found % self.count).astype(np.uint8)


def left_out(span: Array, residuals: Array) -> tuple[Array, Array]:
    """How far Rθ falls without these rows of X · R⁻¹, and the directions that they alone settle."""
    shares, directions = np.linalg.eigh(span.T @ span)
    shared = shares < ALONE
    pull = residuals @ span @ directions[:, shared]
    return directions[:, shared] @ (pull / (1 - shares[shared])), directions[:, ~shared]


def unseen_errors(fit: SampleFit, dependence: Dependence) -> tuple[list[Array], Array]:
    """Errors of each fit that saw neither a row's unit nor, in a series, any later one.

    Also gives how far the last coefficient moves without each unit. The fit is to these rows alone.
    """
    span = np.column_stack([fit.span, *fit.added])
    units, errors, moves = dependence.units(fit.block, fit.positions), [], []
    with blas_for(span.shape[1]):
        for unit in np.unique(units):
            own, missed = span[units == unit], fit.residuals[units == unit]
            shift, _ = left_out(own, missed)
            errors.append(missed + own @ shift)
            moves.append(shift[-1])
        if dependence.in_order:
            errors = []
            for start in FORECAST_FROM:
                past, next_two = units < start, (units == start) | (units == start + 1)
                gram, score = span[past].T @ span[past], fit.residuals[past] @ span[past]
                change = np.linalg.lstsq(gram, score, rcond=1e-10)[0]
                errors.append(fit.residuals[next_two] - span[next_two] @ change)
    return errors, np.array(moves)
