"""The functions that scripts call, used as scripts use them."""

import multiprocessing
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import linreg
from parts.catalogue import DATA

FORKING = """
import multiprocessing, sys, pandas, linreg

def fit(table):
    try:
        return linreg.fit(table).status
    except linreg.InputError as error:
        return "refused" if "spawn" in str(error) else error

def in_a_fork(table):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(fit, [table]).get(30))

numbers = pandas.DataFrame({"x": [1, 2, 4, 8], "y": [3, 5, 7, 8]})
linreg.fit(numbers)
in_a_fork(sys.argv[1])
linreg.fit(sys.argv[1])
for table in (numbers, sys.argv[1], numbers.assign(zone=list("abab"))):
    in_a_fork(table)
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_process_gets_a_result_or_a_message():
    command = [sys.executable, "-c", FORKING, DATA / "cities.csv"]
    printed = subprocess.run(command, cwd=DATA.parent, capture_output=True, text=True, check=True)
    assert printed.stdout.split() == ["exact", "exact", "refused", "refused"]


def test_numpy_scalars_count_as_python_ones(shops, tmp_path):
    given = {
        "method": np.str_("minibatch"),
        "seed": np.uint32(2),
        "epochs": np.uint8(200),
        "batch_size": np.int8(100),
        "learning_rate": np.float32(0.125),
        "decay": np.float16(0.5),
        "degree": np.int8(2),
        "merge_labels": np.False_,
        "gap_codes": np.int64(-999),
    }
    plain = {name: value.item() for name, value in given.items()}
    linreg.fit(
        shops, save=tmp_path / "a", degrees={"age": np.uint8(3)}, exclude=[np.int8(4)], **given
    )
    linreg.fit(shops, save=tmp_path / "b", degrees={"age": 3}, exclude=[4], **plain)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    last = 2**32 - 1
    checked = linreg.check(shops, seed=np.uint32(last), robust=np.True_)
    assert checked.to_dict() == linreg.check(shops, seed=last, robust=True).to_dict()


@pytest.mark.parametrize(
    ("name", "term"), [("(intercept)", "(intercept) (2)"), ("intercept", "intercept")]
)
def test_a_column_may_be_named_like_the_intercept(shops, tmp_path, name, term):
    table, usual = shops.rename(columns={"size": name}), linreg.fit(shops)
    terms = linreg.check(table).to_dict()["terms"]
    assert terms["(intercept)"]["estimate"] == pytest.approx(usual.intercept)
    assert terms[term]["estimate"] == pytest.approx(usual.coefficients["size"])
    linreg.fit(table, save=tmp_path / "model.json", report=tmp_path / "report.html")
    model = linreg.load(tmp_path / "model.json")
    assert model.terms.index.is_unique
    pd.testing.assert_frame_equal(model.predict(table), usual.predict(shops))


def test_a_row_can_be_kept_and_leaving_out_an_unread_one_is_no_error(write, command):
    path = write("k,x,y / ,1037,5420 / a,112,1530 / b,231,1210 / c,305,1405 / d,389,1275")
    assert linreg.fit(path, exclude=[2]).coefficients["x"] == pytest.approx(-0.7188, abs=1e-4)
    assert "4.758" in command("fit", path, "--feature", "x", "--keep-row", 2).output
