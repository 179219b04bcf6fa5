"""What to forecast when a model is all that the user has chosen."""

from collections.abc import Iterable
from contextlib import suppress

from linreg.base.errors import InputError
from linreg.forecasting.dated import date_columns
from linreg.forecasting.outlook import Outlook, outlook
from linreg.forecasting.question import Question
from linreg.reading import Source, Table
from linreg.terms.spec import Spec

MOST_SERIES = 500


def question_for(source: Source, spec: Spec) -> Question | None:
    """On the model's target and rows, with those of its inputs that rows to come have values of."""
    inputs = spec.features or ()
    dates = [name for name in date_columns(source) if name != spec.target]
    if not dates:
        return None
    date, planned = next((name for name in dates if name in inputs), dates[0]), []
    if isinstance(source, Table):
        frame = source.frame
        ahead = frame[frame[date] > frame[date][frame[spec.target].notna()].max()]
        planned = [name for name in inputs if name not in dates and ahead[name].notna().any()]
    return Question(spec.target, tuple(planned), date, only=spec.only, exclude=spec.exclude)


def outlook_for(source: Source, spec: Spec) -> Outlook | None:
    """If the model is one of a series, with a row for each period."""
    question = question_for(source, spec)
    if question and question.date in (spec.features or ()):
        with suppress(InputError):
            return outlook(source, question, hold=True)
    return None


def series_within(source: Source, names: Iterable[str]) -> dict[str, list[str]]:
    """The levels of each category that might split the rows into several series."""
    if not isinstance(source, Table):
        return {}
    categories = (name for name in names if source.columns[name].kind == "category")
    levels = {name: sorted(source.frame[name].dropna().unique()) for name in categories}
    return {name: own for name, own in levels.items() if 1 < len(own) <= MOST_SERIES}
