"""The decks under inputs/ run to their end, and do what their comments say."""

import functools
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from decks import EPSILON0, M_E, Q_E, C
from harness import MPI_ENVIRONMENT, PROGRAM, ROOT, run

EXAMPLES = ROOT / "inputs/plasma"

# The constants that shorten the examples with a laser. A longer wavelength allows a coarser grid.
SHORTENED = {
    "wakefield_2d": {"wavelength": 2.4e-6, "distance": 54e-6},
    "wakefield_3d": {"wavelength": 1.6e-6, "distance": 30e-6, "across": 16},
    "foil_2d": {"wavelength": 1.6e-6, "cell": 0.08e-6},
}

# The nightly suite runs these to their ends.
LONG = (
    "boosted_wakefield",
    "bump_on_tail",
    "charged_sphere",
    "collisional_foil",
    "ionisation_injection",
    "landau_strong",
    "landau_weak",
    "penning_trap",
    "two_stream_warm",
)


@functools.cache
def energies(name):
    result = run(EXAMPLES / name)
    status = result.status()
    assert status["state"] == "finished"
    assert result.last_dump().step == status["steps"]
    return result.table("field_energy"), result.table("particle_energy")["total"]


@pytest.mark.parametrize("name", sorted({path.name for path in EXAMPLES.iterdir()} - {*SHORTENED, *LONG}))
def test_example_conserves_energy(name):
    field, kinetic = energies(name)
    total = field["total_lev0"] + kinetic
    # Leapfrog lets the total swing by (omega dt)^2 / 4, which is 0.6% at most in these decks.
    assert np.abs(total / total[0] - 1).max() < 0.01


@pytest.mark.parametrize(
    ("name", "column", "share"),
    [("two_stream", "E_lev0", 0.1), ("weibel", "B_lev0", 0.03), ("langmuir", "E_lev0", 0.95)],
)
def test_example_gives_kinetic_energy_to_the_field(name, column, share):
    field, kinetic = energies(name)
    assert field[column].max() > share * kinetic[0]


@pytest.mark.parametrize("name", LONG)
def test_a_long_example_starts_and_uses_all_its_keys(name):
    result = run(EXAMPLES / name, "max_step=2", "warpx.compute_max_step_from_btd=0")
    assert result.status()["particles"] > 0
    assert re.search(r"no effect: amr.max_level( warpx.compute_max_step_from_btd)?\n", result.output)


def run_shortened(name):
    return run(EXAMPLES / name, *(f"my_constants.{key}={value}" for key, value in SHORTENED[name].items()))


@pytest.mark.parametrize(("name", "density"), [("wakefield_2d", 5e24), ("wakefield_3d", 1e25)])
def test_wakefield_example_accelerates_its_beam(name, density):
    result = run_shortened(name)
    table, beam = result.table("particle_energy"), result.last_dump().species["beam"]
    gradient = np.diff(table["beam_mean"])[-1] / (Q_E * C * np.diff(table["time"])[-1])
    # A wake driven at a0 of 2 or 3 is about as strong as the cold wave-breaking field.
    wave_breaking = C * np.sqrt(density * M_E / EPSILON0)
    assert 0.5 < gradient / wave_breaking < 1.5
    # The wake focuses it too: in vacuum it would be diverging.
    assert len(beam["id"]) == 5000
    assert np.corrcoef(beam["position/x"], beam["momentum/x"])[0, 1] < 0


def test_foil_example_throws_protons_off_its_rear():
    result = run_shortened("foil_2d")
    protons, energy = result.last_dump().species["protons"], result.table("particle_energy")["total"][-1]
    fastest = protons["momentum/z"].argmax()
    cutoff = protons["momentum/z"][fastest] ** 2 / (2 * protons["mass"][fastest])
    # A sheath gives protons an energy of the order of the electrons' ponderomotive temperature.
    temperature = (np.sqrt(1 + 8**2 / 2) - 1) * M_E * C**2
    field = 8 * M_E * C**2 * 2 * np.pi / (Q_E * SHORTENED["foil_2d"]["wavelength"])
    pulse_energy = np.pi / 4 * EPSILON0 * C * field**2 * 2e-6 * 15e-15  # per metre along y
    assert protons["position/z"][fastest] > 1e-6
    assert 0.5 < cutoff / temperature < 10
    assert 0.1 < energy / pulse_energy < 1


def bench(*arguments):
    command = [sys.executable, ROOT / "tools/bench", "--program", PROGRAM, "--repeats", "1", *arguments]
    return subprocess.run(
        command, env=MPI_ENVIRONMENT | os.environ, capture_output=True, text=True, timeout=120
    )


def test_bench_reports_every_case():
    done = bench("--set", "my_constants.side=8", "[dwvlzbi]*", "co[ln][lf]*", "checkpoint")
    assert done.returncode == 0, done.stderr
    assert "dense: 512 cells, 16,384 particles, 20 steps" in done.stdout
    assert "vacuum: 512 cells, 0 particles, 150 steps" in done.stdout
    assert len(re.findall(r"whole step +[-\d.]+ +[\d.]+ +100%", done.stdout)) == 27
    assert done.stdout.count("unsorted, atomic") == 3
    assert "start-up" not in done.stdout
    assert done.stdout.count("  output  ") == len(re.findall(r"plain, synced +\d+", done.stdout)) == 2


def test_bench_reports_the_actions_of_a_shower():
    done = bench("--set", "transport.primaries=2", "calorimeter_1T", "converter_7mm")
    assert len(re.findall(r"primaries/s, \d+% of the lanes busy", done.stdout)) == 2, done.stderr
    assert re.search(r"move in a field +[\d.]+ +[\d.]+ +\d+%", done.stdout)


def test_bench_sweeps_a_key():
    done = bench("--set", "my_constants.side=8", "--sweep", "rapidity.precision=double,single", "warm_order1")
    excesses = dict(re.findall(r"(double|single) +[\d.]+ +(\d+)%", done.stdout))
    assert excesses.keys() == {"double", "single"}, done.stderr
    assert "0" in excesses.values()


def test_bench_on_two_ranks_counts_the_whole_grid():
    done = bench("--ranks", "2", "--set", "my_constants.side=16", "--set", "rapidity.patch_size=8", "warm_2d")
    assert "warm_2d: 256 cells, 8,192 particles" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["tepid"], "no case is called 'tepid'"),
        (["--threads", "0"], "not a whole number above 0"),
        (["--set", "algo.particle_shap=2", "dense"], "algo.particle_shap"),
    ],
)
def test_bench_explains_a_failure(arguments, complaint):
    done = bench(*arguments)
    assert done.returncode != 0
    assert complaint in done.stderr
