"""Values such as -999 that probably stand for a gap."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

_NINES = re.compile(r"-9+(?:\.9+)?|9{2,}(?:\.9+)?|-[78]{3,}|-999\.25|-3276[78]")
_ROUND = re.compile(r"-[1-9]0{2,}")


@dataclass(frozen=True, slots=True)
class Extremes:
    """A column's range in one block, leaving aside extreme values that look like a code."""

    low: float
    high: float
    codes: dict[float, int] = field(default_factory=dict)


def looks_like_code(value: float) -> bool:
    text = f"{value:.15g}"
    return bool(_NINES.fullmatch(text) or _ROUND.fullmatch(text))


def extremes_of(values: NDArray[np.float64]) -> Extremes:
    codes: dict[float, int] = {}
    while True:
        low = float(np.fmin.reduce(values, initial=np.inf))
        high = float(np.fmax.reduce(values, initial=-np.inf))
        code = next(filter(looks_like_code, (low, high)), None)
        if code is None:
            return Extremes(low, high, codes)
        others = values != code
        codes[code], values = len(values) - int(others.sum()), values[others]


def suspects(blocks: Iterable[Extremes]) -> dict[float, int]:
    """The codes that are repeated and stand well apart from a column's other values."""
    low, high, codes = np.inf, -np.inf, Counter[float]()
    for block in blocks:
        low, high = min(low, block.low), max(high, block.high)
        codes.update(block.codes)
    found = {}
    for code, count in sorted(codes.items()) if low <= high else ():
        distance = max(low - code, code - high)
        apart = distance > (high - low) / 2 or code < 0 <= low
        nines = bool(_NINES.fullmatch(f"{code:.15g}"))
        least = 1 if nines and code <= -99 else 2 if nines and abs(code) >= 999 else 3
        if apart and count >= least:
            found[code] = count
    return found
