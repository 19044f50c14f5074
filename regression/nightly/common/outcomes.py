"""A deck with default settings keeps its laws, or is refused or stopped with a cause that is real."""

import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import harness
from nightly.common.laws import GAUSS_ROUND_OFF_PER_STEP, gauss_errors, geometry
from nightly.common.properties import SECONDS_PER_RUN, Property
from nightly.common.random_decks.resolved import ResolvedDeck, draw_resolved
from nightly.results import Plot
from nightly.trial import Run, Trial

LARGEST_IMBALANCE = 0.02
LEAST_FINISHED = 0.75
# It changes no result, and leaves no term of the balance to samples.
EVERY_STEP = "rapidity.energy_balance_period=1"
WARN = "rapidity.health=warn"


def imbalance(run: Run) -> float:
    """The largest so far; infinite where the run could not find it."""
    status = run.status()
    errors = [*status["history"]["error"], status["balance"]["error"]]
    return max(float("inf") if error is None else abs(error) for error in errors)


def plane_waves(path: Path) -> tuple[float, NDArray[np.float64]]:
    """The low end of z in cells, and [cell] the means of Ex and Ey across z, which have little noise."""
    corner, spacing = geometry(path)
    fields = harness.read_dump(path).fields
    means = [fields[name].reshape(len(fields[name]), -1).mean(axis=1) for name in ("E/x", "E/y")]
    return corner[0] / spacing[0], np.transpose(means)


def wrong_waves(window: Run, box: Run) -> float:
    """The energy of the largest error of a window's waves, against a box that holds its whole way.

    It is a share of the most that the window holds in either run.
    """
    error, most = 0.0, 0.0
    for seen_path, true_path in zip(window.dump_paths(), box.dump_paths(), strict=True):
        (start, seen), (origin, whole) = plane_waves(seen_path), plane_waves(true_path)
        true = whole[round(start - origin) :][: len(seen)]
        error = max(error, float(np.sum((seen - true) ** 2)))
        most = max(most, float(np.sum(seen**2)), float(np.sum(true**2)))
    return error / most


class Outcomes:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.counts: Counter[str] = Counter()
        self.energy = Property("The energy balance of a finished run", "imbalance", LARGEST_IMBALANCE)
        self.gauss = Property(
            "Gauss's law in a finished run", "change of the residual per step", GAUSS_ROUND_OFF_PER_STEP
        )
        self.causes = Property("Each refusal and stop is real", "share of the energy that is wrong")
        self.properties = (self.energy, self.gauss, self.causes)

    def run(self, folder: Path, text: str, *arguments: str) -> Run:
        folder.mkdir(parents=True)
        backend = f"rapidity.backend={harness.BACKEND or self.trial.settings.backend}"
        result = harness.run(
            text, EVERY_STEP, backend, *arguments, folder=folder, code=None, timeout=SECONDS_PER_RUN
        )
        (folder / "log").write_text(result.output)
        return result

    def judge_laws(self, seed: int, drawn: ResolvedDeck, run: Run) -> None:
        error = imbalance(run)
        self.energy.note(seed, error, "" if error <= LARGEST_IMBALANCE else f"off by {error:.2g}")
        if drawn.gauss_margins and (
            errors := gauss_errors(run.dump_paths(), drawn.gauss_margins, drawn.hidden_charge)
        ):
            worst = max(error / step for step, error in errors.items()) / drawn.coarseness
            self.gauss.note(
                seed, worst, "" if worst <= GAUSS_ROUND_OFF_PER_STEP else f"off by {worst:.2g} per step"
            )

    def damage(self, folder: Path, drawn: ResolvedDeck, message: str) -> float:
        """What running on does to the energy of a pulse that is cut off, of the waves, or of the run."""
        text = drawn.text
        warned = self.run(folder / "warned", text, WARN)
        if warned.code == 0 and "leaves the antenna behind" in message:
            whole = self.run(folder / "whole", text, WARN, "warpx.do_moving_window=0")
            return float(1 - warned.status()["balance"]["lasers"] / whole.status()["balance"]["lasers"])
        if warned.code == 0 and "ahead of the moving window" in message:
            # It is the initial field that is wrong, and a laser may have a hundred times its energy.
            dark = WARN, 'lasers.names=""'
            seen = self.run(folder / "dark", text, *dark)
            return wrong_waves(seen, self.run(folder / "long", text, *dark, *drawn.long_box))
        if warned.code == 0 and "of the slow window" in message:
            return wrong_waves(warned, self.run(folder / "long", text, WARN, *drawn.long_box))
        if warned.code == 0 and re.search("omega_p dt|has run away", message):
            return imbalance(warned)
        return float(warned.code == 1 and "infinite" in warned.output)

    def judge(self, seed: int) -> None:
        drawn, folder = draw_resolved(seed), self.trial.folder / str(seed)
        run = self.run(folder, drawn.text)
        self.counts[{0: "finished", 2: "refused"}.get(run.code, "stopped")] += 1
        if run.code == 0:
            self.judge_laws(seed, drawn, run)
        else:
            damage = self.damage(folder, drawn, run.output)
            self.causes.note(seed, damage, "" if damage > LARGEST_IMBALANCE else run.output)
        if not any(seed in each.failures for each in self.properties):
            shutil.rmtree(folder)


def check_outcomes(trial: Trial) -> None:
    """The folder of a deck that fails is kept, under its seed."""
    outcomes = Outcomes(trial)
    for seed in range(trial.settings.seed, trial.settings.seed + trial.settings.decks):
        outcomes.judge(seed)
    for each in outcomes.properties:
        if each.values:
            each.record(trial)
    kinds = ("finished", "refused", "stopped")
    plot = Plot(", ".join(kinds), "decks")
    plot.add("decks", range(len(kinds)), [outcomes.counts[kind] for kind in kinds], "points")
    # Among a few decks, chance may put more than a quarter with a mistake.
    least = LEAST_FINISHED * trial.settings.decks * (trial.settings.decks >= 100)
    finding = ", ".join(f"{outcomes.counts[kind]} {kind}" for kind in kinds)
    trial.record("Three quarters run to the end", outcomes.counts["finished"] >= least, finding, plot)
