"""Keeps junit.xml and index.html current."""

import re
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest
from _pytest.junitxml import LogXML

from nightly.page import Page
from nightly.results import Result
from nightly.text import printable


class Failure(str):
    """The text of a failure, with the one-line message where pytest looks for it."""

    reprcrash: SimpleNamespace


def as_report(result: Result) -> pytest.TestReport:
    outcome: Any = ("", 0, result.reason) if result.state == "skipped" else None
    if result.state == "failed":
        details = [check.details for check in result.checks if not check.passed]
        outcome = Failure("\n".join([f"Rerun with: {result.rerun}", *details, result.log]))
        outcome.reprcrash = SimpleNamespace(message=printable(result.reason))
    findings = "".join(f"{check.title}: {check.finding}\n" for check in result.checks)
    return pytest.TestReport(
        f"{result.name.partition('.')[0]}::{printable(result.name)}",
        ("", None, ""),
        {},
        result.state,
        outcome,
        "call",
        [("Captured stdout", findings)],
        result.seconds,
    )


def write_junit(path: Path, results: list[Result], facts: dict[str, str]) -> None:
    """Calls the writer behind --junitxml, since that option writes nothing if the session is killed."""
    xml = LogXML(path, None, "rapidity-nightly", logging="system-out", family="xunit2")
    xml.pytest_sessionstart()
    for name, value in facts.items():
        xml.add_global_property(name, value)
    for report in map(as_report, results):
        xml.pytest_runtest_logreport(report)
        if not report.skipped:
            xml.node_reporter(report).write_captured_output(report)
    xml.pytest_sessionfinish()
    # The first time in the file is the suite's, for which the writer has taken that of its own work.
    total = f' time="{sum(result.seconds for result in results):.3f}"'
    path.write_bytes(re.sub(rb' time="[^"]*"', total.encode(), path.read_bytes(), count=1))


class Reports:
    """A case counts as failed until it has run, so that a suite that is killed never looks like a pass."""

    def __init__(self, folder: Path, results: list[Result]) -> None:
        self.folder, self.results = folder, {result.name: result for result in results}
        self.facts = {"Started": time.strftime("%Y-%m-%d %H:%M:%S %Z")}
        self.page = Page()
        self.write()

    def add(self, result: Result) -> None:
        self.results[result.name] = result
        print(
            printable(f"{result.state:8}{result.name:36} {result.seconds:8.1f} s  {result.reason}".rstrip())
        )
        if result.state == "failed":
            print(printable(f"        see {self.folder / result.name}\n        rerun: {result.rerun}"))
        self.write()

    def write(self) -> None:
        results, draft = list(self.results.values()), self.folder / ".draft"
        write_junit(draft, results, self.facts)
        draft.replace(self.folder / "junit.xml")
        draft.write_text(self.page.html(results, self.facts), encoding="utf-8")
        draft.replace(self.folder / "index.html")
