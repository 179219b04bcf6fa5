import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import Lasso, Ridge

import linreg
from linreg.solving.folds import fold_of

CRITERIA = [
    {"penalty": "ridge"},
    {"penalty": "lasso"},
    {"penalty": "elastic", "weights": "w"},
    {"loss": "huber"},
]
INPUTS = ["a", "b", "c"]


def table(rows=90, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)) * [1, 20, 3], columns=INPUTS)
    frame["w"] = random.uniform(1, 30, rows)
    return frame.assign(y=3 + 2 * frame["a"] - 0.1 * frame["b"] + random.normal(size=rows))


def held_out(frame, predict, weights=None):
    folds, missed = fold_of(0, None, np.arange(len(frame))), np.empty(len(frame))
    for own in (folds == fold for fold in range(10)):
        missed[own] = predict(frame[~own], frame[own]) - frame["y"][own]
    return np.sqrt(np.average(missed**2, weights=weights))


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_the_path_and_the_check_refit_each_fold_under_the_penalty(penalty):
    frame = table()
    spread = frame[INPUTS].std(ddof=0)

    def error(strength):
        def predict(seen, unseen):
            peer = Ridge(strength * len(seen)) if penalty == "ridge" else Lasso(strength, tol=1e-12)
            return peer.fit(seen[INPUTS] / spread, seen["y"]).predict(unseen[INPUTS] / spread)

        return held_out(frame, predict)

    check = linreg.check(frame, "y", INPUTS, penalty=penalty)
    path, chosen = check.optimum.path, check.optimum.criterion.strength
    at = np.argmin(path.held_out)
    assert len(path.strengths) == 100 and chosen == path.strengths[at]
    np.testing.assert_allclose(path.held_out[::33], [*map(error, path.strengths[::33])], rtol=1e-4)
    np.testing.assert_allclose(path.thetas[at], check.optimum.theta, atol=1e-7)
    assert check.held_out.error == pytest.approx(error(chosen))


def test_each_fold_is_refitted_with_its_weights_or_by_huber():
    frame = table()
    frame.loc[5, "y"] += 60

    def X(rows):
        return sm.add_constant(rows[INPUTS])

    def weighted(seen, unseen):
        return sm.WLS(seen["y"], X(seen), seen["w"]).fit().predict(X(unseen))

    def robust(seen, unseen):
        return sm.RLM(seen["y"], X(seen)).fit(conv="coefs", tol=1e-10).predict(X(unseen))

    found = linreg.check(frame, weights="w").held_out.error
    assert found == pytest.approx(held_out(frame, weighted, frame["w"]))
    found = linreg.check(frame, "y", INPUTS, loss="huber").held_out.error
    assert found == pytest.approx(held_out(frame, robust))


def test_ridges_leverage_gives_the_error_without_the_row_with_more_terms_than_rows():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(15, 40)), random.normal(size=15)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    rows = linreg.check(frame, penalty="ridge", strength=0.3).rows
    Z = X / X.std(axis=0)
    without = [
        Ridge(0.3 * 15).fit(np.delete(Z, i, 0), np.delete(y, i)).predict(Z)[i] for i in range(15)
    ]
    np.testing.assert_allclose(rows["residual"] / (1 - rows["leverage"]), y - without)


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
def test_ranges_cover_new_rows_with_more_terms_than_rows(penalty):
    inside = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        X = random.normal(size=(360, 90))
        frame = (
            pd.DataFrame(X).add_prefix("x").assign(y=2 * X[:, :4].sum(1) + random.normal(size=360))
        )
        found, y = linreg.fit(frame[:60], penalty=penalty).score(frame[60:]), frame["y"][60:]
        inside.append(y.between(found["lower"], found["upper"]).mean())
    assert 0.91 < np.mean(inside) < 0.99


@pytest.mark.parametrize("options", CRITERIA)
def test_least_squares_statistics_are_null_and_the_rest_is_saved(options, tmp_path):
    frame, saved = table(), tmp_path / "model.json"
    model = linreg.fit(frame, "y", INPUTS, save=saved, report=tmp_path / "r.xlsx", **options)
    check = linreg.check(frame, "y", INPUTS, **options)
    assert model.terms["std_error"].isna().all()
    assert check.terms.drop(columns="estimate").isna().all(axis=None)
    defined = {name for name, value in check.to_dict()["statistics"].items() if value is not None}
    assert defined == {"rows", "r_squared"}
    scored, weights = model.score(frame), frame["w"] if "weights" in options else None
    assert scored["mean_lower"].isna().all() and scored["lower"].notna().all()
    unexplained = np.average((frame["y"] - scored["prediction"]) ** 2, weights=weights)
    total = np.cov(frame["y"], aweights=weights, ddof=0)
    assert model.r_squared == pytest.approx(1 - unexplained / total)
    assert linreg.load(saved).to_dict() == model.to_dict()
    pd.testing.assert_frame_equal(linreg.load(saved).score(frame[INPUTS]), scored)
    assert linreg.fit(frame, like=saved).equation == model.equation
    summary = openpyxl.load_workbook(io.BytesIO((tmp_path / "r.xlsx").read_bytes()))["Summary"]
    assert any("belong to least squares" in (cell.value or "") for cell in summary["A"])
    linreg.fit(frame, like=saved, report=tmp_path / "r.html")
    assert "standard errors and tests do not apply" in (tmp_path / "r.html").read_text("utf-8")


def test_huber_is_offered_beside_leaving_the_row_out_and_ends_the_warning():
    frame = table(40).drop(columns="w")
    frame.loc[7, "y"] += 80
    (finding,) = linreg.check(frame).findings
    assert [offer.fix for offer in finding.offers] == ["Leave out row 7", "Use the Huber loss"]
    after = linreg.check(frame, **vars(finding.alternatives[0].spec))
    assert not after.findings
    assert after.optimum.design.target.show(after.held_out.miss, 3) in finding.alternatives[0].price


def test_the_right_weights_raise_no_warning_and_give_robust_errors_like_statsmodels():
    frame = table(600)
    frame["w"] = np.exp(2 * frame["a"])
    frame["y"] = 3 + 2 * frame["a"] + np.random.default_rng(1).normal(size=600) / frame["w"] ** 0.5
    check = linreg.check(frame, weights="w", robust=True)
    assert not check.diagnoses and 0.92 < check.held_out.coverage < 0.98
    roots = np.sqrt(frame["w"])
    peer = sm.OLS(frame["y"] * roots, sm.add_constant(frame[INPUTS]).mul(roots, axis=0)).fit()
    np.testing.assert_allclose(check.terms["std_error"], peer.HC3_se)


def test_a_weight_of_zero_leaves_the_row_out():
    frame = table()
    frame.loc[[3, 4], "w"] = 0
    model = linreg.fit(frame, weights="w")
    pd.testing.assert_frame_equal(model.terms, linreg.fit(frame.drop([3, 4]), weights="w").terms)
    assert model.rows_dropped == 2 and "weight of 0" in " ".join(model.notes)


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        (-1, {"weights": "w"}, "“w” is negative in row 6"),
        (np.nan, {"weights": "w"}, "“w” is missing in row 6"),
        (1, {"weights": "y"}, "cannot weight the rows"),
        (1, {"weights": "w", "loss": "huber"}, "cannot be combined with weights"),
        (1, {"penalty": "ridge", "loss": "huber"}, "cannot be combined with a penalty"),
        (1, {"strength": 2}, "needs a penalty"),
        (1, {"penalty": "lasso", "strength": -2}, "from 0 up"),
    ],
)
def test_refusals(cell, options, message):
    frame = table()
    frame.loc[6, "w"] = cell
    with pytest.raises(linreg.InputError, match=message):
        linreg.fit(frame, "y", **options)


def test_named_groups_stay_whole_when_the_strength_is_chosen():
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(20, 31))).add_prefix("x").assign(shop=range(20))
    copies = noise.loc[noise.index.repeat(8)].reset_index(drop=True)
    inputs = list(noise)[:30]
    leaky = linreg.fit(copies, "x30", inputs, penalty="ridge")
    assert (
        leaky.strength
        < 1e-3
        < 0.1
        < linreg.fit(copies, "x30", inputs, penalty="ridge", group="shop").strength
    )


@pytest.mark.parametrize("options", [*CRITERIA, {"weights": "w"}])
def test_dask_partitions_and_the_command_give_the_same_fit(options, tmp_path, command):
    dask = pytest.importorskip("dask.dataframe")
    frame = table().sort_values("w", ignore_index=True)
    expected = linreg.fit(frame, "y", **options)
    parted = linreg.fit(dask.from_pandas(frame, npartitions=4), "y", **options)
    np.testing.assert_allclose(parted.parameters, expected.parameters, rtol=1e-7)
    frame.to_csv(tmp_path / "t.csv", index=False)
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = json.loads(command("fit", tmp_path / "t.csv", "--json", *flags).stdout)
    assert printed["coefficients"] == pytest.approx(expected.coefficients.to_dict())


def test_one_far_row_decides_neither_the_verdict_nor_the_range_of_hubers_fit():
    frame = table(60).drop(columns="w")
    frame.loc[7, "y"] += 5000
    headline, text = linreg.check(frame, loss="huber").verdict
    assert headline == "The model predicts well, but misses some rows by far." and "row 7" in text
    matter = linreg.check(frame, loss="huber").held_out.importance["change"]
    assert matter["a"] > 0.5 and matter["b"] > 0.5 and abs(matter["c"]) < 0.1
    found = linreg.fit(frame, loss="huber").score(frame)
    assert 3 < (found["upper"] - found["lower"]).median() < 6
