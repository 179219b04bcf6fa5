"""What a fit minimises."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from linreg.base.values import Array


@dataclass(frozen=True)
class Criterion:
    loss: Literal["squared"] = "squared"

    def cost(self, residuals: Array) -> Array:
        """J = Σ(h(x) − y)² / 2m, along the last axis."""
        return np.mean(residuals**2, axis=-1) / 2


LEAST_SQUARES = Criterion()
