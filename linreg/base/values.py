"""What a column's values are, and how they were written."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Values = Mapping[str, Array]
"""Columns as plain numbers: dates in days since 1970, categories as positions in `levels`."""

Kind = Literal["number", "date", "category"]
DateOrder = Literal["dmy", "mdy", "ymd"]

EPSILON = float(np.finfo(float).eps)
TIME = "h:mm"


@dataclass(frozen=True)
class Style:
    """How a column's cells were written. Saved with a model, so new cells are read alike."""

    decimal: str = "."
    percent: bool = False
    currency: str = ""
    date_order: DateOrder | None = None
    gap_codes: tuple[float, ...] = ()
    unit: str = ""
    magnitudes: bool = False
    """Whether K, M and B multiply a number."""
    first_year: int | None = None
    """The first of the hundred years that two digits stand for, if that is not 1969."""

    @property
    def time(self) -> bool:
        """Whether the numbers are days, written as durations or times of day."""
        return self.unit == TIME
