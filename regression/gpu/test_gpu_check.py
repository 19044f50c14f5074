"""The parts of tools/gpu-check that tune a GPU, with the interpreter's program and a stand-in for Nsight Compute."""

import os
import re
import subprocess
import sys

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT

SMALL = ("--set", "my_constants.side=8", "--set", "max_step=2", "warm_order1")

# Writes two launches of one kernel and one of another, and runs what follows its options.
PROFILER = """#!/usr/bin/env python3
import os, sys
options = dict(zip(sys.argv, sys.argv[1:]))
launches = [("void <unnamed>::push<3, (rp_gather)0>(rp_store)", "3,000", 80), ("evict(int)", "4,000", 10)]
launches.append((launches[0][0], "9,000", 40))
with open(options["--log-file"], "w") as log:
    print('==PROF== Connected', '"ID","Kernel Name","Metric Name","Metric Value"', sep="\\n", file=log)
    for number, (kernel, time, share) in enumerate(launches):
        for metric in options["--metrics"].split(","):
            print(f'"{number}","{kernel}","{metric}","{time if "time" in metric else share}"', file=log)
program = sys.argv[sys.argv.index("--launch-count") + 2 :]
os.execv(program[0], program)
"""

DENIED = """#!/bin/sh
while [ "$1" != --log-file ]; do shift; done
echo '==ERROR== ERR_NVGPUCTRPERM' >"$2"
exit 1
"""


def check(part, *cases, **variables):
    return subprocess.run(
        [ROOT / "tools/gpu-check", "--program", PROGRAM, "--only", part, "--", *SMALL, *cases],
        env=os.environ | MPI_ENVIRONMENT | {"PYTHON": sys.executable} | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def with_profiler(folder, script):
    (folder / "ncu").write_text(script)
    (folder / "ncu").chmod(0o755)
    return check("nsight", PATH=f"{folder}:{os.environ['PATH']}")


def test_only_plasmas_are_timed_with_the_plain_kernels_too():
    done = check("bench", "z4c_order4")
    assert done.returncode == 0, done.stderr
    assert re.findall(r"(?m)^(\w+): 512 cells", done.stdout) == ["warm_order1", "z4c_order4", "warm_order1"]


def test_the_sweep_times_every_choice():
    done = check("sweep")
    assert done.returncode == 0, done.stderr
    tried = re.findall(r"(?m)^  (\w+) +[\d.]+ +\d+%$", done.stdout)
    assert tried == ["32", "64", "128", "256", "rows", "components", "points", "plain", "streaming"]


def test_throughputs_are_averaged_over_time(tmp_path):
    done = with_profiler(tmp_path, PROFILER)
    assert done.returncode == 0, done.stderr
    assert re.search(
        r"push<3, \(rp_gather\)0> +2 +6.0 +75% +50 +50 +50\n +evict +1 +4.0 +25% +10", done.stdout
    )


def test_a_profiler_that_is_denied_the_counters_fails_the_part(tmp_path):
    done = with_profiler(tmp_path, DENIED)
    assert done.returncode == 1
    assert "ERR_NVGPUCTRPERM" in done.stderr
