"""The Data page's choice of target, inputs and terms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from linreg.reading import Source, default_target
from linreg.search import edited, offered
from linreg.terms.spec import Loss, Spec
from parts.desk import Desk
from parts.widgets import bounds, button, control, markdown

DEGREES: dict[str, Any] = bounds(Spec.declared()["degree"])
MOST_TAGS, MOST_TICKS = 8, 100
TAG_LETTERS = 28
"""A tag shows no more of a name."""
MOST_LISTED = 300
"""A list of inputs longer than this is too slow to draw and no use to read."""


def columns(desk: Desk, source: Source) -> None:
    spec = desk.draft.spec
    numeric = [column.name for column in source.columns.values() if column.kind == "number"]
    inputs = list(spec.features or ())
    if spec.target and spec.features is None:
        inputs = desk.defaults(spec.target)[0]

    def choose(changed: Spec) -> None:
        desk.propose(desk.draft.origin, source, changed)

    def use(names: list[str]) -> None:
        choose(spec.with_features(names))

    def retarget(target: str) -> None:
        chosen = [name for name in inputs if name != target]
        untouched = not spec.target or not chosen or inputs == desk.defaults(spec.target)[0]
        weights = None if spec.weights == target else spec.weights
        features = [n for n in desk.defaults(target)[0] if n != weights] if untouched else chosen
        choose(replace(spec, target=target, weights=weights).with_features(features))

    target = spec.target if spec.target in numeric else None
    guessed = (
        len(numeric) > 1
        and not (desk.rejected or desk.origin.sample)
        and all(step.columns != desk.project.columns for step in desk.past[-1:])  # Just opened.
        and target == desk.memo("guess", (), lambda: default_target(source))
    )
    with st.container(key="guess" if guessed else None, gap="xsmall"):
        more = {"options": numeric, "index": 0 if target else None}
        control(st.selectbox, "Predict", target, retarget, "target", **more)
        if guessed:
            st.markdown("**A guess:** the last column of numbers. Pick another if that is wrong.")
    if not spec.target:
        return
    options = [name for name in source.columns if name != spec.target]
    if len(options) > MOST_TAGS or len({name[:TAG_LETTERS] for name in options}) < len(options):
        _checklist(desk, options, inputs, use)
        return
    control(st.multiselect, "From", inputs, use, "from", options=options, wrap=True)
    left_out = {n: why for n, why in desk.defaults(spec.target)[1].items() if n not in inputs}
    if left_out:
        with st.container(horizontal=True, gap="xsmall"):
            for name, reason in left_out.items():
                why = markdown(f"Left out: {reason}. Click to add it.")
                look = {"icon": ":material/add:", "help": why, "type": "tertiary"}
                button(markdown(name), use, [*inputs, name], key=f"add {name}", **look)


def _checklist(
    desk: Desk, options: list[str], inputs: list[str], use: Callable[[list[str]], None]
) -> None:
    """For many columns: the strongest first, to tick one by one, by a search or from the top."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        # A popover closes when its label changes, so the count stands beside it.
        menu = st.popover("Choose inputs", key="inputs", on_change="rerun")
        st.markdown(f"{len(inputs):,} of {len(options):,} columns", width="stretch")
    if not menu.open:
        return
    usual, reasons = desk.defaults(str(desk.draft.spec.target))
    shares = dict.fromkeys(options) if desk.rejected else desk.exploration.shares
    chosen, strongest = set(inputs), [name for name in shares if name not in reasons]

    def switch(names: list[str], on: bool) -> None:
        wanted = chosen.union(names) if on else chosen.difference(names)
        use([name for name in options if name in wanted])

    with menu, st.container(width=440, gap="xsmall"):
        typed = st.text_input("Find a column", key="find input").strip().casefold()
        found = [name for name in shares if typed in name.casefold()]
        with st.container(horizontal=True, gap="xsmall"):
            if typed:
                button(f"Add these {len(found):,}", switch, found, True, disabled=not found)
                button("Remove them", switch, found, False, disabled=not found)
            else:
                for size in (5, 10, 20) if not desk.rejected else ():
                    if size < len(strongest):
                        button(f"Top {size}", use, strongest[:size])
                button(f"All {len(usual):,} usable", use, usual)
        with st.container(height=270, border=False, gap="xxsmall"):
            for name in found[:MOST_TICKS]:
                share = "" if shares[name] is None else f" **{shares[name]:.0%}**"
                why = f" *{markdown(reasons[name])}*" if name in reasons else ""
                label, put = markdown(name) + share + why, partial(switch, [name])
                control(st.checkbox, label, name in chosen, put, f"use {name}")
        if len(found) > MOST_TICKS:
            st.caption(f"The first {MOST_TICKS} of {len(found):,}. Find the others by name.")
        if 10 * len(options) > desk.problem.rows:
            st.caption(
                "With so few rows for each column, some come top by luck, "
                "and a model of the top ones misses by more than it says."
            )


def forms(desk: Desk) -> None:
    """Curves, logarithms, interactions, gaps, baselines, weights and the loss."""
    spec, design = desk.problem.spec, desk.problem.design
    inputs = list(design.inputs.values())[:MOST_LISTED]

    def change(name: str, value: Any) -> None:
        desk.refit(replace(spec, **{name: value}))

    def set_one(name: str, key: str, value: Any) -> None:
        change(name, {**getattr(spec, name), key: value})

    def set_all(degree: int) -> None:
        desk.refit(replace(spec, degree=degree, degrees={}))

    section = st.expander("Curves, logarithms and more", key="forms", on_change="rerun")
    if not section.open:
        return
    with section:
        if spec.searched:
            _groups(desk)
            return
        bends = "1 is a straight line; 2 and above bend it."
        control(st.slider, "Degree", spec.degree, set_all, "degree", help=bends, **DEGREES)
        curved = [variable.name for variable in inputs if variable.kind != "category"]
        if len(curved) > 1:
            with st.container(horizontal=True, wrap=False):
                name = st.selectbox("Degree of one input", curved)
                now, put = spec.degrees.get(name, spec.degree), partial(set_one, "degrees", name)
                control(st.number_input, "Its degree", now, put, "own degree", width=130, **DEGREES)
        dates = [variable.name for variable in inputs if variable.kind == "date"]
        for field, options in (("splines", curved), ("calendar", dates)):
            if options:
                declared, put = Spec.declared()[field], partial(change, field)
                more = {"options": options, "help": declared.help}
                control(
                    st.multiselect, declared.label, list(getattr(spec, field)), put, field, **more
                )
        numbers = [
            variable.name for variable in (design.target, *inputs) if variable.kind == "number"
        ]
        control(
            st.multiselect,
            "Logarithm of",
            list(spec.log),
            partial(change, "log"),
            "log",
            options=numbers,
        )
        if len(inputs) > 1:
            _interactions(desk, [variable.name for variable in inputs])
        if categories := [variable.name for variable in inputs if len(variable.levels) > 1]:
            with st.container(horizontal=True, wrap=False):
                name = st.selectbox("Baseline of", categories)
                levels, put = design.inputs[name].levels, partial(set_one, "baselines", name)
                control(st.selectbox, "Level", levels[0], put, "baseline", options=sorted(levels))
        if design.target.low >= 0 and not design.target.log:
            floor = Spec.declared()["nonnegative"]
            put = partial(change, floor.name)
            control(st.toggle, floor.label, spec.nonnegative, put, floor.name, help=floor.help)
        fill = Spec.declared()["fill_gaps"]
        put = partial(change, fill.name)
        control(st.toggle, fill.label, spec.fill_gaps, put, fill.name, help=fill.help)
        off = "Off forces the fit through zero."
        control(
            st.toggle,
            "Intercept",
            spec.intercept,
            partial(change, "intercept"),
            "intercept",
            help=off,
        )
        _criterion(desk)


def _groups(desk: Desk) -> None:
    """A searched model's groups of terms, to remove and add by hand."""
    problem = desk.problem
    assert problem.spec.searched
    control(
        st.multiselect,
        "Terms",
        [group.name for group in problem.spec.searched.groups],
        lambda names: desk.refit(edited(problem, names)),
        "groups",
        options=desk.memo("offered", (), lambda: offered(problem)),
        wrap=True,
        help="Each is a group of terms with a penalty of its own, set anew after every change.",
    )
    gaps = any(variable.gaps for variable in problem.design.inputs.values())
    button("Back to a straight line", desk.refit, replace(problem.spec.straight(), fill_gaps=gaps))


def _criterion(desk: Desk) -> None:
    spec, declared = desk.problem.spec, Spec.declared()
    known = desk.problem.source.columns.values()
    numeric = [c.name for c in known if c.kind == "number" and c.name != spec.target]

    def weigh(name: str | None) -> None:
        others = [each for each in spec.features or () if each != name]
        desk.refit(replace(spec.with_features(others) if others else spec, weights=name))

    control(
        st.selectbox,
        "Weights",
        spec.weights,
        weigh,
        "weights",
        options=numeric,
        index=None,
        placeholder="Every row counts alike",
        help=declared["weights"].help,
    )
    control(
        st.radio,
        "Loss",
        spec.loss,
        lambda loss: desk.refit(replace(spec, loss=loss)),
        "loss",
        options=get_args(Loss),
        format_func=str.capitalize,
        horizontal=True,
        help=declared["loss"].help,
    )


def _interactions(desk: Desk, names: list[str]) -> None:
    spec = desk.problem.spec

    def keep(pairs: list[tuple[str, ...]]) -> None:
        desk.refit(replace(spec, interactions=tuple(pairs)))

    def add(pair: list[str]) -> None:
        st.session_state.half_pair = pair if len(pair) < 2 else []
        if len(pair) == 2:
            keep([*spec.interactions, (pair[0], pair[1])])

    half = [name for name in st.session_state.get("half_pair", []) if name in names]
    meaning = "Lets the effect of one input depend on the other."
    control(
        st.multiselect,
        "Add an interaction",
        half,
        add,
        "pair",
        options=names,
        placeholder="Choose two inputs",
        help=meaning,
    )
    if pairs := list(spec.interactions):
        control(
            st.multiselect,
            "Interactions",
            pairs,
            keep,
            "interactions",
            options=pairs,
            format_func=" × ".join,
        )
