"""tools/same-results passes a program against itself, and names what another one changes."""

import os
import shlex
import subprocess
import sys

import pytest

from harness import PROGRAM, ROOT

# Runs the program, and then moves one value of its last dump by one unit in the last place.
NUDGE = """
import glob, h5py, numpy
with h5py.File(max(glob.glob("diags/diag/*.h5")), "r+") as file:
    field = file["data/12/fields/E/z"]
    field[3] = numpy.nextafter(field[3], 0)
"""


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same-results")

    def with_script(script):
        new = folder / "new"
        new.write_text(f"#!/bin/sh\n{script}\n")
        new.chmod(0o755)
        command = [
            ROOT / "tools/same-results",
            PROGRAM,
            new,
            "--quick",
            "cleaning",
            "--cache",
            folder / "old",
        ]
        environment = os.environ | {"PYTHON": sys.executable, "TMPDIR": str(folder)}
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        return result.returncode, result.stdout + result.stderr

    return with_script


def test_a_program_agrees_with_itself(compare):
    code, printed = compare(f'exec {PROGRAM} "$@"')
    assert code == 0
    assert "Results differ for 0 of 1 decks" in printed


@pytest.mark.parametrize(("stage", "condition"), [("run", "[ -d diags ]"), ("restart", "[ -d start ]")])
def test_a_last_bit_is_found_and_measured(compare, stage, condition):
    nudge = f"{sys.executable} -c {shlex.quote(NUDGE)}"
    code, printed = compare(f'{PROGRAM} "$@" || exit\nif {condition}; then {nudge}; fi')
    assert code == 1
    assert f"in the {stage}, 1 of " in printed
    size = printed.partition("openpmd_000012.h5 /data/12/fields/E/z differs by ")[2].split()[0]
    assert 0 < float(size) < 3e-16


def test_a_change_of_the_keys_fails(compare):
    code, printed = compare(f'[ "$1" = --keys ] && echo "a new key"\nexec {PROGRAM} "$@"')
    assert code == 1
    assert "FAIL --keys\n     +a new key" in printed
