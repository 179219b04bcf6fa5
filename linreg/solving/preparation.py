"""From a table and a spec to a `Problem`: terms, summary, redundant terms, the exact answer."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import psutil

from linreg import terms, words
from linreg.basis import Basis
from linreg.design import Array, Design
from linreg.errors import InputError
from linreg.problem import Problem
from linreg.reading.table import Source
from linreg.refinement import refine
from linreg.selection import Executor, Selection
from linreg.settings import Spec
from linreg.solution import EPSILON, Solution, origin_of, redundant_terms, solve
from linreg.summary import Summary

WIDE_FROM_TERMS = 3_000
"""From here on, descent works on the rows themselves and no n × n matrix is made."""
REFINE_UP_TO_CELLS = 100_000
REFINE_FROM_CONDITION = 1e7


def prepare(source: Source, spec: Spec, *, exact: bool = True, executor: Executor = map) -> Problem:
    """Summarise the rows and solve. With `exact` off, a very wide problem is left unsolved."""
    started = time.perf_counter()
    spec, notes = terms.resolve(source, spec)
    selection = Selection(source, spec, executor)
    variables, rows = terms.variables_of(source, spec), 0
    if (
        not terms.is_plain(variables, spec)
        or len(variables) + len(spec.interactions) > WIDE_FROM_TERMS
    ):
        variables, rows = terms.survey(selection, variables)
    design = terms.build_design(variables, spec)
    _check_terms(design)
    if exact or len(design.terms) < WIDE_FROM_TERMS:
        _check_memory(design)
        summary, starts = selection.summarise(design)
        problem = _solved(selection, design if rows else _with_ranges(design, summary), summary)
        problem = replace(problem, starts=starts)
    else:
        problem = _unsolved(selection, design, rows)
    notes += [*selection.notes(problem.rows), *problem.notes, *_notes(problem)]
    return replace(problem, notes=(*source.notes, *notes), seconds=time.perf_counter() - started)


def _solved(selection: Selection, design: Design, summary: Summary) -> Problem:
    _check_target(design)
    notes = []
    while redundant := redundant_terms(summary, design.intercept):
        notes += _redundancy_notes(design, redundant, summary.rows)
        before, design = design, _without(design, redundant, notes)
        if before.powers:
            # A power's column is built from the lower powers that remain, so it may have changed.
            summary, _ = selection.summarise(design)
        else:
            summary = summary.select([j for j in range(len(before.kept)) if j not in redundant])
    basis = Basis(design, origin_of(summary, design.intercept))
    solution = solve(summary, design.intercept)
    theta, rows = solution.theta, summary.rows
    if rows * len(theta) <= REFINE_UP_TO_CELLS or _condition(solution) > REFINE_FROM_CONDITION:
        solution, theta = refine(design, basis.origin, solution, selection.blocks(design, rows))
    return Problem(
        selection,
        basis,
        rows,
        summary.mean,
        summary.spread,
        tuple(notes),
        summary,
        solution,
        _without_dust(basis, solution, summary, basis.to_user(theta)),
    )


def _unsolved(selection: Selection, design: Design, rows: int) -> Problem:
    """Only each column's mean and spread, which is all that descent on the rows needs."""
    _check_target(design)
    origin = np.concatenate(next(selection.blocks(design, rows)).thinned(1).columns(design))
    sums, squares = np.zeros((2, len(origin)))
    for block in selection.blocks(design, rows):
        matrix = np.array(block.columns(design)).T
        matrix -= origin
        sums += matrix.sum(axis=0)
        squares += np.einsum("ij,ij->j", matrix, matrix)
    mean, spread = origin + sums / rows, np.sqrt(np.maximum(squares / rows - (sums / rows) ** 2, 0))
    empty = (spread == 0) & (design.intercept | (mean == 0))
    constant: dict[int, list[int]] = {int(j): [] for j in np.flatnonzero(empty[:-1])}
    notes = _redundancy_notes(design, constant, rows)
    notes.append(
        f"With {len(design.terms):,} terms, descent ran on the rows themselves. There is no exact "
        "solution beside it, so there are no standard errors, ranges or checks, and only constant "
        "terms are set aside."
    )
    mean, spread = np.delete(mean, list(constant)), np.delete(spread, list(constant))
    basis = Basis(_without(design, constant, notes), mean * design.intercept)
    return Problem(selection, basis, rows, mean, spread, tuple(notes))


def _with_ranges(design: Design, summary: Summary) -> Design:
    """In a plain design the first terms are the inputs themselves, so the summary has ranges."""
    own = [*range(len(design.inputs)), -1]
    ranges = summary.low[own], summary.high[own], summary.mean[own]
    *inputs, target = terms.with_ranges(design.variables, *ranges)
    return replace(design, target=target, inputs={variable.name: variable for variable in inputs})


def _without(design: Design, redundant: Collection[int], notes: Sequence[str]) -> Design:
    if len(redundant) == len(design.kept):
        raise InputError(" ".join(["No input is left to predict from.", *notes]))
    names = {design.kept[j].name for j in redundant}
    marked = (replace(t, redundant=True) if t.name in names else t for t in design.terms)
    return replace(design, terms=tuple(marked))


def _without_dust(basis: Basis, solution: Solution, summary: Summary, user: Array) -> Array:
    """Zero for a coefficient that is smaller than the rounding of the target's cells can tell."""
    sensitivity = np.linalg.norm(basis.directions_to_user(solution.inverse_factor), axis=1)
    rounding = EPSILON * np.hypot(summary.mean[-1], summary.spread[-1])
    return np.where(np.abs(user) < 2 * rounding * sensitivity, 0.0, user)


def _condition(solution: Solution) -> float:
    sizes = np.linalg.norm(solution.factor, axis=0)
    return float((sizes * np.linalg.norm(solution.inverse_factor, axis=1)).max())


def _check_terms(design: Design) -> None:
    if not design.terms:
        raise InputError(
            f"No input is left to predict from: every row has the same "
            f"{words.quoted(list(design.inputs))}."
        )


def _check_target(design: Design) -> None:
    target = design.target
    if target.low == target.high:
        raise InputError(
            f"The target “{target.name}” is constant ({target.show(target.low)} in every row "
            "used), so there is nothing to predict. Choose another target."
        )


def _check_memory(design: Design) -> None:
    if len(design.terms) < WIDE_FROM_TERMS:
        return
    needed, free = 6 * 8 * len(design.terms) ** 2, psutil.virtual_memory().available
    if needed > free:
        raise InputError(
            f"The normal equation would need about {needed / 1e9:.1f} GB for "
            f"{len(design.terms):,} terms, and {free / 1e9:.1f} GB is free. "
            "Use batch or mini-batch descent, which need no such matrix."
        )


def _redundancy_notes(
    design: Design, redundant: Mapping[int, Sequence[int]], rows: int
) -> list[str]:
    names = [term.name for term in design.kept]
    out_of_rows = len(design.parameter_names) - len(redundant) == rows
    notes = []
    for j, causes in list(redundant.items())[:10]:
        if not causes:
            reason = "it is constant in the rows used"
        elif out_of_rows:
            reason = f"{rows:,} rows cannot settle any more coefficients"
        else:
            reason = (
                f"it is redundant, as it follows from {words.quoted([names[i] for i in causes])}"
            )
        notes.append(f"“{names[j]}” is set aside: {reason}.")
    if rest := [names[j] for j in redundant][10:]:
        notes.append(f"Also set aside as redundant: {words.quoted(rest, 30)}.")
    return notes


def _notes(problem: Problem) -> list[str]:
    design, notes = problem.design, []
    if single := [v.name for v in design.inputs.values() if len(v.levels) == 1]:
        notes.append(f"No effect can be seen for {words.quoted(single)}: only one label occurs.")
    if dates := [v.name for v in design.active_inputs if v.kind == "date"]:
        notes.append(f"Dates in {words.quoted(dates)} are counted in days from 1970-01-01.")
    if design.target.log:
        notes.append(
            f"The coefficients, cost and R² are for {design.target.label}. Predictions are in "
            f"the units of “{design.target.name}”, and estimate its median, not its mean."
        )
    if not design.intercept:
        notes.append(
            "Without an intercept R² is the uncentred one, measured against always guessing zero. "
            "It cannot be compared with the R² of a model that has an intercept."
        )
    if not design.intercept and (coded := [v.name for v in design.active_inputs if v.levels]):
        notes.append(
            f"Without an intercept, the baseline level of {words.quoted(coded)} adds nothing to a "
            "prediction. Keep the intercept to give that level a value of its own."
        )
    if problem.solution and not problem.solution.degrees_of_freedom:
        notes.append(
            "There are as many coefficients as rows, so the fit passes through every row, and "
            "there are no standard errors or ranges."
        )
    return notes
