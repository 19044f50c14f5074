"""The comparison of tools/toolchain notices a build that gives other numbers. Nothing is installed here."""

import os
import subprocess
import sys

import numpy as np
import pytest

from harness import PROGRAM, ROOT
from toolchains.building import ToolchainError, verify
from toolchains.matrix import MATRIX
from toolchains.runs import DECKS, Program, compare, largest_difference, numbers, run


def tool(*words):
    environment = os.environ | {"PYTHON": sys.executable}
    return subprocess.run([ROOT / "tools/toolchain", *words], env=environment, capture_output=True, text=True)


def test_the_manual_lists_every_toolchain():
    names = [line.split()[0] for line in tool("--list").stdout.splitlines()]
    assert names == list(MATRIX)
    manual = (ROOT / "docs/building.md").read_text()
    assert not [name for name in names if f"\n| `{name}` |" not in manual]


@pytest.mark.parametrize("words", [["gcc3"], ["clang", "--only-cuda"], ["gcc12", "--reference=none"], []])
def test_a_wrong_command_line_is_refused(words):
    assert tool(*words).returncode == 2


def test_a_slightly_different_plasma_fails_in_every_way_of_running(tmp_path):
    other = tmp_path / "other"
    other.write_text(f'#!/bin/sh\nexec "{PROGRAM}" "$@" electrons.ux_th=0.1000001\n')
    other.chmod(0o755)
    found = compare(Program(other), Program(PROGRAM), "electromagnetic", tmp_path)
    assert len(found) == 3
    assert all(DECKS["electromagnetic"].tolerance < difference < 1e-4 for difference, _ in found.values())


@pytest.mark.parametrize("name", DECKS)
def test_each_deck_gives_numbers(tmp_path, name):
    found = numbers(run(Program(PROGRAM), DECKS[name], tmp_path, 1), DECKS[name])
    assert any(values.size > 100 and values.any() for values in found.values())
    assert largest_difference(found, found)[0] == 0


@pytest.mark.parametrize("ours", [{}, {"E": [1.0]}, {"E": [1.0, np.nan]}, {"E": [1.0, 2.0], "B": [0.0]}])
def test_gaps_and_nans_are_differences(ours):
    ours = {name: np.array(values) for name, values in ours.items()}
    assert largest_difference(ours, {"E": np.array([1.0, 2.0])})[0] == np.inf


def test_a_build_with_other_parts_is_not_taken_for_the_toolchain():
    with pytest.raises(ToolchainError, match="no sign of"):
        verify("clang", PROGRAM.parent)
