"""A forecast in the things that are taken away."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from linreg.base import words
from linreg.base.errors import InputError
from linreg.forecasting.outlook import Outlook
from linreg.model.model import Model
from linreg.model.scoring import as_text


def leads(outlook: Outlook | None, model: Model) -> bool:
    """Whether the forecast knows all that the model does, and so has the better answer."""
    known = (outlook.series.date, *outlook.series.inputs) if outlook else ()
    return model.design.inputs.keys() <= {variable.name for variable in known}


def stacked(column: str, outlooks: Mapping[str, Outlook | InputError]) -> pd.DataFrame:
    """One series below another. One that has no forecast gets a row that says why."""
    tables = {
        level: each.table
        if isinstance(each, Outlook)
        else pd.DataFrame({"note": [f"None. {each}"]})
        for level, each in sorted(
            outlooks.items(), key=lambda pair: isinstance(pair[1], InputError)
        )
    }
    table = pd.concat(tables).droplevel(1).convert_dtypes()
    name, *levels = as_text(pa.array([words.unused(column, table.columns), *table.index])).tolist()
    return table.set_axis(levels).reset_index(names=name)


def for_a_spreadsheet(table: pd.DataFrame, separator: str | None, decimal: str) -> bytes:
    """In the conventions of the file that came in, and with the mark that Excel knows UTF-8 by."""
    usual = ";" if decimal == "," else ","
    separator = separator if separator in (";", "\t") else usual
    return table.to_csv(index=False, sep=separator, decimal=decimal).encode("utf-8-sig")


def as_shown(outlook: Outlook) -> pd.DataFrame:
    series, table = outlook.series, outlook.table
    names = list(map(series.spacing.show, series.moments(len(series.y), len(series.X))))
    ranges = list(map(series.target.span, table["lower"], table["upper"], strict=True))
    columns = {
        "forecast": table["prediction"].map(series.target.show).tolist(),
        f"{outlook.question.level:.0%} range": ranges,
    }
    return pd.DataFrame(columns, pd.Index(names, name=series.date.name))
