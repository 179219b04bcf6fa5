"""The tables that the pages, the report and the workbook all show."""

import pandas as pd

from linreg.base import words
from linreg.checks import Check
from linreg.model import whatif
from linreg.model.model import Model
from linreg.terms.wording import size_of

HEADINGS = {
    "std_error": "standard error",
    "lower": "95% from",
    "upper": "95% to",
    "vif": "variance inflation",
}


def terms(source: Check | Model) -> pd.DataFrame:
    """The exact solution's statistics; without the rows, what a saved model knows of them."""
    return source.terms.rename(columns=HEADINGS)


def statistics(check: Check) -> dict[str, str]:
    found, held_out, target = check.statistics, check.held_out, check.problem.design.target
    r_squared = "R²" if check.problem.design.intercept else "Uncentred R²"
    tests = {
        f"Adjusted {r_squared}": words.number(found["adjusted_r_squared"]),
        "F": words.number(found["f"]),
        "p of F": _p_value(found["f_p"]),
        "Residual error": size_of(target, found["residual_error"]),
    }
    return {
        r_squared: words.number(found["r_squared"]),
        **(tests if check.problem.spec.least_squares else {}),
        "Miss on unseen rows": target.show(held_out.miss, 3),
        "Miss when guessing the average": target.show(held_out.miss_of_mean, 3),
        "Unseen rows inside the 95% range": words.number(100 * held_out.coverage, 3)
        + "%" * (held_out.coverage >= 0),
    }


def scenario_answers(model: Model, level: float = 0.95) -> pd.DataFrame:
    """As text in the target's units, a row for each scenario."""
    found, show = whatif.compare(model, level), model.design.target.show
    columns = {"prediction": "prediction", "difference": "against the first"}
    if model.status == "stopped":
        columns = {
            "prediction": "where the run stopped",
            "exact": "exact",
            "difference": "against the first",
        }
    table = found[list(columns)].map(show).where(found[list(columns)].notna(), "")
    table.loc[found["difference"] > 0, "difference"] = "+" + table["difference"]
    table[f"{level:.0%} range"] = [
        model.design.target.span(low, high) if low <= high else ""
        for low, high in zip(found["lower"], found["upper"], strict=True)
    ]
    if (found["note"] != "").any():
        table["note"] = found["note"]
    return table.rename(columns=columns).rename_axis("scenario")


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    written = table.map(lambda value: "–" if pd.isna(value) else words.number(value))
    return written.assign(p=table["p"].map(_p_value)) if "p" in table else written


def _p_value(p: float) -> str:
    return "–" if pd.isna(p) else "< 0.0001" if p < 1e-4 else words.number(p, 2)
