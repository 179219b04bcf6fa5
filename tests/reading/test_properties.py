import csv
import datetime
import gzip
import io
import os
import random
from contextlib import suppress

import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import default_inputs, default_target, describe, read

SEEDS = range(int(os.environ.get("READING_SEEDS", 60)))
LABELS = ["north", "New York", "Süd", 'the "old" one', "a, b", "NA", "x;y", "two\nlines"]
DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%b %d, %Y"]


def random_column(rng, kind, rows, decimal):
    """A column's values, and the same as someone's program would write them."""
    if kind == "label":
        values = ["north", *rng.choices(LABELS, k=rows - 1)]
        return [" ".join(label.split()) for label in values], values
    if kind == "date":
        start, form = datetime.date(2020, 1, 25), rng.choice(DATE_FORMS)
        days = [start + datetime.timedelta(rng.randrange(999) * bool(row)) for row in range(rows)]
        return [str(day) for day in days], [day.strftime(form) for day in days]
    places, size = rng.choice([0, 1, 2, 4]), 10 ** rng.randrange(1, 7)
    group = rng.choice(["", "", " ", "'", *([".,".replace(decimal, "")] if places else [])])
    dress = rng.choice(["{}", "{}", "{} €", " {} "])
    gap = rng.choice(["", "NA", "?", "#N/A"])
    values = [round(rng.uniform(-size, size), places) for _ in range(rows)]
    marks = str.maketrans({",": group, ".": decimal})
    written = [dress.format(f"{value:,.{places}f}".translate(marks)) for value in values]
    if kind == "gappy":
        row = rng.randrange(rows)
        values[row], written[row] = None, gap
    return values, written


def random_file(rng):
    rows, decimal = rng.choice([3, 5, 12, 40, 400]), rng.choice(".,")
    kinds = ["number", *rng.choices(["number", "gappy", "label", "date"], k=rng.randrange(1, 6))]
    rng.shuffle(kinds)
    columns = [random_column(rng, kind, rows, decimal) for kind in kinds]
    names = [
        f"{rng.choice(['size', 'net sales', 'Größe (m)'])} {'abcdef'[at]}"
        for at in range(len(kinds))
    ]
    above = rng.choice(
        [[], [], [["Sales report"], []], [["Made by:", "a program"], []], [["# note"]]]
    )
    below = rng.choice([[], [], [[], []], [[], ["Source: our own survey."]]])
    trailing = [""] * rng.choice([0, 0, 1])
    body = [
        [*row, *trailing] for row in [names, *zip(*(cells for _, cells in columns), strict=True)]
    ]
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*above, *body, *below])
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return data, {name: values for name, (values, _) in zip(names, columns, strict=True)}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_tables_read_back(cells, seed):
    data, expected = random_file(random.Random(seed))
    assert cells(read(data).frame) == expected


SERIES = [
    lambda rng, n: rng.randrange(10),
    lambda rng, n: rng.randrange(-500, 500),
    lambda rng, n: round(rng.lognormvariate(3, 2), 2),
    lambda rng, n: 10 * rng.randrange(1, 9),
    lambda rng, n: 2**n,
    lambda rng, n: round(1.5**n, 1),
    lambda rng, n: 2 ** (40 - n),
    lambda rng, n: 1990 + n,
    lambda rng, n: n,
]
NAMES = ["Max", "Count Basie", "Average", "Note 9", "Min", "Source Code", "Alien: Part 2", "#1"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_clean_labelled_table_loses_no_row(seed):
    rng = random.Random(seed)
    rows, series = rng.choice([3, 4, 6, 10, 16, 40]), rng.choices(SERIES, k=rng.randrange(1, 5))
    labels = [rng.choice(["P{}", "shop {}", "{}th"]).format(n) for n in range(rows)]
    labels[rng.choice([0, -1])] = rng.choice([*NAMES, "Zambia", "Total Recall"])
    lines = [["name", *"abcd"[: len(series)]]]
    lines += [[label, *(each(rng, n) for each in series)] for n, label in enumerate(labels)]
    found = read("\n".join(",".join(map(str, line)) for line in lines).encode())
    assert list(found.frame["name"]) == labels


@pytest.fixture(scope="module")
def binary_files():
    frame = pd.DataFrame({"x": [1.5, 2, 4], "c": ["a", "b", "a"]})
    frame.to_excel(book := io.BytesIO())
    return [frame.to_parquet(), book.getvalue(), gzip.compress(frame.to_csv().encode(), mtime=0)]


@pytest.mark.parametrize("seed", SEEDS)
def test_mangled_bytes_give_a_table_or_an_input_error(binary_files, seed):
    rng = random.Random(seed)
    data = bytearray(random_file(rng)[0][:600] if seed % 4 else rng.choice(binary_files))
    for _ in range(rng.choice([1, 3, 30])):
        at = rng.randrange(len(data) + 1)
        noise = rng.choice(
            [rng.randbytes(1), bytes(rng.choices(b'",;\t\n\r #-.0e\0', k=rng.randrange(4)))]
        )
        data[at : at + rng.choice([0, len(noise), len(noise), 20])] = noise
    with suppress(InputError):
        table = read(bytes(data))
        assert len(describe(table)) == table.frame.shape[1]
        target = default_target(table)
        assert target not in default_inputs(table, target)[0]
