"""Searching for the terms that predict best. docs/search.md describes the method."""

from linreg.search.editing import edited, offered
from linreg.search.stages import Step, improved, search

__all__ = ["Step", "edited", "improved", "offered", "search"]
