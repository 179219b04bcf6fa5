"""What the checks learned of a fit's errors, kept with the model so that chances can use it."""

from dataclasses import dataclass

import numpy as np

LEVELS = np.linspace(0.01, 0.99, 50)


@dataclass(frozen=True)
class ErrorShape:
    highest_leverage: float
    """Among the training rows. A new case above it is a combination that they never showed."""
    fault: str = ""
    """How the errors depart from an even bell curve; empty if they do not."""
    centres: tuple[float, ...] = ()
    """The middle prediction of each band of rows; none if there were too few to go by."""
    quantiles: tuple[tuple[float, ...], ...] = ()
    """Each band's held-out errors at the `LEVELS`."""

    def share_below(self, prediction: float, error: float) -> float:
        """How often held-out errors near this prediction were below `error`."""
        shares = [np.interp(error, band, LEVELS) for band in self.quantiles]
        return float(np.interp(prediction, self.centres, shares))
