"""Runs a case under its time limit, leaves none of its processes behind, and judges it."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from nightly.case import Entry
from nightly.results import Result, read_checks
from nightly.settings import Settings

GRACE = 5  # s, in which a launcher may end its ranks on other nodes
LOG_TAIL = 20_000  # bytes that go into the reports


def members(session: int) -> list[int]:
    """mpirun gives each rank a process group of its own, so only the session holds them all."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, its_session = stat.read_bytes().rpartition(b")")[2].split()[:4]
            if int(its_session) == session and state != b"Z":
                found.append(int(stat.parent.name))
    return found


def end_session(session: int) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in members(session):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, number)
        deadline = time.monotonic() + GRACE
        while members(session) and time.monotonic() < deadline:
            time.sleep(0.05)


def run_limited(command: list[str], log: Path, environment: dict[str, str], seconds: float) -> int | None:
    """The exit code, or None at the time limit."""
    with (
        log.open("w") as output,
        subprocess.Popen(
            command,
            cwd=log.parent,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            end_session(process.pid)


def tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL))
        return file.read().decode(errors="replace")


def run_case(entry: Entry, settings: Settings, folder: Path, time_factor: float) -> Result:
    result = Result(entry.name, entry.case.size, entry.summary, "passed")
    if entry.case.needs_gpu and settings.backend != "cuda":
        result.state, result.reason = "skipped", "needs a GPU"
        return result

    folder.mkdir()
    command = [sys.executable, "-B", "-m", "nightly.worker", str(entry.source), entry.name, str(folder)]
    limit, start = 60 * entry.case.minutes * time_factor, time.monotonic()
    code = run_limited([*command, settings.to_json()], folder / "log", settings.environment(), limit)
    result.seconds = time.monotonic() - start
    result.checks = read_checks(folder / "checks.jsonl")

    reasons = [f"{check.title}: {check.finding}" for check in result.checks if not check.passed]
    if code is None:
        reasons.append(f"no end within the time limit of {limit:g} s")
    elif (folder / "error").exists():
        reasons.append((folder / "error").read_text().partition("\n")[0].rstrip(":"))
    elif code:
        reasons.append(f"exit code {code}")
    elif not result.checks:
        reasons.append("it checked nothing")
    if reasons:
        result.state, result.reason, result.log = "failed", "; ".join(reasons), tail(folder / "log")
    else:
        shutil.rmtree(folder / "work", ignore_errors=True)
    return result
