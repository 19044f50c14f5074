"""A benchmark's earlier times on one type of node, and the band in which the next one should lie."""

import json
import re
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from nightly.settings import Settings

LEAST_RUNS, MOST_RUNS = 3, 20
LEAST_WIDTH = 0.1  # of the median


@dataclass(frozen=True)
class Timing:
    date: str
    commit: str
    work: list[int]  # cells and steps: a benchmark that has changed starts a new history
    seconds: float  # per step
    too_slow: bool = False
    restarts: bool = False


@dataclass(frozen=True)
class Band:
    median: float
    width: float

    @staticmethod
    def of(timings: list[Timing]) -> "Band | None":
        """Four standard deviations, from the median deviation so that an outlier does not widen it.

        Times that were too slow never count, so that a regression does not become the norm.
        """
        seconds = [timing.seconds for timing in timings if not timing.too_slow][-MOST_RUNS:]
        if len(seconds) < LEAST_RUNS:
            return None
        median = statistics.median(seconds)
        deviation = 1.4826 * statistics.median(abs(each - median) for each in seconds)
        return Band(median, max(LEAST_WIDTH * median, 4 * deviation))


class History:
    """One line of JSON for each run. Jobs on several nodes may append at once."""

    def __init__(self, settings: Settings, benchmark: str) -> None:
        node = f"{settings.node_type} {settings.backend} {settings.ranks}x{settings.threads}"
        self.path = Path(settings.history, re.sub(r"\W+", "-", node).strip("-"), f"{benchmark}.jsonl")

    def read(self, work: list[int]) -> list[Timing]:
        timings: list[Timing] = []
        for line in self.path.read_text(errors="replace").split("\n") if self.path.exists() else []:
            try:
                timing = Timing(**json.loads(line))
            except (TypeError, ValueError):
                if line:
                    print(f"Passing over a damaged line of {self.path}: {line}")
                continue
            if timing.work == work:
                timings = [timing] if timing.restarts else [*timings, timing]
        return timings

    def append(self, timing: Timing) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        cut_short = self.path.exists() and self.path.read_bytes()[-1:] not in (b"", b"\n")
        with self.path.open("a") as file:
            file.write("\n" * cut_short + json.dumps(asdict(timing)) + "\n")
