"""The default strain has no false multipoles, balances the horizons' losses, and suits other tools."""

import pytest

import spacetimes
from decks import deck
from nightly.common.mergers import check_balance, check_files, python_with_readers
from nightly.results import Plot
from nightly.trial import Run, Trial

NEAR_SPHERES = {
    "binary.separation": 4,
    "binary.mass_ratio": 2,
    "relativity.order": 6,
    "relativity.finest_spacing": 1 / 48,
    "relativity.box_radius": 1,
    "relativity.wave_spacing": 0.7,
    "relativity.outer_radius": 170,
    "relativity.cfl": 0.4,
    "waves.radii": [12, 16, 20],
    "horizons.intervals": 8,
    "stop_time": 115,
}
FIRST_BURST = {
    "binary.separation": 8,
    "relativity.finest_spacing": 1 / 24,
    "relativity.outer_radius": 160,
    "waves.radii": 60,
    "horizons.intervals": 0,
    "stop_time": 78,
}


def check_multipoles(trial: Trial, run: Run) -> None:
    time, modes = spacetimes.strain(run)
    plot = Plot("t / M", "|r h|", log=True)
    for mode in (2, 2), (4, 0), (8, 0):
        plot.add(f"{mode}", time, abs(modes[mode]))
    peaks = {mode: abs(wave).max() / abs(modes[2, 2]).max() for mode, wave in modes.items()}
    trial.between(
        "Largest multipole with m = 0 and l > 2, over (2, 2)",
        max(peaks[n, 0] for n in range(3, 9)),
        0,
        0.1,
        plot,
    )
    trial.between("Largest with l = 8, over (2, 2)", max(peaks[8, m] for m in range(-8, 9)), 0, 0.02, plot)
    totals = spacetimes.radiated(run)
    plot = Plot("t / M", "radiated energy").add("run", totals["time"], totals["energy"])
    early = totals["energy"][totals["time"] < -15][-1]
    trial.between("Share of the energy before the first wave", early / totals["energy"][-1], 0, 0.1, plot)


@pytest.mark.case("waves.first_burst", "large", minutes=40)
def test_first_burst(trial: Trial) -> None:
    check_multipoles(trial, trial.run("run", deck(spacetimes.RELATIVITY, FIRST_BURST)))


@pytest.mark.case("waves.merger", "large", minutes=60)
def test_merger(trial: Trial) -> None:
    run = trial.run("run", deck(spacetimes.RELATIVITY, NEAR_SPHERES))
    check_multipoles(trial, run)
    check_balance(trial, run)
    if python := python_with_readers():
        check_files(trial, run, python)
    elif not trial.failures():
        pytest.skip("the waves are right, but LALSuite and sxs could not be installed to read their files")
