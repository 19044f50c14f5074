"""Running checks in their order until the time is spent: timed ones alone, and the others side by side."""

import contextlib
import os
import signal
import subprocess
import time
from collections import deque
from pathlib import Path

from gpu_check.check import Check, State
from gpu_check.report import Report

GRACE = 3.0  # s, in which mpirun ends its ranks
LEAST_SHARE = 60.0  # s
PAUSE = 0.05  # s


class Process:
    """A running check. A timed one writes straight to its log, so that a kill loses none of its figures."""

    def __init__(self, check: Check, report: Report, scratch: Path, deadline: float) -> None:
        self.check, self.report, self.deadline, self.began = check, report, deadline, time.monotonic()
        self.path = report.log_path(check) if check.is_timed else scratch / f"output{id(self)}"
        if check.is_timed:
            report.log(check, f"\n== {check.name}\n")
        check.state = State.STARTED
        with self.path.open("ab") as file:
            self.offset = file.tell()
            self.child = subprocess.Popen(
                check.command,
                env=os.environ | check.variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def send(self, number: int) -> bool:
        """Signals all processes of the check, and returns whether there were any."""
        self.child.poll()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.child.pid, number)
            return True
        return False

    def conclude(self, code: int | None) -> None:
        check = self.check
        check.seconds = time.monotonic() - self.began
        check.output = self.path.read_bytes()[self.offset :].decode(errors="replace")
        if code is None:
            check.state = State.OUT_OF_TIME
        else:
            check.judge(code)
        self.report.log(check, f"{check}\n" if check.is_timed else f"\n== {check}\n{check.output}")
        self.report.write_summary()
        print(f"== {check}\n{check.output.strip()}\n" if check.is_timed else check)


def cut_short(processes: list[Process]) -> None:
    for process in processes:
        process.send(signal.SIGTERM)
    patience = time.monotonic() + GRACE
    while any(process.send(0) for process in processes) and time.monotonic() < patience:
        time.sleep(PAUSE)
    for process in processes:
        process.send(signal.SIGKILL)
        process.child.wait()
        process.conclude(None)


def has_room(check: Check, running: list[Process], jobs: int) -> bool:
    is_timing = check.is_timed or any(process.check.is_timed for process in running)
    return len(running) < (1 if is_timing else jobs)


def run_checks(report: Report, scratch: Path, deadline: float, jobs: int) -> None:
    """No check but the last may take over half of the time left, so one that hangs leaves time for others."""
    waiting = deque(check for check in report.checks if check.state is State.WAITING)
    running: list[Process] = []
    deadline -= GRACE
    try:
        while (waiting or running) and (now := time.monotonic()) < deadline:
            while waiting and has_room(waiting[0], running, jobs):
                check = waiting.popleft()
                own_deadline = now + max(LEAST_SHARE, (deadline - now) / 2) if waiting else deadline
                running.append(Process(check, report, scratch, own_deadline))
                report.write_summary()
            time.sleep(PAUSE)
            for process in running.copy():
                if (code := process.child.poll()) is not None:
                    running.remove(process)
                    process.conclude(code)
                elif now > process.deadline:
                    cut_short([process])
                    running.remove(process)
    finally:
        cut_short(running)
