"""Whether a model can be trusted, in a headline and the sentences under it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linreg.base import words
from linreg.checks.findings import Finding
from linreg.checks.sample import resisted
from linreg.checks.units import Dependence
from linreg.checks.validation import CrossValidation, Forecast
from linreg.model.fitted import FittedModel
from linreg.terms.wording import size_of


class Verdict(NamedTuple):
    headline: str
    text: str
    misses: tuple[tuple[str, str], ...] = ()
    """The model's and that of guessing, with labels. Where there are none, the text says why."""


def verdict(
    held_out: CrossValidation,
    warnings: Sequence[Finding],
    future: Forecast | None,
    run: FittedModel | None,
) -> Verdict:
    """Of the model where its `run` ended, or without one of the exact fit."""
    optimum, dependence = held_out.optimum, held_out.dependence
    target, stopped = optimum.design.target, run if run and run.status == "stopped" else None
    if run and run.status == "diverged":
        return Verdict(
            "This run diverged, so it predicts nothing.",
            "Lower its learning rate, or clear it. What follows describes the best possible fit.",
        )
    if not optimum.exact.degrees_of_freedom:
        return Verdict(
            "Too few rows to tell.", "Any model this size passes through all these rows."
        )
    # A term for each group fits a target that is fixed within groups, and predicts no new one.
    if optimum.perfect and not stopped and not (dependence and held_out.unsettled):
        return Verdict(
            "The model fits every row exactly.",
            f"Measured data never does that, so “{target.name}” was probably calculated from "
            "these inputs.",
        )
    theta = stopped.theta if stopped else optimum.exact.theta
    miss, median = held_out.miss_at(theta), float(np.median(held_out.misses_at(theta)))
    sentences = [
        f"On {unseen_rows(dependence)}, it typically misses “{target.name}” by "
        f"{target.show(miss, 3)}, against {target.show(held_out.miss_of_mean, 3)} for always "
        f"guessing the average. Half of its misses are below {target.show(median, 3)}."
    ]
    caveats = [f"has {words.count(len(warnings), 'warning')}"] if warnings else []
    warned = "".join(f", and {caveat}" for caveat in caveats)
    if any(warning.kind == "disguise" for warning in warnings):
        caveats.insert(0, "may have the answer among its inputs")
    kind = "later rows" if dependence and dependence.in_order else "unseen rows"
    kind = "unseen groups" if dependence and dependence.cause == "groups" else kind
    misses = [(f"Typical miss on {kind}", miss), ("Guessing the average", held_out.miss_of_mean)]
    gain = 1 - miss / held_out.miss_of_mean
    if (far := resisted(optimum, held_out.sample)).any():
        near, of_mean = held_out.without(far, theta)
        which = words.rows(held_out.sample.block.index[far].tolist(), 3)
        sentences.append(
            f"The Huber loss all but ignores {which}, far from the rest. On the others the "
            f"miss is {target.show(near, 3)}, against {target.show(of_mean, 3)} for their average."
        )
        if of_mean > near:
            gain = 1 - near / of_mean
            misses.append(("Miss without the far rows", near))
            caveats.insert(0, "misses some rows by far")
    if stopped:
        caveats.insert(0, "stopped short of the best fit")
        sentences.append(
            f"The exact fit misses by {target.show(held_out.miss, 3)}, and the effects and "
            "warnings are for that fit."
        )
    if not dependence and held_out.error > 1.5 * (fitted := float(np.sqrt(2 * optimum.exact.cost))):
        sentences.append(
            f"On the rows it learned from it misses by only {size_of(target, fitted)}, "
            "so it has partly learned their quirks (overfitting)."
        )
    if optimum.spec.exclude:
        sentences.append(f"That is with {words.count(len(optimum.spec.exclude), 'row')} left out.")
    if future and not (dependence and dependence.in_order):
        sentences.append(
            f"Trained on the rows before {future.cutoff}, it misses the later ones by "
            f"{size_of(target, future.error)}."
        )
        if future.error > 2 * held_out.error:
            caveats.insert(0, "does much worse on the future")
    text = " ".join(sentences)
    shown = tuple((label, target.show(size, 3)) for label, size in misses)
    if gain < 0.02:
        return Verdict(
            f"The model predicts no better than guessing the average{warned}.", text, shown
        )
    if dependence and dependence.cause == "wandering":
        if held_out.error > held_out.error_of_latest:
            headline = f"The model predicts no better than repeating recent values{warned}."
            return Verdict(headline, text, shown)
        if any(variable.kind == "number" for variable in optimum.design.active_inputs):
            caveats.insert(0, "may rest on a coincidence")
    quality = "well" if gain > 0.6 else "usefully" if gain > 0.2 else "only a little"
    but = f", but {words.listing(caveats)}" if caveats else ", and raises no warnings"
    return Verdict(f"The model predicts {quality}{but}.", text, shown)


def unseen_rows(dependence: Dependence | None) -> str:
    if dependence and dependence.in_order:
        return "later rows, predicted from earlier ones"
    if dependence and dependence.cause == "groups":
        return "groups it has not seen"
    return "rows it has not seen"
