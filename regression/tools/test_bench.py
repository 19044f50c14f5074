"""tools/bench reports every case, and explains a failure."""

import json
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


def test_bench_times_every_whole_run(tmp_path):
    done = bench("--whole", "--set", "max_step=2", "--json", tmp_path / "runs.json")
    assert done.returncode == 0, done.stderr
    runs = json.loads((tmp_path / "runs.json").read_text())
    assert sorted(runs) == sorted(path.name for path in (ROOT / "inputs/bench/runs").iterdir())
    for name, run in runs.items():
        assert run["steps"] == 2
        assert re.search(rf"{name} +{run['seconds']:.3f} +{run['peak_mib']:.0f}\n", done.stdout)


def test_bench_races_a_whole_run_against_the_warpx_of_its_dimension(tmp_path):
    stand_in = tmp_path / "warpx.1d"
    stand_in.write_text(f'#!/bin/sh\necho "$OMP_NUM_THREADS $*" > {tmp_path}/called\nsleep 0.2\n')
    stand_in.chmod(0o755)
    options = ("--threads", "2", "--set", "max_step=2", "--warpx", tmp_path, "--json", tmp_path / "runs.json")
    done = bench("--whole", "tiny*", *options)
    assert (tmp_path / "called").read_text() == f"2 {ROOT}/inputs/bench/runs/tiny_1d max_step=2\n", (
        done.stderr
    )
    run = json.loads((tmp_path / "runs.json").read_text())["tiny_1d"]
    assert run["warpx_seconds"] >= 0.2
    assert f"worst {run['warpx_seconds'] / run['seconds']:.1f}" in done.stdout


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
        (["--whole", "dense"], "no case is called 'dense'"),
        (["--whole", "--mode", "plasma"], "neither --sweep nor --mode"),
        (["--threads", "0"], "not a whole number above 0"),
        (["--set", "algo.particle_shap=2", "dense"], "algo.particle_shap"),
    ],
)
def test_bench_explains_a_failure(arguments, complaint):
    done = bench(*arguments)
    assert done.returncode != 0
    assert complaint in done.stderr
