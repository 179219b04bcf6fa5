"""Noticing rows that repeat, and rows that come in groups such as a shop's."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc

from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.checks.sample import SampleFit
from linreg.checks.series import SIGNIFICANT, is_sorted, tamed, without_curve
from linreg.checks.units import Dependence
from linreg.terms.variables import Variable

Codes = NDArray[np.intp]

LABEL_SHARE = 0.05
"""The least share of the errors' variance that must lie between the groups of a label."""
NUMBER_SHARE = 0.25
"""The same for a column that may be a measurement, where a missed shape also makes rows alike."""
INPUT_SHARE = 0.5
"""And for an input, which is nearly always a measurement."""
FEWEST_LABELS, FEWEST_NUMBERS = 5, 8


@dataclass(frozen=True)
class Columns:
    """A sample's columns, by what they may say about groups."""

    inputs: Mapping[str, Array]
    categories: Collection[str]
    labels: Mapping[str, Array]
    """Dates, columns named like an ID, and unused text of many levels."""
    others: Mapping[str, Array]
    """Unused whole numbers."""

    @cached_property
    def pattern(self) -> Codes:
        return codes_of(*self.inputs.values())

    @property
    def every(self) -> dict[str, Array]:
        return {**self.labels, **self.others, **self.inputs}


def codes_of(*columns: NDArray[Any]) -> Codes:
    """The same number, from 0, for rows that agree in every column."""
    codes = pd.factorize(columns[0], use_na_sentinel=False)[0]
    for column in columns[1:]:
        if codes.max() + 1 == len(codes):
            break
        more = pd.factorize(column, use_na_sentinel=False)[0]
        codes = pd.factorize(codes * (more.max() + 1) + more)[0]
    return codes


def find_repeats(fit: SampleFit, target: Variable, columns: Columns) -> Dependence | None:
    """Copies of rows, beyond those that coarse values give by chance."""
    y = fit.block.values[target.name]
    units = codes_of(columns.pattern, y)
    counts = np.bincount(units)
    distinct, copies = len(counts), len(y) - len(counts)
    if copies < max(0.05 * len(y), 5) or not np.ptp(y):
        return None
    # Chance leaves about half of the counts odd, however coarse the values.
    multiples = distinct >= 12 and any(
        np.mean(counts % k == 0) > max(0.9, 0.5 + 1.7 / np.sqrt(distinct))
        for k in {2, 3, max(int(counts.min()), 2)}
    )
    # Or rows with the same inputs have the same target, though rows predicted alike seldom do.
    first = np.unique(units, return_index=True)[1]
    targets = y[first][np.argsort(fit.fitted[first])]
    step = np.median(np.diff(target.transform(np.unique(targets))))
    fine = np.mean(targets[1:] == targets[:-1]) < 0.3 and fit.residuals.std() > step
    differing = distinct - (columns.pattern.max() + 1)
    if not (multiples or (fine and differing < min(copies, distinct) / 3)):
        return None
    size = _size(units)
    for name, x in columns.every.items() if size >= 5 else ():
        if (x == np.round(x)).all() and codes_of(x).max() == units.max() == codes_of(
            units, x
        ).max():
            return Dependence("groups", (name,), size, size)
    return Dependence("repeats", (*columns.inputs, target.name), size, size)


def named_groups(fit: SampleFit, name: str, is_input: bool) -> Dependence:
    codes = codes_of(fit.block.values[name])
    if not codes.max():
        raise InputError(f"“{name}” is the same in every row, so it makes no groups.")
    single = codes.max() + 1 == len(codes)
    share = 0.0 if single or is_input else _between_groups(tamed(fit.residuals), codes)[1]
    return _grouped((name,), codes, share)


def find_absorbing(columns: Columns) -> Dependence | None:
    """A category whose own terms take up its groups' errors, and an input fixed within each."""
    numbers = [x for name, x in columns.inputs.items() if name not in columns.categories]
    for name in columns.categories:
        codes = _as_groups(name, columns)
        if codes is not None and any(
            codes_of(codes, x).max() == codes.max() <= codes_of(x).max() / 0.7 for x in numbers
        ):
            return _grouped((name,), codes, 0.0)
    return None


def find_groups(fit: SampleFit, columns: Columns) -> Dependence | None:
    """The column, or else the inputs together, by whose values the errors differ most clearly."""
    candidates, best, found = dict(_candidates(columns)), 0.0, None
    errors, limit = tamed(fit.residuals), SIGNIFICANT / max(len(candidates), 1)
    for name, codes in candidates.items():
        key = tuple(columns.inputs) if name is None else (name,)
        p, share, evidence = _between_groups(errors, codes)
        measured = None if name is None or _is_label(name, codes, columns) else columns.every[name]
        least = LABEL_SHARE if name and measured is None else NUMBER_SHARE
        least = INPUT_SHARE if measured is not None and name in columns.inputs else least
        matters = share >= least and (_size(codes) - 1) * share >= 0.2
        if p < limit and matters and measured is not None:
            bent = without_curve(fit, measured)
            p, left, _ = _between_groups(tamed(bent.residuals), codes, len(bent.added))
            matters = left >= NUMBER_SHARE / 2
        if p < limit and matters and evidence > best * (1 + 1e-9):
            best, found = evidence, _grouped(key, codes, share)
    return found


def _candidates(columns: Columns) -> Iterator[tuple[str | None, Codes]]:
    for name in columns.every:
        if name not in columns.categories and (codes := _as_groups(name, columns)) is not None:
            yield name, codes
    rows, patterns = len(columns.pattern), columns.pattern.max() + 1
    if FEWEST_NUMBERS <= patterns <= rows / 2 and _size(columns.pattern) <= rows / 3:
        # Not a grid of a few values each, where a missed interaction would look the same.
        grid = sum(np.log(codes_of(x).max() + 1) for x in columns.inputs.values())
        if np.log(4 * patterns) < grid:
            yield None, columns.pattern


def _as_groups(name: str, columns: Columns) -> Codes | None:
    """None for a column with too few values to be groups, or too many."""
    x, label = columns.every[name], name in columns.labels
    fewest, most = (FEWEST_LABELS, 0.7 * len(x)) if label else (FEWEST_NUMBERS, len(x) / 4)
    # A measurement shows itself in its first few hundred values.
    if not label and len(x) > 2000 and len(pd.unique(x[:500])) == 500:
        return None
    codes = codes_of(x)
    return codes if fewest <= codes.max() + 1 <= most and _size(codes) <= len(x) / 3 else None


def _is_label(name: str, codes: Codes, columns: Columns) -> bool:
    """A number that comes in one run for each value, though unsorted, is serving as a label."""
    in_runs = np.count_nonzero(np.diff(codes)) == codes.max()
    return name in columns.labels or (in_runs and not is_sorted(columns.every[name], 0))


def _size(codes: Codes) -> float:
    """Of the group that a row is in, on average."""
    return float(np.bincount(codes) @ np.bincount(codes) / len(codes))


def _grouped(key: tuple[str, ...], codes: Codes, share: float) -> Dependence:
    others = _size(codes) - 1
    return Dependence("groups", key, 1 + others * share, 1 + others * share**2)


def _between_groups(errors: Array, codes: Codes, terms: int = 0) -> tuple[float, float, float]:
    """One-way analysis of variance: p, the groups' share of it, and the log-likelihood gained."""
    rows, counts, total = len(errors), np.bincount(codes), errors @ errors
    groups, explained = len(counts), np.bincount(codes, errors) ** 2 @ (1 / counts)
    between = explained / (groups - 1 - terms)
    within = max(total - explained, 1e-12 * total) / (rows - groups)
    if not between > within:
        return 1.0, 0.0, 0.0
    size = (rows - _size(codes)) / (groups - 1)
    evidence = (rows - 1) * np.log(total / (rows - 1)) - (rows - groups) * np.log(within)
    evidence -= (groups - 1) * np.log(explained / (groups - 1))
    p = float(fdtrc(groups - 1 - terms, rows - groups, between / within))
    return p, float((between - within) / (between + (size - 1) * within)), evidence
