"""tools/gpu-check, with the interpreter's program as the GPU and stand-ins for NVIDIA's tools."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT

SMALL = ("--", "--threads", "1", "--set", "my_constants.side=8", "--set", "max_step=2", "warm_order1")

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


class Checker:
    def __init__(self, folder):
        self.folder, self.program = folder, PROGRAM

    def install(self, name, script):
        (self.folder / name).write_text(script)
        (self.folder / name).chmod(0o755)
        return self.folder / name

    def intercept(self, pattern, action):
        """Makes the program do `action` first, if its arguments match the shell's `pattern`."""
        script = f'#!/bin/sh\ncase "$*" in {pattern}) {action} ;; esac\nexec "{PROGRAM}" "$@"\n'
        self.program = self.install("program", script)

    def start(self, parts, *words, **variables):
        tools = {
            "PATH": f"{self.folder}:{os.environ['PATH']}",
            "PYTHON": sys.executable,
            "TMPDIR": str(self.folder),
        }
        return subprocess.Popen(
            [ROOT / "tools/gpu-check", "--program", self.program, "--only", parts, "--output", "out", *words],
            cwd=self.folder,
            env=os.environ | MPI_ENVIRONMENT | tools | {"CUDA_HOME": str(self.folder)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *words, code=0, **variables):
        with self.start(*words, **variables) as process:
            output = process.communicate()[0]
        assert process.returncode == code, output
        return self.summary()

    def summary(self):
        return (self.folder / "out/summary.txt").read_text()


@pytest.fixture
def checker(tmp_path):
    return Checker(tmp_path)


def test_only_plasmas_are_timed_with_the_plain_kernels_too(checker):
    summary = checker.run("bench", *SMALL, "z4c_order4")
    assert summary.startswith("PASSED: 3 of 3 checks passed\n")
    assert "none of the times here is a GPU's" in summary
    assert re.findall(r"(?m)^(\w+): 512 cells", summary) == ["warm_order1", "z4c_order4", "warm_order1"]


def test_the_sweep_times_every_choice(checker):
    tried = re.findall(r"(?m)^  (\w+) +[\d.]+ +\d+%$", checker.run("sweep", *SMALL))
    assert tried == ["32", "64", "128", "256"]


def test_throughputs_are_averaged_over_time(checker):
    checker.install("ncu", PROFILER)
    table = r"push<3, \(rp_gather\)0> +2 +6.0 +75% +50 +50 +50\n +evict +1 +4.0 +25% +10"
    assert re.search(table, checker.run("nsight", *SMALL))


def test_a_profiler_that_is_denied_the_counters_gives_no_pass(checker):
    checker.install("ncu", DENIED)
    assert re.match(
        r"(?s)INCOMPLETE.*not possible here.*ERR_NVGPUCTRPERM", checker.run("nsight", *SMALL, code=3)
    )


def test_a_case_that_does_not_fit_is_skipped_and_the_next_is_timed():
    words = ["--backend=cuda", "--repeats=1", "--set=max_step=2", "--set=my_constants.side=16"]
    command = [sys.executable, ROOT / "tools/bench", "--program", PROGRAM, *words]
    done = subprocess.run(
        [*command, "dense", "vacuum"],
        env=os.environ | MPI_ENVIRONMENT | {"PTX_MEMORY": "8000000"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert re.search(r"\ndense: skipped: too large for memory.*\n\nvacuum: 4,096 cells", done.stdout)


def test_a_failure_decides_the_verdict_and_later_checks_still_run(checker):
    checker.intercept("*warm_3d*", "echo 'rapidity: error: planted'; exit 1")
    summary = checker.run("bench", *SMALL, "z4c_order4", code=1)
    assert summary.startswith("FAILED: 2 of 3 checks failed\n")
    assert re.search(r"(?s)bench warm_order1: FAILED after \d+ s: planted\n.*z4c_order4: 512 cells", summary)


def test_a_lack_of_cufft_is_said_and_is_no_pass(checker):
    checker.intercept(
        "*psatd*", "echo 'this solver needs cuFFT on a GPU: libcufft.so.11: no such file'; exit 1"
    )
    summary = checker.run("bench", *SMALL[:-1], "vacuum_psatd", code=3)
    assert "cuFFT: not found" in summary
    assert "bench: 2 not possible here" in summary


def test_the_cufft_of_another_toolkit_is_tried(checker):
    (checker.folder / "lib64").mkdir()
    (checker.folder / "lib64/libcufft.so.12").touch()
    lacking = "{ echo 'needs cuFFT on a GPU: libcufft.so.11'; exit 1; }"
    checker.intercept("*psatd*", f'test -e "${{LD_LIBRARY_PATH%%:*}}/libcufft.so.11" || {lacking}')
    assert "lib64/libcufft.so.12" in checker.run("bench", *SMALL[:-1], "vacuum_psatd")


def test_without_a_gpu_nothing_passes(checker):
    assert re.match(
        r"INCOMPLETE: no check has run\n.*cannot use a GPU", checker.run("parity", code=2, PTX_GPUS="0")
    )


def test_the_summary_shows_overrides_from_the_environment(checker):
    summary = checker.run("bench", *SMALL, RAPIDITY_OPTIONS="rapidity.gpu_aware_mpi=0")
    assert "RAPIDITY_OPTIONS: rapidity.gpu_aware_mpi=0" in summary


def test_a_program_that_dies_in_silence_is_named(checker):
    checker.intercept("*", "exit 9")
    assert "printed nothing, and exited with code 9" in checker.run("parity", code=2)


def test_what_the_time_does_not_reach_is_not_a_pass(checker):
    summary = checker.run("wakefield,parity", "--minutes", "0.01", code=3)
    assert re.match(r"INCOMPLETE: 0 of \d{3} comparisons with the CPU passed\n", summary)
    assert re.search(r"(?m)^wakefield .*: not run\nparity ", summary)


@pytest.mark.parametrize(
    ("number", "state"), [(signal.SIGTERM, "cut short"), (signal.SIGKILL, "started, without a result")]
)
def test_a_signal_loses_no_result(checker, number, state):
    note = checker.folder / "hanging"
    checker.intercept("*plain*", f"echo $$ >{note}.part; mv {note}.part {note}; exec sleep 600")
    with checker.start("bench", *SMALL) as process:
        while not note.exists():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.05)
        process.send_signal(number)
        process.communicate()
    hanging = int(note.read_text())
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        is_alive = b"sleep" in Path(f"/proc/{hanging}/cmdline").read_bytes()
        if is_alive:
            os.kill(hanging, signal.SIGKILL)
        assert is_alive == (number == signal.SIGKILL)
    assert checker.summary().startswith("INCOMPLETE: 1 of 2 checks passed\n")
    assert f"particle_kernels=plain: {state}" in checker.summary()
    assert "warm_order1: 512 cells" in checker.summary()


def test_the_sanitizer_wraps_the_gpu_runs_and_its_findings_fail_them(checker):
    checker.install("compute-sanitizer", '#!/bin/sh\necho "Invalid read in $2"\nexit 66\n')
    with checker.start("sanitizer", "--jobs", "1") as process:
        assert any("FAILED" in line for line in process.stdout)
        process.terminate()
        process.communicate()
    assert process.returncode == 1
    assert "Invalid read in memcheck" in (checker.folder / "out/sanitizer.log").read_text()
