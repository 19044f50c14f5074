"""The decks under inputs/."""

import pytest

from nightly import ROOT
from nightly.common.laws import unaccounted_particles
from nightly.results import Plot
from nightly.trial import Run, Trial

INPUTS = ROOT / "inputs"
DECKS = {
    ".".join(path.relative_to(INPUTS).parts): path
    for path in sorted(INPUTS.glob("*/*"))
    if path.is_file() and not path.suffix
}
EXAMPLES = {name.removeprefix("plasma."): path for name, path in DECKS.items() if name.startswith("plasma.")}

# Enough for each laser to reach its plasma, and for each window to inject.
_STEPS = {"foil_2d": 600, "wakefield_2d": 900, "wakefield_3d": 240}


def steps_for_invariance(name: str) -> int:
    return _STEPS.get(name, 75)


def example(name: str, size: str = "medium") -> pytest.MarkDecorator:
    """Marks the test of the deck with this name, such as "plasma.weibel"."""
    return pytest.mark.case(f"example.{name}", size, minutes=30)


def to_its_end(trial: Trial, name: str, *arguments: str) -> Run:
    run = trial.run("run", DECKS[name], *arguments)
    assert unaccounted_particles(run) == 0
    return run


def conserves_energy(trial: Trial, run: Run) -> None:
    field = run.table("field_energy")
    total = field["total_lev0"] + run.table("particle_energy")["total"]
    change = abs(total / total[0] - 1)
    plot = Plot("step", "|W / W(0) - 1|").add("run", field["step"], change)
    # Leapfrog lets the total swing by (omega dt)^2 / 4, which is 0.6% at most in these decks.
    trial.below("Change of the total energy", change, 0.01, plot)
