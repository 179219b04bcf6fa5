"""What all figures share: colours that suit light and dark, safe text, axes in the user's units."""

import base64
import html
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.descent.settings import Method
from linreg.terms.variables import Variable

Figure = dict[str, Any]

# After Okabe and Ito's palette for colour-blind readers.
BLUE, ORANGE, GREEN, PINK, RED = "#1f83d6", "#e08a00", "#00a074", "#cc6aa5", "#d5501e"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, "#56b4e9", "#a89a1c", "#8d7be0")
METHOD_COLOURS: dict[Method, str] = {
    "batch": BLUE,
    "sgd": ORANGE,
    "minibatch": GREEN,
    "normal": PINK,
}
GREY = "#8590a0"
GRID = "rgba(133,144,160,0.18)"
GUIDE = {"color": GREY, "width": 1.5, "dash": "dash"}

_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": "rgba(133,144,160,0.4)",
    "automargin": True,
    "exponentformat": "none",
    "separatethousands": True,
    "minorloglabels": "complete",
}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 52, "r": 12, "t": 8, "b": 40},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
        "showlegend": False,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "itemsizing": "constant",
        },
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": GREY, "activecolor": BLUE},
    }
}


def figure(traces: list[Figure], **layout: Any) -> Figure:
    return {"data": traces, "layout": {"template": _TEMPLATE, **layout}}


def text(own: str, most: int = 60) -> str:
    """A user's text, safe from Plotly's tags and hover templates, and short enough to fit."""
    return html.escape(words.clipped(own, most), quote=False).replace("%", "&#37;")


def texts(own: Iterable[str], most: int = 60) -> list[str]:
    """The same for labels that stand together, which must not come to read alike."""
    return [text(label, len(label)) for label in words.clipped_apart(list(own), most)]


def axis(title: str, **more: Any) -> Figure:
    return {"title": {"text": text(title)}, **more}


def variable_axis(variable: Variable, title: str = "", **more: Any) -> Figure:
    """An axis for `positions` of the variable's values."""
    form: Figure = {"type": "linear", "tickprefix": text(variable.style.currency)}
    if variable.kind == "date":
        form = {"type": "date"}
    elif variable.kind == "category":
        ticks = texts(variable.levels, 16)
        form = {"type": "linear", "tickvals": list(range(len(ticks))), "ticktext": ticks}
        form |= {"zeroline": False, "showgrid": False, "range": [-0.5, len(ticks) - 0.5]}
    elif variable.style.percent:
        form["tickformat"] = ",.4~%"
    elif variable.style.time:
        form |= _time_ticks(variable)
    elif variable.low >= 1000 and variable.high < 2500:
        form["separatethousands"] = False  # Probably years.
    elif not 1e-4 < max(-variable.low, variable.high) < 1e7:
        form["exponentformat"] = "B"
    return axis(title or variable.name, **form | more)


def _time_ticks(variable: Variable) -> Figure:
    """Plotly has no axis for durations. The ticks reach well beyond the data, as a case may."""
    reach = (variable.high - variable.low) or 1.0
    step = words.round_time(reach / 3)
    step *= np.ceil(reach / step / 6)
    ticks = ((variable.low // step + np.arange(-12, 19)) * step).tolist()
    return {"tickvals": ticks, "ticktext": [words.clock(tick) for tick in ticks]}


def positions(variable: Variable, values: Array) -> Any:
    return variable.decode(values).astype(str).tolist() if variable.kind == "date" else values


def jittered(variable: Variable, values: Array) -> Array:
    """A category's rows, spread sideways so that they do not hide each other."""
    if variable.kind != "category":
        return values
    return values + np.random.default_rng(0).uniform(-0.2, 0.2, len(values))


def padded(values: Array, share: float = 0.05) -> list[float]:
    low, high = float(np.min(values)), float(np.max(values))
    margin = share * ((high - low) or abs(high) or 1)
    return [low - margin, high + margin]


def tint(colour: str, opacity: float) -> str:
    return f"rgba({','.join(str(int(colour[i : i + 2], 16)) for i in (1, 3, 5))},{opacity})"


def dots(x: Any, y: Any, colour: str = GREY, rows: Any = None, **more: Any) -> Figure:
    """Rows as points, fainter the more there are. With their numbers, they can be selected."""
    few = len(y) <= 400
    marker = {"color": colour, "size": 7 if few else 4.5, "opacity": 0.7 if few else 0.45}
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker}
    if rows is not None:
        template = "row %{customdata}: %{x}, %{y}<extra></extra>"
        trace |= {"customdata": np.asarray(rows).tolist(), "hovertemplate": template}
    return trace | more


def line(x: Any, y: Any, style: Figure, **more: Any) -> Figure:
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style}
    return trace | {"hoverinfo": "skip"} | more


def cross(label: str, size: int = 12) -> Figure:
    """What makes a trace the labelled mark of a best point."""
    marker = {"symbol": "x", "size": size, "color": RED}
    words = {"text": [label], "textposition": "top center", "textfont": {"color": RED}}
    return {"mode": "markers+text", "marker": marker, "hoverinfo": "skip", **words}


def rule(along: str, at: float, label: str = "") -> Figure:
    """A dashed line across the whole plot, where axis `along` ("x" or "y") has the value `at`."""
    other = "y" if along == "x" else "x"
    ends = {
        f"{along}0": at,
        f"{along}1": at,
        f"{other}0": 0,
        f"{other}1": 1,
        f"{other}ref": "paper",
    }
    caption = {"text": text(label), "font": {"color": GREY}, "yanchor": "bottom"}
    return {"type": "line", "line": GUIDE, "label": caption, **ends}


def to_json(value: Any) -> str:
    """JSON with arrays in Plotly's binary form, and safe inside a script block."""
    found = json.dumps(words.defined(value), default=_pack, separators=(",", ":"))
    return found.replace("<", "\\u003c")


def _pack(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    kind = "f4" if value.dtype == np.float32 else "f8"
    content = base64.b64encode(np.ascontiguousarray(value, dtype="<" + kind).tobytes()).decode()
    return {"dtype": kind, "bdata": content, "shape": ",".join(map(str, value.shape))}
