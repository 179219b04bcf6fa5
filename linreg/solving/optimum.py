"""The best θ of a problem under a criterion, and the terms that must be set aside to find it."""

import math
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import EPSILON, Array
from linreg.solving.criterion import LEAST_SQUARES, Criterion
from linreg.solving.huber import huber, rows_in_memory
from linreg.solving.least_squares import Solution, least_squares, origin_of, redundant_terms
from linreg.solving.leverage import Leverage
from linreg.solving.path import PenaltyPath, penalty_path
from linreg.solving.penalised import Standardised, constant_terms, penalised, standardised
from linreg.solving.problem import Problem
from linreg.solving.refinement import refine
from linreg.solving.summary import Summary, lengths, summarise_selection
from linreg.terms.basis import Basis
from linreg.terms.design import Design
from linreg.terms.spec import Spec
from linreg.terms.wording import searched_notes, size_of

REFINE_UP_TO_CELLS = 100_000
REFINE_FROM_CONDITION = 1e7


@dataclass(frozen=True, eq=False)
class Optimum:
    """Where a criterion is lowest. For a problem too wide to have a summary, that is not known."""

    problem: Problem
    """As it was solved: with any redundant terms set aside."""
    criterion: Criterion
    theta: Array | None = None
    cost: float = math.nan
    coefficients: Array = field(default_factory=lambda: np.empty(0))
    """θ in the user's units, to the last digit."""
    solution: Solution | None = None
    """θ with the factor that gives leverage, and for least squares says how sure θ is."""
    find_path: Callable[[], PenaltyPath] | None = None

    @property
    def path(self) -> PenaltyPath:
        """Of a penalised fit. It is worked out once, when first needed."""
        assert self.find_path
        return self.find_path()

    @cached_property
    def standardised(self) -> Standardised:
        assert self.problem.summary
        return standardised(self.problem.basis, self.problem.summary)

    @cached_property
    def leverage(self) -> Leverage:
        return Leverage(self.problem.basis, self.exact)

    @property
    def design(self) -> Design:
        return self.problem.design

    @property
    def spec(self) -> Spec:
        return self.problem.spec

    @property
    def exact(self) -> Solution:
        """The solution, for callers that know there is one."""
        assert self.solution
        return self.solution

    @property
    def perfect(self) -> bool:
        """Whether the errors are mere rounding."""
        rounding = (4 * EPSILON * self.problem.mean[-1]) ** 2
        return bool(self.cost <= 1e-26 * self.problem.baseline_cost + rounding)


def solve(problem: Problem) -> Optimum:
    """Under the criterion that the problem's spec asks for."""
    started = time.perf_counter()
    if problem.summary is None:
        optimum = Optimum(_without_constants(problem), LEAST_SQUARES)
    elif problem.spec.penalty:
        optimum = _penalised(_without_redundant(problem, constant_terms))
    else:
        optimum = _normal_equation(_without_redundant(problem, _determined_terms))
        if problem.spec.loss == "huber":
            optimum = _robust(optimum)
    seconds = problem.seconds + time.perf_counter() - started
    notes = (*optimum.problem.notes, *_notes(optimum))
    return replace(optimum, problem=replace(optimum.problem, notes=notes, seconds=seconds))


def _normal_equation(problem: Problem) -> Optimum:
    basis, summary = problem.basis, problem.summary
    assert summary
    solution = least_squares(summary, basis.design.intercept)
    theta = solution.theta
    small = problem.rows * len(theta) <= REFINE_UP_TO_CELLS
    if small or _condition(solution) > REFINE_FROM_CONDITION:
        solution, theta = refine(basis, solution, problem.blocks(compact=True))
    coefficients = _zeroed_below_rounding(basis, solution, summary, basis.to_user(theta))
    return Optimum(problem, LEAST_SQUARES, solution.theta, solution.cost, coefficients, solution)


def _penalised(problem: Problem) -> Optimum:
    spec, summary = problem.spec, problem.summary
    assert summary and spec.penalty
    terms = standardised(problem.basis, summary)
    path = cache(partial(penalty_path, problem, terms))
    strength = spec.strength or path().best
    criterion = Criterion(standardise=terms.from_theta).with_strength(spec.penalty, strength)
    solution, w = penalised(terms, summary, criterion)
    theta = solution.theta
    cost = solution.cost + float(criterion.penalty(theta))
    return Optimum(problem, criterion, theta, cost, terms.coefficients(theta, w), solution, path)


def _robust(start: Optimum) -> Optimum:
    problem = start.problem
    solution, criterion, cost = huber(rows_in_memory(problem), start.exact)
    if start.perfect:
        return replace(start, criterion=criterion)
    theta = solution.theta
    return Optimum(problem, criterion, theta, cost, problem.basis.to_user(theta), solution)


def _determined_terms(design: Design, summary: Summary) -> dict[int, list[int]]:
    return redundant_terms(summary, design.intercept)


def _without_redundant(
    problem: Problem, find: Callable[[Design, Summary], dict[int, list[int]]]
) -> Problem:
    design, summary, notes = problem.design, problem.summary, list[str]()
    assert summary
    redundancies: list[tuple[str, ...]] = []
    while redundant := find(design, summary):
        redundancies += [
            tuple(dict.fromkeys(f.input for at in (j, *causes) for f in design.kept[at].factors))
            for j, causes in redundant.items()
            if len(design.kept[j].factors) == 1
        ]
        notes += _redundancy_notes(design, redundant, summary.rows)
        before, design = design, _without(design, redundant, notes)
        if before.powers:
            # A power's column is built from the lower powers that remain, so it may have changed.
            summary, _ = summarise_selection(problem.selection, design)
        else:
            summary = summary.select([j for j in range(len(before.kept)) if j not in redundant])
    return replace(
        problem,
        basis=Basis(design, origin_of(summary, design.intercept)),
        mean=summary.mean,
        spread=summary.spread,
        summary=summary,
        notes=(*problem.notes, *notes),
        redundancies=(*problem.redundancies, *redundancies),
    )


def _without_constants(problem: Problem) -> Problem:
    design = problem.design
    empty = (problem.spread == 0) & (design.intercept | (problem.mean == 0))
    constant: dict[int, list[int]] = {int(j): [] for j in np.flatnonzero(empty[:-1])}
    notes = _redundancy_notes(design, constant, problem.rows)
    notes.append(
        f"With {len(design.terms):,} terms, descent ran on the rows themselves. There is no exact "
        "solution beside it, so there are no standard errors, ranges or checks, and only constant "
        "terms are set aside."
    )
    mean, spread = (np.delete(each, list(constant)) for each in (problem.mean, problem.spread))
    basis = Basis(_without(design, constant, notes), mean * design.intercept)
    return replace(problem, basis=basis, mean=mean, spread=spread, notes=(*problem.notes, *notes))


def _without(design: Design, redundant: Collection[int], notes: Sequence[str]) -> Design:
    if len(redundant) == len(design.kept):
        raise InputError(" ".join(["No input is left to predict from.", *notes]))
    names = {design.kept[j].name for j in redundant}
    marked = (replace(t, redundant=True) if t.name in names else t for t in design.terms)
    return replace(design, terms=tuple(marked))


def _zeroed_below_rounding(
    basis: Basis, solution: Solution, summary: Summary, user: Array
) -> Array:
    """Zero for a coefficient that is smaller than the rounding of the target's cells can tell."""
    sensitivity = lengths(basis.directions_to_user(solution.inverse_factor))
    rounding = EPSILON * np.hypot(summary.mean[-1], summary.spread[-1])
    return np.where(np.abs(user) < 2 * rounding * sensitivity, 0.0, user)


def _condition(solution: Solution) -> float:
    return float((lengths(solution.factor.T) * lengths(solution.inverse_factor)).max())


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


def _criterion_notes(optimum: Optimum) -> list[str]:
    spec, design, criterion, notes = optimum.spec, optimum.design, optimum.criterion, []
    if spec.weights:
        notes.append(
            f"Rows count in proportion to “{spec.weights}”, and so do the cost, R² and held-out "
            "errors. A range is for a new case of average weight."
        )
    if design.searched:
        notes += searched_notes(design, spec)
    elif criterion.strength:
        how = "as given" if spec.strength else "chosen by held-out error"
        notes.append(
            f"The strength of {spec.criteria()[0]} is {words.number(criterion.strength)}, {how}."
        )
        slopes = zip(design.kept, optimum.coefficients[int(design.intercept) :], strict=True)
        if zeros := [term.name for term, slope in slopes if not slope]:
            notes.append(f"The penalty sets {words.quoted(zeros, 10)} to zero.")
    if criterion.threshold:
        notes.append(
            f"Under the Huber loss, a miss beyond {size_of(design.target, criterion.threshold)} "
            "counts by its size and not by its square."
        )
    if not spec.least_squares:
        notes.append(
            "Standard errors, t, p, F, adjusted R², variance inflation and the ranges of effects "
            f"and averages belong to least squares, so with {spec.criteria()[0]} there are none. "
            "The range for a new case comes from held-out errors."
        )
    return notes


def _notes(optimum: Optimum) -> list[str]:
    design, notes = optimum.design, _criterion_notes(optimum)
    if single := [v.name for v in design.inputs.values() if v.levels and v.levels_seen == 1]:
        notes.append(f"No effect can be seen for {words.quoted(single)}: only one label occurs.")
    if dates := [v.name for v in design.active_inputs if v.kind == "date" and not design.searched]:
        notes.append(f"Dates in {words.quoted(dates)} are counted in days from 1970-01-01.")
    if filled := [f"“{v.name}” ({v.gaps:,})" for v in design.active_inputs if v.gaps]:
        notes.append(
            f"Gaps were filled, and may have an effect of their own: {words.listing(filled)}."
        )
    if design.target.reshaped:
        notes.append(
            f"The coefficients, cost and R² are for {design.target.label}. Predictions are in "
            f"the units of “{design.target.name}”, and estimate its "
            + ("mean." if design.searched else "median, not its mean.")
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
    if optimum.solution and not optimum.solution.degrees_of_freedom:
        notes.append(
            "There are as many coefficients as rows, so the fit passes through every row, and "
            "there are no standard errors or ranges."
        )
    return notes
