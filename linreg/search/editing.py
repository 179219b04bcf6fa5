"""Adding and removing a searched model's groups by hand."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import structs

from linreg.search.candidates import Candidate, pairs, shapes_of, singles
from linreg.search.evidence import Chooser
from linreg.search.rows import Rows, draw
from linreg.search.stages import standard_scores
from linreg.search.trials import correction
from linreg.solving.problem import Problem
from linreg.terms.searched import Group
from linreg.terms.spec import Spec


def offered(problem: Problem) -> list[str]:
    """The names of the model's own groups, and then of those that could be added."""
    return list(_groups(problem, draw(problem, None, 0)))


def edited(problem: Problem, names: Collection[str]) -> Spec:
    """With just these of the `offered` groups, and new penalties. With none, a straight line."""
    spec, rows = problem.spec, draw(problem, None, 0)
    assert spec.searched
    groups = [group for name, group in _groups(problem, rows).items() if name in names]
    if not groups:
        return spec.straight()
    form, pool = spec.searched.form, [Candidate(group, 0) for group in groups]
    chooser = Chooser(pool, rows.cross_products(groups, standard_scores(rows, [form])), 0, {})
    chooser.chosen = dict(chooser.pool)
    chooser.tune()
    shift = correction(rows, form, chooser.groups)
    return replace(
        spec, searched=structs.replace(spec.searched, groups=chooser.groups, correction=shift)
    )


def _groups(problem: Problem, rows: Rows) -> dict[str, Group]:
    assert problem.spec.searched
    inputs, shapes = problem.design.inputs, shapes_of(rows)
    sizes = {f"“{v.name}”": 1 / at for at, v in enumerate(problem.strongest_inputs, start=1)}
    found = {group.name: group for group in problem.spec.searched.groups}
    for candidate in (*singles(shapes, inputs), *pairs(shapes, sizes, inputs)):
        found.setdefault(candidate.group.name, candidate.group)
    return found
