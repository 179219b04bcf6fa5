"""A search in the background, so that it can be watched and stopped, and what it has to offer."""

from contextlib import closing
from dataclasses import replace
from threading import Event, Thread

from linreg.base import words
from linreg.checks import Check
from linreg.reading import Table
from linreg.search import Step, improved, search
from linreg.search.stages import Verdict, search_notes
from linreg.solving.problem import Problem
from linreg.terms.spec import Spec

LEAST_GAIN = 0.01
QUICK_CELLS, QUICK_INPUTS, QUICK_LEVELS = 30_000, 20, 100
HEADLINES: dict[Verdict, str] = {
    "better": "The search found a better model.",
    "line": "Nothing beats the straight line.",
    "no skill": "Nothing beats guessing the average.",
}


def is_quick(problem: Problem) -> bool:
    """Whether a search takes about a second at most."""
    source, inputs = problem.source, problem.design.inputs.values()
    return (
        isinstance(source, Table)
        and source.row_count * len(inputs) <= QUICK_CELLS
        and len(inputs) <= QUICK_INPUTS
        and sum(len(variable.levels) for variable in inputs) <= QUICK_LEVELS
    )


class Improvement:
    def __init__(self, problem: Problem, seed: int) -> None:
        self.steps: list[Step] = []
        self._start = self._start_of(problem, seed)
        self._found: Check | None = None
        self._error: Exception | None = None
        self._stop = Event()
        # The problem's own executor may draw on a page, which only that page's thread can do.
        quiet = replace(problem, selection=replace(problem.selection, executor=map))
        self._thread = Thread(target=self._work, args=(quiet, seed), daemon=True)
        self._thread.start()

    def suits(self, problem: Problem, seed: int) -> bool:
        """Whether a search of this problem would be the same one."""
        return self._start == self._start_of(problem, seed)

    def ended(self, wait: float | None = 0) -> bool:
        self._thread.join(wait)
        return not self._thread.is_alive()

    def stop(self) -> None:
        self._stop.set()

    @property
    def found(self) -> Check:
        """The model that it ended with, fitted to every row."""
        if self._error:
            raise self._error
        assert self._found
        return self._found

    def notes(self, present: Spec) -> list[str]:
        """What would change besides the terms, if it took the place of the present model."""
        return list(search_notes(present, self.steps[-1]))

    def judged(self, present: Check | None) -> tuple[bool, str]:
        """Whether to offer what was found in place of the present model, and the words for it."""
        found, verdict = self.found, self.steps[-1].verdict
        if present is None:
            return verdict == "better", HEADLINES[verdict]
        spec = present.problem.spec
        if verdict != "better" and spec.forms() == spec.straight().forms():
            return False, HEADLINES[verdict]
        before, after = present.held_out.miss, found.held_out.miss
        if not after < (1 - LEAST_GAIN) * before:
            return False, "Nothing beats your present model."
        better = "A better model" if verdict == "better" else "A straight line"
        return True, f"{better} misses by {min(1 - after / before, 0.99):.0%} less."

    @staticmethod
    def _start_of(problem: Problem, seed: int) -> tuple[object, ...]:
        spec = replace(problem.spec.straight(), auto=False, fill_gaps=False)
        return problem.source, spec, seed

    def _work(self, problem: Problem, seed: int) -> None:
        try:
            with closing(search(problem, seed)) as steps:
                for step in steps:
                    if self._stop.is_set():
                        return
                    self.steps.append(step)
            found = Check(improved(problem, iter(self.steps)), seed=seed)
            _ = found.held_out.miss  # Worked out here, so that no page waits for it.
            self._found = found
        except Exception as error:
            self._error = error


def outline(check: Check) -> dict[str, str]:
    """What stands side by side, before and after."""
    design = check.optimum.design
    return {
        "Typical miss on unseen rows": design.target.show(check.held_out.miss, 3),
        "Rows used": words.number(check.problem.rows),
        "Inputs": words.number(len(design.active_inputs)),
    }
