"""A case of tools/bench takes no more time or memory than on earlier nights on this type of node."""

import json
import re
import runpy
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import pytest

from nightly import ROOT
from nightly.common.history import LEAST_RUNS, Band, Cost, History
from nightly.results import Plot
from nightly.trial import Trial

BENCH = str(ROOT / "tools/bench")
RUNS_SHOWN = 60
WHOLE = "whole."
TOOL = runpy.run_path(BENCH)


@dataclass(frozen=True)
class Quantity:
    title: str
    unit: str
    least_width: float = 0.0


# A start-up is short. It waits for the file system, and so does a whole run.
QUANTITIES = {
    "step": Quantity("Time per step", "ms"),
    "start-up": Quantity("Start-up", "s", least_width=0.25),
    "whole": Quantity("Time from launch to exit", "s", least_width=0.05),
    "memory": Quantity("Peak host memory", "MiB"),
}


def measure(name: str, trial: Trial) -> dict[str, Cost]:
    is_whole = name.startswith(WHOLE)
    case = name.removeprefix(WHOLE)
    settings, file = trial.settings, trial.folder / "bench.json"
    options = [
        f"--{key}={getattr(settings, key)}" for key in ("program", "backend", "ranks", "threads", "launcher")
    ]
    if is_whole:
        options += ["--whole", *[f"--warpx={settings.warpx}"] * bool(settings.warpx)]
    subprocess.run(
        [sys.executable, BENCH, case, *options, f"--json={file}", f"--scratch={trial.folder}"], check=True
    )
    report = json.loads(file.read_text())[case]
    assert report["backend"] == settings.backend, f"{settings.backend} was asked for, and not used"
    commit = re.search(r"Commit: +(.*)", settings.version)
    work = [report["cells"], report["steps"]]
    if is_whole:
        amounts = {"whole": report["seconds"]}
    else:
        amounts = {
            "step": 1e3 * sum(report["stages"].values()) / report["steps"],
            "start-up": report["start_up"],
        }
    amounts["memory"] = report["peak_mib"]
    date, restarts = time.strftime("%Y-%m-%d %H:%M"), settings.restart_history
    return {
        key: Cost(date, commit[1] if commit else "", work, amount, restarts=restarts)
        for key, amount in amounts.items()
    }


def plot_of(unit: str, earlier: list[Cost], latest: Cost, band: Band | None) -> Plot:
    plot = Plot("runs since", unit)
    plot.add("earlier", range(-len(earlier), 0), [cost.amount for cost in earlier], "points")
    plot.add("this run", [0], [latest.amount], "failures" if latest.too_high else "points")
    if band:
        plot.add("median", [-len(earlier), 0], [band.median] * 2, "reference")
        plot.limits.append(band.median + band.width)
    return plot


def judge(trial: Trial, quantity: Quantity, history: History, cost: Cost, again: Callable[[], Cost]) -> None:
    earlier = [] if cost.restarts else history.read(cost.work)
    band = Band.of(earlier, quantity.least_width)
    finding = f"not judged until {LEAST_RUNS} earlier runs are known"
    if band:
        if cost.amount > band.median + band.width:  # a busy spell of the node seldom lasts
            cost = min(cost, again(), key=lambda each: each.amount)
        cost = replace(cost, too_high=cost.amount > band.median + band.width)
        finding = f"{cost.amount / band.median - 1:+.0%} from the median"
        finding += f"; the band is {band.width / band.median:.0%}"
    history.append(cost)
    shown, unit = earlier[-RUNS_SHOWN:], quantity.unit
    details = "".join(f"{each.date}{each.amount:10.4g} {unit}  {each.commit}\n" for each in [*shown, cost])
    trial.record(
        quantity.title,
        not cost.too_high,
        f"{cost.amount:.4g} {unit}, {finding}",
        plot_of(unit, shown, cost, band),
        f"{history.path}\n{details}",
    )


@pytest.mark.case("bench.{name}", "large", minutes=15)
@pytest.mark.parametrize("name", [*TOOL["CASES"], *(WHOLE + name for name in TOOL["WHOLE_RUNS"])])
def test_benchmark(name: str, trial: Trial) -> None:
    second_run = cache(partial(measure, name, trial))

    def again(key: str) -> Cost:
        return second_run()[key]

    for key, cost in measure(name, trial).items():
        judge(trial, QUANTITIES[key], History(trial.settings, f"{name}.{key}"), cost, partial(again, key))
