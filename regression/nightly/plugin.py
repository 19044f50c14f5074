"""The pytest plugin that runs the tests case by case, each with its folder and its time limit."""

import argparse
import contextlib
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

import harness
from nightly.arguments import rerun_command, settings_from
from nightly.machine import probe
from nightly.margins import Margins
from nightly.processes import end_descendants
from nightly.reports import Reports
from nightly.results import Result
from nightly.selection import Entry, group, select

LOG_TAIL = 20_000  # characters that go into the reports


@contextlib.contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Sends all output to folder/log, and afterwards leaves no process or changed variable behind."""
    console, errors, before = os.dup(1), os.dup(2), Path.cwd()
    # Other nodes cannot see this one's /tmp.
    temporary = mock.patch.object(tempfile, "tempdir", str(folder / "work"))
    (folder / "work").mkdir(parents=True)
    with (folder / "log").open("a") as log, mock.patch.dict(os.environ), temporary:
        try:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            os.chdir(folder)
            yield
        finally:
            end_descendants()
            os.chdir(before)
            for saved, number in (console, 1), (errors, 2):
                os.dup2(saved, number)
                os.close(saved)


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    crash = getattr(report.longrepr, "reprcrash", None)
    text = crash.message if crash else report.longreprtext.splitlines()[-1].removeprefix("E ").strip()
    return text.partition("\n")[0].removeprefix("Failed: ").rstrip(":")


class Suite:
    __name__ = "nightly"  # by which the fixtures find it

    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.settings, self.margins = args, settings_from(args), Margins()
        self.reports: Reports | None = None
        self.listed: list[Entry] = []
        self.error = ""  # of the command line
        self.work, self.deadline = Path(), 0.0  # of the current case
        self._unloaded: dict[Path, pytest.CollectReport] = {}
        self._outcomes: list[pytest.TestReport | pytest.CollectReport] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if not report.passed:
            self._unloaded[collector.path] = report
        return report

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            entries = select(group(session.items, self._unloaded), self.args)
        except (LookupError, ValueError) as error:
            self.error = str(error)
            return True
        if self.args.list:
            self.listed = entries
            return True
        unrun = [Result(entry.name, entry.size, entry.summary, "failed", "not run") for entry in entries]
        try:
            self.args.output.mkdir(parents=True, exist_ok=True)
            self.reports = Reports(self.args.output, unrun)
        except OSError as error:
            self.error = f"cannot write to {self.args.output}: {error.strerror}; give another --output"
            return True
        if self.start(self.reports, rerun_command(self.args, entries[0].name)):
            for entry in entries:
                self.reports.add(replace(self.run(entry), rerun=rerun_command(self.args, entry.name)))
        return True

    def start(self, reports: Reports, rerun: str) -> bool:
        """Learns from a first run what the nodes have. Returns whether that run succeeded."""
        try:
            self.settings = settings = probe(self.settings, self.args.output / "start-up")
        except (AssertionError, OSError) as error:
            reason, _, log = str(error).partition("\n")
            summary = "The program starts."
            reports.add(Result("start-up", "small", summary, "failed", reason, log=log, rerun=rerun))
            print(log)
            return False
        harness.BACKEND = os.environ["RAPIDITY_BACKEND"] = settings.backend
        reports.facts |= {
            "Program": f"{settings.program}\n{settings.version}",
            "Node": settings.node_type,
            "Back end": f"{settings.backend}; ranks: {settings.ranks}, threads: {settings.threads}",
            "Launcher": settings.launcher or "mpirun",
            "Seed": str(settings.seed),
        }
        print(f"{settings.node_type}; back end {settings.backend}; seed {settings.seed}")
        if options := os.environ.get("RAPIDITY_OPTIONS"):
            reports.facts["RAPIDITY_OPTIONS"] = options
            print(f"Every run has RAPIDITY_OPTIONS: {options}")
        return True

    def run(self, entry: Entry) -> Result:
        result = Result(entry.name, entry.size, entry.summary, "passed")
        if "gpu" in entry.marks and self.settings.backend != "cuda":
            return replace(result, state="skipped", reason="needs a GPU")
        folder, start = self.args.output / entry.name, time.monotonic()
        limit = 60 * entry.minutes * self.args.time_factor
        self.work, self.deadline, self._outcomes = folder / "work", start + limit, []
        self.margins.tests.clear()
        with working_in(folder):
            if entry.report:
                self.pytest_runtest_logreport(entry.report)
            for test, following in zip(entry.tests, [*entry.tests[1:], None], strict=False):
                test.add_marker(pytest.mark.timeout(max(self.deadline - time.monotonic(), 1)), append=False)
                test.config.hook.pytest_runtest_protocol(item=test, nextitem=following)
        result.seconds = time.monotonic() - start
        result.checks = self.margins.checks()
        self.judge(result, limit)
        if (shared := self.args.output / ".tmp").exists():  # holds the tests' tmp_path
            shared.rename(self.work / "pytest")
            shared.mkdir()
        if result.state == "failed":
            result.log = (folder / "log").read_text(errors="replace")[-LOG_TAIL:]
        else:
            shutil.rmtree(self.work, ignore_errors=True)
        return result

    def judge(self, result: Result, limit: float) -> None:
        failures = [report for report in self._outcomes if report.failed]
        skips = [report for report in self._outcomes if report.skipped]
        reasons = [f"{check.title}: {check.finding}" for check in result.checks if not check.passed]
        if result.seconds > limit:
            reasons.append(f"no end within the time limit of {limit:g} s")
        elif failures and reason_of(failures[0]) not in "; ".join(reasons):
            reasons.append(reason_of(failures[0]))
        if not failures and skips and all(test.outcome == "skipped" for test in self.margins.tests):
            result.state, result.reason = "skipped", reason_of(skips[0])
        elif not failures and not result.checks:
            reasons.append("it checked nothing")
        if reasons or failures:
            result.state, result.reason = "failed", "; ".join(reasons)

    def pytest_runtest_setup(self) -> None:
        if time.monotonic() > self.deadline:
            pytest.skip("the case is past its time limit")

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        self._outcomes.append(report)
        if report.failed:
            print(f"\n{report.nodeid}\n{report.longreprtext}")

    def pytest_report_teststatus(self) -> tuple[str, str, str]:
        """Silences pytest's own progress."""
        return "", "", ""

    @pytest.hookimpl(wrapper=True)
    def pytest_timeout_set_timer(self) -> Generator[None, Any, Any]:
        """Ends the processes before the test is interrupted, or its clean-up would wait for them."""
        is_set = yield
        interrupt = signal.getsignal(signal.SIGALRM)
        assert callable(interrupt)

        def at_the_limit(number: int, frame: Any) -> None:
            end_descendants()
            interrupt(number, frame)

        signal.signal(signal.SIGALRM, at_the_limit)
        return is_set
