"""A model's terms, as data: columns to numbers, and coefficients back to the user's units.

Powers are computed in a Chebyshev basis, which stays well conditioned where raw powers do not.
Everything inside the program works in that basis; `to_user` and `from_user` cross the border.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, reduce
from itertools import product
from operator import mul
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array, Values
from linreg.terms.expressions import Expression
from linreg.terms.factors import Cases, Curve, Level, Power
from linreg.terms.filter import Filter
from linreg.terms.pieces import Piece, Ramp
from linreg.terms.sparse import Layout, layout_of
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable

MAX_TERMS = 20_000
INTERCEPT = "(intercept)"
"""Its row in the tables of terms."""

Factor = Power | Level | Piece


@dataclass(frozen=True)
class Term:
    """One coefficient's column: a factor, or the product of two."""

    name: str
    factors: tuple[Factor, ...]
    redundant: bool = False
    strength: float | None = None
    """In a searched model, that of its group."""

    @property
    def inputs(self) -> set[str]:
        return {factor.input for factor in self.factors}


@dataclass(frozen=True)
class Design:
    """The parameters θ are the intercept, if there is one, and then the kept terms."""

    target: Variable
    inputs: Mapping[str, Variable]
    terms: tuple[Term, ...]
    intercept: bool = True
    weights: Variable | None = None
    """The column that weights the rows in a fit. No prediction needs it."""
    filter: Filter = field(default_factory=Filter)
    """Which of the table's rows the model is for."""

    @cached_property
    def kept(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if not term.redundant)

    @property
    def searched(self) -> bool:
        return self.terms[0].strength is not None

    @cached_property
    def parameter_names(self) -> list[str]:
        names = [term.name for term in self.kept]
        return [words.unused("intercept", names), *names] if self.intercept else names

    @property
    def is_kept(self) -> list[bool]:
        """For the intercept, if there is one, and then for every term."""
        terms = [not term.redundant for term in self.terms]
        return [True, *terms] if self.intercept else terms

    @cached_property
    def active_inputs(self) -> list[Variable]:
        """The inputs that a prediction depends on."""
        names = {factor.input for term in self.kept for factor in term.factors}
        return [variable for name, variable in self.inputs.items() if name in names]

    @property
    def variables(self) -> list[Variable]:
        return [*self.inputs.values(), self.target]

    @cached_property
    def powers(self) -> dict[str, dict[int, int]]:
        """For each input with a curve: its kept powers, and the position of each in θ."""
        found: dict[str, dict[int, int]] = {}
        for position, term in enumerate(self.kept, start=self.intercept):
            match term.factors:
                case [Power(name, degree)]:
                    found.setdefault(name, {})[degree] = position
        return {name: powers for name, powers in found.items() if max(powers) > 1}

    def columns(self, values: Values, lift: Callable[[Array], Any] = np.asarray) -> list[Any]:
        """One column for each kept term. `lift` turns arrays into another number type."""
        cases = self.cases(values, lift)
        return [cases.product(term.factors) for term in self.kept]

    def cases(self, values: Mapping[str, Any], lift: Callable[[Array], Any] = np.asarray) -> Cases:
        return Cases(self.inputs, self.curves, values, lift)

    @cached_property
    def layout(self) -> Layout:
        return layout_of([term.factors for term in self.kept], self.inputs)

    def root_weights(self, values: Values) -> Array | None:
        """√(weight / mean weight) for each row, by which a weighted fit multiplies it."""
        if self.weights is None:
            return None
        return np.sqrt(values[self.weights.name] / self.weights.typical)

    def expressions(self, values: Mapping[str, Expression]) -> list[Expression]:
        """The same columns, as arithmetic on the inputs' plain numbers."""
        cases = self.cases(values)
        return [reduce(mul, [factor.expression(cases) for factor in t.factors]) for t in self.kept]

    @cached_property
    def factors_of(self) -> dict[str, list[Factor]]:
        """For each active input."""
        found: dict[str, list[Factor]] = {}
        for factor in dict.fromkeys(factor for term in self.kept for factor in term.factors):
            found.setdefault(factor.input, []).append(factor)
        return found

    @cached_property
    def held(self) -> dict[str, tuple[float, float]]:
        """The inputs beyond whose limits a prediction changes no further, with those limits."""
        found = {}
        for name, factors in self.factors_of.items():
            ramps = [factor for factor in factors if isinstance(factor, Ramp)]
            if ramps and all(r.held for r in ramps) and not any(f.degree for f in factors):
                ends = [end for ramp in ramps for end in (ramp.low, ramp.high)]
                ends += self.inputs[name].bulk or ()
                found[name] = min(ends), max(ends)
        return found

    def in_pieces(self, name: str) -> bool:
        """Whether a prediction is no polynomial in this input."""
        return any(isinstance(factor, Piece) for factor in self.factors_of.get(name, ()))

    def to_user(self, theta: NDArray[Any]) -> NDArray[Any]:
        """Coefficients of `columns` as coefficients of the terms as named, along the first axis.

        Exact when `theta` holds Fractions.
        """
        user = theta.copy(order="K")
        cast = Fraction if theta.dtype == object else float
        for position, weights in self._expansions.items():
            user[position] -= theta[position]
            for other, weight in weights.items():
                user[other] += cast(weight) * theta[position]
        return user

    def from_user(self, user: Array) -> Array:
        """The inverse of `to_user`, by back substitution."""
        theta = user.copy()
        for position, weights in reversed(self._expansions.items()):
            theta[position] /= float(weights[position])
            for other in weights.keys() - {position}:
                theta[other] -= float(weights[other]) * theta[position]
        return theta

    @cached_property
    def curves(self) -> dict[str, Curve]:
        return {name: self._curve(name) for name in self.powers}

    def _curve(self, name: str) -> Curve:
        variable, powers = self.inputs[name], self.powers[name]
        low, high = variable.transform(np.array([variable.low, variable.high])).tolist()
        present = {*powers, 0} if self.intercept else set(powers)
        floors = {
            power: next(f for f in range(power, -1, -1) if f - 1 not in present)
            for power in powers
            if power > 1
        }
        unit = 1 / (max(abs(low), abs(high)) or 1)
        return Curve((low + high) / 2, 2 / ((high - low) or 2), unit, floors)

    @cached_property
    def _expansions(self) -> dict[int, dict[int, Fraction]]:
        """For each curved column, the weight of every raw power in it, by position in θ."""
        x = Polynomial(np.array([Fraction(0), Fraction(1)], dtype=object))
        return {
            powers[power]: {
                powers.get(k, 0): Fraction(weight)
                for k, weight in enumerate(polynomial.coef)
                if weight
            }
            for name, powers in self.powers.items()
            for power, polynomial in self.curves[name].columns(x, Fraction).items()
        }


def build_design(
    variables: Sequence[Variable],
    spec: Spec,
    weights: Variable | None = None,
    pieces: Mapping[str, Sequence[Piece]] | None = None,
) -> Design:
    """Terms in the order of the inputs, and then the interactions; or those that a search chose.

    `pieces` are further terms of an input. Those of a spline take the place of its powers.
    """
    inputs = {variable.name: variable for variable in variables[:-1]}
    products: Iterable[tuple[tuple[Factor, ...], float | None]]
    if spec.searched:
        products = ((t, group.strength) for group in spec.searched.groups for t in group.terms)
    else:
        products = ((factors, None) for factors in _products(inputs, spec, pieces or {}))
    taken = {*inputs, INTERCEPT}
    terms = []
    for factors, strength in products:
        name = ":".join(f.name(inputs[f.input]) for f in factors)
        # A made-up name gives way to a column's own, and that only to the intercept's.
        if name != factors[0].input or name == INTERCEPT:
            name = words.unused(name, taken)
        taken.add(name)
        terms.append(Term(name, factors, strength=strength))
    return Design(variables[-1], inputs, tuple(terms), spec.intercept, weights)


def _products(
    inputs: Mapping[str, Variable], spec: Spec, pieces: Mapping[str, Sequence[Piece]]
) -> Iterable[tuple[Factor, ...]]:
    def factors(name: str, degree: int = 1) -> list[Factor]:
        if inputs[name].kind == "category":
            return [Level(name, i) for i in range(1, inputs[name].levels_seen)]
        if degree > inputs[name].highest_degree:
            raise InputError(
                f"“{name}” varies too little for a degree of {degree}: the coefficients would be "
                "too large to hold. Lower its degree, or rescale it."
            )
        return [Power(name, power) for power in range(1, degree + 1)]

    def alone(name: str) -> list[Factor]:
        own = pieces.get(name, ())
        spline = any(isinstance(piece, Ramp) for piece in own)
        return [*([] if spline else factors(name, spec.degrees.get(name, spec.degree))), *own]

    groups: list[tuple[tuple[str, ...], list[list[Factor]]]] = [
        *(((name,), [alone(name)]) for name in inputs),
        *((pair, [factors(name) for name in pair]) for pair in spec.interactions),
    ]
    sizes = [math.prod(map(len, sets)) for _, sets in groups]
    if sum(sizes) > MAX_TERMS:
        raise InputError(
            f"The model would have {sum(sizes):,} terms, and the limit is {MAX_TERMS:,}. "
            f"The most, {max(sizes):,}, come from {words.quoted(groups[np.argmax(sizes)][0])}."
        )
    return (each for _, sets in groups for each in product(*sets))
