"""The two ways to a sparse matrix's R, each with work in proportion to the entries that it has."""

import numpy as np
from scipy import sparse

from linreg.base.values import Array
from linreg.solving.cross_products import cross_products, sums_by_cell
from linreg.terms.sparse import SparseMatrix


def sparse_products(matrix: SparseMatrix) -> sparse.csr_array:
    """The upper triangle of ZᵀZ, which is counts and group sums."""
    plain, places = list(matrix.plain.T), np.arange(matrix.mixing.shape[0])
    first = places[: len(plain)]
    products = cross_products(plain, np.zeros(len(plain)))[0][1:, 1:]
    found = [(first[:, None], first, np.triu(products))]
    for at, family in enumerate(matrix.families):
        strands = list(family.strands())
        for k, (own, values) in enumerate(strands):
            earlier = [x for _, x in strands[: k + 1]]
            sums = sums_by_cell(family.cells, family.count, values, [*plain, *earlier])
            # Two entries of one family meet only where they are of the same cell.
            rows = places[family.start : own.stop].reshape(k + 1, -1)
            found += [(first[:, None], places[own], sums[: len(plain)])]
            found += [(rows, places[own], sums[len(plain) :])]
        for other in matrix.families[:at]:
            joint = other.cells * family.count + family.cells
            for own, values in strands:
                sums = sums_by_cell(joint, other.count * family.count, values, other.values)
                rows = places[other.columns, None]
                found += [(rows, places[own], sums.reshape(-1, family.count))]
    rows, columns, sums = (
        np.concatenate(each, axis=None)
        for each in zip(*(np.broadcast_arrays(*part) for part in found), strict=True)
    )
    return sparse.csr_array((sums, (rows, columns)), (len(places),) * 2)


def mixed_products(upper: sparse.csr_array, mixing: sparse.csr_array) -> tuple[Array, Array]:
    """XᵀX = Mᵀ ZᵀZ M, and the size that its diagonal would have if nothing cancelled."""
    products = upper + sparse.triu(upper, 1).T
    sizes = (abs(mixing) * (abs(products) @ abs(mixing))).sum(axis=0)
    return (mixing.T @ products @ mixing).toarray(order="F"), sizes


class Elimination:
    """QR that clears the largest family's columns a cell at a time, by modified Gram–Schmidt.

    For a category, that takes each level's mean from its rows. What is left of them is narrow.
    """

    def __init__(self, like: SparseMatrix) -> None:
        self.which = int(np.argmax([f.count * len(f.values) for f in like.families]))
        self.family = family = like.families[self.which]
        self.mixing = like.mixing
        self.others = np.delete(np.arange(like.mixing.shape[0]), family.columns)
        # For each strand and cell, the row of R: the cell's own columns, and then the others.
        self.top = np.zeros(
            (len(family.values), family.count, len(family.values) + len(self.others))
        )

    def reduce(self, matrix: SparseMatrix) -> Array:
        """Takes in these rows, and gives what is left of them in the other columns."""
        strands, count, width = self.top.shape
        family, new = matrix.families[self.which], np.arange(len(matrix))
        rows = np.zeros((len(matrix) + strands * count, width))
        rows[len(matrix) :] = self.top.reshape(-1, width)
        rows[: len(matrix), :strands] = np.transpose(family.values)
        rows[: len(matrix), strands : strands + matrix.plain.shape[1]] = matrix.plain
        for other in matrix.families:
            for own, values in other.strands() if other is not family else ():
                rows[new, strands + np.searchsorted(self.others, own.start) + other.cells] = values
        cells = np.concatenate([family.cells, np.tile(np.arange(count), strands)])
        for k in range(strands):
            shape = (len(rows), count)
            column = sparse.csr_array((rows[:, k].copy(), cells, np.arange(len(rows) + 1)), shape)
            sums = column.T @ rows
            squares = sums[:, [k]]
            means = sums / np.where(squares, squares, 1)
            rows -= column @ means
            self.top[k] = means * np.sqrt(squares)
        return rows[:, strands:]

    def rows(self, rest: Array) -> Array:
        """Rows with X's cross-products, given the R of all that was left."""
        strands, count, _ = self.top.shape
        own = sparse.block_array(
            [[sparse.diags_array(strand[:, k]) for k in range(strands)] for strand in self.top]
        )
        found = np.vstack([*self.top[:, :, strands:], rest]) @ self.mixing[self.others]
        found[: strands * count] += (own @ self.mixing[self.family.columns]).toarray()
        return found
