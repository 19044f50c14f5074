"""The fixture `trial`: the means to run the program and to record checks."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import harness
from nightly.results import Check, Plot
from nightly.settings import Settings

Run = Any  # harness.Run


class Trial:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings = settings
        self.folder = folder  # for anything; it is kept only if the case fails
        self.checks: list[Check] = []

    def run(
        self,
        name: str,
        deck: str | Path,
        *arguments: str,
        ranks: int | None = None,
        threads: int | None = None,
        backend: str | None = None,
        **options: Any,
    ) -> Run:
        """Runs a deck in the folder `name`, by default on the suite's ranks, threads and back end.

        Further options are those of harness.run. The case's time limit stands in for its timeout.
        """
        backend = backend or harness.BACKEND or self.settings.backend
        folder = self.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        ranks, threads = ranks or self.settings.ranks, threads or self.settings.threads
        words = (*arguments, f"rapidity.backend={backend}")
        print(f"In {name}, with {ranks} ranks of {threads} threads:", *words, flush=True)
        options = {"timeout": None} | options
        result = harness.run(deck, *words, folder=folder, ranks=ranks, threads=threads, **options)
        (folder / "log").write_text(result.output)
        status = result.status()
        assert status["backend"] == backend, f"{backend} was asked for, and {status['backend']} was used"
        assert status["ranks"] == ranks, f"the launcher started {status['ranks']} ranks, not {ranks}"
        assert status["state"] == "finished", f"the run is {status['state']}:\n{result.output}"
        return result

    def record(self, title: str, passed: bool, finding: str, plot: Plot, details: str = "") -> None:
        self.checks.append(Check(title, bool(passed), finding, plot, details))

    def failures(self) -> list[str]:
        return [f"{check.title}: {check.finding}" for check in self.checks if not check.passed]

    def below(self, title: str, values: ArrayLike, limit: float, plot: Plot) -> None:
        """Passes if no value is above the limit or NaN. The plot shows the values, and gets the limit."""
        largest = float(np.max(values))
        plot.limits.append(limit)
        self.record(title, largest <= limit, f"{largest:.3g}; the limit is {limit:.3g}", plot)

    def between(self, title: str, value: float, low: float, high: float, plot: Plot) -> None:
        self.record(
            title, low <= value <= high, f"{value:.5g}; the limits are {low:.5g} and {high:.5g}", plot
        )
