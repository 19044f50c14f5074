"""Binary black holes converge, and keep their masses and spins."""

import numpy as np
import pytest
from scipy.interpolate import CubicSpline  # type: ignore[import-untyped]

import spacetimes
from decks import deck
from harness import ROOT
from nightly.common.mergers import check_merger, convergence_order, measure_merger
from nightly.results import Plot
from nightly.trial import Trial


@pytest.mark.case("black_holes.merger", "large", minutes=90)
def test_finer_merger(trial: Trial) -> None:
    """From 1/24 on, the errors are below what the known spin's two digits and the ringdown's fit can tell."""
    errors = {}
    for cells in 16, 24, 32:
        health = "stop" if cells > 16 else "warn"
        keys = f"relativity.finest_spacing=1/{cells}", f"rapidity.health={health}"
        run = trial.run(f"{cells}", spacetimes.EXAMPLES / "qc0", *keys)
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
            "relativity.order=4",
            "rapidity.health=warn",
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
    order = convergence_order(spacings, float(ratio))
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


@pytest.mark.case("black_holes.fast_spins", "large", minutes=30)
def test_fast_spins(trial: Trial) -> None:
    """The default grid keeps spins of 0.8, which 12 cells over each mass would not."""
    binary = {"binary.separation": 10, "binary.spin_a": [0, 0, 0.8], "binary.spin_b": [0, 0, 0.8]}
    run = trial.run(
        "run", deck(spacetimes.RELATIVITY, binary, {"stop_time": 20, "relativity.outer_radius": 48})
    )
    found = spacetimes.horizon(run, 1)
    for name, change in (
        ("Change of the spin", abs(found["spin_z"] / 0.2 - 1)),
        ("Loss of area", 1 - found["area"] / np.maximum.accumulate(found["area"])),
    ):
        trial.below(name, change, 0.003, Plot("t / M", "share").add("run", found["cctk_time"], change))


@pytest.mark.case("black_holes.manual", "large", minutes=60)
def test_first_example_of_the_manual(trial: Trial) -> None:
    run = trial.run("run", (ROOT / "docs/relativity.md").read_text().split("```")[1])
    remnant, (time, modes) = spacetimes.horizon(run, 3), spacetimes.strain(run)
    wave = abs(modes[2, 2])
    plot = Plot("t / M", "|r h|, (2, 2)").add("run", time, wave)
    trial.between("Final mass", remnant["mass"][-1], 0.945, 0.96, plot)
    trial.between("Final spin", remnant["dimensionless spin"][-1], 0.67, 0.70, plot)
    trial.between("Peak of (2, 2)", wave.max(), 0.37, 0.42, plot)
    trial.between("End of (2, 2) over its peak", wave[-1] / wave.max(), 0, 0.03, plot)
