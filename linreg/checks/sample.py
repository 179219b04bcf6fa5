"""The fit again on a sample small enough to experiment with, less any row known to be faulty."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.checks.diagnostics import ALONE, residuals
from linreg.rows.blocks import Block
from linreg.solving.optimum import Optimum

MAX_ROWS = 20_000
MAX_WORK = 1e9


@dataclass(frozen=True)
class SampleFit:
    block: Block
    span: Array
    """Orthonormal columns that span X."""
    fitted: Array
    residuals: Array
    leverage: Array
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

    def with_columns(self, columns: Iterable[Array]) -> "SampleFit":
        """The fit with more terms, less any that is redundant."""
        fit = self
        for column in columns:
            new = column - fit.span @ (column @ fit.span)
            for other in fit.added:
                new -= other * (other @ new)
            if (size := np.linalg.norm(new)) > 1e-9 * np.linalg.norm(column):
                new /= size
                gain = new * (new @ fit.residuals)
                fit = replace(
                    fit,
                    fitted=fit.fitted + gain,
                    residuals=fit.residuals - gain,
                    leverage=fit.leverage + new**2,
                    added=(*fit.added, new),
                )
        return fit


def fit_sample(optimum: Optimum, without: Collection[int] = ()) -> SampleFit:
    size = len(optimum.design.parameter_names)
    block = optimum.problem.draw(
        int(np.clip(MAX_WORK / size**2, min(4 * size, MAX_ROWS), MAX_ROWS))
    )
    block = block.take(~block.index.isin(list(without)))
    matrix, fitted, missed = residuals(optimum, block)
    sizes = np.linalg.norm(matrix, axis=0)
    with blas_for(size):
        span, factor, _ = qr(matrix / np.where(sizes, sizes, 1), mode="economic", pivoting=True)
    span = span[:, np.abs(np.diagonal(factor)) > 1e-11]
    shift = span @ (missed @ span)
    return SampleFit(block, span, fitted + shift, missed - shift, np.einsum("ij,ij->i", span, span))
