"""Statistics, error on unseen rows and warnings for a problem's exact solution."""

from linreg.checks.check import Check
from linreg.checks.findings import Finding

__all__ = ["Check", "Finding"]
