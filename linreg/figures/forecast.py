"""A forecast in pictures: the periods to come, its record, its trend and its seasons."""

import numpy as np

from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.theme import BLUE, GREY, ORANGE, Figure
from linreg.forecasting.outlook import Outlook
from linreg.terms.pieces import Period

MOST_POINTS = 2_000
_PAST = {"color": GREY, "width": 1.5}
_HOVER = {"hoverinfo": "x+y+name"}


def ahead(outlook: Outlook, history: bool = True) -> Figure:
    """After as much history as leaves the forecast room to be seen."""
    table, rows = outlook.table, len(outlook.series.y)
    start = max(rows - max(5 * len(table), 60), 0) if history else rows
    x = _dates(outlook, rows, rows + len(table))
    link = [outlook.series.y[-1] if history else None, table["prediction"][0]]
    edge, fill = {"width": 0}, {"fill": "tonexty", "fillcolor": theme.tint(BLUE, 0.18)}
    middle = {"mode": "lines+markers" if len(table) <= 40 else "lines", "marker": {"size": 5}}
    traces = [
        theme.line(x, table["upper"].to_numpy(), edge, name="upper", showlegend=False, **_HOVER),
        theme.line(
            x, table["lower"].to_numpy(), edge, name="lower", showlegend=False, **fill | _HOVER
        ),
        _line(outlook, start, outlook.series.y[start:], _PAST, "What happened"),
        theme.line(
            _dates(outlook, rows - 1, rows + 1), link, _PAST | {"dash": "dot"}, showlegend=False
        ),
        _line(
            outlook, rows, table["prediction"].to_numpy(), {"color": BLUE, "width": 2.5}, "Forecast"
        )
        | middle,
    ]
    return _figure(outlook, traces, hovermode="x unified")


def record(outlook: Outlook) -> Figure:
    assert outlook.record
    y, trials = outlook.series.y, outlook.record.trials
    start = max(min(trials) - len(trials[min(trials)][0]), 0)
    traces = [_line(outlook, start, y[start:], _PAST, "What happened")]
    styles = {
        "Forecast": {"color": BLUE, "width": 2},
        f"Same as {outlook.record.rival}": {"color": ORANGE, "width": 1.5, "dash": "dot"},
    }
    for first, paths in trials.items():
        for path, (name, style) in zip(paths, styles.items(), strict=True):
            grouped = {"legendgroup": name, "showlegend": first == min(trials)}
            mode = {"mode": "lines" if len(path) > 1 else "markers"}
            traces.append(_line(outlook, first, path, style, name) | grouped | mode)
    return _figure(outlook, traces)


def trend(outlook: Outlook) -> Figure:
    faint = {"color": theme.tint(GREY, 0.5), "width": 1}
    traces = [
        _line(outlook, 0, outlook.series.y, faint, "What happened"),
        _line(outlook, 0, outlook.level, {"color": BLUE, "width": 2.5}, "Moving average"),
    ]
    return _figure(outlook, traces)


def season(outlook: Outlook, period: Period) -> Figure:
    shape = outlook.seasons[period]
    colours = np.where(shape > 0, BLUE, ORANGE).tolist()
    bars = {"type": "bar", "x": shape.index.tolist(), "y": shape.to_numpy()}
    up = theme.variable_axis(outlook.series.target, "against the average")
    return theme.figure(
        [bars | {"marker": {"color": colours}}], xaxis={"type": "category"}, yaxis=up
    )


def _dates(outlook: Outlook, start: int, stop: int, step: int = 1) -> list[str]:
    return outlook.series.moments(start, stop)[::step].astype(str).tolist()


def _line(outlook: Outlook, start: int, y: Array, style: Figure, name: str) -> Figure:
    step = len(y) // MOST_POINTS + 1
    x = _dates(outlook, start, start + len(y), step)
    return theme.line(x, y[::step], style, name=name, connectgaps=True, **_HOVER)


def _figure(outlook: Outlook, traces: list[Figure], **layout: object) -> Figure:
    up = theme.variable_axis(outlook.series.target)
    return theme.figure(traces, xaxis={"type": "date"}, yaxis=up, showlegend=True, **layout)
