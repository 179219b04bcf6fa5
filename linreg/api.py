"""The functions that scripts call. The command calls the same ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.files import refuse_overwriting
from linreg.checks import Check
from linreg.descent.settings import Settings
from linreg.fitting import make_model, train
from linreg.forecasting import wording
from linreg.forecasting.defaults import outlook_for
from linreg.forecasting.outlook import outlook
from linreg.forecasting.question import Question
from linreg.model.model import Model, load
from linreg.reading import (
    Part,
    ReadOptions,
    Source,
    open_source,
    read,
    scan,
    to_frame,
)
from linreg.rows.cluster import Cluster
from linreg.rows.partitions import DaskSource, is_dask_frame
from linreg.rows.selection import Executor
from linreg.search import Step, improved, search
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec
from linreg.work.like import keywords_like, what_changed
lazy from linreg.export import report_writer
lazy from linreg.export.recipe import check_size

CHECK_UP_TO_CELLS = 500_000
"""On larger tables the checks would take several times as long as the fit."""

Progress = Callable[[str, float], object]
"""Told what is being done, and the share of it that is done. What it returns is ignored."""

_SHARED_KEYWORDS = [*ReadOptions.declared(), *Spec.declared(), "scheduler", "progress"]


def read_table(source: str | Path | bytes, **options: Any) -> pd.DataFrame:
    """The table in a file, typed. `table.attrs["linreg"]["notes"]` says what was assumed."""
    _refuse_unknown(options, [*ReadOptions.declared()])
    return to_frame(read(source, ReadOptions.picked(options)))


def fit(
    table: Any,
    target: str | None = None,
    features: Sequence[str] | None = None,
    *,
    like: str | Path | Model | None = None,
    check: bool | None = None,
    save: str | Path | None = None,
    report: str | Path | None = None,
    points: bool = True,
    title: str = "",
    conclusion: str = "",
    **options: Any,
) -> Model:
    """Fit a pandas or Dask DataFrame, a file or a folder. docs/reference.md lists the keywords.

    `check` adds the warnings to the notes. By default that is done for tables of up to 500,000
    cells, and whenever the model is saved or reported on. Only False keeps the classical ranges.

    >>> fit(pd.DataFrame({"x": [1, 2, 3], "y": [3, 5, 7]})).equation
    'y = 1 + 2 × x'
    """
    _refuse_unknown(options, [*_SHARED_KEYWORDS, *Settings.declared()])
    refuse_overwriting([table], [save, report])
    earlier, options = _with_choices(like, target, features, options)
    if report is not None:
        write_report = report_writer(report, points, title, conclusion)
    settings, progress = Settings.picked(options), options.get("progress")
    optimum = _solved(table, options, exact=settings.method == "normal")
    if report is not None:
        check_size(optimum.design)
    run = None
    # The normal equation needs its one-step path only to draw it.
    if settings.method != "normal" or report is not None:
        run = train(optimum, settings, progress and partial(progress, "Descending"))
    small = optimum.problem.rows * len(optimum.design.kept) <= CHECK_UP_TO_CELLS
    warn = bool(check or small or save is not None or report is not None)
    checked = (check is None or check) and optimum.solution
    checks = Check(optimum, seed=settings.seed) if checked else None
    model = make_model(optimum, settings, run, checks, warn)
    model = replace(model, reading=ReadOptions.picked(options))
    if earlier:
        model.scenarios.update(earlier.scenarios)
        model.notes.extend(what_changed(earlier, model))
    if settings.unused:
        model.notes.append(
            f"The normal equation takes no steps, so the {words.listing(settings.unused)} had no "
            "effect. Choose the method batch, sgd or minibatch to descend."
        )
    if settings.stochastic and options.get("scheduler") is not None:
        model.notes.append(
            "The stochastic methods are sequential, so the cluster only summarised the rows and "
            "the descent ran on this machine."
        )
    if model.status == "diverged" and (save is not None or report is not None):
        model.notes.append("Nothing was written, because a diverged run answers nothing.")
        return model
    if save is not None:
        model.save(save)
    if report is not None:
        write_report(model, run, checks, outlook_for(optimum.problem.source, optimum.spec))
    return model


def check(
    table: Any,
    target: str | None = None,
    features: Sequence[str] | None = None,
    *,
    like: str | Path | Model | None = None,
    robust: bool | None = None,
    **options: Any,
) -> Check:
    """Whether to trust the model: statistics, held-out error and warnings for its exact fit."""
    _refuse_unknown(options, [*_SHARED_KEYWORDS, "seed"])
    _, options = _with_choices(like, target, features, options)
    seed = Settings.picked(options).seed
    return Check(
        _solved(table, options, exact=True),
        None if robust is None else bool(robust),
        seed,
    )


def forecast(
    table: Any,
    target: str | None = None,
    features: Sequence[str] = (),
    *,
    date: str | None = None,
    periods: int = 12,
    level: float = 0.95,
    report: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The next periods: `date`, `prediction`, `lower` and `upper`.

    `attrs["linreg"]` holds their `total`, and `notes` on the forecast's record and reasons.

    >>> sales = pd.DataFrame({"year": range(2015, 2025), "sales": range(100, 200, 10)})
    >>> forecast(sales, periods=2)[["date", "prediction"]].round().to_numpy().tolist()
    [[2025.0, 200.0], [2026.0, 210.0]]
    """
    cover = {
        name: options.pop(name) for name in ("points", "title", "conclusion") if name in options
    }
    _refuse_unknown(options, [*ReadOptions.declared(), *Question.declared(), "progress"])
    refuse_overwriting([table], [report])
    write_report = None if report is None else report_writer(report, **cover)
    asked = {"target": target, "features": features, "date": date, "periods": periods}
    question = Question.picked(options | asked | {"level": level})
    found = outlook(source := _source(table, options), question)
    if write_report:
        series = found.series
        inputs = tuple(variable.name for variable in (series.date, *series.inputs))
        spec = Spec(series.target.name, inputs, only=question.only, exclude=question.exclude)
        checks = Check(optimum := solve(prepare(source, spec)))
        write_report(make_model(optimum, Settings(), None, checks), None, checks, found)
    about = {
        "total": found.total._asdict(),
        "notes": [*wording.every_sentence(found), *source.notes],
    }
    found.table.attrs = {"linreg": about}
    return found.table


def _with_choices(
    like: Any, target: str | None, features: Any, options: Mapping[str, Any]
) -> tuple[Model | None, dict[str, Any]]:
    """The model to fit like, if there is one, and every keyword."""
    given = {**options, "target": target, "features": features}
    if like is None:
        return None, given
    if not isinstance(like, Model | str | Path):
        raise InputError(f"`like` is a model, or the path of a saved one, not {like!r}.")
    earlier = like if isinstance(like, Model) else load(like)
    return earlier, keywords_like(earlier, given)


def _source(table: Any, options: Mapping[str, Any], cluster: Cluster | None = None) -> Source:
    reading, progress = ReadOptions.picked(options), options.get("progress")
    surveying = progress and partial(progress, "Reading")
    if is_dask_frame(table):
        return DaskSource(table, reading, cluster)
    if cluster and isinstance(table, str | Path):
        return scan(table, reading, progress=surveying)
    return open_source(table, reading, progress=surveying)


def _solved(table: Any, options: Mapping[str, Any], *, exact: bool) -> Optimum:
    spec = Spec.picked(options)
    scheduler, progress = options.get("scheduler"), options.get("progress")
    cluster = None if scheduler is None else Cluster(scheduler)
    executor: Executor = cluster.map if cluster else map
    source = _source(table, options, cluster)
    if progress:
        executor = partial(_reporting, executor, progress)
    if not spec.auto or spec.searched:
        return solve(prepare(source, spec, exact=exact, executor=executor))
    problem = prepare(source, spec, exact=False, executor=executor)
    return improved(problem, _told(search(problem, options.get("seed") or 0), progress))


def _told(steps: Iterator[Step], progress: Progress | None) -> Iterator[Step]:
    for step in steps:
        if progress:
            progress("Searching", step.done)
        yield step


def _reporting(
    executor: Executor, progress: Progress, function: Callable[[Part], Any], parts: Sequence[Part]
) -> Iterator[Any]:
    for done, result in enumerate(executor(function, parts), start=1):
        progress("Summarising", done / len(parts))
        yield result


def _refuse_unknown(options: Mapping[str, Any], keywords: list[str]) -> None:
    for name in options.keys() - keywords:
        close = get_close_matches(name, keywords, 1)
        raise TypeError(
            f"Unknown keyword {name!r}." + "".join(f" Did you mean {c!r}?" for c in close)
        )
