"""Each row's leverage, xᵀ(XᵀX)⁻¹x, from only the entries that it has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.solving.least_squares import Solution
from linreg.terms.basis import Basis
from linreg.terms.sparse import SparseMatrix

MAX_CANCELLATION = 1e6
"""Where a row's products add up to less than their size over this, too many digits are lost."""
WHITENED_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Leverage:
    """Of rows in this basis, under this solution. It keeps what all sparse rows share."""

    basis: Basis
    solution: Solution

    def __call__(self, matrix: Array | SparseMatrix) -> Array:
        if not isinstance(matrix, SparseMatrix):
            return self.solution.leverage(matrix)
        with blas_for(len(self.solution.theta)):
            found, size = self._quadratic_form(matrix)
            # ‖xᵀR⁻¹‖² takes a step for every term, but loses only half as many digits.
            doubtful = np.flatnonzero(size > MAX_CANCELLATION * found)
            step = max(WHITENED_CELLS // len(self.solution.theta), 1)
            for rows in (doubtful[at : at + step] for at in range(0, len(doubtful), step)):
                whitened = matrix[rows].unmixed(self._root)
                found[rows] = np.einsum("ij,ij->i", whitened, whitened)
        return found

    def _quadratic_form(self, matrix: SparseMatrix) -> tuple[Array, Array]:
        """zᵀCz for each row z, and a bound on the sum of its products' sizes."""
        covariance, plain = self._covariance, matrix.plain.T
        first, spread = slice(len(plain)), np.sqrt(np.diagonal(covariance))
        pulled, size = covariance[first, first] @ plain, spread[first] @ np.abs(plain)
        found, strands = np.zeros(len(matrix)), list(matrix.strands())
        for at, (own, cells, values) in enumerate(strands):
            for row, weights in zip(pulled, 2 * covariance[first, own], strict=True):
                row += weights.take(cells) * values
            shared = np.diagonal(covariance)[own].take(cells) * values
            starts = (own.start + cells) * len(covariance)
            for other, other_cells, other_values in strands[:at]:
                weights = covariance.ravel()[other.start :].take(starts + other_cells)
                shared += 2 * weights * other_values
            found += shared * values
            size += spread[own].take(cells) * np.abs(values)
        return found + np.einsum("ji,ji->i", pulled, plain), size**2

    @cached_property
    def _root(self) -> Array:
        return self.basis.mixing @ self.solution.inverse_factor

    @cached_property
    def _covariance(self) -> Array:
        """C = M (XᵀX)⁻¹ Mᵀ, for X = Z · M."""
        return self._root @ self._root.T
