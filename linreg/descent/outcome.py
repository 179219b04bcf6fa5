"""How a run ended, in plain words and in the target's own units."""

from linreg.base import words
from linreg.descent.run import Run
from linreg.terms.wording import equation, miss


def outcome(run: Run) -> tuple[str, str]:
    """A headline, and the sentences under it."""
    if run.status == "diverged":
        return f"Diverged after {work(run)}.", _why_diverged(run)
    target, cost, best = run.problem.design.target, float(run.costs[-1]), run.best_cost
    misses = f"On the rows it was fitted to, it misses “{target.name}” by {miss(target, cost)}"
    if run.status == "exact":
        return "Solved exactly, in one step.", f"{misses}, and no other coefficients do better."
    if run.status == "converged":
        same = ", the same as the exact answer's" if best is not None else ""
        return f"Converged after {work(run)}.", f"{misses}{same}."
    cause = " It reached the cap on work." if run.capped else ""
    if best is None:
        against = "and that could not be shown to be the best"
        if run.lowest_cost is not None:
            against = f"against {miss(target, run.lowest_cost)} at best"
        return f"Stopped short after {work(run)}.", (
            f"{misses}, {against}.{cause} Descent crawls where inputs are much alike or unscaled; "
            "the normal equation does not."
        )
    exact = equation(run.problem.design, run.optimum.coefficients, most=4)
    return f"Stopped short of the exact answer after {work(run)}.", (
        f"Its predictions of “{target.name}” are typically {miss(target, cost - best, 3)} from the "
        f"exact answer's. On these rows it misses by {miss(target, cost)}, against "
        f"{miss(target, best)} at best.{cause}{_advice(run)} The exact answer is {exact}."
    )


def work(run: Run) -> str:
    steps = words.count(int(run.steps[-1]), "step")
    if run.steps_per_epoch == 1:
        return steps
    epochs = float(run.epochs[-1])
    return f"{steps} ({words.number(epochs, 2)} epoch{'' if epochs == 1 else 's'})"


def _why_diverged(run: Run) -> str:
    bound = "the stable limit" if run.steps_per_epoch == 1 else "the safe bound"
    scaling = "" if run.settings.scale else ", or turn scaling on"
    return (
        f"The learning rate {words.number(run.settings.learning_rate or 0, 6)} is above {bound} of "
        f"{words.number(run.stable_rate, 3)}, so the steps overshoot and the cost runs away. "
        f"Use {words.number(run.suggested_rate)} or the automatic rate{scaling}."
    )


def _advice(run: Run) -> str:
    settings = run.settings
    if not settings.scale:
        return " Scaling gets there sooner."
    if settings.learning_rate is None:
        return " Allow it more epochs."
    if settings.stochastic and not settings.decay:
        return " At a constant rate the jitter never settles; the automatic rate slows down."
    return " More epochs or the automatic rate would get there."
