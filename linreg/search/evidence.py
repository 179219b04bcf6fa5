"""Choosing groups and their penalties by Bayesian evidence, from cross-products alone.

A group's coefficients have the prior N(0, σ²/λ). The evidence is the likelihood with those
integrated out, so a group must explain more than it would by chance.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from msgspec import structs
from scipy.linalg import cholesky, lapack, solve_triangular

from linreg.base.values import Array
from linreg.search.candidates import Candidate
from linreg.terms.searched import Group

MAX_TERMS = 500
ROUNDS = 4
PRICE_PER_TERM = 0.1
PLAIN_EVIDENCE = 3
FIRST_GUESSES = np.logspace(-7, 1, 25)
"""Of λ, over the group's sum of squares."""

Columns = range
Chosen = Mapping[Columns, Candidate]


@dataclass(frozen=True)
class _Offer:
    gain: float
    columns: Columns
    candidate: Candidate
    strength: float


class Chooser:
    """`products` are those of [1 | the candidates' columns | targets].

    Each row counts as `worth` independent ones.
    """

    def __init__(
        self,
        candidates: Sequence[Candidate],
        products: Array,
        target: int,
        start: Chosen,
        worth: float = 1.0,
    ) -> None:
        ends = np.cumsum([1, *(len(each.group.terms) for each in candidates)]).tolist()
        self.pool = {range(*span): c for span, c in zip(pairwise(ends), candidates, strict=True)}
        self.products, self.target, self.rows = products, ends[-1] + target, worth * products[0, 0]
        self.rounding = 1e-12 * products[self.target, self.target] + 1e-300
        self.chosen = dict(start)

    @property
    def groups(self) -> tuple[Group, ...]:
        return tuple(each.group for each in self.chosen.values())

    def run(self) -> Chooser:
        for _ in range(ROUNDS):
            if not self._grow():
                break
            while self.chosen and self._prune(*self.tune()):
                pass
        return self

    def variances(self, owners: Sequence[str]) -> dict[str, float]:
        """Of what each owner's terms add to the fit, given the owner of every chosen term."""
        columns, square = self._system()
        theta = np.linalg.solve(square + penalty(self.groups), self.products[columns, self.target])
        parts = {name: theta * [False, *(name == each for each in owners)] for name in set(owners)}
        return {name: float(part @ square @ part) for name, part in parts.items()}

    def related(self) -> list[Group]:
        """The candidates that plainly explain something when there is nothing else."""
        known = self.products[:1] / np.sqrt(self.products[0, 0])
        pull = self.products[self.target] - known[:, self.target] @ known
        offers = (self._offer(key, known, pull) for key in self.pool)
        return [offer.candidate.group for offer in offers if offer.gain > PLAIN_EVIDENCE]

    def tune(self) -> tuple[Array, Array, float]:
        """MacKay's update of every λ. Gives θ, a root of its covariance over σ², and σ²."""
        columns, square = self._system()
        sizes = np.array(list(map(len, self.chosen)))
        starts = np.cumsum(sizes) - sizes
        strengths = np.array([group.strength for group in self.groups])
        squares = np.add.reduceat(square.diagonal()[1:], starts) + 1e-9
        for again in (True, True, True, False):
            inverse = inverse_root(square + np.diag([0, *strengths.repeat(sizes)]))
            z = inverse @ self.products[columns, self.target]
            theta, root = (z @ inverse)[1:], inverse[:, 1:]
            left = max(self.products[self.target, self.target] - z @ z, 0)
            noise = (left + self.rounding) / self.rows
            if again:
                free = sizes - strengths * np.add.reduceat((root**2).sum(axis=0), starts)
                strengths = noise * free / (np.add.reduceat(theta**2, starts) + 1e-200)
                strengths = np.clip(strengths, 1e-8 * squares, 1e3 * squares)
        for (key, each), strength in zip(self.chosen.items(), strengths.tolist(), strict=True):
            self.chosen[key] = _with_strength(each, strength)
        return theta, root, noise

    def _system(self) -> tuple[list[int], Array]:
        columns = [0, *(j for key in self.chosen for j in key)]
        return columns, self.products[np.ix_(columns, columns)]

    def _grow(self) -> bool:
        """Add groups, the best first. Each is judged again just before it is taken."""
        products, (columns, square) = self.products, self._system()
        used = before = len(columns)
        # L⁻¹XᵀZ for every column Z, and Z's product with the residuals.
        known = np.empty((MAX_TERMS + 1, len(products)), order="F")
        lower = factorised(square + penalty(self.groups))
        known[:used] = solve_triangular(lower, products[columns], lower=True, check_finite=False)
        pull = products[self.target] - known[:used, self.target] @ known[:used]
        offers = ((key, self._offer(key, known[:used], pull).gain) for key in self.pool)
        waiting = {key: gain for key, gain in offers if gain > 0}
        while waiting:
            del waiting[source := max(waiting, key=waiting.__getitem__)]
            offer = self._offer(source, known[:used], pull)
            size, span = len(offer.columns), slice(offer.columns.start, offer.columns.stop)
            if offer.gain <= 0 or used + size > len(known):
                continue
            if offer.gain < max(waiting.values(), default=0):
                waiting[source] = offer.gain
                continue
            new = products[span] - known[:used, span].T @ known[:used]
            inverse = inverse_root(new[:, span] + offer.strength * np.eye(size))
            known[used : used + size] = new = inverse @ new
            pull -= new[:, self.target] @ new
            used += size
            self.chosen[offer.columns] = _with_strength(offer.candidate, offer.strength)
        return used > before

    def _offer(self, key: Columns, known: Array, pull: Array) -> _Offer:
        """The group at its best λ, or one of its terms alone as a jump if that gains more."""
        candidate, span = self.pool[key], slice(key.start, key.stop)
        own, cost = self.products[span, span], max(pull[self.target], 0) + self.rounding
        unexplained, q = own - known[:, span].T @ known[:, span], pull[span]
        grid = FIRST_GUESSES[:, None] * (own.trace() + 1e-9)

        def evidence(occam: Array, explained: Array) -> Array:
            return -(occam + self.rows * np.log(np.maximum(1 - explained / cost, 1e-12))) / 2

        sizes, directions = np.linalg.eigh(unexplained)
        sizes = np.maximum(sizes, 0)
        explained = ((q @ directions) ** 2 / (sizes + grid)).sum(axis=1)
        gains = evidence(np.log1p(sizes / grid).sum(axis=1), explained) - _price(candidate)
        gain = -np.inf if key in self.chosen else gains.max()
        best = _Offer(gain, key, candidate, grid[gains.argmax(), 0])
        if candidate.jumps:
            sizes, price = (
                np.maximum(unexplained.diagonal(), 0),
                candidate.jump_price + np.log(len(key)),
            )
            gains = evidence(np.log1p(sizes / grid), q**2 / (sizes + grid)) - price
            i, j = divmod(int(gains.argmax()), len(key))
            if gains[i, j] > best.gain and key[j : j + 1] not in self.chosen:
                jump = Group(candidate.jumps[j], (candidate.group.terms[j],))
                return _Offer(gains[i, j], key[j : j + 1], Candidate(jump, price), grid[i, 0])
        return best

    def _prune(self, theta: Array, root: Array, noise: float) -> bool:
        """Drop groups that no longer pay their price. Gives whether there were any."""
        surplus, start = {}, 0
        for key, each in self.chosen.items():
            span, start = slice(start, start + len(key)), start + len(key)
            spread = root[:, span].T @ root[:, span]
            gain = theta[span] @ np.linalg.solve(spread, theta[span]) / noise
            gain += np.linalg.slogdet(each.group.strength * spread)[1]
            surplus[key] = gain / 2 - _price(each)
        # Two groups may cover for each other, so only a few go at a time, and one for any input.
        touched = set[str]()
        for key in sorted(surplus, key=surplus.__getitem__):
            inputs = self.chosen[key].group.inputs
            if surplus[key] < 0 and touched.isdisjoint(inputs) and len(touched) < 6:
                touched.update(inputs)
                del self.chosen[key]
        return bool(touched)


def penalty(groups: Sequence[Group]) -> Array:
    """What the groups' penalties add to the cross-products of [1 | their columns]."""
    return np.diag([0.0, *(group.strength for group in groups for _ in group.terms)])


def factorised(square: Array) -> Array:
    return cholesky(square, lower=True, check_finite=False)


def inverse_root(square: Array) -> Array:
    """L⁻¹, where LLᵀ is `square`."""
    return lapack.dtrtri(factorised(square), lower=1)[0]


def _price(candidate: Candidate) -> float:
    return candidate.price + PRICE_PER_TERM * len(candidate.group.terms)


def _with_strength(candidate: Candidate, strength: float) -> Candidate:
    return replace(candidate, group=structs.replace(candidate.group, strength=float(strength)))
