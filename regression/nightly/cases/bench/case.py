"""A case of tools/bench is no slower than on earlier nights on this type of node."""

import json
import re
import runpy
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

from nightly import ROOT
from nightly.case import Case
from nightly.common.history import LEAST_RUNS, Band, History, Timing
from nightly.results import Plot
from nightly.trial import Trial

BENCH = str(ROOT / "tools/bench")
RUNS_SHOWN = 60


def measure(name: str, trial: Trial) -> Timing:
    settings, file = trial.settings, trial.folder / "bench.json"
    options = [
        f"--{key}={getattr(settings, key)}" for key in ("program", "backend", "ranks", "threads", "launcher")
    ]
    subprocess.run(
        [sys.executable, BENCH, name, *options, f"--json={file}", f"--scratch={trial.folder}"], check=True
    )
    report = json.loads(file.read_text())[name]
    assert report["backend"] == settings.backend, f"{settings.backend} was asked for, and not used"
    commit = re.search(r"Commit: +(.*)", settings.version)
    work = [report["cells"], report["steps"]]
    seconds = sum(report["stages"].values()) / report["steps"]
    return Timing(time.strftime("%Y-%m-%d %H:%M"), commit[1] if commit else "", work, seconds)


def plot_of(earlier: list[Timing], latest: Timing, band: Band | None) -> Plot:
    plot = Plot("runs since", "ms per step")
    plot.add("earlier", range(-len(earlier), 0), [1e3 * timing.seconds for timing in earlier], "points")
    plot.add("this run", [0], [1e3 * latest.seconds], "failures" if latest.too_slow else "points")
    if band:
        plot.add("median", [-len(earlier), 0], [1e3 * band.median] * 2, "reference")
        plot.limits.append(1e3 * (band.median + band.width))
    return plot


def check(name: str, trial: Trial) -> None:
    history = History(trial.settings, name)
    timing = replace(measure(name, trial), restarts=trial.settings.restart_history)
    earlier = [] if timing.restarts else history.read(timing.work)
    band = Band.of(earlier)
    finding = f"not judged until {LEAST_RUNS} earlier runs are known"
    if band:
        if timing.seconds > band.median + band.width:  # a busy spell of the node seldom lasts
            timing = min(timing, measure(name, trial), key=lambda each: each.seconds)
        timing = replace(timing, too_slow=timing.seconds > band.median + band.width)
        finding = f"{timing.seconds / band.median - 1:+.0%} from the median"
        finding += f"; the band is {band.width / band.median:.0%}"
    history.append(timing)
    shown = earlier[-RUNS_SHOWN:]
    details = "".join(f"{t.date}{1e3 * t.seconds:10.4g} ms  {t.commit}\n" for t in [*shown, timing])
    finding = f"{1e3 * timing.seconds:.4g} ms, {finding}"
    trial.record(
        "Time per step",
        not timing.too_slow,
        finding,
        plot_of(shown, timing, band),
        f"{history.path}\n{details}",
    )


CASES = [
    Case(partial(check, name), "large", minutes=15, variant=name) for name in runpy.run_path(BENCH)["CASES"]
]
