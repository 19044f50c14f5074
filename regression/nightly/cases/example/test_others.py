"""A deck without a test of its own, such as one that scales to a cluster, keeps its constraints."""

import re
from pathlib import Path

import pytest

from nightly.common.examples import DECKS, example
from nightly.common.laws import GAUSS_ROUND_OFF_PER_STEP, gauss_errors, unaccounted_particles
from nightly.results import Plot
from nightly.trial import Trial

FEW_STEPS = 20
TESTED = {
    name
    for file in Path(__file__).parent.glob("test_*.py")
    for name in re.findall(r'(?m)^@example\("([\w.]+)"', file.read_text())
}


def for_a_few_steps(deck: Path, trial: Trial) -> None:
    output = ["diag_type=Full", "intervals=4", "fields_to_plot=rho divE Ex Ey Ez", "write_species=0"]
    keys = [f"max_step={FEW_STEPS}", "diagnostics.diags_names=gauss", *(f"gauss.{key}" for key in output)]
    run = trial.run("run", deck, *keys)
    assert unaccounted_particles(run) == 0
    paths = run.dump_paths("gauss")
    errors = gauss_errors(paths, [8] * run.last_dump("gauss").fields["rho"].ndim)  # clear of walls
    plot = Plot("step", "change of the residual", log=True).add(
        "run", list(errors), list(errors.values()), "points"
    )
    trial.below("Gauss's law", list(errors.values()), FEW_STEPS * GAUSS_ROUND_OFF_PER_STEP, plot)


def of_spacetime(deck: Path, trial: Trial) -> None:
    """On a coarser grid than the deck's."""
    coarser = ["relativity.finest_spacing=1/24", "relativity.wave_spacing=4"] * (
        "finest_spacing" in deck.read_text()
    )
    table = trial.run("run", deck, "max_step=2", "constraints.intervals=1", *coarser).table("constraints")
    trial.below(
        "Norm of H",
        table["H"],
        1e-3,
        Plot("step", "norm", log=True).add("run", table["step"], table["H"], "points"),
    )


@example("{name}")
@pytest.mark.parametrize("name", [name for name in DECKS if name not in TESTED])
def test_first_steps(name: str, trial: Trial) -> None:
    deck = DECKS[name]
    (of_spacetime if "rapidity.mode = relativity" in deck.read_text() else for_a_few_steps)(deck, trial)
