"""How a run ended, in plain words and in the target's own units."""

import math

from linreg.base import words
from linreg.descent.run import Run
from linreg.descent.settings import LIMIT_ROUNDING
from linreg.descent.stopping import nearness
from linreg.terms.wording import equation, miss, size_of


def outcome(run: Run) -> tuple[str, str]:
    """A headline, and the sentences under it."""
    if run.status == "diverged":
        return f"Diverged after {work(run)}.", _why_diverged(run)
    target = run.problem.design.target
    error = size_of(target, run.error(run.points[-1]), 4)
    misses = f"On the rows it learned from, it typically misses “{target.name}” by {error}"
    if run.status == "exact":
        better = "do better" if run.least_squares else "have a lower cost"
        return "Solved exactly, in one step.", f"{misses}, and no other coefficients {better}."
    if run.status == "converged":
        return _converged(run, misses)
    cause = " It reached the limit on automatic steps." if run.capped else ""
    stopped = "You stopped it short" if run.stopped_by_user else "Stopped short"
    if run.best_point is None:
        against = "and a better fit may exist"
        if run.lowest_cost is not None:
            against = f"against {miss(target, run.lowest_cost)} at best"
        return f"{stopped} after {work(run)}.", (
            f"{misses}, {against}.{cause} Descent crawls where inputs are much alike or unscaled; "
            "the normal equation does not."
        )
    best = size_of(target, run.error(run.best_point), 4)
    return f"{stopped} of the exact answer after {work(run)}.", (
        f"{_gap(run)} On these rows it misses by {error}, against {best} "
        f"{'at best' if run.least_squares else 'for the exact answer'}.{cause} {_advice(run)} "
        f"{_exact(run)}"
    )


def work(run: Run, steps: int | None = None) -> str:
    """The whole run's, or that of its first steps."""
    steps = int(run.steps[-1]) if steps is None else steps
    if run.steps_per_epoch == 1:
        return words.count(steps, "step")
    epochs = steps / run.steps_per_epoch
    plural = "" if epochs == 1 else "s"
    return f"{words.count(steps, 'step')} ({words.number(epochs, 2)} epoch{plural})"


def _converged(run: Run, misses: str) -> tuple[str, str]:
    went_on = ""
    if run.settings.epochs and run.arrived != run.steps[-1]:
        went_on = f" It ran on for {work(run)} in all."
    after = work(run, run.arrived)
    if run.best_point is None:
        return f"Converged after {after}.", f"{misses}.{went_on}"
    if run.approximate:
        return f"Came close to the exact answer after {after}.", (
            f"{_gap(run)} {misses}.{went_on} {_exact(run)} The automatic rate would reach it."
        )
    if run.objective.criterion.loss == "huber" and (run.gap or 0) > nearness(run.problem):
        return f"Converged after {after}.", (
            f"{misses}. Under the Huber loss several fits are equally good here, and descent "
            f"found a different one from the exact method. {_gap(run)}{went_on}"
        )
    return f"Converged after {after}.", f"{misses}, the same as the exact answer's.{went_on}"


def _gap(run: Run) -> str:
    target = run.problem.design.target
    return (
        f"Its predictions of “{target.name}” are typically {size_of(target, run.gap or 0.0)} from "
        "the exact answer's."
    )


def _exact(run: Run) -> str:
    return f"The exact answer is {equation(run.problem.design, run.optimum.coefficients, most=4)}."


def _why_diverged(run: Run) -> str:
    rate = f"The learning rate {words.number(run.settings.learning_rate or 0, 6)}"
    scaling = "" if run.settings.scale else ", with scaling on,"
    overshoot = f"so the steps overshoot and the cost runs away. The automatic rate{scaling} would"
    if run.stable_rate is None:
        return f"{rate} is too high, {overshoot} get there."
    bound = "the stable limit" if run.limit_is_exact else "the safe bound"
    return f"{rate} is above {bound} of {words.number(run.stable_rate, 3)}, {overshoot} get there."


def _advice(run: Run) -> str:
    settings, limit = run.settings, run.stable_rate
    if limit and run.limit_is_exact and settings.learning_rate and not settings.decay:
        if math.isclose(settings.learning_rate, limit, rel_tol=LIMIT_ROUNDING):
            return (
                "The rate is exactly the stable limit, so the steps bounce from side to side for "
                "ever. A lower rate or the automatic one would get there."
            )
        if settings.learning_rate > limit:
            return "The rate is above the stable limit, so with more epochs it would diverge."
    if not settings.scale:
        return "Scaling the inputs gets there sooner."
    if settings.learning_rate is None:
        return "The normal equation gets there at once." if run.capped else "Allow it more epochs."
    if settings.stochastic and not settings.decay:
        return "At a constant rate the steps never stop jittering; the automatic rate gets there."
    if run.limit_is_exact and not settings.decay:
        return "More epochs or the automatic rate would get there."
    return "The automatic rate would get there."
