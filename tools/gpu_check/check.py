"""One check: a command, and what its output says."""

import re
from dataclasses import dataclass, field
from enum import Enum


class State(Enum):
    FAILED = "FAILED"
    STARTED = "started, without a result"
    OUT_OF_TIME = "cut short"
    UNAVAILABLE = "not possible here"
    WAITING = "not run"
    SKIPPED = "skipped"  # it does not apply to this GPU
    PASSED = "passed"


# What the machine lacks is no fault of the program, and no pass either.
OBSTACLES = {
    "needs cuFFT": "needs cuFFT",
    "ERR_NVGPUCTRPERM": "this user may not read the GPU's counters (ERR_NVGPUCTRPERM)",
    "Failed to initialize the profiler": "Nsight Compute does not start",
    "Error: Device not supported": "compute-sanitizer does not support this device",
}
SKIP = re.compile(r"(?m)^(?:SKIPPED \[1\] \S+|\w+: skipped:) (.*)")  # as pytest and tools/bench print it


@dataclass
class Check:
    part: str
    name: str
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    is_timed: bool = False  # it then has the machine to itself, and its output is shown
    state: State = State.WAITING
    reason: str = ""
    seconds: float = 0.0
    output: str = ""

    def judge(self, code: int) -> None:
        obstacles = [reason for text, reason in OBSTACLES.items() if text in self.output]
        skip = SKIP.search(self.output)
        if obstacles and (code != 0 or skip):
            self.state, self.reason = State.UNAVAILABLE, obstacles[0]
        elif code != 0:
            errors = re.findall(r"rapidity: error: (.*)", self.output) + re.findall(
                r"(?m)^E +(.*)", self.output
            )
            self.state, self.reason = State.FAILED, errors[0] if errors else f"exit code {code}"
        elif skip:
            self.state, self.reason = State.SKIPPED, skip[1]
        else:
            self.state = State.PASSED

    def __str__(self) -> str:
        duration = f" after {self.seconds:.0f} s" if self.seconds else ""
        return f"{self.part} {self.name}: {self.state.value}{duration}" + (self.reason and f": {self.reason}")
