import base64
import html
import json
import re

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent.settings import Settings
from linreg.export import html_report
from linreg.fitting import make_model


def arrays(node):
    """Every array in the report's content."""
    if isinstance(node, dict) and "bdata" in node:
        yield np.frombuffer(base64.b64decode(node["bdata"]), "<" + node["dtype"])
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from arrays(child)


@pytest.mark.parametrize("features", [["size"], ["size", "age"]])
@pytest.mark.parametrize("points", [True, False])
def test_the_report_says_which_rows_it_holds_and_can_do_without(shops, tmp_path, features, points):
    table = shops.assign(sales=shops["sales"].mask(shops.index == 9, 987654))
    linreg.fit(table, "sales", features, report=tmp_path / "r.html", points=points)
    page = (tmp_path / "r.html").read_text("utf-8")
    content = json.loads(re.search(r'id="content">(.*?)</script>', page)[1])
    assert any(table["sales"][20] in values for values in arrays(content)) == points
    assert ("of all 240 rows" in page) == ("Row 9 " in page) == points
    assert ("It holds no rows" in page) != points


def first_page(path):
    page = re.search(r'id="first-page">(.*?)</nav>', path.read_text("utf-8"), re.DOTALL)[1]
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def test_the_first_page_has_the_users_words_and_the_files_name_but_not_its_folder(
    shops, tmp_path, command
):
    shops.to_csv(table := tmp_path / "shops.csv", index=False)
    own = ["--title", "Size <b>sells</b>", "--conclusion", "Build larger shops."]
    command("fit", table, "--report", tmp_path / "r.html", *own)
    text = first_page(tmp_path / "r.html")
    assert text.split()[:3] == ["Size", "<b>sells</b>", "shops.csv,"]
    assert "Build larger shops." in text
    assert "Each extra size goes with about" in text
    assert tmp_path.name not in (tmp_path / "r.html").read_text("utf-8")
    command("fit", table, "--report", tmp_path / "r.xlsx", *own)
    summary = pd.read_excel(tmp_path / "r.xlsx", header=None)[0].tolist()
    assert [summary[0], summary[2]] == own[1::2]


@pytest.mark.parametrize(
    ("name", "target"),
    [("insurance", "charges"), pytest.param("ames", "price", marks=pytest.mark.slow)],
)
def test_the_first_page_is_short(shared, tmp_path, name, target):
    check = linreg.check(shared / "models" / f"{name}.csv.gz", target)
    model = make_model(check.optimum, Settings(), check=check)
    (tmp_path / "r.html").write_bytes(html_report(model, check=check))
    assert 60 < len(first_page(tmp_path / "r.html").split()) < 120
