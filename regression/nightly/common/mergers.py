"""The remnant and the ringdown of the QC-0 merger."""

import spacetimes
from nightly.results import Plot
from nightly.trial import Run, Trial

SPIN = 0.68  # Campanelli et al., gr-qc/0511048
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
