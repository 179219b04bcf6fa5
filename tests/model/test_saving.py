import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.base.files import replacing
from linreg.model import saving, whatif
from linreg.model.answer import answer
from linreg.model.schema import VERSION

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_format_version_opens_whole(version):
    """Each file holds a fit of data/restaurants.csv; the expected numbers are statsmodels'."""
    model = linreg.load(SAVED / f"version-{version}.json")
    assert (model.status, model.settings.method, model.spec.exclude) == ("converged", "batch", (5,))
    assert model.design.target.style.currency == "$"
    found = whatif.compare(model).loc["Big mall", ["exact", "lower", "upper"]]
    np.testing.assert_allclose(
        found.astype(float), [115516.36621, 85281.80163, 145750.93079], rtol=1e-9
    )
    if version == VERSION:
        assert (
            json.loads(saving.dumps(model))["solution"]
            == json.loads((SAVED / f"version-{version}.json").read_bytes())["solution"]
        )


def test_the_size_does_not_grow_with_the_rows(shops):
    few, many = (len(saving.dumps(linreg.fit(table))) for table in (shops[:60], shops))
    assert many < 1.1 * few


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[1, 2]", "not a saved model"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "newer linreg"),
        (lambda text: text.replace('"origin"', '"other"'), "missing required field `origin`"),
        (
            lambda text: text.replace('"coefficients": {"size": ', '"coefficients": {"size": 1'),
            "a coefficient",
        ),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_message(shops, change, message):
    with pytest.raises(linreg.InputError, match=message):
        saving.loads(change(saving.dumps(linreg.fit(shops)).decode()).encode(), "model.json")


def test_any_one_wrong_value_is_refused_or_harmless(shops):
    saved = json.loads(saving.dumps(linreg.fit(shops, degree=2)))

    def places(node):
        keys = (
            node
            if isinstance(node, dict)
            else range(len(node))[:3]
            if isinstance(node, list)
            else ()
        )
        for key in list(keys):
            yield node, key
            yield from places(node[key])

    refused = 0
    for node, key in list(places(saved)):
        right = node[key]
        for node[key] in (None, "x", [], -1):
            try:
                model = saving.loads(json.dumps(saved).encode(), "model.json")
                answer(model, whatif.typical_case(model))
            except linreg.InputError:
                refused += 1
        node[key] = right
    assert refused > 300


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.json", "old")]


def test_nothing_is_saved_over_the_table_or_a_file_of_its_folder(write):
    path = write("x,y / 1,2 / 2,5 / 3,5")
    for source in (path, path.parent):
        with pytest.raises(linreg.InputError, match="would overwrite"):
            linreg.fit(source, save=path)
    assert path.read_text().startswith("x,y")


def test_a_perfect_fit_with_a_zero_coefficient_opens(tmp_path):
    x, z = np.random.default_rng(0).normal(size=(2, 30))
    table = pd.DataFrame({"x": x, "z": z, "y": 2.3 * x})
    linreg.fit(table, intercept=False, save=tmp_path / "model.json")
    found = linreg.load(tmp_path / "model.json").coefficients
    assert found.tolist() == [pytest.approx(2.3), 0]
