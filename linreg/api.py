"""The functions that scripts call. The command calls the same ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

import numpy as np
import pandas as pd

from linreg import words
from linreg.checks import Check
from linreg.cluster import Cluster
from linreg.files import refuse_overwriting
from linreg.fitting import make_model, train
from linreg.model import Model
from linreg.partitions import DaskSource, is_dask_frame
from linreg.preparation import prepare
from linreg.problem import Problem
from linreg.reading import (
    DateOrder,
    Kind,
    Part,
    ReadOptions,
    Source,
    open_source,
    read,
    scan,
    to_frame,
)
from linreg.selection import Executor
from linreg.settings import Method, Settings, Spec

CHECK_UP_TO_CELLS = 500_000
"""On larger tables the checks would take several times as long as the fit."""

T = TypeVar("T", Spec, Settings, ReadOptions)
Progress = Callable[[str, float], object]
"""Told what is being done, and the share of it that is done. What it returns is ignored."""


class ReadingKeywords(TypedDict, total=False):
    separator: str | None
    decimal: str | None
    header_row: int | None
    encoding: str | None
    sheet: str | None
    date_order: DateOrder | None
    kinds: Mapping[str, Kind]
    gap_codes: Sequence[float]
    merge_labels: bool
    keep_rows: Sequence[int]


class ModelKeywords(ReadingKeywords, total=False):
    intercept: bool
    degree: int
    degrees: Mapping[str, int]
    log: Sequence[str]
    interactions: Sequence[tuple[str, str]]
    baselines: Mapping[str, str]
    exclude: Sequence[int]
    seed: int
    scheduler: Any
    progress: Progress | None


class FitKeywords(ModelKeywords, total=False):
    method: Method
    learning_rate: float | None
    decay: float
    epochs: int | None
    batch_size: int
    scale: bool
    start: Literal["zeros", "random"] | Sequence[float]


def read_table(source: str | Path | bytes, **options: Unpack[ReadingKeywords]) -> pd.DataFrame:
    """The table in a file, typed. `table.attrs["linreg"]["notes"]` says what was assumed."""
    _refuse_unknown(options, ReadingKeywords)
    return to_frame(read(source, _pick(ReadOptions, options)))


def fit(
    table: Any,
    target: str | None = None,
    features: Sequence[str] | None = None,
    *,
    check: bool | None = None,
    save: str | Path | None = None,
    report: str | Path | None = None,
    points: bool = True,
    **options: Unpack[FitKeywords],
) -> Model:
    """Fit a pandas or Dask DataFrame, a file or a folder. docs/reference.md lists the keywords.

    `check` adds the warnings to the notes, and lets the model give chances. By default that is
    done for tables of up to 500,000 cells, and whenever the model is saved or reported on.

    >>> fit(pd.DataFrame({"x": [1, 2, 3], "y": [3, 5, 7]})).equation
    'y = 1 + 2 × x'
    """
    _refuse_unknown(options, FitKeywords)
    refuse_overwriting([table], [save, report])
    if report is not None:
        from linreg.export import report_writer

        write_report = report_writer(report, points)
    settings, progress = _pick(Settings, options), options.get("progress")
    problem = _prepare(table, target, features, options, exact=settings.method == "normal")
    run = None
    # The normal equation needs its one-step path only to draw it.
    if settings.method != "normal" or report is not None:
        run = train(problem, settings, progress and partial(progress, "Descending"))
    if check is None:
        small = problem.rows * len(problem.design.kept) <= CHECK_UP_TO_CELLS
        check = small or save is not None or report is not None
    checks = Check(problem, seed=settings.seed) if check and problem.solution else None
    model = make_model(problem, settings, run, checks)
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
        write_report(model, run, checks)
    return model


def check(
    table: Any,
    target: str | None = None,
    features: Sequence[str] | None = None,
    *,
    robust: bool = False,
    **options: Unpack[ModelKeywords],
) -> Check:
    """Whether to trust the model: statistics, held-out error and warnings for its exact fit."""
    _refuse_unknown(options, ModelKeywords)
    seed = _pick(Settings, options).seed
    return Check(_prepare(table, target, features, options, exact=True), bool(robust), seed)


def _prepare(
    table: Any, target: str | None, features: Any, options: Mapping[str, Any], *, exact: bool
) -> Problem:
    spec = _pick(Spec, {**options, "target": target, "features": features})
    reading = _pick(ReadOptions, options)
    scheduler, progress = options.get("scheduler"), options.get("progress")
    surveying = progress and partial(progress, "Reading")
    cluster = None if scheduler is None else Cluster(scheduler)
    executor: Executor = cluster.map if cluster else map
    source: Source
    if is_dask_frame(table):
        source = DaskSource(table, reading, cluster)
    elif cluster and isinstance(table, str | Path):
        source = scan(table, reading, progress=surveying)
    else:
        source = open_source(table, reading, progress=surveying)
    if progress:
        executor = partial(_reporting, executor, progress)
    return prepare(source, spec, exact=exact, executor=executor)


def _reporting(
    executor: Executor, progress: Progress, function: Callable[[Part], Any], parts: Sequence[Part]
) -> Iterator[Any]:
    for done, result in enumerate(executor(function, parts), start=1):
        progress("Summarising", done / len(parts))
        yield result


def _pick(kind: type[T], options: Mapping[str, Any]) -> T:
    names = (field.name for field in fields(kind) if options.get(field.name) is not None)
    return kind(**{name: _plain(options[name]) for name in names})


def _plain(value: Any) -> Any:
    """NumPy's scalars as Python's, which neither overflow nor fail to be saved."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_plain(key): _plain(each) for key, each in value.items()}
    return value


def _refuse_unknown(options: Mapping[str, Any], keywords: type) -> None:
    for name in options.keys() - keywords.__annotations__.keys():
        close = get_close_matches(name, keywords.__annotations__, 1)
        raise TypeError(
            f"Unknown keyword {name!r}." + "".join(f" Did you mean {c!r}?" for c in close)
        )
