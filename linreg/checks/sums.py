"""Inputs that are the sum of others, whichever of them the fit has set aside."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linreg.solving.problem import Problem


class Sum(NamedTuple):
    total: str
    weights: dict[str, float]
    """Of each part. All are positive."""
    aside: str
    """The total or a part."""


def find_sums(problem: Problem) -> list[Sum]:
    found = (_sum_among(problem, names) for names in problem.redundancies if len(names) > 2)
    return [each for each in found if each]


def followers(sums: Sequence[Sum], part: str) -> dict[str, float]:
    """How far each total moves for one more of a part, by way of any subtotals."""
    moves = {part: 1.0}
    for _ in sums:
        for total, weights, _ in sums:
            if total != part and (moved := weights.keys() & moves):
                moves[total] = sum(weights[name] * moves[name] for name in moved)
    del moves[part]
    return moves


def _sum_among(problem: Problem, names: Sequence[str]) -> Sum | None:
    """In a relation w · x = constant, the total's weight has a sign of its own."""
    if any(v.kind != "number" or v.log for v in map(problem.design.inputs.__getitem__, names)):
        return None
    x = np.column_stack([problem.sample.values[name] for name in names])
    if not (spreads := x.std(axis=0)).all():
        return None
    _, sizes, directions = np.linalg.svd((x - x.mean(axis=0)) / spreads, full_matrices=False)
    relation = directions[-1] / spreads
    alone = np.flatnonzero((np.sign(relation)[:, None] == np.sign(relation)).sum(axis=1) == 1)
    if np.sum(sizes < 1e-6 * sizes[0]) != 1 or len(alone) != 1:
        return None
    weights = dict(zip(names, (-relation / relation[alone]).tolist(), strict=True))
    del weights[total := names[alone[0]]]
    return Sum(total, weights, names[0])
