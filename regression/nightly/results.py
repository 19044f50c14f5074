"""What a case finds: checks, each with a plot."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

State = Literal["passed", "failed", "skipped"]


@dataclass
class Series:
    label: str
    x: list[float]
    y: list[float]
    style: Literal["line", "points", "reference", "failures"]


@dataclass
class Plot:
    x_label: str
    y_label: str
    log: bool = False
    series: list[Series] = field(default_factory=list)
    limits: list[float] = field(default_factory=list)  # drawn across the plot

    def add(
        self,
        label: str,
        x: ArrayLike,
        y: ArrayLike,
        style: Literal["line", "points", "reference", "failures"] = "line",
    ) -> "Plot":
        self.series.append(Series(label, np.asarray(x, float).tolist(), np.asarray(y, float).tolist(), style))
        return self


@dataclass
class Check:
    title: str
    passed: bool
    finding: str  # one line
    plot: Plot
    details: str = ""


@dataclass
class Result:
    name: str
    size: str
    summary: str
    state: State
    reason: str = ""  # why it failed or was skipped
    seconds: float = 0.0
    checks: list[Check] = field(default_factory=list)
    log: str = ""  # of a failure
    rerun: str = ""  # the command
