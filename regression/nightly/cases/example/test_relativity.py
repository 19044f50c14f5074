"""An example of the relativity mode meets its exact solution or published result."""

import numpy as np
from scipy.optimize import brentq  # type: ignore[import-untyped]

import spacetimes
from nightly.common.examples import example, to_its_end
from nightly.common.mergers import check_merger
from nightly.results import Plot
from nightly.trial import Trial


@example("relativity.gauge_wave")
def test_gauge_wave(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.gauge_wave")
    first, *later = run.dumps()
    errors = [abs(dump.fields["lapse"] - first.fields["lapse"]).mean() / 0.005 for dump in later]
    plot = Plot("crossings", "mean error of the lapse over its amplitude").add(
        "run", [d.time for d in later], errors, "points"
    )
    # Differences of order 4 slow a wave by (k h)^4 / 180, which over ten crossings is 3e-5 of a radian.
    trial.below("Error after whole crossings", errors, 3e-4, plot)


@example("relativity.linear_wave")
def test_linear_wave(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.linear_wave")
    first, *later = run.dumps()
    errors = [
        abs(dump.fields["metric_lvl1/zz"] - first.fields["metric_lvl1/zz"]).max() / 1e-8 for dump in later
    ]
    plot = Plot("t", "largest error over the amplitude").add(
        "fine level", [d.time for d in later], errors, "points"
    )
    trial.below("Error after whole periods", errors, 1e-3, plot)


@example("relativity.robust_stability")
def test_robust_stability(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.robust_stability")
    table = run.table("constraints")
    time, norm = table["time"], table["H"]
    plot = Plot("crossings", "norm of H", log=True).add("run", time, norm)
    trial.between(
        "Last tenth over the second",
        norm[time > 900].max() / norm[(time > 100) & (time < 200)].max(),
        0,
        1.2,
        plot,
    )


def trumpet_lapse(radius: float) -> float:
    """Of stationary 1+log slices, outside the critical areal radius, for M = 1 (arXiv:0804.0628)."""
    return float(
        brentq(lambda lapse: 1 - 2 / radius + 1.5543096 * np.exp(lapse) / radius**4 - lapse**2, 0.163, 1)
    )


@example("relativity.single_puncture")
def test_single_puncture(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.single_puncture")
    found = spacetimes.horizon(run, 1)
    change = abs(found["mass"] - 1)
    trial.below(
        "Change of the horizon's mass",
        change,
        0.002,
        Plot("t / M", "|M - 1|").add("run", found["cctk_time"], change),
    )
    assert found["cctk_time"][-1] > 99.9

    # Along x, the areal radius is r sqrt(g_yy / chi). The first row of cells is half a cell off the axis.
    fields, (x, y, z) = run.last_dump().fields, spacetimes.centres(run.dump_paths()[-1], "chi_lvl5")
    radius = np.sqrt((x**2 + y**2 + z**2) * fields["metric_lvl5/yy"] / fields["chi_lvl5"])[0, 0]
    lapse, radius = fields["lapse_lvl5"][0, 0][radius > 1.7], radius[radius > 1.7]
    exact = np.array([trumpet_lapse(each) for each in radius])
    plot = (
        Plot("areal radius / M", "lapse")
        .add("run", radius, lapse, "points")
        .add("trumpet", radius, exact, "reference")
    )
    trial.between("Lapse's distance from the trumpet's", abs(lapse - exact).max(), 0, 0.003, plot)


@example("relativity.spinning_puncture")
def test_spinning_puncture(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.spinning_puncture")
    found = spacetimes.horizon(run, 1)
    change = abs(found["spin_z"] / 0.6 - 1)
    trial.below(
        "Change of the spin",
        change,
        0.01,
        Plot("t / M", "|S / S(0) - 1|").add("run", found["cctk_time"], change),
    )
    assert found["cctk_time"][-1] > 99.9


@example("relativity.head_on")
def test_head_on(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.head_on")
    time, wave = spacetimes.psi4(run, 2, 0, 20)
    plot = Plot("t / M", "Psi4, (2, 0)").add("r = 20 M", time, wave.real)
    # Sperhake (gr-qc/0606079) finds 0.055% from rest at this separation.
    trial.between(
        "Radiated energy, in percent", 100 * spacetimes.radiated(run)["energy"][-1], 0.045, 0.065, plot
    )
    trial.between("Final mass", spacetimes.horizon(run, 3)["mass"][-1], 0.9995 - 0.003, 0.9995 + 0.003, plot)


@example("relativity.qc0")
def test_qc0(trial: Trial) -> None:
    run = to_its_end(trial, "relativity.qc0")
    check_merger(trial, run, "")
