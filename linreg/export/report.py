"""One HTML file that works offline and prints well."""

import base64
import hashlib
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd

from linreg.base import words
from linreg.checks import Check
from linreg.checks.highlights import the_rest
from linreg.descent.outcome import outcome
from linreg.descent.run import Run
from linreg.export import tables
from linreg.export.cover import Cover
from linreg.export.forecast import as_shown, leads
from linreg.export.recipe import recipe
from linreg.figures import assets, theme
from linreg.figures.drivers import drivers_chart
from linreg.figures.fit import FitView, default_along, fit_view, main_input
from linreg.figures.forecast import ahead
from linreg.figures.landscape import Landscape, default_axes
from linreg.figures.pictures import Picture, how_to_read, pictures
from linreg.figures.playback import playback
from linreg.forecasting import wording
from linreg.forecasting.outlook import Outlook
from linreg.model import whatif
from linreg.model.answer import Answer, answer, which_fit
from linreg.model.model import Model
from linreg.model.partial_dependence import subjects
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem

MOST_PICTURES = 24
MOST_SCENARIOS, MOST_DIFFERENCES = 4, 3
"""On the first page. The table under What if has them all."""
_OWN = files("linreg.export")


def html_report(
    model: Model,
    run: Run | None = None,
    check: Check | None = None,
    points: bool = True,
    shown: Answer | None = None,
    cover: Cover | None = None,
    outlook: Outlook | None = None,
) -> bytes:
    """Without `points` it holds no row: no points in the chart, and no note that quotes a cell."""
    design, shown = model.design, shown or answer(model, whatif.typical_case(model))
    plan = recipe(shown)
    content: dict[str, Any] = {
        "recipe": vars(plan),
        "goal": shown.goal,
        "inputs": [asdict(variable) for variable in design.active_inputs],
        "target": asdict(design.target),
    }
    if run:
        replay = playback(
            [run],
            _fit_view(run.problem, points),
            Landscape(run, default_axes(run.problem)),
            points=points,
        )
        content["player"] = replay | {"id": "report", "atEnd": True}
    drawn = _pictures(check.optimum if check else run.optimum if run else None)
    content |= {"pictures": drawn, "held": [v.name in design.held for v in design.active_inputs]}
    content["forecast"] = outlook and ahead(outlook, history=points)
    findings = check.diagnoses if check else []
    own = (_OWN / "report.js").read_text("utf-8")
    scripts = [assets.script(plotly=bool(run or drawn or outlook)), own]
    template = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(
        (_OWN / "report.html").read_text("utf-8")
    )
    return template.render(
        model=model,
        cover=(cover or Cover()).over(model, outlook),
        forecast=outlook and _forecast(outlook),
        forecast_leads=leads(outlook, model),
        verdict=check and check.judge(model),
        chart=check and drivers_chart(design.target, check.drivers),
        the_rest=check and the_rest(design, check.drivers),
        first_scenarios=_first_scenarios(model, shown.level) if model.scenarios else None,
        answer=shown,
        has_chance="chance" in plan.steps,
        which_fit=which_fit(model),
        controls=[(variable, shown.case[variable.name]) for variable in design.active_inputs],
        check=check,
        pictures=drawn,
        how_to_read=how_to_read(design.target),
        warnings=[
            f.text if points or f.kind != "row" else "One row alone moves the result a long way."
            for f in findings
        ],
        training=run and outcome(run),
        scenarios=_scenarios(model, shown.level) if model.scenarios else None,
        terms=tables.as_text(tables.terms(check or model)),
        statistics=tables.statistics(check) if check else {},
        notes=[note for note in model.notes if points and note not in {f.text for f in findings}],
        embedded=embedded(run, outlook, points),
        styles=assets.styles() + (_OWN / "report.css").read_text("utf-8"),
        content=theme.to_json(content),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts],
    ).encode()


def embedded(run: Run | None, outlook: Outlook | None, points: bool) -> str:
    """Which of the data a report holds."""
    history = f"It holds the history of “{outlook.series.target.name}”." if outlook else ""
    if not (run and points):
        return (points and history) or "It holds no rows of the data."
    problem = run.problem
    view, target = _fit_view(problem, True), problem.design.target
    names = [variable.name for variable in (view.along, view.groups, target) if variable]
    shown = len(problem.sample) if view.along else len(view.series[0].x)
    rows = (
        f"all {shown:,} rows"
        if shown == problem.rows
        else f"{shown:,} of the {problem.rows:,} rows"
    )
    extra = "row numbers" if view.along else "predictions"
    return f"It holds {words.quoted(names)} of {rows}, with their {extra}. {history}".rstrip()


def _pictures(optimum: Optimum | None) -> list[Picture]:
    """They take the place of a searched model's equation. Their averages need the rows."""
    if not (optimum and optimum.design.searched):
        return []
    return pictures(optimum, subjects(optimum)[:MOST_PICTURES])


def _fit_view(problem: Problem, points: bool) -> FitView:
    # Predicted against actual is made of the rows themselves.
    return fit_view(problem, default_along(problem) if points else main_input(problem).name)


def _forecast(outlook: Outlook) -> dict[str, Any]:
    return {
        "total": wording.total(outlook),
        "record": wording.record(outlook),
        "reasons": wording.explanation(outlook),
        "notes": " ".join(outlook.series.notes),
        "table": as_shown(outlook),
    }


def _first_scenarios(model: Model, level: float) -> pd.DataFrame:
    """With the strongest inputs in which they differ."""
    inputs = _inputs(model).head(MOST_SCENARIOS)
    strongest = (variable.name for variable in whatif.strongest_first(model))
    differing = [name for name in strongest if inputs[name].nunique() > 1][:MOST_DIFFERENCES]
    answers = tables.scenario_answers(model, level).head(MOST_SCENARIOS)
    return pd.concat([inputs[differing], answers], axis=1)


def _scenarios(model: Model, level: float) -> pd.DataFrame:
    return pd.concat([_inputs(model), tables.scenario_answers(model, level)], axis=1).T


def _inputs(model: Model) -> pd.DataFrame:
    inputs = whatif.scenario_table(model)
    for name in inputs:
        if (variable := model.design.inputs[name]).kind == "number":
            values = inputs[name].map(variable.number, na_action="ignore")
            inputs[name] = values.map(variable.show, na_action="ignore")
    return inputs.fillna("")
