"""What each column's cells could be, as counts that add up over the blocks of a file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from linreg.reading.dates import ORDERS, readings
from linreg.reading.grid import columns_of, stacked
from linreg.reading.numbers import DOUBTFUL, take_apart
from linreg.reading.spellings import GAP, INFINITY

FACTS = pl.Schema({"column": pl.Int64, "fact": pl.String, "text": pl.String, "count": pl.Int64})
"""One row for each thing known about a column. `text` is an affix, a label or an example."""
NO_FACTS = FACTS.to_frame()


@dataclass
class Evidence:
    """The facts about one column."""

    counts: Counter[str] = field(default_factory=Counter)
    texts: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


def gather(facts: Iterable[pl.DataFrame], width: int) -> list[Evidence]:
    merged = pl.concat(facts).group_by("column", "fact", "text", maintain_order=True).sum()
    # Labels repeat from block to block, so they are surveyed once, here.
    labels = merged.filter(pl.col("fact") == "label").drop("fact").sort("text")
    evidence = [Evidence() for _ in range(width)]
    for column, fact, text, count in pl.concat([merged, *_survey_text(labels)]).iter_rows():
        evidence[column].counts[fact] += count
        if text is not None:
            evidence[column].texts[fact][text] = count
    return evidence


def counted(keys: list[str], fact: str, counts: Iterable[int]) -> pl.DataFrame:
    rows = [(int(key), fact, None, int(n)) for key, n in zip(keys, counts, strict=True) if n]
    return pl.DataFrame(rows, FACTS, orient="row") if rows else NO_FACTS


def long_form(cells: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """One row for each cell of the given columns."""
    column = np.repeat(np.array(keys, dtype=np.int64), cells.height)
    return pl.DataFrame({"column": column, "text": stacked(cells, keys)})


def survey(cells: pl.DataFrame, skip: Collection[int] = ()) -> pl.DataFrame:
    """The facts about a block's cells. Floats count as numbers, with no word on their mark."""
    facts = [NO_FACTS]
    for dtype, fact in ((pl.Float64, "number"), (pl.Datetime, "iso date")):
        if keys := columns_of(cells, dtype):
            facts.append(counted(keys, fact, (cells.get_column(key).count() for key in keys)))
    if keys := [key for key in columns_of(cells, pl.String) if int(key) not in skip]:
        facts += _survey_text(long_form(cells, keys).drop_nulls().with_columns(count=1))
    return pl.concat(facts)


def survey_parsed(cells: pl.DataFrame, decimal: str, proven: Collection[int]) -> pl.DataFrame:
    """What floats that were parsed with `decimal` still show of it.

    Their digits are gone, but 0.5 or 1234.567 cannot have been written with a thousands mark.
    """
    keys = columns_of(cells, pl.Float64)
    sure = [key for key in keys if int(key) in proven]
    facts = [counted(sure, f"only {decimal}", [cells.height] * len(sure))]
    if keys := [key for key in keys if int(key) not in proven]:
        size = np.abs(cells[keys].to_numpy())
        broken = size > np.floor(size)
        if broken.any():
            doubtful = broken & (size > 1) & (np.round(np.minimum(size, 1000), 3) == size)
            facts.append(counted(keys, f"only {decimal}", (broken & ~doubtful).sum(axis=0)))
            facts.append(counted(keys, f"doubtful {decimal}", doubtful.sum(axis=0)))
    return pl.concat(facts)


def _tally(cells: pl.DataFrame, **facts: pl.Expr) -> pl.DataFrame:
    sums = cells.group_by("column").agg(
        pl.col("count")
        .filter(found)
        .sum()
        .alias(fact.replace("_point", " .").replace("_comma", " ,"))
        for fact, found in facts.items()
    )
    long = sums.unpivot(index="column", variable_name="fact", value_name="count")
    return _as_facts(long.with_columns(text=None).filter(pl.col("count") > 0))


def _as_facts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(FACTS.names()).cast(FACTS)


def _survey_text(cells: pl.DataFrame) -> list[pl.DataFrame]:
    if not cells.height:
        return []
    text = pl.col("text")
    # Bare numbers are most cells of most files, and are spared the full grammar.
    cells = cells.with_columns(bare=text.str.contains(r"^-?[0-9]+(?:[.,][0-9]+)?$"))
    doubtful = text.str.contains(DOUBTFUL)
    point, comma = (text.str.contains(mark, literal=True) for mark in ".,")
    bare = _tally(
        cells.filter("bare"),
        number=pl.col("bare"),
        only_point=point & ~doubtful,
        only_comma=comma & ~doubtful,
        doubtful_point=point & doubtful,
        doubtful_comma=comma & doubtful,
        month=(month := text.str.contains(r"^(?:0[1-9]|1[0-2])\.(?:19|20)[0-9]{2}$")),
        padded_month=month & text.str.starts_with("0"),
    )
    rest = cells.filter(~pl.col("bare"))
    if not rest.height:
        return [bare]
    rest = rest.group_by("column", "text", maintain_order=True).agg(pl.col("count").sum())
    rest = rest.hstack(take_apart(rest["text"]))
    fits_point, fits_comma, digits = pl.col("."), pl.col(","), pl.col("digits")
    number = fits_point | fits_comma | text.str.contains(INFINITY)
    both = fits_point & fits_comma
    exponent = pl.col("exponent").is_not_null()
    point, comma = (digits.str.contains(mark, literal=True) for mark in ".,")
    dressed = _tally(
        rest,
        number=number,
        gap=~number & text.str.contains(GAP),
        flagged=number & pl.col("flag").is_not_null(),
        only_point=(fits_point & ~fits_comma) | (both & point & exponent),
        only_comma=(fits_comma & ~fits_point) | (both & comma & exponent),
        doubtful_point=both & point & ~exponent,
        doubtful_comma=both & comma & ~exponent,
    )
    affixes = (
        rest.filter(number, pl.col("affix") != "")
        .group_by("column", "affix")
        .agg(pl.col("count").sum(), fact=pl.lit("affix"))
    )
    words = rest.filter(~number, ~text.str.contains(GAP)).select("column", "text", "count")
    return [
        bare,
        dressed,
        _as_facts(affixes.rename({"affix": "text"}).sort("text")),
        *_survey_words(words),
    ]


def _survey_words(words: pl.DataFrame) -> list[pl.DataFrame]:
    dated = words.filter(pl.col("text").str.contains(r"[0-9]{2}"))
    facts = [_tally(words, word=pl.col("count") > 0)]
    if dated.height:
        text, dmy, mdy, ymd = map(pl.col, ["text", *ORDERS])
        dated = dated.hstack(readings(dated["text"]))
        facts.append(
            _tally(
                dated,
                date=pl.coalesce(dmy, mdy, ymd).is_not_null(),
                **{order: pl.col(order).is_not_null() for order in ORDERS},
                dmy_or_mdy=dmy != mdy,
                or_ymd=ymd != pl.coalesce(dmy, mdy),
                mdy_first=mdy.dt.day() == 1,
                day_or_year=text.str.contains(r"^\pL+\.? (?:[0-2][0-9]|3[01])$")
                & dmy.is_not_null(),
                far_ahead=~text.str.contains("[0-9]{4}") & (pl.coalesce(dmy, mdy).dt.year() > 2045),
            )
        )
        words = words.join(
            dated.filter(pl.coalesce(dmy, mdy, ymd).is_not_null()), ["column", "text"], "anti"
        )
    examples = words.group_by("column").head(2).with_columns(fact=pl.lit("example"))
    return [*facts, _as_facts(examples.with_columns(pl.col("text").str.head(60)))]
