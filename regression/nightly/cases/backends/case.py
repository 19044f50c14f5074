"""The GPU agrees with the CPU to round-off: a file of the parity tests."""

from functools import partial
from pathlib import Path

from nightly import ROOT
from nightly.case import Case
from nightly.common.pytests import check_tests
from nightly.trial import Trial


def check(file: Path, trial: Trial) -> None:
    check_tests(trial, file.name, [file])


CASES = [
    Case(partial(check, file), "small", minutes=20, variant=file.stem.removeprefix("test_"), needs_gpu=True)
    for file in sorted(ROOT.glob("regression/simt/test_parity*.py"))
]
