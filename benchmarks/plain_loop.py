"""The usual way to animate in Streamlit, with the player's own figures: the player's peer."""

import itertools
from pathlib import Path

import streamlit as st

from linreg.descent.settings import Settings
from linreg.figures.fit import default_along, fit_view
from linreg.figures.landscape import Landscape
from linreg.figures.playback import playback
from linreg.fitting import train
from linreg.reading import read
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec

st.set_page_config(layout="wide")
optimum = solve(prepare(read(Path(__file__).parents[1] / "data" / "cities.csv"), Spec()))
run = train(optimum, Settings("batch", learning_rate=0.01, epochs=1500, scale=False))
fit = fit_view(run.problem, default_along(run.problem))
shown = playback([run], fit, Landscape(run, (0, 1)))
played = shown["runs"][0]
places = [column.empty() for column in (*st.columns(2), *st.columns(2))]

for step, (place, (name, view)) in itertools.product(
    range(1, 1500), zip(places, shown["views"].items(), strict=True)
):
    if name == "line":
        moving = [fit.series[0].x, played["line"][step] + shown["middle"]]
    else:
        moving = [values[:step] for values in played[name]]
    kind = "scatter3d" if name == "surface" else "scatter"
    trace = {"type": kind, "mode": "lines", "meta": step, **dict(zip("xyz", moving, strict=False))}
    place.plotly_chart(view["figure"] | {"data": [*view["figure"]["data"], trace]}, height=280)
