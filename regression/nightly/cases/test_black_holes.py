"""Binary black holes converge, and keep their masses and spins."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline  # type: ignore[import-untyped]
from scipy.optimize import brentq  # type: ignore[import-untyped]

import spacetimes
from decks import deck
from nightly.common.mergers import check_merger, measure_merger
from nightly.results import Plot
from nightly.trial import Trial


@pytest.mark.case("black_holes.merger", "large", minutes=90)
def test_finer_merger(trial: Trial) -> None:
    """From 1/24 on, the errors are below what the known spin's two digits and the ringdown's fit can tell."""
    errors = {}
    for cells in 16, 24, 32:
        run = trial.run(f"{cells}", spacetimes.EXAMPLES / "qc0", f"relativity.finest_spacing=1/{cells}")
        errors[cells] = (
            check_merger(trial, run, f"1/{cells}: ")
            if cells > 16
            else [abs(each[1] - 1) for each in measure_merger(run)]
        )
    plot = Plot("spin, ringdown, energy", "error", log=True)
    for cells, found in errors.items():
        plot.add(f"1/{cells}", range(3), found, "points")
    trial.between(
        "Largest ratio of an error to that at 1/16",
        np.max(np.divide([errors[24], errors[32]], errors[16])),
        0,
        1,
        plot,
    )
    trial.between(
        "Largest change from 1/24 to 1/32", abs(np.subtract(errors[32], errors[24])).max(), 0, 0.002, plot
    )


@pytest.mark.case("black_holes.head_on", "large", minutes=30)
def test_head_on(trial: Trial) -> None:
    """Each of these spacings divides the boxes' sides."""
    spacings, times = 1 / np.array([16, 24, 32]), np.linspace(15, 55, 400)
    waves = []
    for spacing in spacings:
        keys = (
            f"relativity.finest_spacing={spacing}",
            f"relativity.wave_spacing={16 * spacing}",
            "waves.radii=15",
            "stop_time=56",
            "relativity.outer_radius=96",
            "a.position=0 0 1.1515",
            "b.position=0 0 -1.1515",
        )
        time, wave = spacetimes.psi4(
            trial.run(f"{1 / spacing:.0f}", spacetimes.EXAMPLES / "head_on", *keys), 2, 0, 15
        )
        waves.append(CubicSpline(time, wave.real)(times))
    coarse, fine = np.diff(waves, axis=0)
    ratio = np.linalg.norm(coarse) / np.linalg.norm(fine)
    order = brentq(lambda p: np.divide(*np.diff(spacings**p)) - ratio, -5, 20)
    plot = (
        Plot("t / M", "difference of Psi4")
        .add("1/24 less 1/16", times, coarse)
        .add(f"1/32 less 1/24, times {ratio:.2g}", times, ratio * fine)
    )
    trial.between("Order of convergence", order, 3, 5.5, plot)


@pytest.mark.case("black_holes.lopsided", "large", minutes=30)
def test_lopsided(trial: Trial) -> None:
    binary = {
        "binary.separation": 6,
        "binary.mass_ratio": 2,
        "binary.spin_a": [0.3, 0.2, 0.4],
        "binary.spin_b": [-0.4, 0.1, -0.3],
    }
    grid = {
        "relativity.finest_spacing": 1 / 40,
        "relativity.outer_radius": 40,
        "relativity.cfl": 0.4,
        "relativity.order": 6,
        "stop_time": 15,
    }
    run = trial.run("run", deck(spacetimes.RELATIVITY, binary, grid))
    assert "symmetry: none" in run.output
    for number, name in enumerate("ab", 1):
        found = spacetimes.horizon(run, number)
        assert found["cctk_time"][-1] > 14.9
        for column in "mass", "dimensionless spin":
            change = abs(found[column] / found[column][0] - 1)
            trial.below(
                f"Change of {name}'s {column}",
                change,
                0.02,
                Plot("t / M", "relative change").add("run", found["cctk_time"], change),
            )
