"""The example `inspiral` converges, and ends as the published merger of equal masses does."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline  # type: ignore[import-untyped]

import spacetimes
from nightly.common.mergers import check_balance, check_files, convergence_order, python_with_readers
from nightly.results import Plot
from nightly.trial import Run, Trial

CELLS = 16, 20, 24
MASS, SPIN = 0.9516, 0.6865  # Scheel et al., arXiv:0810.1767
PEAK = 0.394  # of IMRPhenomTHM
FIRST_BURST_ENDS = 100


def check_phase(trial: Trial, runs: list[Run]) -> None:
    """Compares the phases of (2, 2) at equal times, with no alignment, up to the earliest peak."""
    waves = [(time, modes[2, 2]) for time, modes in map(spacetimes.strain, runs)]
    times = np.linspace(FIRST_BURST_ENDS, min(time[abs(wave).argmax()] for time, wave in waves), 2000)
    sampled = [CubicSpline(time, wave)(times) for time, wave in waves]
    coarse, fine = (np.unwrap(np.angle(sampled[n + 1] / sampled[n])) for n in (0, 1))
    plot = Plot("t / M", "difference of the phase, rad", log=True)
    plot.add("20 less 16 cells", times, abs(coarse)).add("24 less 20 cells", times, abs(fine))
    order = convergence_order(1 / np.array(CELLS), float(np.dot(coarse, fine) / np.dot(fine, fine)))
    # The scheme's lowest order is 4. There is no upper limit, since the coarsest run is not asymptotic.
    trial.between("Apparent order of convergence of the phase", order, 4, np.inf, plot)
    trial.between("Largest difference between the two finest, rad", abs(fine).max(), 0, 0.5, plot)


def check_remnant(trial: Trial, run: Run) -> None:
    remnant, (time, modes) = spacetimes.horizon(run, 3), spacetimes.strain(run)
    plot = Plot("t / M", "|r h|, (2, 2)").add("run", time, abs(modes[2, 2]))
    phase = np.unwrap(np.angle(modes[2, 2][time > 0]))
    trial.between(
        "Orbits up to the peak",
        abs(phase[abs(modes[2, 2][time > 0]).argmax()] - phase[0]) / (4 * np.pi),
        4,
        6,
        plot,
    )
    for title, found, expected, tolerance in (
        ("Final mass", remnant["mass"][-1], MASS, 0.002),
        ("Final spin", remnant["dimensionless spin"][-1], SPIN, 0.005),
        ("Peak of (2, 2)", abs(modes[2, 2]).max(), PEAK, 0.02),
    ):
        trial.between(title, found, expected * (1 - tolerance), expected * (1 + tolerance), plot)


def check_inspirals(trial: Trial, runs: list[Run]) -> None:
    check_phase(trial, runs)
    check_remnant(trial, runs[-1])
    check_balance(trial, runs[-1])
    if python := python_with_readers():
        check_files(trial, runs[-1], python)
    elif not trial.failures():
        pytest.skip("the waves are right, but LALSuite and sxs could not be installed to read their files")


@pytest.mark.case("black_holes.inspiral", "large", minutes=480)
def test_inspiral(trial: Trial) -> None:
    deck = spacetimes.EXAMPLES / "inspiral"
    check_inspirals(trial, [trial.run(f"{cells}", deck, f"my_constants.cells={cells}") for cells in CELLS])
