"""A forecast in sentences, the same on the page, in the report and from the command."""

import numpy as np

from linreg.base import words
from linreg.forecasting.outlook import Outlook
from linreg.forecasting.series import columns_of
from linreg.terms.pieces import Period

SLIGHT = 0.01
"""A season whose swing is below this share of the level is not worth a sentence."""


def span(outlook: Outlook) -> str:
    """'Jan 2027 to Dec 2027'."""
    series, rows = outlook.series, len(outlook.series.y)
    ends = series.name(rows), series.name(rows + outlook.question.periods - 1)
    return " to ".join(dict.fromkeys(ends))


def total(outlook: Outlook) -> str:
    target, (value, lower, upper) = outlook.series.target, outlook.total
    ends = f"{outlook.question.level:.0%} range {target.span(lower, upper)}"
    text = f"Total {target.name} for {span(outlook)}: about {target.show(value, 3)} ({ends})"
    return f"{text}, {against} on a year before." if (against := change(outlook)) else f"{text}."


def change(outlook: Outlook) -> str:
    """'+10%', for the total against the same periods a year before, if there is such a total."""
    if not outlook.total_before > 0:
        return ""
    percent = round(100 * (outlook.total.value / outlook.total_before - 1), 1)
    return f"{'+' if percent > 0 else ''}{words.number(percent, 2)}%"


def record(outlook: Outlook) -> str:
    if not (found := outlook.record):
        return "The history is too short to try this forecast on, so treat it as rough."
    show, noun = outlook.series.target.show, outlook.series.spacing.noun
    rival = f"“the same as {found.rival}”"
    tried = f"Tried from {words.count(len(found.trials), 'earlier date')}, it"
    own, theirs = show(found.miss, 2), show(found.miss_of_rival, 2)
    if does_better(outlook):
        return f"{tried} missed by {own} each {noun} on average, against {theirs} for {rival}."
    return f"{tried} did no better than {rival}: it missed by {own} each {noun}, against {theirs}."


def does_better(outlook: Outlook) -> bool:
    return bool(outlook.record and outlook.record.miss < 0.99 * outlook.record.miss_of_rival)


def trend(outlook: Outlook) -> str:
    target, spacing = outlook.series.target, outlook.series.spacing
    slope, lower, upper = outlook.slopes[0]
    if lower <= 0 <= upper:
        return "There is no clear trend, up or down."
    years = len(outlook.series.y) / spacing.per_year
    each, periods = ("year", spacing.per_year) if years >= 2 else (spacing.noun, 1)
    size = target.show(abs(slope) * periods, 2)
    if each == spacing.noun:
        return f"The trend is about {size} {'more' if slope > 0 else 'less'} each {each}."
    way = "higher" if slope > 0 else "lower"
    return f"On trend, each {spacing.noun} is about {size} {way} than a year before."


def seasons(outlook: Outlook) -> dict[Period, str]:
    """For each season that is large enough to see."""
    target, found = outlook.series.target, {}
    steps = np.abs(np.diff(outlook.series.y))
    usual = max(SLIGHT * np.nanmean(np.abs(outlook.series.y)), np.nanmean([0, *steps]) / 2)
    for period, shape in outlook.seasons.items():
        if np.ptp(shape) > usual:
            high, low = target.show(shape.max(), 2), target.show(-shape.min(), 2)
            found[period] = (
                f"{shape.idxmax()} is highest, about {high} above the average, and "
                f"{shape.idxmin()} lowest, about {low} below."
            )
    return found


def inputs(outlook: Outlook) -> list[str]:
    target, found = outlook.series.target, []
    effects = list(zip(columns_of(outlook.series.inputs), outlook.slopes[1:], strict=True))
    for variable in outlook.series.inputs:
        own = [effect for (owner, _), effect in effects if owner is variable]
        if variable.levels:
            order = sorted(range(len(own)), key=lambda at: own[at].value)
            size = own[order[-1]].value - own[order[0]].value
            high, low = variable.levels[order[-1]], variable.levels[order[0]]
            found.append(
                f"Where {variable.name} is {high}, expect about {target.show(size, 2)} more "
                f"{target.name} than where it is {low}."
            )
        elif own[0].lower <= 0 <= own[0].upper:
            found.append(f"No clear effect of {variable.name}.")
        else:
            at = next(i for i, ((owner, _), _) in enumerate(effects) if owner is variable)
            step = words.power_of_ten(3 * outlook.terms.spreads[at])
            size, way = abs(own[0].value) * step, "more" if own[0].value > 0 else "less"
            found.append(
                f"Each extra {variable.show(step)} of {variable.name} goes with about "
                f"{target.show(size, 2)} {way} {target.name}."
            )
    return found


def explanation(outlook: Outlook) -> list[str]:
    return [trend(outlook), *seasons(outlook).values(), *inputs(outlook)]


def every_sentence(outlook: Outlook) -> list[str]:
    return [total(outlook), record(outlook), *explanation(outlook), *outlook.series.notes]
