"""Gathers a case's checks. Its plain assertions become one check, with a plot of their margins."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

import harness
from nightly.results import Check, Plot

LEAST_SHOWN = 1e-6


def share_of_limit(operator: str, left: Any, right: Any) -> float | None:
    """For error < limit, value > least and value == approx(...), a figure that reaches 1 where it fails."""
    if operator == "==" and type(right).__name__.startswith("Approx"):
        relative = right.rel if right.rel is not None else 1e-6 if right.abs is None else 0
        expected = np.asarray(right.expected)
        allowed = np.maximum(relative * np.abs(expected), 1e-12 if right.abs is None else right.abs)
        left, right = np.abs(np.asarray(left) - expected), allowed
    elif operator in (">", ">="):
        left, right = right, left
    elif operator not in ("<", "<="):
        return None
    left, right = np.broadcast_arrays(left, right)
    if left.dtype.kind != "f" and right.dtype.kind != "f":  # counts have no margin
        return None
    judged = (right > 0) & (left >= 0)
    return float(np.max(left[judged] / right[judged])) if judged.any() else None


@dataclass
class Test:
    name: str
    outcome: str = "passed"
    share: float = 0.0
    backend: str = ""
    asserts: bool = False
    trial_checks: list[Check] | None = None  # None without the fixture `trial`


class Margins:
    """A plugin. With a hook for the assertions that pass, pytest shows it their comparisons too."""

    def __init__(self) -> None:
        self.tests: list[Test] = []
        self._pending: list[float] = []

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.tests.append(Test(nodeid.partition("::")[2]))
        self._pending = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> None:
        self.tests[-1].backend = harness.BACKEND
        if "trial" in item.funcargs:
            self.tests[-1].trial_checks = item.funcargs["trial"].checks

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        try:
            share = share_of_limit(op, left, right)
        except (TypeError, ValueError):  # not numbers
            return
        if share is not None:
            self._pending.append(share)

    def pytest_assertion_pass(self) -> None:
        if self.tests:
            self.tests[-1].asserts = True
        # An assertion may hold though a comparison in it does not.
        self._keep([share for share in self._pending if share <= 1])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            self.tests[-1].outcome = report.outcome
            self._keep(self._pending)

    def _keep(self, shares: list[float]) -> None:
        if self.tests:
            self.tests[-1].share = max([self.tests[-1].share, *shares])
        self._pending = []

    def checks(self) -> list[Check]:
        found = [check for test in self.tests for check in test.trial_checks or []]
        ran = [test for test in self.tests if test.outcome != "skipped"]
        if any(test.trial_checks is None or (test.asserts and not found) for test in ran):
            found.insert(0, summary(self.tests))
        return found


def margins(tests: list[Test]) -> Plot:
    plot = Plot("test", "share of its limit", log=True, limits=[1])
    groups: dict[str, list[tuple[int, float]]] = {
        "passed": [],
        f"exact, or below {LEAST_SHOWN}": [],
        "failed": [],
    }
    within, exact, failed = groups.values()
    for number, test in enumerate(tests, 1):
        if test.outcome == "failed":
            failed.append((number, max(1, test.share)))
        elif test.outcome == "passed":
            (within if test.share > LEAST_SHOWN else exact).append((number, max(LEAST_SHOWN, test.share)))
    for label, points in groups.items():
        x, y = np.reshape(points, (-1, 2)).T
        plot.add(label, x, y, "failures" if label == "failed" else "points")
    return plot


def summary(tests: list[Test]) -> Check:
    outcomes = [test.outcome for test in tests]
    finding = f"{outcomes.count('passed')} of {len(tests)} tests passed"
    if "skipped" in outcomes:
        finding += f", and {outcomes.count('skipped')} were skipped"
    if "failed" in outcomes:
        finding += f"; the first to fail is {tests[outcomes.index('failed')].name}"
    title = "Back end " + " and ".join(sorted({test.backend for test in tests} - {""}))
    details = "".join(
        f"{n:4} {t.outcome:8}{t.backend:5}{t.share:9.2g}  {t.name}\n" for n, t in enumerate(tests, 1)
    )
    return Check(title, "failed" not in outcomes, finding, margins(tests), details)
