"""Each allocation and file call in turn fails on one rank of three: the run ends, and its status is true."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fault_runs import DECKS, STARTS, prepare
from fault_sweep import KINDS, Site, Sweep
from nightly import ROOT
from nightly.results import Plot
from nightly.trial import Trial

OUTCOMES = ("failed", "untouched", "harmless")


def build_injector(folder: Path) -> Path:
    """A build without the tests lacks it, and so does an installed copy."""
    library, source = folder / "libinjector.so", ROOT / "regression/driver/injector.c"
    compiler = os.environ.get("CC", "cc")
    subprocess.run(
        [compiler, "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True
    )
    return library


def try_all(sweep: Sweep, sites: list[Site]) -> list[str]:
    """The outcome of each site, or what was wrong with it."""

    def outcome(site: Site) -> str:
        try:
            return str(sweep.outcome(site))
        except AssertionError as fault:
            return str(fault)

    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 2)) as pool:
        return list(pool.map(outcome, sites))


def record(trial: Trial, title: str, sites: list[Site], outcomes: list[str]) -> None:
    wrong = [outcome for outcome in outcomes if outcome not in OUTCOMES]
    plot = Plot("site, in the order of the run", "0 failed, 1 untouched, 2 harmless, 3 wrong")
    for kind in KINDS:
        places = [i for i, site in enumerate(sites) if site.kind == kind]
        plot.add(kind, places, [(*OUTCOMES, outcomes[i]).index(outcomes[i]) for i in places], "points")
    counts = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in OUTCOMES)
    finding = f"{len(sites)} sites: {counts}, {len(wrong)} wrong"
    trial.record(title, bool(sites) and not wrong, finding, plot, "\n\n".join(wrong[:20]))


@pytest.mark.case("faults.{mode}", "large", minutes=120)
@pytest.mark.local
@pytest.mark.cpu
@pytest.mark.parametrize("mode", DECKS)
def test_every_site(mode: str, trial: Trial) -> None:
    library = build_injector(trial.folder)
    for start in STARTS:
        (trial.folder / start).mkdir()
        sweep = prepare(mode, start, trial.folder / start, library)
        for rank in (0, 1):
            sites = sweep.sites(rank)
            record(trial, f"{start.capitalize()}, rank {rank}", sites, try_all(sweep, sites))
