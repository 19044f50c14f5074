"""An electromagnetic example of the plasma mode obeys its physics."""

import numpy as np
from numpy.typing import NDArray

from decks import EPSILON0, M_E, Q_E, C, initial_field
from nightly.common.examples import DECKS, conserves_energy, example, to_its_end
from nightly.results import Plot
from nightly.trial import Run, Trial

Values = NDArray[np.float64]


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


def field_modes(run: Run, name: str) -> tuple[Values, NDArray[np.complex128]]:
    """The times of the dumps, and the complex amplitudes of a field's modes along z."""
    dumps = run.dumps()
    lines = np.array([dump.fields[name].reshape(len(dump.fields[name]), -1).mean(axis=1) for dump in dumps])
    return np.array([dump.time for dump in dumps]), 2 * np.fft.rfft(lines) / lines.shape[1]


@example("plasma.two_stream", "small")
def test_two_stream(trial: Trial) -> None:
    """Noise decides which of the box's modes leads. Whichever it is grows at its own rate of cold theory."""
    run = to_its_end(trial, "plasma.two_stream", "diag.intervals=10", "diag.write_species=0")
    conserves_energy(trial, run)
    feeds_the_field(trial, run, "E_lev0", 0.1)
    time, modes = field_modes(run, "E/z")
    time, energies = plasma_frequency(0.5e24 / 1.04**1.5) * time, abs(modes) ** 2
    end = np.argmax(energies.sum(axis=1) > 0.01 * energies.sum(axis=1).max())
    leader = energies[end].argmax()
    k = leader / 4 * np.sqrt(3) / 2  # times the beams' speed, over their plasma frequency
    rate, energy = np.sqrt(np.sqrt(1 + 4 * k**2) - 1 - k**2), energies[:, leader] / energies[end, leader]
    fitted = (time > time[end] - 2 / rate) & (time <= time[end])
    slope = np.polyfit(time[fitted], np.log(energy[fitted]), 1)[0]
    plot = Plot("omega_b t", f"energy of mode {leader}", log=True).add("run", time[1:], energy[1:])
    plot.add("theory", time[fitted], np.exp(2 * rate * (time[fitted] - time[end])), "reference")
    # The beams' spread and the particles' shape lower the rate by 1%, and seeds scatter it by 0.7%.
    trial.between("Growth rate over theory's", slope / (2 * rate), 0.94, 1.04, plot)


def weibel_response(k: float, time: Values) -> Values:
    """B(t) / E(0) of linear theory, for a wave along z with E along the hot axis. Units are c and omega_p.

    Its Laplace transform is k / D, with D = s^2 + k^2 + <(1 + v_y^2 (k^2 + s^2) / (i s - k v_z)^2) / gamma>.
    The mean over the momenta is a Gauss-Hermite sum. A light wave is taken out of the inverse transform,
    so that the rest converges quickly.
    """
    nodes, weights = np.polynomial.hermite_e.hermegauss(12)
    ux, uy, uz = (u.ravel() for u in np.meshgrid(0.1 * nodes, 0.6 * nodes, 0.1 * nodes, indexing="ij"))
    lorentz = np.sqrt(1 + ux**2 + uy**2 + uz**2)
    shares = np.einsum("i,j,k", weights, weights, weights).ravel() / weights.sum() ** 3
    step = 0.05
    s = 0.6 + 1j * step * (np.arange(400) + 0.5)  # to the right of the growing mode
    currents = 1 + uy**2 * (k**2 + s[:, None] ** 2) / (1j * s[:, None] * lorentz - k * uz) ** 2
    light = np.hypot(k, 1)
    rest = 1 / (s**2 + k**2 + currents @ (shares / lorentz)) - 1 / (s**2 + light**2)
    return np.array(
        k * (np.sin(light * time) / light + step / np.pi * (np.exp(np.outer(time, s)) @ rest).real)
    )


@example("plasma.weibel", "small")
def test_weibel(trial: Trial) -> None:
    """Noise hides the linear growth, but cancels between runs with and without a small initial wave.

    Those two take a strip of the box, with as many particles, so that the noise itself stays linear.
    """
    run = to_its_end(trial, "plasma.weibel")
    conserves_energy(trial, run)
    feeds_the_field(trial, run, "B_lev0", 0.03)

    mode, field = 2, 1e6
    k = 2 * np.pi * mode / 12.8
    strip = "amr.n_cell=4 64", "geometry.prob_hi=0.8*skin_depth 12.8*skin_depth"
    start = (
        *strip,
        "electrons.num_particles_per_cell_each_dim=16 16",
        "stop_time=12/wp",
        "diag.intervals=4",
        "diag.write_species=0",
    )
    wave = initial_field("E", [0, f"{field}*cos({k}*z/skin_depth)", 0])
    (time, plain), (_, seeded) = (
        field_modes(trial.run(name, DECKS["plasma.weibel"], *start, *keys), "B/x")
        for name, keys in (("plain", []), ("seeded", [f"{key}={value}" for key, value in wave.items()]))
    )
    time = plasma_frequency(1e24) * time
    found, expected = C * abs(seeded - plain)[:, mode] / field, abs(weibel_response(k, time))
    plot = Plot("omega_p t", "c B over the first E").add("run", time, found, "points")
    plot.add("linear theory", time, expected, "reference")
    # The grid and the filter account for 2.8%, which seeds change by 0.1%.
    distance = abs(found - expected).max() / expected.max()
    trial.between("Distance from linear theory, over its peak", distance, 0, 0.05, plot)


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


def check_foil(trial: Trial, run: Run, wavelength: float, cutoff_mev: float, kept: float) -> None:
    """Theory gives the last two only to a factor of three, so they are WarpX 26.10's for the same deck."""
    dumps = run.dumps()
    protons = [dump.species["protons"] for dump in dumps]
    assert protons[-1]["position/z"][protons[-1]["momentum/z"].argmax()] > 1e-6  # behind the foil
    # The very fastest one depends on the round-off.
    fastest = [np.mean(np.sort(p["momentum/z"])[-100:] ** 2) / (2 * p["mass"][0]) for p in protons]
    cutoff = 1e-6 / Q_E * np.array(fastest)
    plot = Plot("time (fs)", "MeV", limits=[cutoff_mev])
    plot.add("the 100 fastest protons", [1e15 * dump.time for dump in dumps], cutoff)
    trial.between("Protons' cut-off over WarpX's", cutoff[-1] / cutoff_mev, 0.9, 1.1, plot)

    field = 8 * M_E * C**2 * 2 * np.pi / (Q_E * wavelength)
    pulse = np.pi / 4 * EPSILON0 * C * field**2 * 2e-6 * 15e-15  # J per metre along y
    fields, kinetic = run.table("field_energy"), run.table("particle_energy")["total"] / pulse
    plot = Plot("time (fs)", "energy over the pulse's").add("particles", 1e15 * fields["time"], kinetic)
    plot.add("fields", 1e15 * fields["time"], fields["total_lev0"] / pulse)
    trial.between("Energy that the foil keeps, over WarpX's", kinetic[-1] / kept, 0.95, 1.05, plot)

    # Absorbed light gives its momentum, and reflected light 1 + cos theta times that. Diffraction and the
    # dent that the pulse makes spread the reflection, by less than 45 degrees.
    pushed = C / pulse * np.array([p["weighting"] @ p["momentum/z"] for p in protons])
    plot = Plot("time (fs)", "momentum over the pulse's")
    plot.add("protons", [1e15 * dump.time for dump in dumps], pushed, "points")
    cosine = (pushed[-1] - 1) / (1 - kinetic[-1])
    trial.between("Mean cosine of the reflection, from the light's pressure", cosine, 0.7, 1, plot)


@example("plasma.wakefield_2d")
def test_wakefield_2d(trial: Trial) -> None:
    check_wakefield(trial, to_its_end(trial, "plasma.wakefield_2d"), 5e24)


@example("plasma.wakefield_3d")
def test_wakefield_3d(trial: Trial) -> None:
    check_wakefield(trial, to_its_end(trial, "plasma.wakefield_3d"), 1e25)


@example("plasma.foil_2d")
def test_foil(trial: Trial) -> None:
    check_foil(trial, to_its_end(trial, "plasma.foil_2d"), 0.8e-6, cutoff_mev=7.11, kept=0.264)
