import json

import pytest

import linreg

CHOICES = {"log": ["x"], "degrees": {"z": 2}, "kinds": {"code": "category"}, "gap_codes": [-999]}


@pytest.fixture
def months(write):
    def month(name, slope):
        rows = (
            f"{n % 3},{n + 1},{-999 if n == 4 else n * 7 % 5},{slope * n + n % 4}"
            for n in range(40)
        )
        return write(" / ".join(["code,x,z,y", *rows]), name)

    return month("may.csv", 1), month("june.csv", 3)


def test_the_choices_carry_over_but_not_rows_by_number(months, tmp_path, command):
    may, june = months
    linreg.fit(may, method="batch", exclude=[9], save=tmp_path / "may.json", **CHOICES)
    found = json.loads(command("fit", june, "--like", tmp_path / "may.json", "--json").output)
    expected = linreg.fit(june, method="batch", **CHOICES)
    assert (found["method"], found["rows_used"]) == ("batch", 39)
    assert found["coefficients"] == expected.coefficients.to_dict()
    notes = " ".join(found["notes"])
    assert "the rows went from 38 to 39" in notes
    assert "two standard errors: “log(x)” from" in notes
    assert "row 9 is not carried over" in notes


def test_options_given_explicitly_win(months):
    earlier = linreg.fit(months[0], method="sgd", **CHOICES)
    model = linreg.fit(months[1], features=["z"], like=earlier, method="normal", degree=1)
    assert (model.method, list(model.coefficients.index), model.rows_used) == ("normal", ["z"], 39)
    assert "log(x)" in linreg.check(months[1], like=earlier).terms.index


def test_scoring_actual_values_reports_the_miss_and_the_coverage(write, tmp_path, command):
    linreg.fit(write("x,y / 0,0.1 / 1,0.9 / 2,1.9 / 3,3.1"), save=tmp_path / "m.json")
    result = command("predict", tmp_path / "m.json", write("x,y / 1,1 / 2,6 / 3,", "new.csv"))
    assert (
        "On the 2 rows with an actual “y”, the typical miss is 2.83, and the 95% range holds 50%."
        in result.stderr
    )
