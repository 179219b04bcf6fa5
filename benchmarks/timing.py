"""What every benchmark shares: the data, the clock and the form of a result."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words

Work = Callable[[], Any]


@dataclass(frozen=True)
class Result:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""


def table(rows: int, inputs: int, seed: int = 0) -> pd.DataFrame:
    """Independent bell-shaped inputs, and a target that they explain nine tenths of."""
    random = np.random.default_rng(seed)
    cells = random.standard_normal((inputs + 1, rows))
    cells[-1] += 5 + random.choice([-3, 3], inputs) / np.sqrt(inputs) @ cells[:-1]
    return pd.DataFrame(cells.T, columns=[*(f"x{j}" for j in range(inputs)), "y"], copy=False)


def timed(work: Work) -> tuple[float, Any]:
    started = time.perf_counter()
    found = work()
    return time.perf_counter() - started, found


def race(
    work: str,
    ours: Work,
    peers: Mapping[str, Work],
    target: str,
    agree: Callable[[Any, Any], None] | None = None,
    turns: int = 5,
) -> Result:
    """Best of some turns each, against the fastest peer. By default the answers must be equal."""
    ours()
    best = dict.fromkeys(["", *peers], np.inf)
    for _ in range(turns):
        answers = {}
        for name, each in {"": ours, **peers}.items():
            time.sleep(0.2)  # Lets the last contestant's worker threads stop spinning.
            seconds, answers[name] = timed(each)
            if seconds < 1:  # Again at once, while its allocator still holds warm memory.
                seconds = min(seconds, timed(each)[0])
            best[name] = min(best[name], seconds)
        for name in peers:
            (agree or _equal)(answers[""], answers[name])
    fastest = min(peers, key=best.__getitem__)
    return versus(work, best[""], fastest, best[fastest], target)


def versus(work: str, ours: float, peer: str, theirs: float, target: str) -> Result:
    ratio = f"{words.number(theirs / ours, 2)}×"
    return Result(work, duration(ours), f"{peer}, {duration(theirs)}", ratio, target)


def duration(seconds: float) -> str:
    return f"{words.number(1000 * seconds, 2)} ms" if seconds < 1 else f"{seconds:.3g} s"


def shape(rows: int, inputs: int) -> str:
    return f"{f'{rows / 1e6:g}M' if rows >= 1e6 else f'{rows / 1e3:g}k'} × {inputs:,}"


def _equal(ours: Any, theirs: Any) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)
