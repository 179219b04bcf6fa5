"""Arithmetic as data, for a report's script and a workbook's formulas to follow.

NumPy code that is given an `Expression` in place of an array writes down what it would have done.
So the browser and the spreadsheet work from the same lines as Python does.
"""

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

Tree = float | str | list[Any]
"""A number, a name, or the name of one of NumPy's functions followed by its operands."""


class Expression(NDArrayOperatorsMixin):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        return Expression([function.__name__, *map(tree_of, operands)])


def tree_of(value: Any) -> Tree:
    return value.tree if isinstance(value, Expression) else float(value)
