"""A forecast in sentences, the same on the page, in the report and from the command."""

import numpy as np

from linreg.base import words
from linreg.forecasting.dated import columns_of
from linreg.forecasting.outlook import Outlook
from linreg.terms.pieces import Period
from linreg.terms.variables import Variable

SLIGHT = 0.01
"""A season whose swing is below this share of the level is not worth a sentence."""


def span(outlook: Outlook) -> str:
    """'Jan 2027 to Dec 2027'."""
    series, rows = outlook.series, len(outlook.series.y)
    ends = series.name(rows), series.name(rows + outlook.question.periods - 1)
    return " to ".join(dict.fromkeys(ends))


def headline(outlook: Outlook) -> tuple[str, str, str]:
    """The total's name, value and range. Of shares, times and means, it is the average's."""
    target, question = outlook.series.target, outlook.question
    averaged = target.style.percent or target.style.time or question.combine == "mean"
    value, lower, upper = np.divide(outlook.total, question.periods if averaged else 1)
    name = f"{'Average' if averaged else 'Total'} {target.name} for {span(outlook)}"
    return name, target.show(value, 3), target.span(lower, upper)


def total(outlook: Outlook) -> str:
    name, value, ends = headline(outlook)
    text = f"{name}: about {value} ({outlook.question.level:.0%} range {ends})"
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
    target, noun = outlook.series.target, outlook.series.spacing.noun
    rival = f"“the same as {found.rival}”"
    tried = f"Tried from {words.count(len(found.trials), 'earlier date')}, it"
    own, theirs = _about(target, found.miss), _about(target, found.miss_of_rival)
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
    if spacing.per_year <= 1 or len(outlook.series.y) < 2 * spacing.per_year:
        way = "rises" if slope > 0 else "falls"
        return f"The trend {way} by about {_about(target, slope)} each {spacing.noun}."
    size, way = _about(target, slope * spacing.per_year), "higher" if slope > 0 else "lower"
    return f"On trend, each {spacing.noun} is about {size} {way} than a year before."


def seasons(outlook: Outlook) -> dict[Period, str]:
    """For each season that is large enough to see."""
    target, found = outlook.series.target, {}
    steps = np.abs(np.diff(outlook.series.y))
    usual = max(SLIGHT * np.nanmean(np.abs(outlook.series.y)), np.nanmean([0, *steps]) / 2)
    for period, shape in outlook.seasons.items():
        if np.ptp(shape) > usual:
            high, low = _about(target, shape.max()), _about(target, shape.min())
            found[period] = (
                f"{shape.idxmax()} is highest, about {high} above the average, and "
                f"{shape.idxmin()} lowest, about {low} below."
            )
    return found


def inputs(outlook: Outlook) -> list[str]:
    target, found = outlook.series.target, []
    owners = [variable for variable, _ in columns_of(outlook.series.inputs)]
    for variable in outlook.series.inputs:
        first = owners.index(variable)
        own = outlook.slopes[1 + first :][: owners.count(variable)]
        if variable.levels:
            (low, least), *_, (high, most) = sorted(zip(own, variable.levels, strict=True))
            size = _about(target, high.value - low.value)
            text = f"Where {variable.name} is {most}, {target.name} is about {size} higher"
            found.append(f"{text} than where it is {least}.")
        elif own[0].lower <= 0 <= own[0].upper:
            found.append(f"No clear effect of {variable.name}.")
        else:
            step = words.power_of_ten(3 * outlook.terms.spreads[first])
            size, way = (
                _about(target, own[0].value * step),
                "higher" if own[0].value > 0 else "lower",
            )
            text = f"For each extra {variable.show(step)} of {variable.name}, {target.name} is"
            found.append(f"{text} about {size} {way}.")
    return found


def explanation(outlook: Outlook) -> list[str]:
    return [trend(outlook), *seasons(outlook).values(), *inputs(outlook)]


def every_sentence(outlook: Outlook) -> list[str]:
    return [total(outlook), record(outlook), *explanation(outlook), *outlook.series.notes]


def _about(target: Variable, size: float) -> str:
    """In two or three digits. What is mere rounding beside the target's own size is 0."""
    return target.about(abs(size) if abs(size) > 1e-7 * max(target.high, -target.low) else 0, 2)
