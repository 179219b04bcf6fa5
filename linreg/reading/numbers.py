"""Text to numbers."""

import polars as pl

from linreg.reading.spellings import CURRENCY, INFINITY, NUMBER, PLAIN_SIGNS
from linreg.reading.table import Style

DOUBTFUL = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
"""1.200 is a little over one, or twelve hundred."""

_ACCOUNTING_ZERO = rf"^({CURRENCY}) *-$|^- *({CURRENCY})$"
_FITS = {
    ".": r"^(?:[1-9][0-9]{0,2}(?:[,' ][0-9]{2,3})*[,' ][0-9]{3}|[0-9]*)(?:\.[0-9]*)?$",
    ",": r"^(?:[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+|[0-9]*)(?:,[0-9]*)?$",
}


def plain_signs(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(PLAIN_SIGNS).str.strip_chars()


def take_apart(text: pl.Series) -> pl.DataFrame:
    """Each cell's digits, exponent, sign, affix and flag, and the decimal marks that fit it."""
    written = plain_signs(pl.col("text")).str.replace(_ACCOUNTING_ZERO, "${1}0${2}")
    around = pl.col("before") + pl.col("after")
    opens, closes = (around.str.count_matches(bracket, literal=True) for bracket in "()")
    return (
        text.to_frame("text")
        .select(written.str.extract_groups(NUMBER))
        .unnest("text")
        .select(
            "digits",
            "exponent",
            "flag",
            negative=around.str.contains(r"[-(]"),
            affix=around.str.replace_all(r"[-+() ]", ""),
            **{
                mark: (pl.col("digits").str.contains(pattern) & (opens == closes)).fill_null(False)
                for mark, pattern in _FITS.items()
            },
        )
    )


def parse_numbers(text: pl.Series, style: Style) -> pl.Series:
    """Correctly rounded values, with null for a cell that is no number in this style."""
    values = text.cast(pl.Float64, strict=False)
    hard = values.is_null()
    if style.decimal == ",":
        swapped = text.str.replace(",", ".", literal=True)
        values = swapped.cast(pl.Float64, strict=False)
        hard = values.is_null() | text.str.contains(".", literal=True)
    rows = (hard & text.is_not_null()).arg_true()
    return values.scatter(rows, _parse_dressed(text.gather(rows), style)) if len(rows) else values


def _parse_dressed(text: pl.Series, style: Style) -> pl.Series:
    affix = pl.col("affix")
    digits = pl.col("digits").str.replace_all(f"[^0-9{style.decimal}]", "").str.replace(",", ".")
    # A percentage moves the exponent, because 9.7 / 100 is not the float nearest to 0.097.
    power = pl.col("exponent").str.slice(1).cast(pl.Int32).fill_null(0) - 2 * (affix == "%")
    size = (digits + "e" + power.cast(pl.String)).cast(pl.Float64, strict=False)
    known = affix.is_in(["", "%", style.unit]) | affix.str.contains(f"^{CURRENCY}$")
    signed = plain_signs(pl.col("text"))
    return (
        take_apart(text)
        .with_columns(text=text)
        .select(
            pl.when(pl.col(style.decimal) & known)
            .then(pl.when("negative").then(-size).otherwise(size))
            .when(signed.str.contains(INFINITY))
            .then(signed.str.replace("∞", "inf").cast(pl.Float64, strict=False))
            .otherwise(
                signed.str.to_lowercase().replace_strict({"true": 1.0, "false": 0.0}, default=None)
            )
        )
        .to_series()
    )
