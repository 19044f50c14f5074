"""tools/bench reports every case, and explains a failure."""

import os
import re
import subprocess
import sys

import pytest

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT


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
