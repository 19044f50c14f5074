"""The examples meet the nightly suite's checks, whole or shortened, and the long plasmas start."""

import re

import h5py
import numpy as np
import pytest

from harness import run
from nightly.cases.example import test_plasma as checks
from nightly.cases.example import test_relativity as relativity_checks
from nightly.common.examples import DECKS, EXAMPLES, to_its_end

QUICK = ("cavity", "langmuir", "two_stream", "weibel")
# The constants that shorten the examples with a laser. A longer wavelength allows a coarser grid.
SHORTENED = {
    "wakefield_2d": {"wavelength": 2.4e-6, "distance": 54e-6},
    "wakefield_3d": {"wavelength": 1.6e-6, "distance": 30e-6, "across": 16},
    "foil_2d": {"wavelength": 1.6e-6, "cell": 0.08e-6},
}


@pytest.mark.statistical
@pytest.mark.parametrize("name", QUICK)
def test_a_quick_example(name, trial):
    getattr(checks, f"test_{name}")(trial)


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {*QUICK, *SHORTENED}))
def test_a_long_example_starts_and_uses_all_its_keys(name):
    result = run(EXAMPLES[name], "max_step=2", "warpx.compute_max_step_from_btd=0")
    assert result.status()["particles"] > 0
    assert re.search(r"no effect: amr.max_level( warpx.compute_max_step_from_btd)?\n", result.output)


def run_shortened(trial, name):
    constants = (f"my_constants.{key}={value}" for key, value in SHORTENED[name].items())
    return to_its_end(trial, f"plasma.{name}", *constants)


@pytest.mark.statistical
@pytest.mark.parametrize(("name", "density"), [("wakefield_2d", 5e24), ("wakefield_3d", 1e25)])
def test_wakefield_example_accelerates_its_beam(name, density, trial):
    result = run_shortened(trial, name)
    checks.check_gradient(trial, result, density)
    # The wake focuses it too: in vacuum it would be diverging.
    beam = result.last_dump().species["beam"]
    assert np.corrcoef(beam["position/x"], beam["momentum/x"])[0, 1] < 0


def test_foil_example_throws_protons_off_its_rear(trial):
    checks.check_foil(
        trial,
        run_shortened(trial, "foil_2d"),
        SHORTENED["foil_2d"]["wavelength"],
        cutoff_mev=1.71,
        kept=0.182,
    )


def freeze(result):
    """Makes a run's output that of a solver that changes nothing."""
    names = result.last_dump().fields if result.dump_paths() else ()
    for path in result.dump_paths()[1:]:
        with h5py.File(result.dump_paths()[0]) as first, h5py.File(path, "r+") as later:
            (iteration,) = later["data"].values()
            for name in names:
                iteration["fields"][name][...] = first["data/0/fields"][name][()]
    path = result.folder / "diags/reducedfiles/constraints.txt"
    heading, rows = path.read_text().partition("\n")[0], np.loadtxt(path, ndmin=2)
    rows[:, 2:] = rows[0, 2:]
    np.savetxt(path, rows, header=heading, comments="")


@pytest.mark.parametrize(
    ("name", "stop_time"), [("gauge_wave", 1), ("linear_wave", "1/sqrt(2)"), ("robust_stability", 20)]
)
def test_a_wave_example_passes_its_check_and_a_frozen_solver_does_not(name, stop_time, trial):
    check = getattr(relativity_checks, f"check_{name}")
    result = trial.run("run", DECKS[f"relativity.{name}"], f"stop_time={stop_time}")
    check(trial, result)
    assert not trial.failures()
    freeze(result)
    check(trial, result)
    assert trial.failures()
    trial.checks.clear()
