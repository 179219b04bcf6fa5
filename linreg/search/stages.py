"""The search from start to end: single inputs, then pairs, then a check of the search itself."""

from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array
from linreg.checks import Check
from linreg.checks.disguise import disguise
from linreg.search.candidates import Candidate, Shapes, bulks_of, pairs, shapes_of, singles
from linreg.search.evidence import Chooser
from linreg.search.pruning import pruned
from linreg.search.rows import Rows, Split, draw
from linreg.search.start import straight_line
from linreg.search.trials import beats, correction, held_out, miss, steady_miss
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.problem import Problem
from linreg.terms.searched import FORMS, Form, Group, Searched, in_form
from linreg.terms.spec import Spec

LEAST_WORTH = 0.25
"""Of a dependent row. An input that varies between alike rows is as well known as ever."""
FAVOUR_ROOT = 0.4
"""The root is the safest form, so another must beat it by this share over √rows."""

Verdict = Literal["better", "line", "no skill"]


@dataclass(frozen=True)
class Step:
    change: str
    miss: float
    """On held-out rows, in the target's units. Only the last step's allows for the search."""
    done: float
    """Roughly the share of the work."""
    spec: Spec | None = None
    """On the last step: the model to use."""
    verdict: Verdict = "better"


def search(problem: Problem, seed: int = 0) -> Generator[Step]:
    """Among the problem's inputs. Each step but the last has lowered the held-out error."""
    line = Check(straight_line(problem), seed=seed)
    with blas_for(0):  # The folds take a core each.
        yield from _Search(line, seed).steps()


def improved(problem: Problem, steps: Iterator[Step]) -> Optimum:
    """The model that a search ends with, fitted to every row."""
    (last,) = deque(steps, maxlen=1)
    assert last.spec
    found = prepare(problem.source, last.spec, executor=problem.selection.executor)
    notes = [*problem.notes, *found.notes, *search_notes(problem.spec, last)]
    return solve(replace(found, notes=tuple(dict.fromkeys(notes))))


def search_notes(before: Spec, last: Step) -> Iterator[str]:
    """What the user should know of the model that a search ends with."""
    assert last.spec
    if last.verdict == "line":
        yield "The search found nothing that beats the straight line."
    if last.verdict == "no skill":
        yield (
            "The search found nothing that predicts better than guessing the average, so it "
            "shrinks the straight line towards that."
        )
    if wild := sorted(set(last.spec.exclude) - set(before.exclude)):
        yield f"The search leaves out {words.rows(wild)}, for a date far from all the rest."
    if forms := [form for form in before.forms() if form not in before.straight().forms()]:
        yield f"The search starts afresh, so the model does not keep {words.listing(forms)}."


class _Search:
    def __init__(self, line: Check, seed: int) -> None:
        self.line, self.inputs = line, line.optimum.design.inputs
        self.rows = draw(line.problem, line.dependence, seed)
        self.splits = self.rows.splits()
        self.worth = max(1 / line.dependence.rows_per_unit, LEAST_WORTH) if line.dependence else 1
        y, target = self.rows.y, self.rows.design.target
        self.truth = np.concatenate([y[test] for _, test in self.splits] or [y])
        allowed = {"plain": True, "root": target.low >= 0, "log": target.low > 0}
        self.forms = [form for form in FORMS if allowed[form]]
        self.targets = standard_scores(self.rows, self.forms)
        self.shapes = shapes_of(self.rows)
        self.singles = singles(self.shapes, self.inputs)

    def steps(self) -> Iterator[Step]:
        if not self.splits or not self.singles:
            yield Step("nothing to try", self.line.held_out.miss, 1, self._line_spec(), "line")
            return
        by_line = self._by_line()
        lowest, told = miss(by_line, self.truth), {self._named("plain")}
        yield Step("a straight line", lowest, 0.1)

        pool, choosers, stages = self.singles, dict[Form, Chooser](), []
        for done in (0.25, 0.5):
            products = self.rows.cross_products([each.group for each in pool], self.targets)
            form, groups, path = self._choose(pool, products, choosers)
            stages.append(dict(choosers))
            for count, predictions in enumerate(path):
                # Changes that do not yet beat the best so far are told together.
                names = [self._named(form), *(group.name for group in groups[:count])]
                new = [name for name in names if name not in told]
                if new and miss(predictions, self.truth) < lowest:
                    lowest, told = miss(predictions, self.truth), {*told, *names}
                    yield Step(words.listing(new, 4), lowest, done)
            if len(stages) == 1:
                sizes = _sizes(choosers[form], self.shapes)
                pool = [*pool, *pairs(self.shapes, sizes, self.inputs)]

        again = in_threads(lambda split: self._again(pool, products, form, split), self.splits)
        alone, paired = np.concatenate(list(again), axis=1)
        with_pairs = beats(paired, alone, self.truth, 0)
        groups = self._kept(self.rows, form, stages[with_pairs][form])
        yield self._verdict(form, groups, paired if with_pairs else alone, by_line)

    def _verdict(
        self, form: Form, groups: tuple[Group, ...], honest: Array, by_line: Array
    ) -> Step:
        """`honest` are the predictions of searches that had not seen the rows."""
        truth, by_mean = self.truth, held_out(self.rows, "plain", (), self.splits)[0]
        if not (groups and beats(honest, by_line, truth, 1.5) and beats(honest, by_mean, truth, 2)):
            verdict: Verdict = "line" if beats(by_line, by_mean, truth, 1) else "no skill"
            spec = replace(self._line_spec(), penalty=None if verdict == "line" else "ridge")
            return Step("nothing beats the straight line", miss(by_line, truth), 1, spec, verdict)
        hopeful = held_out(self.rows, form, groups, self.splits)[-1]
        # Each check had a fifth fewer rows to choose by, so it overstates the gap by about that.
        gap = steady_miss(honest, truth) / (steady_miss(hopeful, truth) + 1e-300) - 1
        searched = Searched(
            target=self.rows.design.target.name,
            inputs=tuple(self.inputs),
            groups=groups,
            form=form,
            correction=correction(self.rows, form, groups),
            optimism=1 + 0.8 * max(gap, 0),
            suspects=self._suspects(),
            bulks=bulks_of(self.rows),
        )
        spec = replace(self.line.problem.spec, searched=searched, penalty="ridge", strength=1.0)
        claim = searched.optimism * miss(hopeful, truth)
        return Step("allowing for the search itself", claim, 1, spec)

    def _line_spec(self) -> Spec:
        spec = self.line.problem.spec
        return replace(spec, nonnegative=spec.nonnegative or self.rows.design.target.low >= 0)

    def _named(self, form: Form) -> str:
        return f"“{self.rows.design.target.name}” {FORMS[form]}"

    def _by_line(self) -> Array:
        """Held-out predictions of the plain fit, which holds nothing and shrinks nothing."""
        matrix, y = self.line.problem.basis.matrix(self.rows.block.values), self.rows.y
        matrix /= np.linalg.norm(matrix, axis=0).clip(1e-300)
        square, found = matrix.T @ matrix + 1e-10 * np.eye(matrix.shape[1]), []
        for train, test in self.splits:
            unseen, middle = matrix[~train], y[train].mean()
            theta = np.linalg.solve(square - unseen.T @ unseen, ((y - middle) * train) @ matrix)
            found.append(matrix[test] @ theta + middle)
        return self.rows.design.target.possible(np.concatenate(found))

    def _choose(
        self, pool: Sequence[Candidate], products: Array, choosers: dict[Form, Chooser]
    ) -> tuple[Form, tuple[Group, ...], Array]:
        """Carry on for every form. Gives the best, its groups, and `held_out` for them."""

        def carry_on(form: Form) -> tuple[Form, tuple[Group, ...], Array]:
            start = choosers[form].chosen if form in choosers else {}
            choosers[form] = Chooser(
                pool, products, self.forms.index(form), start, self.worth
            ).run()
            groups = self._kept(self.rows, form, choosers[form])
            return form, groups, held_out(self.rows, form, groups, self.splits)

        favour = {"root": 1 - FAVOUR_ROOT / np.sqrt(len(self.rows.y))}
        found = in_threads(carry_on, self.forms)
        return min(
            found, key=lambda each: steady_miss(each[2][-1], self.truth) * favour.get(each[0], 1)
        )

    def _kept(self, rows: Rows, form: Form, chooser: Chooser) -> tuple[Group, ...]:
        splits = rows.splits() if self.line.dependence else []
        return pruned(rows, form, chooser.groups, splits) if splits else chooser.groups

    def _again(self, pool: Sequence[Candidate], products: Array, form: Form, split: Split) -> Array:
        """Choose from nothing without some rows, and predict them: without pairs, and with."""
        unseen, target = ~split[0], self.forms.index(form)
        groups = [each.group for each in pool]
        products = products - self.rows.take(unseen).cross_products(groups, self.targets[unseen])
        size = 1 + sum(len(each.group.terms) for each in self.singles)
        own = [*range(size), *range(-len(self.forms), 0)]
        alone = Chooser(self.singles, products[np.ix_(own, own)], target, {}, self.worth).run()
        paired = Chooser(pool, products, target, alone.chosen, self.worth).run()
        chosen = (self._kept(self.rows.take(split[0]), form, each) for each in (alone, paired))
        return np.array([held_out(self.rows, form, groups, [split])[-1] for groups in chosen])

    def _suspects(self) -> tuple[str, ...]:
        """What the straight line's check suspects, or an input that orders the rows as y does."""
        line, ranks = self.line, pd.Series(self.rows.y).rank()
        if found := disguise(line.optimum, line.sample):
            return (found[0],)
        if (
            len(self.inputs) < 2
            or len(ranks) < 30
            or (line.dependence and line.dependence.in_order)
        ):
            return ()
        numbers = {
            n: self.rows.block.values[n] for n, v in self.inputs.items() if v.kind == "number"
        }
        return tuple(
            name
            for name, x in numbers.items()
            if np.ptp(x) and abs(ranks.corr(pd.Series(x).rank())) > 0.9999
        )


def standard_scores(rows: Rows, forms: Sequence[Form]) -> Array:
    """The target in each form, with mean 0 and spread 1."""
    scaled = np.column_stack([in_form(rows.design.target, form).scaled(rows.y) for form in forms])
    return (scaled - scaled.mean(axis=0)) / scaled.std(axis=0).clip(1e-300)


def _sizes(chooser: Chooser, shapes: Mapping[str, Shapes]) -> dict[str, float]:
    """The variance of what each input adds to the fit, if it bears on the target at all."""
    owners = {p: name for name, own in shapes.items() for each in own.values() for p in each}
    related = dict.fromkeys((owners[group.terms[0][0]] for group in chooser.related()), 0.0)
    return related | chooser.variances(
        [owners[term[0]] for group in chooser.groups for term in group.terms]
    )
