"""A file of regression/physics: the program against theory."""

from functools import partial
from pathlib import Path

from nightly import ROOT
from nightly.case import Case
from nightly.common.pytests import check_tests
from nightly.trial import Trial


def check(file: Path, trial: Trial) -> None:
    check_tests(trial, file.name, [file])


CASES = [
    Case(partial(check, file), "small", minutes=10, variant=file.stem.removeprefix("test_"))
    for file in sorted(ROOT.glob("regression/physics/test_*.py"))
]
