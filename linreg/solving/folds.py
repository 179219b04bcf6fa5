"""Dealing the rows into groups, and a summary of each."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.errors import InputError
from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.rows.blocks import Block
from linreg.rows.selection import PlacedPart, complete_blocks
from linreg.solving.problem import Problem
from linreg.solving.summary import Summary, merge, summarise
from linreg.terms.design import Design

FOLDS = 10

Grouping = Callable[[Block, NDArray[Any]], NDArray[Any]]
"""The group of each row of a block, given the rows' positions among those used."""


def fold_of(seed: int, block: Block, positions: NDArray[Any]) -> NDArray[Any]:
    """Each run of ten rows is dealt across the ten folds from a random first fold."""
    runs, places = np.divmod(positions.astype(np.uint64), np.uint64(FOLDS))
    mixed = (runs + np.uint64(seed + 1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (((mixed >> np.uint64(40)) + places) % np.uint64(FOLDS)).astype(np.uint8)


def summarise_groups(problem: Problem, grouping: Grouping, groups: int) -> list[Summary | None]:
    function = partial(_summarise_part, problem.design, problem.spec.exclude, grouping, groups)
    totals: list[Summary | None] = [None] * groups
    for found in problem.selection.map_placed(function, problem.starts):
        totals = [merge(pair) for pair in zip(totals, found, strict=True)]
    # With one origin, they merge and compare without a copy of each.
    assert problem.summary
    return [total and total.measured_from(problem.summary.origin) for total in totals]


def plain_folds(problem: Problem) -> list[Summary]:
    """The summaries of up to ten folds, which keep any named groups whole."""
    grouping = partial(fold_of, 0)
    if group := problem.spec.group:
        problem = problem.carrying([group])
        keys = np.unique(np.nan_to_num(problem.sample.values[group]))
        grouping = partial(_fold_of_group, group, keys)
    folds = list(filter(None, summarise_groups(problem, grouping, FOLDS)))
    if len(folds) < 2:
        raise InputError(f"“{group}” makes one group of the rows, so none can be held out.")
    return folds


def _fold_of_group(name: str, keys: Array, block: Block, positions: NDArray[Any]) -> NDArray[Any]:
    return (np.searchsorted(keys, np.nan_to_num(block.values[name])) % FOLDS).astype(np.uint8)


def _summarise_part(
    design: Design, exclude: Sequence[int], grouping: Grouping, groups: int, part: PlacedPart
) -> list[Summary | None]:
    def deal(block: Block, start: int) -> list[Block]:
        labels = grouping(block, np.arange(start, start + len(block)))
        dealt = block.take(np.argsort(labels, kind="stable"))
        edges = np.searchsorted(np.sort(labels, kind="stable"), np.arange(groups + 1))
        return [dealt.take(slice(*edges[g : g + 2])) for g in range(groups)]

    blocks = list(complete_blocks(design, exclude, part, compact=True))
    starts = accumulate(map(len, blocks), initial=part.start)
    shares = list(in_threads(lambda pair: deal(*pair), zip(blocks, starts, strict=False)))
    return [summarise(design, [share[g] for share in shares]) for g in range(groups)]
