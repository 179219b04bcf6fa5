"""Noticing the target itself among the inputs.

With slight noise, a leak and one strong, honest input give nearly the same table. So a leak needs
more: an exact fit, errors the size of the cells' rounding, or signs that the target came first.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.checks.findings import SIGNIFICANT, Finding, Fix, p_value
from linreg.checks.sample import SampleFit
from linreg.solving.optimum import Optimum
from linreg.solving.summary import Summary, invert, triangular


def disguised_target(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    design, signs = optimum.design, {}
    if searched := optimum.spec.searched:
        names = (name for name in searched.suspects if name in design.factors_of)
        signs = dict.fromkeys(names, f"follows “{design.target.name}” almost exactly")
    elif found := disguise(optimum, fit):
        share = words.number(100 * min(found[1], 1), 5)
        signs = {found[0]: f"alone explains {share}% of “{design.target.name}”"}
    for name, sign in signs.items():
        yield Finding(
            "disguise",
            f"“{name}” {sign} and leaves nothing to the other inputs, so it may be the target in "
            "disguise. If it is not known in advance, the model cannot use it.",
            (Fix(f"Drop “{name}”", optimum.spec.without(name)),),
        )


def disguise(optimum: Optimum, fit: SampleFit) -> tuple[str, float] | None:
    """The input that seems to be the target, and the share of it that it explains."""
    design, summary, target = optimum.design, optimum.problem.summary, optimum.design.target
    assert summary
    shares = summary.explained_alone
    j = int(np.argmax(shares))
    if len(design.active_inputs) < 2 or optimum.exact.degrees_of_freedom < 5:
        return None
    if shares[j] < 0.99 or len(design.kept[j].factors) > 1:
        return None
    name, values = design.kept[j].factors[0].input, fit.block.values
    steps = np.array([_step(values[name]), _step(values[target.name])])
    if 1 - shares[j] < 1e-9 or _is_copy(summary, j, fit.block.columns(design), steps):
        return name, float(shares[j])
    return None


def _is_copy(summary: Summary, j: int, columns: Sequence[Array], steps: Array) -> bool:
    others = [k for k in range(len(columns) - 1) if k != j]
    centred = triangular(summary.factor[1:, 1:][:, [*others, j, -1]])
    x, y, freedom = centred[:, -2], centred[:, -1], summary.rows - len(others) - 2
    total, rest = y @ y, y[-2:] @ y[-2:]
    if rest > 0.9 * total or p_value(total, rest, len(others), freedom + 1) > SIGNIFICANT:
        return False  # Nothing else predicts the target, so nothing has been displaced.
    # Given a copy's original, the other inputs say nothing about the copy. Given a cause, they say
    # nothing about its effect. On a long table one of the two shows.
    unexplained, left = 1 - (x @ y) ** 2 / (x @ x) / total, y[-1] ** 2 / rest
    on_target = p_value(unexplained * total, left * rest, len(others), freedom)
    on_suspect = p_value(unexplained * (x @ x), left * x[-2] ** 2, len(others), freedom)
    if on_suspect < SIGNIFICANT:
        return False
    if on_target < 1e-4 and on_suspect > 0.05:
        return True
    # Rounding to a step leaves errors within half of it, whose standard deviation is step / √12.
    slope = x @ y / (x @ x)
    missed, steps = columns[-1] - slope * columns[j], steps * [abs(slope), 1]
    rounding = np.sqrt(steps @ steps / 12)
    if 0.5 * rounding < missed.std() < 1.2 * rounding and np.ptp(missed) < 1.2 * steps.sum():
        return True
    # Otherwise go by how close it is, and by how many inputs it displaces.
    inverse = invert(centred[:-2, :-2])
    t = inverse @ y[:-2] / np.linalg.norm(inverse, axis=1) / np.sqrt(rest / (freedom + 1))
    return bool(unexplained < (1.2e-4 if np.sum(np.abs(t) > 3.3) >= 2 else 4e-6))


def _step(x: Array) -> float:
    """The largest power of ten, down to a millionth, of which the first values are multiples."""
    for step in 10.0 ** np.arange(3, -7, -1):
        multiples = x[:1000] / step
        if np.abs(multiples - np.round(multiples)).max() < 1e-4 and np.abs(multiples).max() >= 1:
            return float(step)
    return 0.0
