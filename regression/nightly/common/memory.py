"""The peak memory of a run's largest rank."""

import re
import sys
from pathlib import Path
from typing import Any

import harness
from forecasts import MEASURE
from nightly.trial import Trial


def peak_bytes(trial: Trial, name: str, deck: Path, *arguments: str, **options: Any) -> float:
    """Runs the deck on the CPU. Options are those of harness.run."""
    folder = trial.folder / name
    folder.mkdir(parents=True, exist_ok=True)
    words = ("-S", "-c", MEASURE, harness.PROGRAM, deck, *arguments, "rapidity.backend=cpu")
    result = harness.run(None, *words, program=sys.executable, folder=folder, timeout=None, **options)
    return float(max(map(int, re.findall(r"peak (\d+)", result.output))))
