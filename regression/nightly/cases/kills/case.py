"""A run that is killed at 100 random moments finishes under --resume with the output of an unbroken one."""

import os

import harness
from nightly import ROOT
from nightly.case import Case
from nightly.common.pytests import check_tests
from nightly.trial import Trial


def check(trial: Trial) -> None:
    os.environ["RAPIDITY_KILLS"] = "100"
    harness.LAUNCHER, harness.BACKEND = None, "cpu"  # it can kill only ranks that are its own children
    check_tests(trial, "100 kills", [ROOT / "regression/faults/test_kills.py"], "-rP")


CASES = [Case(check, "medium", minutes=20)]
