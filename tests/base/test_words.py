import pytest

from linreg.base import words
from linreg.reading import Style


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (-89597.91, "−89,598"),
        (3e-5, "3e-5"),
        (0.0004, "0.0004"),
        (1.166362, "1.166"),
        (9.99999, "10"),
        (2e21, "2e21"),
    ],
)
def test_numbers(value, text):
    assert words.number(value) == text


def test_amounts_wear_their_columns_dress():
    assert words.amount(-1200, Style(currency="$")) == "−$1,200"
    assert words.amount(0.097, Style(percent=True)) == "9.7%"


def test_listings():
    assert [words.listing("abcd"[:n], 3) for n in (1, 2, 4)] == [
        "a",
        "a and b",
        "a, b, c and 1 more",
    ]


def test_an_amount_carries_the_unit_that_its_cells_had():
    assert words.amount(-12.5, Style(unit="kg")) == "−12.5 kg"


@pytest.mark.parametrize("start", ["How satisfied were you with the ", "x" * 40])
def test_long_names_are_cut_so_that_they_still_differ(start):
    names = [start + end for end in ("price", "staff " * 9 + "a", "staff " * 9 + "b", "")]
    short = words.clipped_apart(names, 16)
    assert len(set(short)) == 4
    assert max(map(len, short)) <= 16


def test_two_families_of_long_names_keep_a_little_of_their_starts():
    names = [
        f"{what} in the far {where}" for what in ("Sales", "Costs") for where in ("east", "west")
    ]
    assert words.clipped_apart(names, 15) == [
        "Sales…east",
        "Sales…west",
        "Costs…east",
        "Costs…west",
    ]
