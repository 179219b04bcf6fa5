"""What heads a report or a workbook: the user's own words, and where the numbers come from."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import PureWindowsPath

from linreg.base import words
from linreg.export.forecast import leads
from linreg.forecasting.outlook import Outlook
from linreg.model.model import Model


@dataclass(frozen=True)
class Cover:
    title: str = ""
    conclusion: str = ""
    source: str = ""
    """The file that holds the table or the saved model."""

    def over(self, model: Model, outlook: Outlook | None) -> Cover:
        """With a title for the forecast, where that leads and the user has given none."""
        if self.title.strip() or not leads(outlook, model):
            return self
        return replace(self, title=f"Forecast of {model.target}")

    def heading(self, model: Model) -> str:
        return self.title.strip() or f"What drives {model.target}"

    def byline(self, model: Model) -> str:
        name = PureWindowsPath(self.source).name  # Which drops folders of either kind.
        text = ", ".join(filter(None, [name, rows_used(model), date.today().isoformat()]))
        return f"{text}. {model.design.filter.sentence}" if model.design.filter else text


def rows_used(model: Model) -> str:
    """'1,338 rows', or '2,821 of 2,930 rows'."""
    if model.rows_dropped:
        return f"{model.rows_used:,} of {model.rows_used + model.rows_dropped:,} rows"
    return words.count(model.rows_used, "row")
