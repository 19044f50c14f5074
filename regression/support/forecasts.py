"""Reads what --check prints."""

import re

from harness import run

# Runs its arguments and prints their peak memory. A child starts with its parent's peak, so this is small.
MEASURE = (
    "import os, sys; _, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
    "print('peak', 1024 * used.ru_maxrss); sys.exit(status != 0)"
)
UNITS = {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "PB": 1e15}


def check(text, *arguments):
    return run(text, "--check", *arguments).output


def amount(printed, label):
    """The bytes that follow a label."""
    number, unit = re.search(rf"{label} (?:perhaps )?(\S+) (\w+)", printed).groups()
    return float(number) * UNITS[unit]
