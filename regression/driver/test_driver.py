"""The command line, the schedule, the log and the status, with the real plasma mode."""

import contextlib
import os
import platform
import pty
import re
import subprocess

import pytest

import harness
import probe

DECK = """
max_step = 20
geometry.dims = 1
amr.n_cell = 16
geometry.prob_lo = 0
geometry.prob_hi = 16
boundary.field_lo = periodic
boundary.field_hi = periodic
warpx.const_dt = 1e-9
algo.particle_shape = 1
particles.species_names = electrons
electrons.species_type = electron
electrons.injection_style = NUniformPerCell
electrons.num_particles_per_cell_each_dim = 3
electrons.profile = constant
electrons.density = 1e6
electrons.momentum_distribution_type = at_rest
diagnostics.diags_names = diag
diag.diag_type = Full
diag.format = openpmd
diag.intervals = 8
warpx.reduced_diags_names = energy
energy.type = FieldEnergy
energy.intervals = 10
"""
BROKEN_MPI = {"OMPI_MCA_pml": "none_such"}


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--help", r"^Usage: .*rapidity DECK \[key=value \.\.\.\]"),
        ("--version", r"^Rapidity \d+\.\d+\.\d+\nCommit: "),
        ("--keys", r"(?s)`rapidity\.backend`.*`amr\.n_cell`"),
        (
            "--check",
            r"(?s)Steps: +20 of 1e-09 s, to 2e-08 s\n.*diags/diag, every 8 steps, at the end\n.*valid",
        ),
    ],
)
def test_questions_need_no_mpi_and_write_nothing(option, expected):
    result = harness.run(DECK, option, environment=BROKEN_MPI)
    assert re.search(expected, result.output), result.output
    assert probe.names_in(result.folder) == ["deck"]


def test_one_rank_answers():
    assert harness.run(DECK, "--check", ranks=3).output.count("The deck is valid.") == 1


@pytest.mark.parametrize(
    ("deck", "arguments", "reason"),
    [
        (None, [], "no deck given"),
        (None, ["--check"], "no deck given"),
        (None, ["absent"], "absent"),
        (DECK, ["--chek"], "unknown option --chek"),
        (DECK, ["rapidity.mode=relativty"], "did you mean relativity"),
        (DECK, ["--check", "rapidity.backend=gpu"], "rapidity.backend"),
        (DECK, ["--check", "diag.file_prefix=deck/dumps"], "cannot write diag to deck/dumps"),
    ],
    ids=range(7),
)
def test_bad_command(deck, arguments, reason):
    assert reason in harness.refused(deck, *arguments)


@pytest.mark.parametrize(
    ("overrides", "dumps", "rows"),
    [
        ([], [0, 8, 16, 20], [0, 10, 20]),
        (["max_step=0"], [0], [0]),
        (["max_step=16", "diag.intervals=3:9:3,16:"], [3, 6, 9, 16], [0, 10]),
        (["diag.intervals=0", "stop_time=10.0005e-9"], [10], [0, 10]),
        (["diag.intervals=0", "stop_time=10.002e-9"], [11], [0, 10]),
    ],
)
def test_schedule(overrides, dumps, rows):
    result = harness.run(DECK, *overrides)
    assert [dump.step for dump in result.dumps()] == dumps
    assert list(result.table("energy")["step"]) == rows
    assert result.status()["step"] == result.status()["steps"] == dumps[-1]


def test_status_and_log():
    result = harness.run(DECK, "rapidity.backend=cpu", "rapidity.patch_size=8", ranks=3, threads=2)
    time = 0.0
    for _ in range(20):
        time += 1e-9
    expected = {"state": "finished", "step": 20, "time": time, "backend": "cpu", "ranks": 3, "threads": 2}
    expected |= {"cells": 16, "particles": 48, "particle_steps": 960}
    status = result.status()
    assert {name: status[name] for name in expected} == expected
    assert "error" not in status
    assert re.match(r"Rapidity \S+\nBack end: +cpu.*\nRanks: +3, with 2 threads each\n", result.output)
    assert "16 cells in 2 patches, 48 particles" in result.output
    assert re.search(r"1 of the 3 ranks will be idle.*rapidity\.patch_size", result.output)
    assert "\r" not in result.output
    assert re.findall(r"%  step (\d+) of 20, .* left\n", result.output) == [str(n) for n in range(2, 21, 2)]
    stepping = sum(
        seconds for stage, seconds in status["seconds"].items() if stage not in ("start-up", "output")
    )
    costs = re.search(r"\nall steps +\S+ +\S+% +(\S+) +(\S+)\n", result.output).groups()
    assert list(map(float, costs)) == pytest.approx([1e9 * stepping / 960, 1e9 * stepping / 320], abs=0.1)
    assert all(f"\n{stage} " in result.output for stage in ["start-up", "output", *status["seconds"]])


def test_quiet_log_drops_only_the_progress():
    def first_words(*overrides):
        lines = harness.run(DECK, *overrides).output.splitlines()
        return [line.split()[0] for line in lines if line]

    assert first_words("warpx.verbose=0") == [word for word in first_words() if not word.endswith("%")]


@pytest.mark.parametrize("launcher", [[], ["mpirun", "--oversubscribe", "-n", "2"]], ids=["alone", "mpirun"])
def test_terminal_gets_a_bar_unless_mpirun_provides_it(tmp_path, launcher):
    (tmp_path / "deck").write_text(DECK)
    screen, terminal = pty.openpty()
    environment = harness.MPI_ENVIRONMENT | os.environ | {"TERM": "xterm"}
    command = [*launcher, harness.PROGRAM, "deck"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, stdout=terminal):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # reading fails once the program has closed the terminal
            while part := os.read(screen, 4096):
                shown += part
    os.close(screen)
    bar = rb"\r\[#{16}\] 100%  step 20 of 20, 0:00:00 left\x1b\[K\r+\nFinished"
    line = rb"\n100%  step 20 of 20, time .* elapsed, 0:00:00 left\r+\nFinished"
    assert re.search(line if launcher else bar, shown), shown


LACKING = r"built for a CPU with \w+, which this one lacks.*RAPIDITY_ARCH"


def test_cpu_that_cannot_run_the_program(tmp_path):
    """The program records each extension as its macro's name, or as 1. No x86 CPU has both of these."""
    content, copy = harness.PROGRAM.read_bytes(), tmp_path / "rapidity"
    for macro in b"__FMA4__\0", b"__GFNI__\0":
        content = content.replace(macro, b"1".ljust(len(macro), b"\0"))
    copy.write_bytes(content)
    copy.chmod(0o755)
    is_x86 = platform.machine() == "x86_64"
    result = harness.run(None, "--version", program=copy, code=int(is_x86))
    assert re.search(LACKING if is_x86 else "Commit:", result.output)


def test_no_tuned_code_runs_before_the_check_of_the_cpu():
    """Valgrind's CPU lacks AVX-512, so a build for it must end with the message, and not with SIGILL."""
    result = harness.run(
        None, "-q", "--tool=none", harness.PROGRAM, "--version", program="valgrind", code=None
    )
    assert re.search({0: "Commit:", 1: LACKING}[result.code], result.output)


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_plasma_dump_conforms(dims):
    lists = {"amr.n_cell": 16, "geometry.prob_lo": 0, "geometry.prob_hi": 16}
    lists |= {"boundary.field_lo": "pec", "boundary.field_hi": "pec"}
    lists |= {"electrons.num_particles_per_cell_each_dim": 1}
    overrides = [f"{key}={f'{value} ' * dims}" for key, value in lists.items()]
    overrides += ["diag.fields_to_plot=Ez Bx jy rho rho_electrons divE part_per_cell", "authors=Some One"]
    result = harness.run(DECK, f"geometry.dims={dims}", "max_step=1", *overrides)
    probe.assert_conforms(result.dump_paths()[-1])
