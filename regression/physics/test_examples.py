"""The decks under inputs/ run to their end, and do what their comments say."""

import functools
import os
import re
import subprocess
import sys

import numpy as np
import pytest

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT, run

EXAMPLES = ROOT / "inputs/plasma"


@functools.cache
def energies(name):
    result = run(EXAMPLES / name)
    status = result.status()
    assert status["state"] == "finished"
    assert result.last_dump().step == status["steps"]
    return result.table("field_energy"), result.table("particle_energy")["total"]


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.iterdir()))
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


def bench(*arguments):
    command = [sys.executable, ROOT / "tools/bench", "--program", PROGRAM, "--repeats", "1", *arguments]
    return subprocess.run(
        command, env=MPI_ENVIRONMENT | os.environ, capture_output=True, text=True, timeout=120
    )


def test_bench_reports_every_case():
    done = bench("--set", "my_constants.side=8")
    assert done.returncode == 0, done.stderr
    assert "dense: 512 cells, 16,384 particles, 20 steps" in done.stdout
    assert "vacuum: 512 cells, 0 particles, 150 steps" in done.stdout
    assert len(re.findall(r"whole step +[-\d.]+ +[\d.]+ +100%", done.stdout)) == 7
    assert "start-up" not in done.stdout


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
