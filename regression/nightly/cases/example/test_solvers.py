"""An electrostatic or boosted example obeys its physics."""

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

import kinetics
from decks import EPSILON0, M_E, Q_E, C, momenta
from nightly.common.examples import conserves_energy, example, to_its_end
from nightly.results import Plot
from nightly.trial import Run, Trial

Values = NDArray[np.float64]

FREQUENCY = float(np.sqrt(1e18 * Q_E**2 / (EPSILON0 * M_E)))  # of IPPL's problems
UNIT = 1e-3 * C / FREQUENCY


def wave(run: Run) -> tuple[Values, Values, Plot]:
    _, time, amplitude = np.loadtxt(run.folder / "diags/reducedfiles/wave.txt").T
    time, energy = FREQUENCY * time, (amplitude / amplitude[0]) ** 2
    return time, energy, Plot("omega_p t", "energy of the seeded wave", log=True).add("run", time, energy)


@example("plasma.landau_weak")
def test_landau_weak(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.landau_weak")
    conserves_energy(trial, run)
    time, energy, plot = wave(run)
    exact, fitted = (
        kinetics.complex_frequency(*kinetics.LANDAU),
        kinetics.damped_frequency(time, energy, 3, 10),
    )
    plot.add("linear theory", time, 0.55 * np.exp(2 * exact.imag * time), "reference")
    trial.between("Frequency over theory's", fitted.real / exact.real, 0.99, 1.01, plot)
    # A ripple of 5% is not quite linear; plasma/test_kinetics.py takes a smaller one.
    trial.between("Damping rate over theory's", fitted.imag / exact.imag, 0.95, 1.05, plot)


@example("plasma.landau_strong")
def test_landau_strong(trial: Trial) -> None:
    """The rates are those of Cheng and Knorr (J. Comput. Phys. 22, 330, 1976), for one dimension."""
    run = to_its_end(trial, "plasma.landau_strong")
    conserves_energy(trial, run)
    time, energy, plot = wave(run)
    for title, rate, start, end in (("First decay", -0.281, 1, 5), ("Regrowth", 0.084, 20, 35)):
        fitted = kinetics.damped_frequency(time, energy, start, end).imag
        trial.between(f"{title} over Cheng and Knorr's", fitted / rate, 0.85, 1.15, plot)


@example("plasma.two_stream_warm")
def test_two_stream_warm(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.two_stream_warm")
    conserves_energy(trial, run)
    time, energy, plot = wave(run)
    rate = kinetics.growth_rate(time, energy, 9, 18) / kinetics.complex_frequency(*kinetics.TWO_STREAM).imag
    trial.between("Growth rate over theory's", rate, 0.95, 1.05, plot)


@example("plasma.bump_on_tail")
def test_bump_on_tail(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.bump_on_tail")
    conserves_energy(trial, run)
    time, energy, plot = wave(run)
    rate = (
        kinetics.damped_frequency(time, energy, 14, 29).imag
        / kinetics.complex_frequency(*kinetics.BUMP_ON_TAIL).imag
    )
    # The growing mode outweighs the ripple's other modes only as it begins to saturate.
    trial.between("Growth rate over theory's", rate, 0.75, 1.25, plot)


@example("plasma.penning_trap")
def test_penning_trap(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.penning_trap")
    dumps, field, kinetic = run.dumps(), run.table("field_energy"), run.table("particle_energy")["total"]
    totals = []
    for dump in dumps:
        electrons = dump.species["electrons"]
        x, y, z = (electrons[f"position/{axis}"] - 10 * UNIT for axis in "xyz")
        in_trap = 0.75 * M_E * FREQUENCY**2 * electrons["weighting"] @ (z**2 - (x**2 + y**2) / 2)
        totals.append(field["E_lev0"][dump.step] + kinetic[dump.step] + in_trap)
    change = abs(np.array(totals) / totals[0] - 1)
    plot = Plot("step", "|W / W(0) - 1|").add("run", [dump.step for dump in dumps], change, "points")
    trial.below("Change of the total energy, with the trap's", change, 0.01, plot)


@example("plasma.charged_sphere")
def test_charged_sphere(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.charged_sphere")
    conserves_energy(trial, run)
    dumps = run.dumps()
    sizes = np.array(
        [np.linalg.norm([dump.species["electrons"][f"position/{a}"] for a in "xyz"]) for dump in dumps]
    )
    r, time = sizes / sizes[0], 1e-3 * FREQUENCY * np.array([dump.time for dump in dumps])
    exact = np.sqrt(1.5) * (np.sqrt(r * (r - 1)) + np.arccosh(np.sqrt(r)))
    plot = (
        Plot("omega_p t", "radius over the first")
        .add("run", time, r, "points")
        .add("theory", exact, r, "reference")
    )
    trial.below("Error of the time at each radius", abs(exact[1:] / time[1:] - 1), 0.01, plot)


@example("plasma.boosted_wakefield")
def test_boosted_wakefield(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.boosted_wakefield")
    snapshots, wavenumber = run.dumps("lab"), 1e3 * FREQUENCY / C
    with h5py.File(run.dump_paths("lab")[-1]) as file:
        z = (
            1e6
            * next(iter(file["data"].values()))["fields/E"].attrs["gridSpacing"][0]
            * np.arange(len(snapshots[-1].fields["E/z"]))
        )
    wake, pulse = (snapshots[-1].fields[name][:, 32] for name in ("E/z", "E/y"))
    a0 = abs(pulse).max() * Q_E * 0.8e-6 / (2 * np.pi * M_E * C**2)
    # Of a pulse with k_p c tau = 2 (Esarey, Schroeder and Leemans, Rev. Mod. Phys. 81, 1229, 2009).
    linear = M_E * C**2 * wavenumber / Q_E * a0**2 * np.sqrt(np.pi / (8 * np.e)) / np.sqrt(1 + a0**2 / 2)
    plot = Plot("z (um)", "Ez over linear theory's peak").add("last snapshot", z, wake / linear)
    trial.between("Wake over linear theory's", abs(wake).max() / linear, 0.85, 1.15, plot)

    distance = C * np.array([snapshot.time for snapshot in snapshots])
    energy = (
        M_E
        * C**2
        / Q_E
        * np.array([momenta(snapshot.species["beam"])[:, 2].mean() for snapshot in snapshots])
    )
    plot = Plot("distance (mm)", "beam's energy (MeV)").add(
        "snapshots", 1e3 * distance, 1e-6 * energy, "points"
    )
    gradient = np.diff(energy)[-1] / np.diff(distance)[-1]
    trial.between("Beam's gradient over the wake's peak", gradient / abs(wake).max(), 0.8, 1, plot)
