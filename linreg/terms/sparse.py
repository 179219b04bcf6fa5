"""X without its zeros.

The terms of a category, a spline, a calendar period or a product with one of them form a family.
It sorts the rows into cells, and a row needs only its cell and a number or two. So X = Z · M, where
Z has a few entries in each row, and the small matrix M mixes Z's columns into the terms.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy import sparse

from linreg.base.values import Array
from linreg.terms.cells import Cells, Indices, Sparse, cells_of, kind_of_cells
from linreg.terms.factors import Cases
from linreg.terms.pieces import Ramp
from linreg.terms.variables import Variable

TERMS_PER_ENTRY = 4
"""An entry costs about as much as this many plain columns, so a smaller family stays plain."""
LEAST_SHARE = 0.2
"""Of the terms. Fewer in families would save less than it costs to copy the rest into Z."""
SPARSE_FROM_CELLS = 100_000
"""A smaller X takes less time than the tables that would save it."""
OVERHEAD_ROWS = 500
"""However short, a plain column takes as long as one of this many rows."""

Product = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Entries:
    """A family's part of Z. Row i has values[k][i] in column start + k · count + cells[i]."""

    start: int
    count: int
    cells: Indices
    values: list[Array]

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.count * len(self.values))

    def strands(self) -> Iterator[tuple[slice, Array]]:
        """Each run of `count` columns, with the one value that each row has in it."""
        for k, values in enumerate(self.values):
            yield slice(self.start + k * self.count, self.start + (k + 1) * self.count), values


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Z · M. Z begins with its `plain` columns, of which the first is ones."""

    plain: Array
    families: list[Entries]
    mixing: Sparse

    def __len__(self) -> int:
        return len(self.plain)

    def __matmul__(self, theta: Array) -> Array:
        return self.unmixed(self.mixing @ theta)

    def __mul__(self, by: Array) -> SparseMatrix:
        """Each row times its own number, given as a column."""
        families = [replace(f, values=[x * by[:, 0] for x in f.values]) for f in self.families]
        return replace(self, plain=self.plain * by, families=families)

    def __getitem__(self, rows: Any) -> SparseMatrix:
        families = [
            replace(f, cells=f.cells[rows], values=[x[rows] for x in f.values])
            for f in self.families
        ]
        return replace(self, plain=self.plain[rows], families=families)

    def strands(self) -> Iterator[tuple[slice, Indices, Array]]:
        return ((own, f.cells, values) for f in self.families for own, values in f.strands())

    def unmixed(self, weights: Array) -> Array:
        """Z · weights."""
        total = self.plain @ weights[: self.plain.shape[1]]
        for own, cells, values in self.strands():
            total += (weights[own].take(cells, axis=0).T * values).T
        return total


@dataclass(frozen=True, eq=False)
class Family:
    """Terms that share their cells. Each is a product of pieces and at most one plain factor."""

    positions: list[int]
    """Among the kept terms."""
    pieces: list[Product]
    """For each term, its factors that have cells."""
    plain: list[Product]
    """For each term, the factor that has none, if any."""
    inputs: Mapping[str, Variable]

    @cached_property
    def multipliers(self) -> list[Product]:
        return list(dict.fromkeys([(), *self.plain]))

    @property
    def sloped(self) -> bool:
        return any(isinstance(piece, Ramp) for piece in self.pieces[0])

    @property
    def width(self) -> int:
        """A row's entries."""
        return len(self.multipliers) + self.sloped

    @cached_property
    def _sides(self) -> list[tuple[str, Cells, list[int]]]:
        """For each input that sorts the rows: its name, its cells, and each term's factor there."""
        sides = []
        for factors in zip(*self.pieces, strict=True):
            places = {factor: at for at, factor in enumerate(dict.fromkeys(factors))}
            cells = cells_of(self.inputs[factors[0].input], list(places))
            sides.append((factors[0].input, cells, [places[factor] for factor in factors]))
        return sides

    @cached_property
    def count(self) -> int:
        return int(np.prod([cells.count for _, cells, _ in self._sides]))

    @cached_property
    def tables(self) -> list[Sparse]:
        """For each of a row's entries, its weight in each term: cells by terms."""
        places = np.indices([cells.count for _, cells, _ in self._sides])

        def product(slope: bool) -> Sparse:
            table = None
            for (_, cells, factors), at in zip(self._sides, places, strict=True):
                own = cells.slopes if slope and cells.slopes is not None else cells.heights
                side = own[at.ravel()][:, factors]
                table = side if table is None else table * side
            return table

        flat = product(slope=False)
        tables = [
            flat @ sparse.diags_array([float(own == multiplier) for own in self.plain])
            for multiplier in self.multipliers
        ]
        return [*tables, product(slope=True)] if self.sloped else tables

    def entries(self, start: int, cases: Cases, ones: Array) -> Entries:
        """Puts NaN in `ones` for a row with a gap, which has no cell."""
        values, joint = [ones, *map(cases.product, self.multipliers[1:])], None
        for name, cells, _ in self._sides:
            x = cases.values[name]
            if (gaps := np.isnan(x)).any():
                x, ones[gaps] = np.where(gaps, 0, x), np.nan
            own, along = cells.locate(x)
            joint = own if joint is None else joint * cells.count + own
            values += [] if along is None else [along]
        assert joint is not None
        return Entries(start, self.count, joint, values)


@dataclass(frozen=True, eq=False)
class Layout:
    """The kept terms, as plain columns and families."""

    plain: dict[int, Product]
    families: list[Family]

    @property
    def width(self) -> int:
        """A row's entries."""
        return 1 + len(self.plain) + sum(family.width for family in self.families)

    def suits(self, rows: int) -> bool:
        """Whether so many rows are better held as a `SparseMatrix`."""
        terms = sum(len(family.positions) for family in self.families)
        return max(rows, OVERHEAD_ROWS) * terms >= SPARSE_FROM_CELLS

    def mixing(self, origin: Array) -> Sparse:
        """M for [1 | columns − origin]. Any columns after the terms' are plain."""
        own = [0, *(at + 1 for at in self._plain_positions(origin))]
        identity = sparse.eye_array(len(origin) + 1, format="csr")
        parts = [identity[own]]
        for family in self.families:
            first, *rest = family.tables
            # Taking the origin from each cell, not from the ones, leaves a constant exactly zero.
            every = sparse.csr_array(np.ones((family.count, 1)))
            first = first - every @ sparse.csr_array(origin[None, family.positions])
            parts.append(sparse.vstack([first, *rest]) @ identity[np.add(family.positions, 1)])
        return sparse.vstack(parts, format="csr")

    def matrix(self, cases: Cases, origin: Array, mixing: Sparse, *more: Array) -> SparseMatrix:
        """[1 | columns − origin], with `more` columns after the terms'."""
        columns = [*map(cases.product, self.plain.values()), *more]
        plain = np.empty((len(next(iter(cases.values.values()))), 1 + len(columns)), order="F")
        plain[:, 0] = 1
        for j, at in enumerate(self._plain_positions(origin)):
            np.subtract(columns[j], origin[at], out=plain[:, j + 1])
        families, start = [], plain.shape[1]
        for family in self.families:
            families.append(family.entries(start, cases, plain[:, 0]))
            start = families[-1].columns.stop
        return SparseMatrix(plain, families, mixing)

    def _plain_positions(self, origin: Array) -> list[int]:
        terms = len(self.plain) + sum(len(family.positions) for family in self.families)
        return [*self.plain, *range(terms, len(origin))]


def layout_of(terms: Sequence[Product], inputs: Mapping[str, Variable]) -> Layout:
    found: dict[Hashable, Family] = {}
    for position, factors in enumerate(terms):
        pieces = tuple(filter(kind_of_cells, factors))
        plain = tuple(factor for factor in factors if not kind_of_cells(factor))
        # A product of two things that vary within a cell would be curved there.
        if pieces and len(plain) + sum(isinstance(piece, Ramp) for piece in pieces) < 2:
            kind = tuple(map(kind_of_cells, pieces))
            family = found.get(kind) or found.setdefault(kind, Family([], [], [], inputs))
            family.positions.append(position)
            family.pieces.append(pieces)
            family.plain.append(plain)
    families = [f for f in found.values() if len(f.positions) >= TERMS_PER_ENTRY * f.width]
    taken = {position for family in families for position in family.positions}
    if len(taken) < LEAST_SHARE * len(terms):
        families, taken = [], set()
    return Layout({at: term for at, term in enumerate(terms) if at not in taken}, families)
