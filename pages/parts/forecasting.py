"""The Predict page's forecast: its choices, its answer and its pictures."""

from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any, get_args

import pandas as pd
import streamlit as st

from linreg import InputError
from linreg.export import forecast as files
from linreg.figures import forecast as figures
from linreg.forecasting import wording
from linreg.forecasting.dated import date_columns
from linreg.forecasting.defaults import outlook_for, question_for, series_within
from linreg.forecasting.future import future_table
from linreg.forecasting.outlook import Outlook, outlook
from linreg.forecasting.question import Per, Question
from linreg.forecasting.series import Irregular, SharedDates
from parts import display
from parts.desk import Desk
from parts.widgets import bullets, button, control, markdown, numbers

TAB = "Forecast"
MOST_EDITABLE = 400


class Forecast:
    """The model's own question, changed by what the user has chosen for a table like this."""

    def __init__(self, desk: Desk, default: Question) -> None:
        self.desk, self.source = desk, desk.problem.source
        self._plain = desk.memo("series", (), lambda: outlook_for(self.source, desk.problem.spec))
        self.comes_first = self._plain is not None
        """Whether the table is plainly a series. No choice changes that, or the tabs would move."""
        columns, chosen = self.source.columns, dict(desk.what_if.forecast)
        self.others = [name for name in columns if name != default.target]
        self.chosen = chosen if chosen.get("date") in self.others else {}
        question = replace(default, level=desk.what_if.level, **self.chosen)
        features = [name for name in question.features if name in self.others]
        future = {name: own for name, own in question.future.items() if name in features}
        picked = self.chosen.get("only", {}).items()
        self.split = next(
            ((n, own[0]) for n, own in picked if own[0] in self.splits.get(n, ())), None
        )
        only = {**default.only, self.split[0]: [self.split[1]]} if self.split else default.only
        self.question = replace(question, features=tuple(features), future=future, only=only)

    @property
    def splits(self) -> dict[str, list[str]]:
        return self.desk.memo("splits", (), lambda: series_within(self.source, self.others))

    @property
    def found(self) -> Outlook | InputError:
        if self._plain and self._plain.question == self.question:
            return self._plain
        return self.desk.memo("outlook", self.question, partial(self._answer, self.question))

    @property
    def to_report(self) -> Outlook | None:
        wanted = self.comes_first or self.chosen or st.session_state.get("predict tab") == TAB
        return self.found if wanted and isinstance(self.found, Outlook) else None

    def choose(self, **changes: Any) -> None:
        chosen = {"date": self.question.date, **self.chosen, **changes}
        if changes.keys() & {"date", "per", "only"}:  # Typed values belong to one series' periods.
            chosen["future"] = {}
        self.desk.what_if = replace(self.desk.what_if, forecast=chosen)

    def file(self) -> bytes:
        found = self.found
        assert isinstance(found, Outlook)
        table = found.table
        if self.split:
            name, every = self.split[0], {}
            for level in self.splits[name]:
                own = replace(self.question, only={**self.question.only, name: [level]})
                every[level] = self._answer(
                    own if level == self.split[1] else replace(own, future={})
                )
            table = files.stacked(name, every)
        separator = getattr(self.source, "options", self.desk.origin.options).separator
        return files.for_a_spreadsheet(table, separator, found.series.target.style.decimal)

    def _answer(self, question: Question) -> Outlook | InputError:
        """Where the command would ask what to do, the page picks, and the notes say so."""
        try:
            return outlook(self.source, question, hold=True)
        except SharedDates:
            return self._answer(replace(question, combine="sum"))
        except Irregular as error:
            pers: tuple[Per, ...] = () if question.per else ("month", "week", "day")
            answers = (self._answer(replace(question, per=per)) for per in pers)
            return next((each for each in answers if isinstance(each, Outlook)), error)
        except InputError as error:
            return error


def for_table(desk: Desk) -> Forecast | None:
    """None for a table with no dates or years."""
    problem = desk.problem
    default = desk.memo("question", (), lambda: question_for(problem.source, problem.spec))
    return Forecast(desk, default) if default else None


def show_answer(forecast: Forecast) -> None:
    if isinstance(found := forecast.found, InputError):
        st.error(markdown(str(found)))
        return
    name, value, ends = map(markdown, wording.headline(found))
    left, middle, right = st.columns([4, 4, 2])
    left.container(key="answer").metric(name, value)
    middle.metric(f"{found.question.level:.0%} range", ends)
    if change := wording.change(found):
        right.metric("Against a year before", change)
    say = st.caption if wording.does_better(found) else st.warning
    say(markdown(wording.record(found)))


def show(forecast: Forecast) -> None:
    found = forecast.found
    left, right = st.columns([7, 3], gap="medium")
    with right:
        _choices(forecast)
    if isinstance(found, InputError):
        return
    with left:
        label = f"{found.series.target.name}, past and forecast"
        display.chart(figures.ahead(found), "forecast", label, 340)
        if found.series.notes:
            st.caption(markdown(" ".join(found.series.notes)))
        if found.series.inputs:
            _plan(forecast, found)
    _reasons(found)
    with st.expander("The numbers"):
        numbers(files.as_shown(found))


def _choices(forecast: Forecast) -> None:
    question, found, desk = forecast.question, forecast.found, forecast.desk

    def choice(widget: Any, label: str, name: str, current: Any, **more: Any) -> None:
        key = f"forecast {name}"
        control(widget, label, current, lambda new: forecast.choose(**{name: new}), key, **more)

    dates = desk.memo("dates", (), lambda: date_columns(forecast.source))
    if len(dates) > 1:
        choice(st.selectbox, "Dates", "date", question.date, options=dates)
    with st.container(horizontal=True):
        choice(st.number_input, "Periods ahead", "periods", question.periods, min_value=1)
        usual = found.series.spacing.noun if isinstance(found, Outlook) else "date"
        per = {"options": get_args(Per), "index": None, "placeholder": usual}
        choice(st.selectbox, "Per", "per", question.per, **per)
    if forecast.split or isinstance(found, InputError) or found.question.combine:
        _shared_dates(forecast)
    others = [name for name in forecast.others if name not in dates]
    if others:
        features = list(question.features)
        choice(
            st.multiselect, "Other inputs", "features", features, options=others, placeholder="None"
        )
    if isinstance(found, Outlook):
        label = "Download every series" if forecast.split else "Download the forecast"
        st.download_button(label, forecast.file, "forecast.csv", on_click="ignore", width="stretch")


def _shared_dates(forecast: Forecast) -> None:
    ways: dict[str, dict[str, Any]] = {
        "Their sum": {"combine": "sum", "only": {}},
        "Their mean": {"combine": "mean", "only": {}},
        **{
            f"One series for each {n}": {"only": {n: own[:1]}} for n, own in forecast.splits.items()
        },
    }
    split, combine = forecast.split, forecast.question.combine or "sum"
    now = f"One series for each {split[0]}" if split else f"Their {combine}"

    def take(way: str) -> None:
        forecast.choose(**ways[way])

    control(st.selectbox, "Rows that share a date", now, take, "shared dates", options=list(ways))
    if split:
        name, level = split
        ways = {each: {"only": {name: [each]}} for each in forecast.splits[name]} | ways
        control(st.selectbox, markdown(name), level, take, "series", options=forecast.splits[name])


def _plan(forecast: Forecast, found: Outlook) -> None:
    """The inputs' future values, to edit. They are kept by date, to suit next month's table."""
    series, typed = found.series, forecast.question.future
    bullets(wording.inputs(found))
    if forecast.question.periods > MOST_EDITABLE:
        return
    table, dates = future_table(series), series.moments(len(series.y), len(series.X))
    scales = {v.name: v.typed_scale for v in series.inputs if v.kind == "number"}
    shown = table.assign(**{name: table[name] * scale for name, scale in scales.items()})
    shown = shown.set_axis(pd.Index(map(series.spacing.show, dates), name=""))
    config = {
        v.name: st.column_config.SelectboxColumn(options=v.levels, required=True)
        if v.levels
        else st.column_config.NumberColumn(v.name + " (%)" * v.style.percent, required=True)
        for v in series.inputs
    }
    key = f"plan {hash(repr(forecast.question))}"

    def change() -> None:
        future = {name: dict(own) for name, own in typed.items()}
        for row, cells in st.session_state[key]["edited_rows"].items():
            for name, cell in cells.items():
                plain = cell / scales[name] if name in scales and cell is not None else cell
                future.setdefault(name, {})[str(dates[row])] = plain
        forecast.choose(future=future)

    with st.expander("What if they change?", expanded=bool(typed)):
        st.data_editor(shown, key=key, on_change=change, column_config=config)
        if typed:
            button("Back to the table's values", partial(forecast.choose, future={}))


def _reasons(found: Outlook) -> None:
    pictures = [(wording.trend(found), figures.trend(found))]
    seasons = wording.seasons(found).items()
    pictures += [(sentence, figures.season(found, period)) for period, sentence in seasons]
    if found.record:
        pictures.append(("Forecasts from earlier dates, and what happened.", figures.record(found)))
    for row in batched(enumerate(pictures), 2, strict=False):
        for column, (at, (sentence, figure)) in zip(st.columns(2, gap="medium"), row, strict=False):
            with column:
                st.markdown(markdown(sentence))
                display.chart(figure, f"reason {at}", sentence, 230)
