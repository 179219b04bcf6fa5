"""Training in the background, so that it can be watched and stopped."""

from collections.abc import Sequence
from threading import Event, Thread
from uuid import uuid4

from linreg.descent.comparison import names
from linreg.descent.loop import Descent
from linreg.descent.run import Run
from linreg.descent.settings import Settings
from linreg.descent.setup import Setup
from linreg.solving.optimum import Optimum


class Job:
    """Runs one after another, so that each one's measured time is its own."""

    def __init__(self, optimum: Optimum, settings: Sequence[Settings]) -> None:
        self.optimum, self.settings = optimum, tuple(settings)
        self.id = uuid4().hex
        self.progress = 0.0
        self._runs: list[Run | Descent] = []
        self._error: Exception | None = None
        self._stop = Event()
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    @property
    def never_began(self) -> list[str]:
        """The names of the runs that Stop came too soon for."""
        return [] if self.running else names(self.settings)[len(self._runs) :]

    def runs(self, wait: float | None = 0) -> list[Run]:
        """Those begun so far, as they stand after waiting up to `wait` seconds for the end."""
        self._thread.join(wait)
        while self.running and not self._runs:
            self._thread.join(0.01)
        if self._error:
            raise self._error
        return [run.snapshot() if isinstance(run, Descent) else run for run in list(self._runs)]

    def stop(self) -> None:
        self._stop.set()

    def _work(self) -> None:
        try:
            for settings in self.settings:
                with Setup(self.optimum, settings) as setup:
                    descent = Descent(setup, settings)
                    self._runs.append(descent)
                    self._runs[-1] = descent.finish(self._report, self._stop)
                if self._stop.is_set():
                    return
        except Exception as error:
            self._error = error

    def _report(self, share: float) -> None:
        self.progress = (len(self._runs) - 1 + share) / len(self.settings)
