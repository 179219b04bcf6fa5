"""Addresses that reproduce a sample with its settings, and the way it is looked at."""

import json
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode
from weakref import WeakKeyDictionary

import msgspec
import streamlit as st

from linreg import InputError
from linreg.descent.settings import Settings
from linreg.reading import ReadOptions
from linreg.terms.spec import Spec
from linreg.work.project import Project
from parts.catalogue import MAX_RUNS, sample_origin
from parts.desk import Desk


def view(desk: Desk) -> dict[str, Any]:
    """The choices that change no result, such as axes. A link may have put anything here."""
    return st.session_state.setdefault("views", WeakKeyDictionary()).setdefault(desk, {})


def link(desk: Desk) -> str | None:
    """An address that reproduces this page. An uploaded table has none."""
    if desk.origin.sample is None:
        return None
    setup = {
        "reading": desk.origin.options.changes(),
        "spec": desk.problem.spec.changes(),
        "settings": desk.settings.changes(),
        "race": [settings.changes() for settings in desk.race],
        "view": view(desk),
    }
    query = {"sample": desk.origin.sample, "setup": msgspec.json.encode(setup).decode()}
    return f"{st.context.url or ''}?{urlencode(query)}"


def linked(sample: str, setup: str) -> Desk:
    try:
        chosen = json.loads(setup)
        origin = replace(sample_origin(sample), options=ReadOptions(**chosen.get("reading", {})))
        settings = Settings(**chosen.get("settings", {"method": "batch"}))
        race = tuple(Settings(**each) for each in chosen.get("race", [])[:MAX_RUNS])
        desk = Desk(Project(origin, Spec(**chosen.get("spec", {})), settings, race))
        view(desk).update(chosen.get("view", {}))
        if "paused" in view(desk):
            view(desk)["paused"] = max(0.0, float(view(desk)["paused"]))
    except ValueError, TypeError, KeyError, AttributeError:
        raise InputError("That link is damaged.") from None
    return desk
