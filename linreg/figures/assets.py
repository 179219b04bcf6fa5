"""The script and styles that draw figures in a browser, for the dashboard and the report alike."""

import hashlib
from functools import cache
from importlib.resources import files

_OWN = files("linreg.figures")


@cache
def script(plotly: bool = True) -> str:
    """plotly.js from the installed package, if it is wanted, and then our scripts in one scope."""
    library = files("plotly") / "package_data" / "plotly.min.js"
    names = (
        "evaluator.js",
        "projection.js",
        "chart.js",
        "view.js",
        "player.js",
        "slider.js",
        "profiles.js",
    )
    own = "\n".join((_OWN / name).read_text("utf-8") for name in names)
    scope = '"use strict";\nconst linreg = (globalThis.linreg = {});'
    return f"{library.read_text('utf-8') if plotly else ''}\n;(() => {{\n{scope}\n{own}\n}})();"


@cache
def script_name() -> str:
    """Changes with the content, so that browsers may keep the script for good."""
    return f"linreg-{hashlib.sha256(script().encode()).hexdigest()[:12]}.js"


@cache
def styles() -> str:
    names = ("player.css", "drivers.css", "profiles.css")
    return "".join((_OWN / name).read_text("utf-8") for name in names)
