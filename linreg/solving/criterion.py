"""What a fit minimises: the mean of a loss, and a penalty."""

from dataclasses import dataclass, field, replace

import numpy as np

from linreg.base.values import Array
from linreg.terms.spec import Loss, Penalty

LASSO_SHARE: dict[Penalty, float] = {"ridge": 0.0, "elastic": 0.5, "lasso": 1.0}


@dataclass(frozen=True, eq=False)
class Criterion:
    """The cost is `cost(residuals) + penalty(θ)`. Weights scale the rows, and so the residuals."""

    loss: Loss = "squared"
    threshold: float | None = None
    """The size of residual beyond which Huber's loss grows in a straight line."""
    strength: float | None = None
    standardise: Array | None = None
    """P, with w = P·θ the standardised coefficients of the terms as named."""
    ridge: Array = field(default_factory=lambda: np.empty(0))
    """λ₂ for each row of P."""
    lasso: float = 0.0
    """λ₁."""

    def cost(self, residuals: Array) -> Array:
        """J = Σ(h(x) − y)² / 2m or its like for Huber's loss, along the last axis."""
        if self.threshold is None:
            return np.mean(residuals**2, axis=-1) / 2
        held = self.slope(residuals)
        return np.mean(held * (residuals - held / 2), axis=-1)

    def slope(self, residuals: Array) -> Array:
        """The loss's derivative at each residual."""
        if self.threshold is None:
            return residuals
        return np.clip(residuals, -self.threshold, self.threshold)

    def penalty(self, theta: Array) -> Array:
        """Σλ₂·w²/2 + λ₁·Σ|w|, for θ along the last axis."""
        if self.standardise is None:
            return np.zeros(theta.shape[:-1])
        w = theta @ self.standardise.T
        return w**2 @ self.ridge / 2 + self.lasso * np.abs(w).sum(axis=-1)

    def with_strength(self, penalty: Penalty, strength: float) -> Criterion:
        assert self.standardise is not None
        share = LASSO_SHARE[penalty]
        ridge = np.full(len(self.standardise), (1 - share) * strength)
        return replace(self, strength=strength, ridge=ridge, lasso=share * strength)


LEAST_SQUARES = Criterion()
