"""Dropping what held-out rows show to be no help."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.search.evidence import inverse_root, penalty
from linreg.search.rows import Rows, Split
from linreg.terms.searched import Form, Group, in_form


def pruned(
    rows: Rows, form: Form, groups: Sequence[Group], splits: Sequence[Split]
) -> tuple[Group, ...]:
    """Less the groups, and then the inputs, without which the held-out rows are predicted better.

    Evidence counts every row as independent, so where they are not it takes too much.
    """
    matrix, scaled = rows.matrix(groups), in_form(rows.design.target, form).scaled(rows.y)
    fits = [_Fit.of(matrix, scaled - scaled.mean(), penalty(groups), split) for split in splits]
    owners = np.repeat(np.arange(-1, len(groups)), [1, *(len(group.terms) for group in groups)])
    inputs = dict.fromkeys(name for group in groups for name in group.inputs)
    by_input = [{at for at, g in enumerate(groups) if name in g.inputs} for name in inputs]
    kept = set(range(len(groups)))

    def columns_of(dropped: set[int]) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(owners, list(dropped & kept)))

    def gain(dropped: set[int]) -> float:
        columns = columns_of(dropped)
        return sum(fit.gain_without(columns) for fit in fits)

    for choices in ([{at} for at in kept], by_input):
        for dropped in sorted(choices, key=gain, reverse=True):
            if gain(dropped) > 0:
                columns = columns_of(dropped)
                fits, kept = [fit.without(columns) for fit in fits], kept - dropped
    return tuple(groups[at] for at in sorted(kept))


class _Fit(NamedTuple):
    """A ridge fit from which columns can be taken without going back to the rows."""

    inverse: Array
    theta: Array
    reach: Array
    """The held-out rows times `inverse`."""
    errors: Array

    @classmethod
    def of(cls, matrix: Array, y: Array, penalties: Array, split: Split) -> _Fit:
        seen, unseen = matrix[split[0]], matrix[split[1]]
        root = inverse_root(seen.T @ seen + penalties)
        theta = (inverse := root.T @ root) @ (y[split[0]] @ seen)
        return cls(inverse, theta, unseen @ inverse, y[split[1]] - unseen @ theta)

    def gain_without(self, columns: NDArray[np.intp]) -> float:
        pull = np.linalg.solve(self.inverse[np.ix_(columns, columns)], self.theta[columns])
        errors = self.errors + self.reach[:, columns] @ pull
        return float(self.errors @ self.errors - errors @ errors)

    def without(self, columns: NDArray[np.intp]) -> _Fit:
        shares = np.linalg.solve(self.inverse[np.ix_(columns, columns)], self.inverse[columns])
        pull = np.linalg.solve(self.inverse[np.ix_(columns, columns)], self.theta[columns])
        return _Fit(
            self.inverse - self.inverse[:, columns] @ shares,
            self.theta - self.inverse[:, columns] @ pull,
            self.reach - self.reach[:, columns] @ shares,
            self.errors + self.reach[:, columns] @ pull,
        )
