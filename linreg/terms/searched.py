"""What a search chose, so that fitting it again needs no search. It is saved as it stands."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from linreg.base.declared import Finite, Positive
from linreg.base.values import Kind
from linreg.terms.pieces import Piece, Ramp
from linreg.terms.variables import Variable

MARGIN = 0.25
"""Predictions stay within the target's range, widened by this share of it."""

Form = Literal["plain", "root", "log"]
FORMS: dict[Form, str] = {"plain": "as it is", "root": "as a square root", "log": "as a logarithm"}
Product = Annotated[tuple[Piece, ...], Meta(min_length=1, max_length=2)]


class Group(Struct, frozen=True):
    """Terms that are chosen, shrunk and removed together."""

    name: str
    terms: Annotated[tuple[Product, ...], Meta(min_length=1)]
    strength: Positive = 1.0
    """Its ridge penalty, against the sum of squared errors."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(piece.input for piece in self.terms[0]))


class Searched(Struct, frozen=True):
    target: str
    inputs: tuple[str, ...]
    """All that were considered."""
    groups: tuple[Group, ...]
    form: Form = "plain"
    correction: Finite = 0.0
    """See `Variable.correction`."""
    optimism: Positive = 1.0
    """The held-out error when the terms are chosen without those rows too, over that when not."""
    suspects: tuple[str, ...] = ()
    """Inputs that may be the target in disguise."""
    bulks: dict[str, tuple[Finite, Finite, Finite]] = {}
    """For each number and date: the ends of its `Variable.bulk`, and its mean within them."""

    def applied(self, variables: Sequence[Variable]) -> list[Variable]:
        """The inputs and then the target, as the search saw them."""
        *inputs, target = variables
        for at, variable in enumerate(inputs):
            if variable.name in self.bulks and not variable.levels:
                low, high, mean = self.bulks[variable.name]
                inputs[at] = replace(variable, bulk=(low, high), typical=mean).filled_near(mean)
        return [*inputs, limited(target, self.groups)]

    def within(
        self, target: str, inputs: Collection[str], kinds: Mapping[str, Kind]
    ) -> Searched | None:
        """What is left of it for these columns; None if they call for a new search."""
        groups = tuple(group for group in self.groups if set(group.inputs) <= set(inputs))
        stands = groups and target == self.target and set(inputs) <= set(self.inputs)
        if not stands or any(kinds[p.input] not in p.kinds for g in groups for p in g.terms[0]):
            return None
        return structs.replace(self, groups=groups, inputs=tuple(inputs))


def in_form(target: Variable, form: Form, correction: float = 0.0) -> Variable:
    return replace(target, log=form == "log", root=form == "root", correction=correction)


def limited(target: Variable, groups: Iterable[Group]) -> Variable:
    """With limits around its range, unless a trend runs on; and never below zero if it never is."""
    pieces = (piece for group in groups for piece in group.terms[0])
    target = replace(target, nonnegative=target.nonnegative or target.low >= 0, limits=None)
    if any(isinstance(piece, Ramp) and not piece.held for piece in pieces):
        return target
    room = MARGIN * (target.high - target.low)
    low = max(target.low - room, 0) if target.nonnegative else target.low - room
    return replace(target, limits=(low, target.high + room))
