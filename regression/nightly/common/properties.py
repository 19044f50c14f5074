"""Judging random decks, for which no answer is known, by what must hold for all decks."""

import shutil
import traceback
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nightly.common.laws import GAUSS_ROUND_OFF_PER_STEP, gauss_errors, unaccounted_particles
from nightly.common.outputs import compare, first_difference
from nightly.common.random_decks import draw
from nightly.common.random_decks.dice import Dice
from nightly.common.restarts import rewind
from nightly.results import Plot
from nightly.trial import Run, Trial

SECONDS_PER_RUN = 300  # it needs about one, so this is a hang
MOST_FAILURES = 20


@dataclass
class Property:
    title: str
    measure: str
    limit: float | None = None
    values: dict[int, float] = field(default_factory=dict)  # by seed
    failures: dict[int, str] = field(default_factory=dict)

    def note(self, seed: int, value: float, failure: str) -> None:
        self.values[seed] = value
        if failure:
            self.failures[seed] = failure
            print(f"Seed {seed}: {self.title}: {failure}", flush=True)

    def record(self, trial: Trial) -> None:
        first = trial.settings.seed
        plot = Plot(f"seed less {first}", self.measure, log=True, limits=[self.limit] if self.limit else [])
        passed = [seed for seed in self.values if seed not in self.failures]
        plot.add(
            "passed", [seed - first for seed in passed], [self.values[seed] for seed in passed], "points"
        )
        failed = [self.values[seed] for seed in self.failures]
        plot.add("failed", [seed - first for seed in self.failures], failed, "failures")
        finding = f"holds for {len(passed)} of the {len(self.values)} decks tried"
        if self.failures:
            finding += f"; rerun one with --decks=1 --seed={', '.join(map(str, self.failures))}"
        details = "".join(
            f"{trial.folder / str(seed)}/deck: {text}\n" for seed, text in self.failures.items()
        )
        trial.record(self.title, not self.failures, finding, plot, details)


class Judge:
    def __init__(self, trial: Trial, options: dict[str, Any]) -> None:
        self.trial, self.options = trial, options
        self.ends = Property("Every run ends well", "cells and particles")
        self.balance = Property("Every particle is accounted for", "particles made")
        self.gauss = Property("Gauss's law", "change of the residual per step", GAUSS_ROUND_OFF_PER_STEP)
        self.ranks = Property("Same bits on other ranks and threads", "values compared")
        self.restart = Property("Same bits across a restart", "values compared")
        self.properties = (self.ends, self.balance, self.gauss, self.ranks, self.restart)

    def failed_seeds(self) -> set[int]:
        return {seed for each in self.properties for seed in each.failures}

    def run(self, seed: int, name: str, *arguments: str, **options: Any) -> Run:
        deck = self.trial.folder / str(seed) / "deck"
        options = {"ranks": 1, "threads": 1, "timeout": SECONDS_PER_RUN} | self.options | options
        return self.trial.run(f"{seed}/{name}", deck, *arguments, **options)

    def note_same_bits(self, seed: int, which: Property, run: Run, reference: Run) -> None:
        comparisons = compare(run, reference)
        which.note(seed, sum(each.values for each in comparisons), first_difference(comparisons))

    def judge(self, seed: int) -> None:
        drawn, dice = draw(seed), Dice(f"layout {seed}")
        (self.trial.folder / str(seed)).mkdir()
        (self.trial.folder / str(seed) / "deck").write_text(drawn.text)
        run = self.run(seed, "first")
        status, missing = run.status(), unaccounted_particles(run)
        self.ends.note(seed, status["cells"] + status["particles"], "")

        missing = missing or status["particles"] - sum(len(p["id"]) for p in run.last_dump().species.values())
        self.balance.note(
            seed, status["initial"] + status["injected"], f"{missing} are not" if missing else ""
        )
        if drawn.gauss_margins and (
            errors := gauss_errors(run.dump_paths(), drawn.gauss_margins, drawn.hidden_charge)
        ):
            worst = float(np.max([error / step for step, error in errors.items()])) / drawn.coarseness
            self.gauss.note(
                seed, worst, "" if worst <= GAUSS_ROUND_OFF_PER_STEP else f"off by {worst:.2g} per step"
            )

        reference = run if status["backend"] == "cpu" else self.run(seed, "cpu", backend="cpu")
        other = self.run(
            seed, "ranks", ranks=dice.randint(2, 5), threads=dice.pick(1, 1, 2, 3), backend="cpu"
        )
        self.note_same_bits(seed, self.ranks, other, reference)
        restart = rewind(other, self.trial.folder / f"{seed}/restart", drawn.checkpoint)
        resumed = self.run(seed, "restart", restart, ranks=dice.pick(1, 1, 1, 2, 3), backend="cpu")
        self.note_same_bits(seed, self.restart, resumed, other)


def check_random_decks(trial: Trial, **options: Any) -> None:
    """Options are those of Trial.run. The folder of a deck that fails is kept, under its seed."""
    judge = Judge(trial, options)
    for seed in range(trial.settings.seed, trial.settings.seed + trial.settings.decks):
        try:
            judge.judge(seed)
        except AssertionError as error:
            judge.ends.note(seed, judge.ends.values.get(seed, 1), str(error))
        except Exception:  # output that cannot be read
            judge.ends.note(seed, judge.ends.values.get(seed, 1), traceback.format_exc())
        if seed not in judge.failed_seeds():
            shutil.rmtree(trial.folder / str(seed))
        if len(judge.failed_seeds()) == MOST_FAILURES:
            break
    for each in judge.properties:
        if each.values:
            each.record(trial)
