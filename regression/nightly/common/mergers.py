"""Checks that several mergers share: the remnant, the ringdown, the balance and the waveform's files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import brentq  # type: ignore[import-untyped]

import spacetimes
from harness import ROOT
from nightly.results import Plot
from nightly.trial import Run, Trial

REQUIREMENTS = ROOT / "tools/requirements-waveforms.txt"
SPIN = 0.68  # of QC-0; Campanelli et al., gr-qc/0511048
RADIUS = 20


def measure_merger(run: Run) -> tuple[tuple[str, float, float, Plot], ...]:
    """The title, ratio to theory, tolerance and plot of the spin, the ringdown and the balance of energy."""
    common = spacetimes.horizon(run, 3)
    assert common, "no common horizon was found"
    mass, spin = common["mass"][-1], common["dimensionless spin"][-1]
    time, wave = spacetimes.psi4(run, 2, 2, RADIUS)
    frequency = spacetimes.ringdown(time, wave, 15, 45).real
    balance = (mass + spacetimes.radiated(run)["energy"][-1]) / spacetimes.report(run)["adm_energy"]
    return (
        (
            "Final spin over 0.68",
            spin / SPIN,
            0.04,
            Plot("t / M", "spin").add("run", common["cctk_time"], common["dimensionless spin"]),
        ),
        (
            "Ringdown over Kerr's frequency",
            frequency / spacetimes.kerr_frequency(mass, spin),
            0.03,
            Plot("t / M", "|Psi4|, (2, 2)", log=True).add("run", time, abs(wave)),
        ),
        (
            "Final mass and radiated energy over the ADM energy",
            balance,
            0.005,
            Plot("t / M", "mass").add("run", common["cctk_time"], common["mass"]),
        ),
    )


def check_merger(trial: Trial, run: Run, prefix: str) -> list[float]:
    """Returns the three relative errors."""
    checks = measure_merger(run)
    for title, ratio, tolerance, plot in checks:
        trial.between(prefix + title, ratio, 1 - tolerance, 1 + tolerance, plot)
    return [abs(ratio - 1) for _, ratio, _, _ in checks]


def check_balance(trial: Trial, run: Run) -> None:
    totals, remnant, start = spacetimes.radiated(run), spacetimes.horizon(run, 3), spacetimes.report(run)
    for name, lost in (
        ("energy", start["adm_energy"] - remnant["mass"][-1]),
        ("Jz", start["adm_angular_momentum"][2] - remnant["spin_z"][-1]),
    ):
        plot = Plot("t / M", name).add("radiated", totals["time"], totals[name])
        trial.between(
            f"Radiated {name} over what the remnant lacks", totals[name][-1] / lost, 0.95, 1.05, plot
        )


def python_with_readers() -> Path | None:
    """None if they cannot be installed."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rapidity", "waveform-readers")
    python, installed = home / "bin/python", home / REQUIREMENTS.name
    if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
        commands = (
            [sys.executable, "-m", "venv", str(home)],
            [str(python), "-m", "pip", "install", "-qr", str(REQUIREMENTS)],
        )
        if any(subprocess.run(command, check=False).returncode for command in commands):
            return None
        shutil.copyfile(REQUIREMENTS, installed)
    return python


def check_files(trial: Trial, run: Run, python: Path) -> None:
    folder = run.folder / "waveform"
    environment = os.environ | {"PYTHON": sys.executable}
    subprocess.run([ROOT / "tools/waveform", run.folder, "-o", folder], env=environment, check=True)
    command: list[str | Path] = [python, "-I", ROOT / "regression/nightly/common/waveform_readers.py", folder]
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
    time, modes = spacetimes.strain(run)
    plot = Plot("t / M", "r h, (2, 2)").add("run", time, modes[2, 2].real)
    trial.between("LALSuite's strain less that of sxs, over the peak", found["difference"], 0, 1e-3, plot)
    trial.between("Mismatch with IMRPhenomTHM", found["mismatch"], 0, 0.01, plot)
    trial.between(
        "Largest spin at a later reference frequency", max(map(abs, found["later_spins"])), 0, 0.01, plot
    )
    assert found["horizon_mass"] == found["metadata_mass"] == spacetimes.horizon(run, 3)["mass"][-1]


def convergence_order(spacings: Any, ratio: float) -> float:
    """The order at which three spacings give this ratio of the coarse difference to the fine one."""
    return float(brentq(lambda order: np.divide(*np.diff(spacings**order)) - ratio, -5, 20))
