"""Values such as -999 that probably stand for a gap."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

_NINES = re.compile(r"-9+(?:\.9+)?|9{2,}(?:\.9+)?|-[78]{3,}|-999\.25|-3276[78]")
_CODE = re.compile(rf"{_NINES.pattern}|-[1-9]0{{2,}}")


def extremes_of(values: pl.Series) -> tuple[float, float, dict[float, int]]:
    """The lowest and highest value apart from codes, and how often each of those codes occurs."""
    codes: dict[float, int] = {}
    while count := values.count():
        low, high = np.array([values.min(), values.max()]).tolist()
        code = next((end for end in (low, high) if _CODE.fullmatch(f"{end:.15g}")), None)
        if code is None:
            return low, high, codes
        values = values.filter(values != code)
        codes[code] = count - len(values)
    return np.inf, -np.inf, codes


def suspects(low: float, high: float, codes: Mapping[float, int]) -> dict[float, int]:
    """The codes that are repeated and stand well apart from a column's other values."""
    found = {}
    for code, count in sorted(codes.items()) if low <= high else ():
        distance = max(low - code, code - high)
        apart = distance > (high - low) / 2 or code < 0 <= low
        nines = bool(_NINES.fullmatch(f"{code:.15g}"))
        least = 1 if nines and code <= -99 else 2 if nines and abs(code) >= 999 else 3
        if apart and count >= least:
            found[code] = count
    return found
