import base64
import json
import re

import numpy as np
import pytest

import linreg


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
