"""A benchmark's earlier costs on one type of node, and the band in which the next one should lie."""

import json
import re
import statistics
from dataclasses import asdict, dataclass
from pathlib import Path

from nightly.settings import Settings

LEAST_RUNS, MOST_RUNS = 3, 20
LEAST_WIDTH = 0.1  # of the median


@dataclass(frozen=True)
class Cost:
    date: str
    commit: str
    work: list[int]  # cells and steps: a benchmark that has changed starts a new history
    amount: float
    too_high: bool = False
    restarts: bool = False


@dataclass(frozen=True)
class Band:
    median: float
    width: float

    @staticmethod
    def of(costs: list[Cost], least_width: float = 0.0) -> "Band | None":
        """Four standard deviations, from the median deviation so that an outlier does not widen it.

        Those that were too high never count, so that a regression does not become the norm.
        """
        amounts = [cost.amount for cost in costs if not cost.too_high][-MOST_RUNS:]
        if len(amounts) < LEAST_RUNS:
            return None
        median = statistics.median(amounts)
        deviation = 1.4826 * statistics.median(abs(each - median) for each in amounts)
        return Band(median, max(least_width, LEAST_WIDTH * median, 4 * deviation))


class History:
    """One line of JSON for each run. Jobs on several nodes may append at once."""

    def __init__(self, settings: Settings, benchmark: str) -> None:
        node = f"{settings.node_type} {settings.backend} {settings.ranks}x{settings.threads}"
        self.path = Path(settings.history, re.sub(r"\W+", "-", node).strip("-"), f"{benchmark}.jsonl")

    def read(self, work: list[int]) -> list[Cost]:
        costs: list[Cost] = []
        for line in self.path.read_text(errors="replace").split("\n") if self.path.exists() else []:
            try:
                cost = Cost(**json.loads(line))
            except (TypeError, ValueError):
                if line:
                    print(f"Passing over a damaged line of {self.path}: {line}")
                continue
            if cost.work == work:
                costs = [cost] if cost.restarts else [*costs, cost]
        return costs

    def append(self, cost: Cost) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        cut_short = self.path.exists() and self.path.read_bytes()[-1:] not in (b"", b"\n")
        with self.path.open("a") as file:
            file.write("\n" * cut_short + json.dumps(asdict(cost)) + "\n")
