"""The fit on a sample small enough to experiment with."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.checks.diagnostics import ALONE, residuals
from linreg.rows.blocks import Block
from linreg.solving.optimum import Optimum
from linreg.solving.summary import invert

MAX_ROWS = 20_000
MAX_WORK = 1e9
RUNS = 120
"""A sample is evenly spaced runs of rows, so that neighbours and stacked copies meet in it."""
FAR_THRESHOLDS = 3
"""About four standard deviations, which bell-shaped errors next to never reach."""


@dataclass(frozen=True)
class SampleFit:
    block: Block
    positions: NDArray[np.intp]
    """Among the rows used."""
    span: Array
    """X · R⁻¹: columns that span X, and are orthonormal over the rows that were fitted."""
    fitted: Array
    residuals: Array
    leverage: Array
    roots: Array
    """Of the rows' weights. `span` and `residuals` are multiplied by them."""
    added: tuple[Array, ...] = ()
    """More such columns, for terms that are being tried."""

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.block) - self.span.shape[1] - len(self.added)

    @cached_property
    def usable(self) -> NDArray[np.bool_]:
        """The rows that can be predicted from the others."""
        return self.leverage < ALONE

    @cached_property
    def held_out(self) -> Array:
        """Each usable row's error had the fit not seen it."""
        return self.residuals[self.usable] / (1 - self.leverage[self.usable])

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)

    @cached_property
    def error(self) -> float:
        return float(np.sqrt(np.mean(self.held_out**2))) if self.usable.any() else np.inf

    def take(self, rows: NDArray[Any]) -> SampleFit:
        """Some of the rows, as the present fit has them."""
        arrays = (self.positions, self.span, self.fitted, self.residuals, self.leverage, self.roots)
        return SampleFit(self.block.take(rows), *(array[rows] for array in arrays))

    def refitted(self) -> SampleFit:
        """Fitted by least squares to these rows alone, which is what trying more terms needs."""
        with blas_for(self.span.shape[1]):
            # Pivoting leaves to the last any directions that these rows do not settle.
            products = self.span.T @ self.span
            factor, order, rank, _ = lapack.dpstrf(products, 1e-9 * np.diagonal(products).max())
            span = np.asfortranarray(self.span[:, order[:rank] - 1])
            span = blas.dtrmm(1.0, invert(factor[:rank, :rank]), span, side=1, overwrite_b=True)
            shift = span @ (self.residuals @ span)
        fitted, missed = self.fitted + shift / self.roots, self.residuals - shift
        leverage = np.einsum("ij,ij->i", span, span)
        return SampleFit(self.block, self.positions, span, fitted, missed, leverage, self.roots)

    def with_columns(self, columns: Iterable[Array]) -> SampleFit:
        """The fit with more terms, less any that is redundant."""
        fit = self
        for column in (each * self.roots for each in columns):
            new = column - fit.span @ (column @ fit.span)
            for other in fit.added:
                new -= other * (other @ new)
            if (size := np.linalg.norm(new)) > 1e-9 * np.linalg.norm(column):
                new /= size
                gain = new * (new @ fit.residuals)
                fit = replace(
                    fit,
                    fitted=fit.fitted + gain / self.roots,
                    residuals=fit.residuals - gain,
                    leverage=fit.leverage + new**2,
                    added=(*fit.added, new),
                )
        return fit


class Sample(NamedTuple):
    block: Block
    positions: NDArray[np.intp]


def draw_sample(
    optimum: Optimum, carried: Iterable[str], seed: int, most: int = MAX_ROWS
) -> Sample:
    """All rows, or a seeded sample of a long table."""
    rows, size = optimum.problem.rows, len(optimum.design.parameter_names)
    wanted = int(np.clip(min(MAX_WORK / size**2, most), min(4 * size, MAX_ROWS), MAX_ROWS))
    positions = np.arange(min(rows, wanted + RUNS))
    if rows > len(positions):
        length = wanted // RUNS
        first = np.random.default_rng(seed).integers(rows // RUNS - length + 1)
        positions = (first + np.arange(RUNS)[:, None] * rows // RUNS + np.arange(length)).ravel()
    return Sample(optimum.problem.carrying(carried).take(positions), positions)


def resisted(optimum: Optimum, fit: SampleFit) -> NDArray[np.bool_]:
    """The rows that lie so far from Huber's fit that they have little say in it."""
    return np.abs(fit.residuals) > FAR_THRESHOLDS * (optimum.criterion.threshold or np.inf)


def fit_on(optimum: Optimum, sample: Sample) -> SampleFit:
    block, positions = sample
    with blas_for(len(optimum.exact.theta)):
        matrix, fitted, missed = residuals(optimum, block)
        span = optimum.exact.whitened(matrix)
    leverage, roots = np.einsum("ij,ij->i", span, span), optimum.problem.root_weights(block)
    roots = np.ones(len(block)) if roots is None else roots
    return SampleFit(block, positions, span, fitted, missed, leverage, roots)
