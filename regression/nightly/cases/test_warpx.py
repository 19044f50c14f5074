"""A deck gives WarpX's numbers: every field in every cell, and every particle."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pytest
from scipy.spatial import KDTree  # type: ignore[import-untyped]

import decks
import harness
from decks import CELL, M_E, Q_E, C, Grid
from lasers import gaussian, laser
from nightly.results import Plot
from nightly.trial import Trial

STEPS = 40
# Of a record's largest value. The programs round differently, and these decks amplify that only slowly.
TOLERANCE = 1e-10
PACKAGE = "warpx=26.10"

Parts = list[dict[str, Any]]


def stirred_plasma(grid: Grid, **keys: Any) -> Parts:
    """Rippled relativistic flows on a lattice, since the programs draw different random numbers."""
    phase, density = grid.phase(2 * np.pi / grid.length), decks.density_for(0.15 / grid.dt)
    places = decks.lattice([2] * grid.dims, f"{density}*(1 + 0.3*cos({phase}))")
    flows = [f"0.4*sin({phase})", f"0.2 + 0.3*cos({phase})", f"0.5*sin({phase} + 1)"]
    return [
        decks.species("electrons", places, decks.flowing(flows), **keys),
        decks.species("positrons", places, decks.flowing(flows[::-1]), kind="positron", **keys),
    ]


def periodic(cells: tuple[int, ...], order: int, **schemes: str) -> tuple[Grid, Parts]:
    grid = Grid(cells)
    algorithms = {f"algo.{key}": value for key, value in schemes.items()}
    return grid, [grid.setup(STEPS, order=order, filtered=True), algorithms, *stirred_plasma(grid)]


def pulse(grid: Grid) -> dict[str, Any]:
    period, start = 16 * CELL / C, grid.vector(grid.lo + 0.43 * grid.length)
    profile = gaussian(8 * CELL, period, 1.5 * period, 10 * CELL)
    peak = 2 * np.pi * M_E * C / (Q_E * period)
    keys: dict[str, Any] = laser("drive", start, [0, 0, 1], [0.6, 0.8, 0], profile)
    return keys | {"drive.wavelength": C * period, "drive.e_max": peak}


def laser_in_a_window() -> tuple[Grid, Parts]:
    grid = Grid((32, 64))
    density = f"{decks.density_for(0.1 / grid.dt)}*(1 + z/{grid.length[1]})"
    gas = decks.lattice([2, 2], density) | decks.AT_REST | {"zmin": grid.lo[1] + 0.5 * grid.length[1]}
    plasma = decks.species("electrons", gas, do_continuous_injection=1)
    return grid, [grid.setup(STEPS, order=3, filtered=True), decks.window(grid, 1, 1), pulse(grid), plasma]


def laser_into_a_pml() -> tuple[Grid, Parts]:
    grid = Grid((32, 24))
    return grid, [grid.setup(STEPS), decks.faces(["pml", "pml"]), pulse(grid)]


def spectral() -> tuple[Grid, Parts]:
    grid, parts = periodic((24, 16), 3, maxwell_solver="psatd")
    return grid, [*parts, {"psatd.periodic_single_box_fft": 1, "psatd.current_correction": 1}]


DECKS = {
    "boris_1d": periodic((48,), 1),
    "vay_direct_2d": periodic((24, 16), 2, particle_pusher="vay", current_deposition="direct"),
    "ckc_higuera_3d": periodic((16, 8, 16), 3, maxwell_solver="ckc", particle_pusher="higuera"),
    "psatd_2d": spectral(),
    "window_2d": laser_in_a_window(),
    "pml_2d": laser_into_a_pml(),
}


def programs(trial: Trial) -> Path:
    """The folder of warpx.1d, warpx.2d and warpx.3d."""
    if trial.settings.warpx:
        return Path(trial.settings.warpx)
    prefix = Path(
        os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rapidity", PACKAGE.replace("=", "-")
    )
    if not (prefix / "bin/warpx.3d").exists():
        if not shutil.which("micromamba"):
            pytest.skip("needs --warpx, or micromamba to install WarpX")
        command = ["micromamba", "create", "-y", "-q", "-p", str(prefix), "-c", "conda-forge", PACKAGE]
        if subprocess.run(command, check=False).returncode:
            pytest.skip("needs --warpx, since micromamba could not install WarpX")
    return prefix / "bin"


def differences(grid: Grid, ours: Any, theirs: Any) -> dict[str, float]:
    """By component, the largest difference over the largest value of its record."""
    assert (ours.step, ours.fields.keys()) == (theirs.step, theirs.fields.keys())
    assert ours.species.keys() == theirs.species.keys()
    pairs = {name: (ours.fields[name], values) for name, values in theirs.fields.items()}
    for name, expected in theirs.species.items():
        found = ours.species[name]
        # The programs number their particles differently.
        _, twins = KDTree(grid.positions(found)).query(grid.positions(expected))
        assert sorted(twins) == list(range(len(found["id"]))), f"the {name} are not the same"
        columns = [f"position/{axis}" for axis in grid.axes] + [f"momentum/{axis}" for axis in "xyz"]
        pairs |= {f"{name}.{key}": (found[key][twins], expected[key]) for key in [*columns, "weighting"]}
    scales: dict[str, float] = {}
    for name, (_, values) in pairs.items():
        record = name.partition("/")[0]
        scales[record] = max(scales.get(record, 1e-300), abs(values).max())
    return {name: abs(a - b).max() / scales[name.partition("/")[0]] for name, (a, b) in pairs.items()}


@pytest.mark.case("warpx.{name}", "medium", minutes=30)
@pytest.mark.parametrize("name", DECKS)
def test_same_numbers(name: str, trial: Trial) -> None:
    grid, parts = DECKS[name]
    program, folder = programs(trial) / f"warpx.{grid.dims}d", trial.folder / "warpx"
    text = decks.deck(*parts, decks.output(STEPS))
    folder.mkdir()
    (folder / "deck").write_text(text)
    with mock.patch.object(harness, "LAUNCHER", None):  # WarpX has an MPI of its own, or none
        theirs = harness.run(None, "deck", program=program, folder=folder, timeout=None)
    errors = differences(
        grid, trial.run("rapidity", text, "rapidity.defaults=warpx").last_dump(), theirs.last_dump()
    )
    plot = Plot("component", "difference", log=True, limits=[TOLERANCE])
    plot.add("last step", range(len(errors)), list(errors.values()), "points")
    worst = max(errors, key=lambda key: errors[key])
    finding = f"{errors[worst]:.2g}, in {worst}; the limit is {TOLERANCE:g}"
    details = "".join(f"{n:4}{error:10.2g}  {key}\n" for n, (key, error) in enumerate(errors.items()))
    passed = all(error <= TOLERANCE for error in errors.values())
    trial.record("Largest difference from WarpX", passed, finding, plot, details)
