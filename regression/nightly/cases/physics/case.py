"""A file of regression/physics: the program against theory."""

from functools import partial
from pathlib import Path

import harness
from nightly import ROOT
from nightly.case import Case
from nightly.common.pytests import check_tests
from nightly.trial import Trial

# The other files also compare runs bit for bit, which only the CPU promises.
ON_ANY_BACKEND = ("examples", "filter", "gauss_law", "orbits", "plasma_waves", "vacuum", "weibel")


def check(file: Path, trial: Trial) -> None:
    if file.stem.removeprefix("test_") not in ON_ANY_BACKEND:
        harness.BACKEND = "cpu"
    check_tests(trial, f"{file.name}, back end {harness.BACKEND}", [file])


CASES = [
    Case(partial(check, file), "small", minutes=10, variant=file.stem.removeprefix("test_"))
    for file in sorted(ROOT.glob("regression/physics/test_*.py"))
]
