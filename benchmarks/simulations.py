"""Seeded tables of 300 to 360 rows that each break one of the textbook's assumptions, or none.

The target is y, and `attrs["effect"]` is the true effect of x.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from linreg.base.values import Array

ROWS = 300


def neighbours(seed: int, dated: bool = False) -> pd.DataFrame:
    """x and the error each follow v[t] = 0.9 · v[t − 1] + noise."""
    x, error = lfilter([1], [1, -0.9], _noise(seed, 2, ROWS + 200))[:, 200:]
    return _table(1, dated, x=x, y=x + error)


def random_walks(seed: int) -> pd.DataFrame:
    x, y = _noise(seed, 2, ROWS).cumsum(axis=1)
    return _table(0, dated=True, x=x, y=y)


def shops(seed: int, within: float = 0.3) -> pd.DataFrame:
    """15 shops of 24 rows. The inputs and y are drawn for each shop, and y varies `within` it."""
    shop, drawn = np.repeat(np.arange(15), 24), _noise(seed, 5, 360)
    x, a, b, y = drawn[:4, shop]
    return _table(0, shop_id=shop + 1, x=x, a=a, b=b, y=y + within * drawn[4])


def every_row_twice(seed: int) -> pd.DataFrame:
    half = valid(seed, ROWS // 2)
    return pd.concat([half, half], ignore_index=True)


def wide_ends(seed: int, rows: int = ROWS) -> pd.DataFrame:
    x, error = _noise(seed, 2, rows)
    return _table(1, x=x, y=x + (0.2 + np.abs(x)) * error)


def strong_input(seed: int) -> pd.DataFrame:
    """One strong, honest input, and a useless one that goes with it."""
    x, other, error = _noise(seed, 3, ROWS)
    return _table(30, x=x, b=0.7 * x + 0.7 * other, y=30 * x + error)


def valid(seed: int, rows: int = ROWS) -> pd.DataFrame:
    x, b, error = _noise(seed, 3, rows)
    return _table(1, x=x, b=b, y=x + b + error)


def sorted_by_target(seed: int) -> pd.DataFrame:
    return valid(seed).sort_values("y", ignore_index=True)


def idle_columns(seed: int) -> pd.DataFrame:
    """With a date and a shop's ID that have no effect."""
    shop = np.random.default_rng([seed, 1]).integers(1, 16, ROWS)
    return _table(1, dated=True, shop_id=shop, **dict(valid(seed)))


def _noise(seed: int, columns: int, rows: int) -> Array:
    return np.random.default_rng(seed).normal(size=(columns, rows))


def _table(effect: float, dated: bool = False, **columns: Any) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    if dated:
        table.insert(0, "date", pd.date_range("2000-01-01", periods=len(table)))
    table.attrs = {"effect": effect}
    return table
