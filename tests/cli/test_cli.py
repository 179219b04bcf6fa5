import csv
import io
import json
import subprocess
import sys

import pytest

import linreg
from parts.catalogue import DATA

LINE = "x,y / 100,25 / 200,45 / 300,65 / 400,85"


@pytest.fixture
def predict(command, write, tmp_path):
    """Fit one file, score another, and return the rows that come out."""

    def run(training, new, *options):
        assert command("fit", write(training), "--save", tmp_path / "model.json").exit_code == 0
        result = command("predict", tmp_path / "model.json", write(new, "new.csv"), *options)
        assert result.exit_code == 0
        return list(csv.DictReader(io.StringIO(result.stdout)))

    return run


def test_json_is_the_documented_object(command, shared):
    options = "--method batch --learning-rate 0.01 --epochs 1500 --no-scale --json"
    result = command("fit", shared / "course" / "ex1data1.txt", *options.split())
    found = json.loads(result.stdout)
    assert "Stopped short" in found.pop("notes")[0]
    assert found == {
        "method": "batch",
        "status": "stopped",
        "target": "column 2",
        "intercept": pytest.approx(-3.630291),
        "coefficients": {"column 1": pytest.approx(1.166362)},
        "intercept_std_error": pytest.approx(0.719, abs=5e-4),
        "std_errors": {"column 1": pytest.approx(0.0797, abs=5e-5)},
        "cost": pytest.approx(4.483, abs=5e-4),
        "r_squared": pytest.approx(0.7016, abs=5e-5),
        "rows_used": 97,
        "rows_dropped": 0,
    }


def test_every_option_reaches_the_api(command):
    path = DATA / "restaurants.csv"
    options = (
        "--feature seats --feature site --feature advertising --degree-of seats=2 --log advertising"
    )
    options += " --interaction seats site --baseline site=Mall --exclude 9 --method minibatch"
    options += " --batch-size 7"
    options += (
        " --learning-rate 0.05 --decay 0.1 --epochs 3 --seed 4 --start random --no-intercept --json"
    )
    model = linreg.fit(
        path,
        None,
        ["seats", "site", "advertising"],
        degrees={"seats": 2},
        log=["advertising"],
        interactions=[("seats", "site")],
        baselines={"site": "Mall"},
        exclude=[9],
        method="minibatch",
        batch_size=7,
        learning_rate=0.05,
        decay=0.1,
        epochs=3,
        seed=4,
        start="random",
        intercept=False,
    )
    assert json.loads(command("fit", path, *options.split()).stdout) == model.to_dict()


def test_reading_can_be_overruled(command, write):
    path = write("1;1.500;7 / 2;2.500;9 / 1;3.500;11 / 2;-1;0 / 3;5.500;20 / 3;6.500;22")
    options = ["--header-row", 0, "--decimal", ",", "--kind", "column 1=category", "--gap-code", -1]
    found = json.loads(command("fit", path, *options, "--separator", "semicolon", "--json").stdout)
    assert found["coefficients"] == pytest.approx(
        {"column 1[2]": 0, "column 1[3]": 5, "column 2": 0.002}
    )


@pytest.mark.parametrize(
    ("column", "baseline"),
    [("band", "band=<=50K"), ("pay=band", "pay=band=<=50K"), ("x=band", "X = Band=<=50K")],
)
def test_a_column_and_its_baseline_may_hold_equals_signs(command, write, column, baseline):
    path = write(f"{column},x,y / <=50K,1,3 / <=50K,2,5 / 90K,1,13 / 90K,3,17 / 90K,4,19")
    options = ["--baseline", baseline, "--kind", f"{column}=category", "--json"]
    found = json.loads(command("fit", path, *options).stdout)
    assert found["coefficients"] == pytest.approx({f"{column}[90K]": 10, "x": 2})
    assert f"{column}[90K]" in command("check", path, *options).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="reads /dev/stdin")
def test_a_piped_table_with_equals_signs_in_its_baseline():
    result = subprocess.run(
        [sys.executable, "-m", "linreg", "fit", "/dev/stdin", "--baseline=a=b=c=2", "--json"],
        input=b"a=b,y\nc=1,1\nc=1,3\nc=2,6\nc=2,8\n",
        capture_output=True,
        cwd=DATA.parent,
    )
    assert json.loads(result.stdout)["coefficients"] == pytest.approx({"a=b[c=1]": -5})


def test_a_row_taken_for_a_total_can_be_kept(command, write):
    path = write("name,x,y / a,1,3 / b,2,5 / c,3,7 / d,4,9 / Total,10,24")
    results = (command("fit", path, "--json", *more) for more in ([], ["--keep-row", 6]))
    assert [json.loads(result.stdout)["rows_used"] for result in results] == [4, 5]


def test_flags_are_off_until_given(command, write):
    path = write(LINE)
    plain, forced = (command("fit", path, "--json", *flag) for flag in ([], ["--no-intercept"]))
    assert json.loads(plain.stdout)["intercept"] == pytest.approx(5)
    assert json.loads(forced.stdout)["intercept"] == 0


def test_divergence_exits_with_1_and_saves_nothing(command, write, tmp_path):
    options = [
        "--method",
        "batch",
        "--learning-rate",
        0.01,
        "--no-scale",
        "--save",
        tmp_path / "m.json",
    ]
    result = command("fit", write(LINE), *options)
    assert result.exit_code == 1
    assert "2.67e-5" in result.stdout
    assert "nan" not in result.stdout.lower()
    assert not (tmp_path / "m.json").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--target", "z"],
        ["--epochs", "0"],
        ["--report", "r.pdf"],
        ["--save", "no/such/m.json"],
        ["--start", "a,b"],
    ],
)
def test_bad_input_exits_with_2_and_a_short_message(command, write, options):
    result = command("fit", write(LINE), "--json", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1


def test_the_table_is_never_overwritten(command, write):
    path = write(LINE)
    assert command("fit", path, "--save", path).exit_code == 2
    assert path.read_text().startswith("x,y")


@pytest.mark.parametrize("name", ["fit", "check"])
def test_names_are_printed_as_typed(command, write, name):
    result = command(name, write("[bold]x[/] :smile:,y / 1,2 / 2,5 / 3,6 / 4,9"))
    assert "y = 0 + 2.2 × [bold]x[/] :smile:" in result.stdout


def test_every_row_comes_back_as_it_was(predict):
    rows = predict(
        "zone,x,y / n,1,3 / n,2,5 / s,1,13 / s,3,17",
        "code,x,zone / 007,2.50,s / 008,,n / 009,2,e / 010,9,n",
    )
    assert [(row["code"], row["x"]) for row in rows] == [
        ("007", "2.50"),
        ("008", ""),
        ("009", "2"),
        ("010", "9"),
    ]
    assert [row["prediction"] and round(float(row["prediction"]), 9) for row in rows] == [
        16,
        "",
        "",
        19,
    ]
    assert [row["note"] for row in rows] == [
        "",
        "“x” is blank or not a number",
        "“zone” is “e”, which the training rows never had",
        "outside the data: “x” is not within 1 to 3",
    ]


def test_doubtful_cells_are_read_as_in_training(predict):
    dated = predict("day,y / 03/04/2024,0 / 11/04/2024,8 / 25/04/2024,22", "day / 05/04/2024")
    dotted = predict("x;y / 1.000,5;2001 / 2.000,5;4001 / 500;1000", "x / 1.200")
    assert [float(dated[0]["prediction"]), float(dotted[0]["prediction"])] == pytest.approx(
        [2, 2400]
    )


def test_only_the_rows_with_a_blank_target(predict):
    rows = predict(LINE, "x,y / 100,25 / 250,", "--only-blank")
    assert [row["prediction"] and float(row["prediction"]) for row in rows] == [
        "",
        pytest.approx(55),
    ]


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(predict):
    cells = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "-5", "-1.5e3", "-$20", "plain"]
    rows = predict(LINE, "x,=name,prediction / " + " / ".join(f"-100,{cell},old" for cell in cells))
    assert [row["'=name"] for row in rows] == ["'" + cell for cell in cells[:4]] + cells[4:]
    assert (rows[0]["x"], rows[0]["prediction"], float(rows[0]["prediction (2)"])) == (
        "-100",
        "old",
        pytest.approx(-15),
    )


def test_an_exact_fit_needs_no_numba_and_the_package_no_streamlit():
    script = """import sys, linreg.cli
linreg.fit(sys.argv[1])
print("numba" in sys.modules)
import linreg.export, linreg.descent.jobs, linreg.model.scoring
print("streamlit" in sys.modules)"""
    result = subprocess.run(
        [sys.executable, "-c", script, DATA / "cities.csv"],
        capture_output=True,
        text=True,
        cwd=DATA.parent,
    )
    assert result.stdout == "False\nFalse\n"
