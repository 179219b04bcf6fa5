"""Arithmetic as data, for a report's script and a workbook's formulas to follow.

NumPy code that is given an `Expression` in place of an array writes down what it would have done.
So the browser and the spreadsheet work from the same lines as Python does.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

Tree = float | str | dict[str, list[float]] | list[Any]
"""A number, a name, a table, or the name of one of NumPy's functions followed by its operands."""


class Expression(NDArrayOperatorsMixin):
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        return Expression([function.__name__, *map(tree_of, operands)])

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function is not np.interp:
            return NotImplemented
        x, knots, heights = given
        table = {"knots": list(map(float, knots)), "heights": list(map(float, heights))}
        return Expression(["interp", tree_of(x), table])


def in_steps(results: Mapping[str, Any]) -> dict[str, Tree]:
    """The results, after a named step for each operation, so that none is written out twice."""
    steps: dict[str, Tree] = {}
    names: dict[int, str] = {}

    def step(tree: Tree) -> Tree:
        if not isinstance(tree, list):
            return tree
        if id(tree) not in names:
            operands = list(map(step, tree[1:]))
            names[id(tree)] = f"step {len(steps) + 1}"
            steps[names[id(tree)]] = [tree[0], *operands]
        return names[id(tree)]

    last = {name: step(tree_of(result)) for name, result in results.items()}
    return steps | last


def evaluate(tree: Tree, names: Mapping[str, float]) -> Any:
    if isinstance(tree, list):
        operands = [evaluate(each, names) for each in tree[1:]]
        if tree[0] == "interp":
            return np.interp(operands[0], operands[1]["knots"], operands[1]["heights"])
        return getattr(special if tree[0] == "stdtr" else np, tree[0])(*operands)
    return names[tree] if isinstance(tree, str) else tree


def tree_of(value: Any) -> Tree:
    return value.tree if isinstance(value, Expression) else float(value)
