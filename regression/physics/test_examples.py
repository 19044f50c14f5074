"""The plasma examples meet the nightly suite's checks, whole or shortened, and the long ones start."""

import re

import numpy as np
import pytest

from harness import run
from nightly.cases.example import test_plasma as checks
from nightly.common.examples import EXAMPLES, to_its_end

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
    checks.check_foil(trial, run_shortened(trial, "foil_2d"), SHORTENED["foil_2d"]["wavelength"])
