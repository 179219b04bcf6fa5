"""Everything about a least-squares problem, in a small triangular factor that can be merged."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array
from linreg.reading.table import Part
from linreg.rows.blocks import BLOCK_CELLS, LARGEST_VALUE, Block, split
from linreg.rows.selection import Selection
from linreg.terms.design import Design
from linreg.terms.sparse import SparseMatrix
lazy from linreg.solving.cross_products import cross_products
lazy from linreg.solving.sparse_sums import Elimination, mixed_products, sparse_products

QUICK_FROM_CELLS = 500_000
"""Below this, QR takes milliseconds and the compiled kernels are not worth loading."""
BLAS_FROM_COLUMNS = 600
MAX_INFLATION = 1e5
"""Cross-products lose about this factor in accuracy; past it the rows go through QR instead."""


@dataclass(frozen=True)
class Summary:
    """R of the QR factorisation of [1 | X − origin | y − origin], so that RᵀR = its cross-products.

    The origin is a point among the rows. Measuring from it keeps large offsets from costing digits.
    With weights, each row is multiplied by the root of its own.
    """

    rows: int
    origin: Array
    factor: Array
    low: Array
    high: Array
    """Each column's extremes; NaN if the rows were summarised as a sparse matrix."""

    @property
    def weight(self) -> float:
        """The rows' total; without weights, their number."""
        return float(self.factor[0, 0] ** 2)

    @property
    def mean(self) -> Array:
        return self.origin + self.factor[0, 1:] / self.factor[0, 0]

    @cached_property
    def spread(self) -> Array:
        """The standard deviation of each column, dividing by the rows' weight."""
        return lengths(self.factor[1:, 1:].T) / abs(self.factor[0, 0])

    @property
    def explained_alone(self) -> Array:
        """Each term's squared correlation with the target."""
        centred = self.factor[1:, 1:]
        sizes = np.linalg.norm(centred, axis=0)
        return (centred[:, -1] @ centred / np.where(sizes, sizes, 1) / sizes[-1])[:-1] ** 2

    def measured_from(self, origin: Array) -> Summary:
        if np.array_equal(origin, self.origin):
            return self
        factor = self.factor.copy(order="K")
        factor[0, 1:] += factor[0, 0] * (self.origin - origin)
        return replace(self, origin=origin, factor=factor)

    def merge(self, other: Summary) -> Summary:
        """The summary of both sets of rows."""
        return Summary(
            self.rows + other.rows,
            self.origin,
            absorb(self.factor.copy(order="F"), other.measured_from(self.origin).factor, True),
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
        )

    def select(self, terms: Sequence[int]) -> Summary:
        """The summary of some of the terms, in their order, with the target, on the same rows."""
        columns = np.array([*terms, len(self.origin) - 1])
        kept = np.append(0, columns + 1)
        narrowed = self.factor[:, kept]
        # The kept columns' own rows are a triangle already.
        factor = np.asfortranarray(narrowed[kept])
        if len(rest := np.delete(narrowed, kept, axis=0)):
            factor = absorb(factor, rest)
        return Summary(
            self.rows, self.origin[columns], factor, self.low[columns], self.high[columns]
        )


def triangular(matrix: Array) -> Array:
    """A square upper triangle with the same cross-products as `matrix`."""
    factor = np.zeros((matrix.shape[1],) * 2, order="F")
    with blas_for(len(factor)):
        factor[: len(matrix)] = np.linalg.qr(matrix, mode="r")
    return factor


def lengths(matrix: Array) -> Array:
    """Of its rows. Unlike `np.linalg.norm`, this makes no copy."""
    return np.sqrt(np.einsum("ij,ij->i", matrix, matrix))


def invert(triangle: Array) -> Array:
    with blas_for(len(triangle)):
        return lapack.dtrtri(triangle)[0] if triangle.size else triangle


def merge(summaries: Iterable[Summary | None]) -> Summary | None:
    """One summary of all the rows, or None if there are none."""
    present = filter(None, summaries)
    first = next(present, None)
    return first and reduce(Summary.merge, present, first)


def summarise_selection(selection: Selection, design: Design) -> tuple[Summary, tuple[int, ...]]:
    """The summary of the rows used, and the position among them of each part's first."""
    summary: Summary | None = None
    starts = []
    for found in selection.map(partial(_summarise_part, design, selection.spec.exclude)):
        starts.append(summary.rows if summary else 0)
        summary = merge([summary, found])
    selection.check_rows(summary.rows if summary else 0)
    assert summary
    return summary, tuple(starts)


def _summarise_part(design: Design, exclude: Sequence[int], part: Part) -> Summary | None:
    return summarise(design, split(design, part(), exclude, compact=True))


def summarise(design: Design, blocks: Sequence[Block]) -> Summary | None:
    """Summarise the blocks' rows that have no gap; None if there are none."""
    origin = next((o for block in blocks if (o := _origin(design, block)) is not None), None)
    if origin is None:
        return None
    if sum(map(len, blocks)) * len(origin) < QUICK_FROM_CELLS:
        return _by_reflections(design, blocks, origin)
    if design.layout.families:
        return _of_sparse(design, blocks, origin)
    return _by_cross_products(design, blocks, origin) or _by_reflections(design, blocks, origin)


def _origin(design: Design, block: Block) -> Array | None:
    """Each column's median over a few rows: a real value, so a constant becomes exactly zero."""
    if design.weights:
        block = block.complete(design.variables, design.weights)
    with np.errstate(all="ignore"):
        few = np.array(block.thinned(100).columns(design))
    few = few[:, (np.abs(few) <= LARGEST_VALUE).all(axis=0)]
    if not few.size:
        block = block.complete(design.variables, design.weights)
        few = np.array(block.thinned(100).columns(design))
    return np.sort(few, axis=1)[:, few.shape[1] // 2] if few.size else None


def _matrix(design: Design, block: Block, origin: Array) -> tuple[Array, Array, Array]:
    """[1 | X − origin | y − origin] of the complete rows, and each column's extremes."""
    block = block.complete(design.variables, design.weights)
    rows = np.array([np.ones(len(block)), *block.columns(design)]).T
    low, high = rows.min(axis=0, initial=np.inf), rows.max(axis=0, initial=-np.inf)
    rows[:, 1:] -= origin
    if (roots := design.root_weights(block.values)) is not None:
        rows *= roots[:, None]
    return rows, low[1:], high[1:]


def _by_reflections(design: Design, blocks: Sequence[Block], origin: Array) -> Summary:
    """The careful way to R: Householder QR."""
    factor = np.zeros((len(origin) + 1,) * 2, order="F")
    count, low, high = 0, origin, origin
    for block in blocks:
        rows, lowest, highest = _matrix(design, block, origin)
        count, low, high = count + len(rows), np.minimum(low, lowest), np.maximum(high, highest)
        for start in range(0, len(rows), 2048):
            factor = absorb(factor, rows[start : start + 2048])
    return Summary(count, origin, factor, low, high)


def absorb(factor: Array, rows: Array, is_triangle: bool = False) -> Array:
    """R of `factor` stacked on `rows`. Overwrites `factor`."""
    skipped, step = len(rows) if is_triangle else 0, 16 if len(factor) > 16 else 1
    with blas_for(len(factor)):
        return lapack.dtpqrt(skipped, step, factor, rows, overwrite_a=True)[0]


def _by_cross_products(design: Design, blocks: Sequence[Block], origin: Array) -> Summary | None:
    """The quick way to R: Cholesky of the cross-products. None where that would lose digits."""

    def of_block(block: Block) -> tuple[Array, Array, Array]:
        if _shows_gaps(design):
            with np.errstate(all="ignore"):
                found = cross_products(block.columns(design), origin)
            if (np.diagonal(found[0]) < LARGEST_VALUE**2).all():
                return found
        return cross_products(
            block.complete(design.variables, design.weights).columns(design), origin
        )

    products = np.zeros((len(origin) + 1,) * 2, order="F")
    low, high = origin, origin
    if len(origin) < BLAS_FROM_COLUMNS and not design.weights:
        for part, lowest, highest in in_threads(of_block, blocks):
            products += part
            low, high = np.minimum(low, lowest), np.maximum(high, highest)
        count = round(products[0, 0])
    else:
        count = 0
        for rows, lowest, highest in (_matrix(design, block, origin) for block in blocks):
            count += len(rows)
            if len(rows):
                products = blas.dsyrk(1.0, rows, 1.0, products, trans=1, overwrite_c=True)
            low, high = np.minimum(low, lowest), np.maximum(high, highest)
    factor = _cholesky(design, products, np.diagonal(products).copy())
    return None if factor is None else Summary(count, origin, factor, low, high)


def _of_sparse(design: Design, blocks: Sequence[Block], origin: Array) -> Summary:
    """By the quick way where that keeps the digits, and otherwise by the careful one."""
    mixing, target = design.layout.mixing(origin), design.target

    def matrix_of(block: Block) -> SparseMatrix:
        y = target.transform(block.values[target.name])
        matrix = design.layout.matrix(design.cases(block.values), origin, mixing, y)
        roots = design.root_weights(block.values)
        return matrix if roots is None else matrix * roots[:, None]

    def of_block(block: Block) -> tuple[Block, Any]:
        if _shows_gaps(design):
            with np.errstate(all="ignore"):
                found = sparse_products(matrix_of(block))
            if (found.diagonal() < LARGEST_VALUE**2).all():
                return block, found
        block = block.complete(design.variables, design.weights)
        return block, sparse_products(matrix_of(block))

    complete, products = [], 0
    for block, found in in_threads(of_block, blocks):
        complete.append(block)
        products += found
    blocks, factor = complete, _cholesky(design, *mixed_products(products, mixing))
    if factor is None:
        elimination = Elimination(matrix_of(blocks[0].take(slice(0))))
        rest = np.zeros((len(elimination.others),) * 2, order="F")
        size = max(BLOCK_CELLS // len(rest), 4 * len(origin))
        for piece in (piece for block in blocks for piece in block.cut(size)):
            left = elimination.reduce(matrix_of(piece))
            for start in range(0, len(left), 2048):
                rest = absorb(rest, left[start : start + 2048])
        factor = triangular(elimination.rows(rest))
    unknown = np.full(len(origin), np.nan)
    return Summary(sum(map(len, blocks)), origin, factor, unknown, unknown)


def _shows_gaps(design: Design) -> bool:
    """Whether a row to leave out would show in the sums. Looking costs as much as they do."""
    return len(design.active_inputs) == len(design.inputs) and not design.weights


def _cholesky(design: Design, products: Array, squares: Array) -> Array | None:
    """R, or None where it would lose digits. The diagonal was rounded relative to `squares`."""
    if design.searched:  # Its terms overlap on purpose, and its penalties dwarf this nudge.
        products[1:, 1:] += np.diag(1e-12 * squares[1:] + 1e-100)
    # A column of zeros, such as a level that these rows lack, is no reason to give up.
    empty = np.flatnonzero(np.diagonal(products) == 0)
    empty = empty[~(products[empty].any(axis=1) | products[:, empty].any(axis=0))]
    products[empty, empty] = 1
    with blas_for(len(products)):
        factor, failed = lapack.dpotrf(products, overwrite_a=True)
    if failed:
        return None
    inverse = invert(factor)
    inflation = squares * np.einsum("ij,ij->i", inverse, inverse)
    factor[empty, empty] = 0
    return factor if design.searched or inflation.max() < MAX_INFLATION else None
