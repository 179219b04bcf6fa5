"""From a table and a spec to a `Problem`: its terms, and the summary of its rows."""

import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import psutil

from linreg.base import words
from linreg.base.errors import InputError
from linreg.reading.table import Source
from linreg.rows.choices import resolve, variables_of
from linreg.rows.filtering import Executor, filter_for, filtered
from linreg.rows.selection import Selection
from linreg.rows.survey import is_plain, survey, with_ranges
from linreg.solving.least_squares import origin_of
from linreg.solving.problem import Problem
from linreg.solving.summary import Summary, summarise_selection
from linreg.terms.basis import Basis
from linreg.terms.design import Design, build_design
from linreg.terms.filter import Filter
from linreg.terms.pieces import Calendar, Gap, Piece, Ramp, calendar_of, knots
from linreg.terms.spec import Spec

WIDE_FROM_TERMS = 3_000
"""From here on, descent works on the rows themselves and no n × n matrix is made."""
PLACED_BY_ROWS = 20_000
SPLINE_PIECES = 8


def prepare(source: Source, spec: Spec, *, exact: bool = True, executor: Executor = map) -> Problem:
    """With `exact` off, a very wide problem of plain least squares gets no summary."""
    started = time.perf_counter()
    kept = filter_for(source, spec.only, executor)
    rows_kept = filtered(source, kept.only, executor)
    if kept and rows_kept.row_count < 2:
        raise InputError(f"A fit needs at least 2 rows, and there is only 1 where {kept}.")
    spec, notes = resolve(rows_kept, replace(spec, only=kept.only))
    selection = Selection(source, spec, executor, filtered=rows_kept)
    variables, weights, rows = variables_of(source, spec), None, 0
    if not is_plain(variables, spec) or len(variables) + len(spec.interactions) > WIDE_FROM_TERMS:
        variables, weights, rows = survey(selection, variables)
    if spec.searched:
        variables = spec.searched.applied(variables)
    design = build_design(variables, spec, weights)
    if not spec.searched and (spec.splines or spec.calendar or any(v.gaps for v in variables)):
        design = build_design(variables, spec, weights, _pieces(selection, design, rows))
    design = replace(design, filter=kept)
    _check_terms(design)
    if exact or spec.criteria() or len(design.terms) < WIDE_FROM_TERMS:
        _check_memory(design, spec)
        summary, starts = summarise_selection(selection, design)
        design = design if rows else _with_ranges(design, summary)
        basis = Basis(design, origin_of(summary, design.intercept))
        problem = Problem(
            selection, basis, summary.rows, summary.mean, summary.spread, (), summary, starts
        )
    else:
        problem = _without_summary(selection, design, rows)
    _check_target(design)
    notes = [*_filter_notes(selection, kept), *notes, *selection.notes(problem.rows)]
    return replace(problem, notes=(*source.notes, *notes), seconds=time.perf_counter() - started)


def _filter_notes(selection: Selection, kept: Filter) -> list[str]:
    if not kept:
        return []
    counts = f"{selection.kept.row_count:,} of {selection.source.row_count:,}"
    notes = [f"Only rows where {kept}: {counts}."]
    if selection.spec.target in kept.only:
        notes.append(
            f"The rows are chosen by “{selection.spec.target}” itself, so effects look weaker "
            "than they are, and a new case may not be one of these."
        )
    return notes


def _pieces(selection: Selection, design: Design, rows: int) -> dict[str, list[Piece]]:
    """The splines, calendar terms and marks of gaps that were asked for, placed by the rows."""
    spec, values = selection.spec, {}
    if spec.splines or spec.calendar:
        unsummarised = Problem(
            selection, Basis(design, np.empty(0)), rows, np.empty(0), np.empty(0)
        )
        values = dict(unsummarised.draw(PLACED_BY_ROWS).values)
    found: dict[str, list[Piece]] = {name: [] for name in design.inputs}
    for name in spec.splines:
        ends = pairwise(knots(values[name], int(np.clip(rows**0.5 / 2, 2, SPLINE_PIECES))))
        found[name] += [Ramp(input=name, low=low, high=high) for low, high in ends]
    for name in spec.calendar:
        if not (periods := calendar_of(design.inputs[name], values[name])):
            raise InputError(
                f"“{name}” spans too short a time for a month, weekday or hour to repeat."
            )
        for period, positions in periods.items():
            found[name] += [Calendar(input=name, period=period, position=p) for p in positions[1:]]
    for variable in design.inputs.values():
        if variable.gaps and not variable.levels:
            found[variable.name].append(Gap(input=variable.name))
    return found


def _without_summary(selection: Selection, design: Design, rows: int) -> Problem:
    """Only each column's mean and spread, which is all that descent on the rows needs."""
    origin = np.concatenate(next(selection.blocks(design, rows)).thinned(1).columns(design))
    sums, squares = np.zeros((2, len(origin)))
    for block in selection.blocks(design, rows):
        matrix = np.array(block.columns(design)).T
        matrix -= origin
        sums += matrix.sum(axis=0)
        squares += np.einsum("ij,ij->j", matrix, matrix)
    mean, spread = origin + sums / rows, np.sqrt(np.maximum(squares / rows - (sums / rows) ** 2, 0))
    return Problem(selection, Basis(design, mean * design.intercept), rows, mean, spread)


def _with_ranges(design: Design, summary: Summary) -> Design:
    """In a plain design the first terms are the inputs themselves, so the summary has ranges."""
    own = [*range(len(design.inputs)), -1]
    ranges = summary.low[own], summary.high[own], summary.mean[own]
    *inputs, target = with_ranges(design.variables, *ranges)
    return replace(design, target=target, inputs={variable.name: variable for variable in inputs})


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


def _check_memory(design: Design, spec: Spec) -> None:
    if len(design.terms) < WIDE_FROM_TERMS:
        return
    matrices = 50 if spec.penalty else 6  # A penalty's path holds several for each fold.
    needed, free = matrices * 8 * len(design.terms) ** 2, psutil.virtual_memory().available
    if needed > free:
        advice = "Use batch or mini-batch descent, which need no such matrix."
        if spec.criteria():
            advice = f"Use fewer terms, or descent without {words.listing(spec.criteria())}."
        raise InputError(
            f"The normal equation would need about {needed / 1e9:.1f} GB for "
            f"{len(design.terms):,} terms, and {free / 1e9:.1f} GB is free. {advice}"
        )
