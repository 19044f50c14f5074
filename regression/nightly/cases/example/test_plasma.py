"""An electromagnetic example of the plasma mode obeys its physics."""

import numpy as np

from decks import EPSILON0, M_E, Q_E, C
from nightly.common.examples import conserves_energy, example, to_its_end
from nightly.results import Plot
from nightly.trial import Run, Trial


def plasma_frequency(density: float) -> float:
    return float(np.sqrt(density * Q_E**2 / (EPSILON0 * M_E)))


def oscillates(trial: Trial, run: Run, frequency: float, phase: float, tolerance: float) -> None:
    """An energy W ~ sin^2(omega t + phase) obeys W(n+1) + W(n-1) = 2 cos(2 omega dt) W(n) + constant."""
    table = run.table("field_energy")
    time, energy = table["time"], table["E_lev0"] / table["E_lev0"].max()
    measured = np.arccos(np.polyfit(energy[1:-1], energy[2:] + energy[:-2], 1)[0] / 2) / (2 * time[1])
    plot = Plot("omega t", "electric energy over its peak").add("run", frequency * time, energy)
    plot.add("theory", frequency * time, np.sin(frequency * time + phase) ** 2, "reference")
    trial.between("Frequency over theory's", measured / frequency, 1 - tolerance, 1 + tolerance, plot)


def feeds_the_field(trial: Trial, run: Run, column: str, least: float) -> None:
    table = run.table("field_energy")
    share = table[column] / run.table("particle_energy")["total"][0]
    plot = Plot("step", f"energy of {column[0]} over the first kinetic energy").add(
        "run", table["step"], share
    )
    trial.between("Largest share of the field", share.max(), least, 1.01, plot)


@example("plasma.langmuir", "small")
def test_langmuir(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.langmuir")
    conserves_energy(trial, run)
    feeds_the_field(trial, run, "E_lev0", 0.95)
    # Cubic shapes lower the frequency by at most 5 (k dx)^2 / 24 for each axis.
    oscillates(trial, run, plasma_frequency(1e24), 0, 3 * 5 * (2 * np.pi / 24) ** 2 / 24)


@example("plasma.cavity", "small")
def test_cavity(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.cavity")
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


@example("plasma.two_stream", "small")
def test_two_stream(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.two_stream")
    conserves_energy(trial, run)
    feeds_the_field(trial, run, "E_lev0", 0.1)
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


@example("plasma.weibel", "small")
def test_weibel(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.weibel")
    conserves_energy(trial, run)
    feeds_the_field(trial, run, "B_lev0", 0.03)
    # Noise seeds slower modes too, and is so strong that the growth is seen only as it begins to saturate.
    grows(trial, run, "B_lev0", plasma_frequency(1e24) * weibel_rate(0.6, 0.1), least=0.5)


def check_gradient(trial: Trial, run: Run, density: float) -> None:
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
    assert len(run.last_dump().species["beam"]["id"]) == 5000


def check_wakefield(trial: Trial, run: Run, density: float) -> None:
    check_gradient(trial, run, density)
    last = run.last_dump()
    beam = last.species["beam"]
    x, z = 1e6 * beam["position/x"], 1e6 * beam["position/z"]
    plot = Plot("z (um)", "x (um)").add("every tenth of the beam", z[::10], x[::10], "points")
    # In vacuum its divergence of 0.5 / 40 alone would widen it by more than this.
    trial.between("Beam's rms width in um", x.std(), 0, 1e6 * C * last.time * 0.5 / 40, plot)


def check_foil(trial: Trial, run: Run, wavelength: float) -> None:
    dumps = run.dumps()
    protons = [dump.species["protons"] for dump in dumps]
    cutoff = np.array([max(0, p["momentum/z"].max()) ** 2 / (2 * p["mass"][0]) for p in protons])
    assert protons[-1]["position/z"][protons[-1]["momentum/z"].argmax()] > 1e-6  # behind the foil
    # A sheath gives protons an energy of the order of the electrons' ponderomotive temperature.
    temperature = (np.sqrt(1 + 8**2 / 2) - 1) * M_E * C**2
    plot = Plot("time (fs)", "energy over the ponderomotive", limits=[0.5, 10])
    plot.add("fastest proton", [1e15 * dump.time for dump in dumps], cutoff / temperature)
    trial.between(
        "Protons' cut-off over the ponderomotive temperature", cutoff[-1] / temperature, 0.5, 10, plot
    )

    field = 8 * M_E * C**2 * 2 * np.pi / (Q_E * wavelength)
    pulse = np.pi / 4 * EPSILON0 * C * field**2 * 2e-6 * 15e-15  # J per metre along y
    fields, kinetic = run.table("field_energy"), run.table("particle_energy")["total"] / pulse
    plot = Plot("time (fs)", "energy over the pulse's").add("particles", 1e15 * fields["time"], kinetic)
    plot.add("fields", 1e15 * fields["time"], fields["total_lev0"] / pulse)
    trial.between("Share of the pulse that the foil keeps", kinetic[-1], 0.1, 1, plot)


@example("plasma.wakefield_2d")
def test_wakefield_2d(trial: Trial) -> None:
    check_wakefield(trial, to_its_end(trial, "plasma.wakefield_2d"), 5e24)


@example("plasma.wakefield_3d")
def test_wakefield_3d(trial: Trial) -> None:
    check_wakefield(trial, to_its_end(trial, "plasma.wakefield_3d"), 1e25)


@example("plasma.foil_2d")
def test_foil(trial: Trial) -> None:
    check_foil(trial, to_its_end(trial, "plasma.foil_2d"), 0.8e-6)
