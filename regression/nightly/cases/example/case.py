"""A deck of inputs/ runs, and obeys its physics."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from decks import EPSILON0, M_E, Q_E, C
from nightly.case import Case, Size
from nightly.cases.example import process_checks, relativity_checks, solver_checks, transport_checks
from nightly.common.examples import DECKS
from nightly.common.laws import GAUSS_ROUND_OFF_PER_STEP, gauss_errors, unaccounted_particles
from nightly.results import Plot
from nightly.trial import Run, Trial

FEW_STEPS = 20


def plasma_frequency(density: float) -> float:
    return float(np.sqrt(density * Q_E**2 / (EPSILON0 * M_E)))


def conserves_energy(trial: Trial, run: Run) -> None:
    field = run.table("field_energy")
    total = field["total_lev0"] + run.table("particle_energy")["total"]
    change = abs(total / total[0] - 1)
    # Leapfrog lets the total swing by (omega dt)^2 / 4, which is 0.6% at most in these decks.
    trial.below(
        "Change of the total energy",
        change,
        0.01,
        Plot("step", "|W / W(0) - 1|").add("run", field["step"], change),
    )


def oscillates(trial: Trial, run: Run, frequency: float, phase: float, tolerance: float) -> None:
    """An energy W ~ sin^2(omega t + phase) obeys W(n+1) + W(n-1) = 2 cos(2 omega dt) W(n) + constant."""
    table = run.table("field_energy")
    time, energy = table["time"], table["E_lev0"] / table["E_lev0"].max()
    measured = np.arccos(np.polyfit(energy[1:-1], energy[2:] + energy[:-2], 1)[0] / 2) / (2 * time[1])
    plot = Plot("omega t", "electric energy over its peak").add("run", frequency * time, energy)
    plot.add("theory", frequency * time, np.sin(frequency * time + phase) ** 2, "reference")
    trial.between("Frequency over theory's", measured / frequency, 1 - tolerance, 1 + tolerance, plot)


def langmuir(trial: Trial, run: Run) -> None:
    conserves_energy(trial, run)
    # Cubic shapes lower the frequency by at most 5 (k dx)^2 / 24 for each axis.
    oscillates(trial, run, plasma_frequency(1e24), 0, 3 * 5 * (2 * np.pi / 24) ** 2 / 24)


def cavity(trial: Trial, run: Run) -> None:
    conserves_energy(trial, run)
    # Yee's stencil lowers the frequency by at most (k dx)^2 / 24, and leapfrog raises it by less.
    oscillates(trial, run, C * np.pi * np.hypot(1 / 0.04, 1 / 0.06), np.pi / 2, (np.pi / 32) ** 2 / 24)


def grows(trial: Trial, run: Run, column: str, rate: float, least: float) -> None:
    """The energy's growth from 1% to 20% of its peak, against the fastest that linear theory allows."""
    table = run.table("field_energy")
    time, energy = rate * table["time"], table[column] / table[column].max()
    start, end = np.argmax(energy > 0.01), np.argmax(energy > 0.2)
    slope = np.polyfit(time[start:end], np.log(energy[start:end]), 1)[0]
    plot = Plot("growth rate times t", f"energy of {column[0]} over its peak", log=True)
    plot.add("run", time, np.where(energy > 1e-7, energy, np.nan))
    plot.add("fastest mode", time[end] + np.array([-3, 1]), energy[end] * np.exp([-6, 2]), "reference")
    trial.between("Growth rate over the fastest mode's", slope / 2, least, 1, plot)


def two_stream(trial: Trial, run: Run) -> None:
    conserves_energy(trial, run)
    # Noise also seeds the box's other unstable modes, of which that with half the wavenumber grows at 0.74.
    grows(trial, run, "E_lev0", plasma_frequency(0.5e24 / 1.04**1.5) / 2, least=0.73)


def weibel_rate(across: float, along: float) -> float:
    """The fastest growth, over omega_p, of a plasma with these spreads of u across the wave and along it.

    With omega = i rate and c = 1, a mode has rate^2 + k^2 + <(1 + v_y^2 (k^2 + rate^2) / (omega - k v_z)^2)
    / gamma> = 0. The mean is a Gauss-Hermite sum.
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    ux, uy, uz = np.meshgrid(along * nodes, across * nodes, along * nodes, indexing="ij")
    lorentz = np.sqrt(1 + ux**2 + uy**2 + uz**2)
    shares = np.einsum("i,j,k", weights, weights, weights) / weights.sum() ** 3

    def grows_faster(rate: float, k: float) -> bool:
        response = 1 + uy**2 * (k**2 + rate**2) / (1j * rate * lorentz - k * uz) ** 2
        return bool(rate**2 + k**2 + np.sum(shares * response.real / lorentz) < 0)

    modes = np.linspace(0.5, 2, 16)
    return next(float(r) for r in np.arange(across, 0, -0.002) if any(grows_faster(r, k) for k in modes))


def weibel(trial: Trial, run: Run) -> None:
    conserves_energy(trial, run)
    # Noise seeds slower modes too, and is so strong that the growth is seen only as it begins to saturate.
    grows(trial, run, "B_lev0", plasma_frequency(1e24) * weibel_rate(0.6, 0.1), least=0.5)


def wakefield(density: float, trial: Trial, run: Run) -> None:
    table = run.table("particle_energy")
    distance, energy = C * table["time"], table["beam_mean"] / Q_E
    wave_breaking = M_E * C * plasma_frequency(density) / Q_E
    plot = Plot("distance (um)", "beam's mean energy (MeV)").add("run", 1e6 * distance, 1e-6 * energy)
    gradients = np.diff(energy) / np.diff(distance)
    at = gradients.argmax()
    around = distance[at] + np.array([-0.15, 0.15]) * distance[-1]
    plot.add(
        "wave breaking",
        1e6 * around,
        1e-6 * (energy[at] + wave_breaking * (around - distance[at])),
        "reference",
    )
    # A wake driven at a0 of 2 or 3 is about as strong as the cold wave-breaking field.
    trial.between("Peak gradient over the wave-breaking field", gradients[at] / wave_breaking, 0.5, 1.5, plot)

    beam = run.last_dump().species["beam"]
    x, z = 1e6 * beam["position/x"], 1e6 * beam["position/z"]
    plot = Plot("z (um)", "x (um)").add("every tenth of the beam", z[::10], x[::10], "points")
    # In vacuum its divergence of 0.5 / 40 alone would widen it by more than this.
    trial.between("Beam's rms width in um", x.std(), 0, 1e6 * distance[-1] * 0.5 / 40, plot)


def foil(trial: Trial, run: Run) -> None:
    dumps = run.dumps()
    protons = [dump.species["protons"] for dump in dumps]
    cutoff = np.array([max(0, p["momentum/z"].max()) ** 2 / (2 * p["mass"][0]) for p in protons])
    # A sheath gives protons an energy of the order of the electrons' ponderomotive temperature.
    temperature = (np.sqrt(1 + 8**2 / 2) - 1) * M_E * C**2
    plot = Plot("time (fs)", "energy over the ponderomotive", limits=[0.5, 10])
    plot.add("fastest proton", [1e15 * dump.time for dump in dumps], cutoff / temperature)
    trial.between(
        "Protons' cut-off over the ponderomotive temperature", cutoff[-1] / temperature, 0.5, 10, plot
    )

    field = 8 * M_E * C**2 * 2 * np.pi / (Q_E * 0.8e-6)
    pulse = np.pi / 4 * EPSILON0 * C * field**2 * 2e-6 * 15e-15  # J per metre along y
    fields, kinetic = run.table("field_energy"), run.table("particle_energy")["total"] / pulse
    plot = Plot("time (fs)", "energy over the pulse's").add("particles", 1e15 * fields["time"], kinetic)
    plot.add("fields", 1e15 * fields["time"], fields["total_lev0"] / pulse)
    trial.between("Share of the pulse that the foil keeps", kinetic[-1], 0.1, 1, plot)


def closed_system(physics: Callable[[Trial, Run], None], trial: Trial, run: Run) -> None:
    conserves_energy(trial, run)
    physics(trial, run)


PHYSICS: dict[str, tuple[Size, Callable[[Trial, Run], None]]] = {
    **{
        f"plasma.{name}": ("medium", partial(closed_system, getattr(solver_checks, name)))
        for name in ("bump_on_tail", "charged_sphere", "landau_strong", "landau_weak", "two_stream_warm")
    },
    "plasma.boosted_wakefield": ("medium", solver_checks.boosted_wakefield),
    "plasma.penning_trap": ("medium", solver_checks.penning_trap),
    "plasma.cavity": ("small", cavity),
    "plasma.collisional_foil": ("medium", process_checks.collisional_foil),
    "plasma.ionisation_injection": ("medium", process_checks.ionisation_injection),
    "plasma.foil_2d": ("medium", foil),
    "plasma.langmuir": ("small", langmuir),
    "plasma.two_stream": ("small", two_stream),
    "plasma.wakefield_2d": ("medium", partial(wakefield, 5e24)),
    "plasma.wakefield_3d": ("medium", partial(wakefield, 1e25)),
    "plasma.weibel": ("small", weibel),
    **{
        f"relativity.{name}": ("medium", getattr(relativity_checks, name))
        for name in (
            "gauge_wave",
            "linear_wave",
            "robust_stability",
            "single_puncture",
            "spinning_puncture",
            "head_on",
            "qc0",
        )
    },
}


def to_its_end(deck: Path, physics: Callable[[Trial, Run], None], trial: Trial) -> None:
    run = trial.run("run", deck)
    assert run.status()["state"] == "finished"
    assert unaccounted_particles(run) == 0
    physics(trial, run)


def for_a_few_steps(deck: Path, trial: Trial) -> None:
    """For the decks that scale to a cluster, and any other without a check of its own."""
    output = ["diag_type=Full", "intervals=4", "fields_to_plot=rho divE Ex Ey Ez", "write_species=0"]
    keys = [f"max_step={FEW_STEPS}", "diagnostics.diags_names=gauss", *(f"gauss.{key}" for key in output)]
    run = trial.run("run", deck, *keys)
    assert unaccounted_particles(run) == 0
    paths = run.dump_paths("gauss")
    errors = gauss_errors(paths, [8] * run.last_dump("gauss").fields["rho"].ndim)  # clear of walls
    plot = Plot("step", "change of the residual", log=True).add(
        "run", list(errors), list(errors.values()), "points"
    )
    trial.below("Gauss's law", list(errors.values()), FEW_STEPS * GAUSS_ROUND_OFF_PER_STEP, plot)


def of_spacetime(deck: Path, trial: Trial) -> None:
    """The same for the relativity mode, on a coarser grid."""
    coarser = ["relativity.finest_spacing=1/24", "relativity.wave_spacing=4"] * (
        "finest_spacing" in deck.read_text()
    )
    table = trial.run("run", deck, "max_step=2", "constraints.intervals=1", *coarser).table("constraints")
    trial.below(
        "Norm of H",
        table["H"],
        1e-3,
        Plot("step", "norm", log=True).add("run", table["step"], table["H"], "points"),
    )


def by_its_mode(deck: Path, trial: Trial) -> None:
    if "rapidity.mode = transport" in deck.read_text():
        transport_checks.check(deck, trial)
    else:
        (of_spacetime if "rapidity.mode = relativity" in deck.read_text() else for_a_few_steps)(deck, trial)


CASES = [
    Case(partial(to_its_end, deck, PHYSICS[name][1]), PHYSICS[name][0], minutes=30, variant=name)
    if name in PHYSICS
    else Case(partial(by_its_mode, deck), "medium", minutes=20, variant=name)
    for name, deck in DECKS.items()
]
