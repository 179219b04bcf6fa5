"""The coordinates in which a fitted θ is kept: the design's columns, measured from an origin."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array, Values
from linreg.terms.cells import Sparse
from linreg.terms.design import Design
from linreg.terms.sparse import SparseMatrix


@dataclass(frozen=True, eq=False)
class Basis:
    """h(x) = origin[-1] + θ · [1 | columns − origin[:-1]], before any logarithm is undone."""

    design: Design
    origin: Array

    def matrix(self, values: Values) -> Array:
        """X: a row for each case and a column for each parameter."""
        columns, first = self.design.columns(values), int(self.design.intercept)
        matrix = np.empty((len(columns[0]), first + len(columns)), order="F")
        matrix[:, :first] = 1
        for j, column in enumerate(columns):
            np.subtract(column, self.origin[j], out=matrix[:, first + j])
        return matrix

    def compact(self, values: Values) -> Array | SparseMatrix:
        """The same X, without its zeros where that saves time."""
        design = self.design
        if not design.layout.suits(len(next(iter(values.values())))):
            return self.matrix(values)
        return design.layout.matrix(design.cases(values), self.origin[:-1], self.mixing)

    @cached_property
    def mixing(self) -> Sparse:
        """M, for a `SparseMatrix`."""
        return self.design.layout.mixing(self.origin[:-1])[:, 0 if self.design.intercept else 1 :]

    def predict(self, matrix: Array | SparseMatrix, theta: Array) -> Array:
        return matrix @ theta + self.origin[-1]

    def directions_to_user(self, directions: NDArray[Any]) -> NDArray[Any]:
        """Changes of θ, along the first axis, as changes of the user's coefficients."""
        user = self.design.to_user(directions)
        if self.design.intercept:  # No power is built from the intercept's coefficient.
            user[0] -= self._origin_like(directions)[:-1] @ directions[1:]
        return user

    def to_user(self, theta: NDArray[Any]) -> Array:
        """θ, along the first axis, as the intercept and coefficients in the user's units."""
        user = self.directions_to_user(theta)
        if self.design.intercept:
            user[0] += self._origin_like(theta)[-1]
        return user.astype(float)

    def from_user(self, user: Array) -> Array:
        theta = self.design.from_user(user)
        if self.design.intercept:
            theta[0] += self.origin[:-1] @ theta[1:] - self.origin[-1]
        return theta

    def _origin_like(self, theta: NDArray[Any]) -> NDArray[Any]:
        return fractions(self.origin) if theta.dtype == object else self.origin


def fractions(values: Array) -> NDArray[Any]:
    return np.array([Fraction(value) for value in values.tolist()], dtype=object)
