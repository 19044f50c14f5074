"""An example of the transport mode obeys its physics. The cases geant4.* hold their accuracy."""

import numpy as np

import showers
from decks import Q_E, C
from nightly.common.examples import DECKS, example
from nightly.results import Plot
from nightly.trial import Run, Trial


def balanced(trial: Trial, name: str, *arguments: str) -> Run:
    run = trial.run("run", DECKS[name], *arguments)
    assert abs(showers.report(run)["imbalance"]) < 1e-10
    return run


@example("transport.calorimeter")
def test_calorimeter(trial: Trial) -> None:
    run = balanced(trial, "transport.calorimeter")
    layers = showers.table(run, "calo_layers")
    depths = (np.arange(50) + 0.5) * (2.3 / 5.612 + 5.7 / 140)
    energies = layers["energy"].reshape(50, 2).sum(axis=1)
    plot = Plot("radiation lengths", "MeV per layer").add("run", depths, energies)
    # The maximum is at ln(E / E_c) - 0.5, and the stack's critical energy is about 9.8 MeV.
    trial.between(
        "Depth of the maximum over Rossi's",
        depths[energies.argmax()] / (np.log(1e4 / 9.8) - 0.5),
        0.85,
        1.15,
        plot,
    )


@example("transport.depth_dose")
def test_depth_dose(trial: Trial) -> None:
    run = balanced(trial, "transport.depth_dose")
    depths, doses = np.arange(1, 70, 2), run.last_dump("map").fields["dose"].sum(axis=(1, 2))
    falling = slice(doses.argmax(), None)
    plot = Plot("depth / mm", "dose over its peak").add("run", depths, doses / doses.max())
    # Dosimetry's rule is 2.33 MeV for each cm.
    trial.between(
        "Depth of half the dose, in mm",
        np.interp(-doses.max() / 2, -doses[falling], depths[falling]),
        41,
        44,
        plot,
    )


@example("transport.ion_chamber")
def test_ion_chamber(trial: Trial) -> None:
    air = showers.report(balanced(trial, "transport.ion_chamber"))["volumes"]["gap"]["MeV"] / 1.205
    run = trial.run("water", DECKS["transport.ion_chamber"], "gap.material=water")
    water = showers.report(run)["volumes"]["gap"]["MeV"] / 1000
    plot = Plot("air, water", "MeV m^3/kg").add("run", [0, 1], [air, water], "points")
    # Burns's fit to the Spencer-Attix ratio is 1.051 here.
    trial.between("Dose in water over that in air", water / air, 1.03, 1.075, plot)


@example("transport.bragg_peak")
def test_bragg_peak(trial: Trial) -> None:
    run = balanced(trial, "transport.bragg_peak")
    depths, doses = np.arange(0.5, 200), run.last_dump("map").fields["dose"].sum(axis=(1, 2))
    falling = doses.argmax() + np.arange(12)
    plot = Plot("depth / mm", "dose over its peak").add("run", depths, doses / doses.max())
    # NIST's range at 150 MeV is 157.7 mm.
    reach = np.interp(-0.8 * doses.max(), -doses[falling], depths[falling])
    trial.between("Depth of 80% of the dose, in mm", reach, 156.1, 159.3, plot)


@example("transport.scintillator")
def test_scintillator(trial: Trial) -> None:
    pulses = showers.table(balanced(trial, "transport.scintillator"), "pulses")
    plot = Plot("MeV", "events per photon").add("run", pulses["energy_lo"], pulses["events"])
    # XCOM gives NaI 0.074 cm^2/g without coherent scattering, and the crystal has 28 g/cm^2.
    trial.between(
        "Efficiency over that of theory", pulses["events"].sum() / (1 - np.exp(-0.074 * 28)), 0.97, 1.03, plot
    )
    trial.between("Highest bin, in MeV", pulses["energy_lo"][pulses["events"].argmax()], 0.656, 0.662, plot)


@example("transport.shield")
def test_shield(trial: Trial) -> None:
    run = trial.run("run", DECKS["transport.shield"])
    assert abs(showers.report(run)["imbalance"]) < 1e-9
    depths, kermas = np.arange(2.5, 110, 5), run.last_dump("map").fields["kerma"].ravel()
    plot = Plot("depth / cm", "kerma / Gy", log=True).add("run", depths, kermas)
    # NCRP Report 49 gives cobalt's rays a tenth-value layer of 20.6 cm in concrete of 2350 kg/m^3.
    layer = (depths[17] - depths[9]) / np.log10(kermas[9] / kermas[17])
    trial.between("Tenth-value layer over NCRP's", layer * 2300 / (20.6 * 2350), 0.92, 1.08, plot)


@example("transport.spectrometer")
def test_spectrometer(trial: Trial) -> None:
    run = balanced(trial, "transport.spectrometer")
    hits = showers.particles(run, "electron", "hits")
    radii = 1e6 * np.linalg.norm(hits["momentum"], axis=1) / C
    angles = np.arcsin(np.minimum(0.1 / radii, 1))
    expected, x = radii * (1 - np.cos(angles)) + 0.3 * np.tan(angles), hits["position"][:, 0]
    plot = Plot("MeV", "x / m").add("every 200th", hits["energy"][::200], x[::200], "points")
    trial.between("Median place over the dipole's", np.median(x / expected), 0.997, 1.003, plot)


@example("transport.detector")
def test_detector(trial: Trial) -> None:
    run = balanced(trial, "transport.detector")
    volumes, pulses = showers.report(run)["volumes"], showers.table(run, "response")
    plot = Plot("MeV", "events per bin").add("run", pulses["energy_lo"], pulses["events"])
    # The crystals are 20 radiation lengths deep, and 0.3 mm of silicon take about 0.11 MeV from an electron.
    trial.between("Share of the energy in the crystals", volumes["crystal"]["MeV"] / 500, 0.95, 1, plot)
    trial.between("Energy in the inner layer, in MeV", volumes["inner_layer"]["MeV"], 0.09, 0.18, plot)


@example("transport.phantom")
def test_phantom(trial: Trial) -> None:
    run = balanced(trial, "transport.phantom")
    energy, density = run.last_dump("axis").fields["energy"].ravel(), run.last_dump("cut").fields["density"]
    dose, along = run.last_dump("axis").fields["dose"].ravel(), density[:, 0, density.shape[2] // 2]
    plot = Plot("cell", "Gy").add("run", np.arange(dose.size), dose)
    # The lung takes little energy, since it is light, but about the dose of the tissue before it.
    lung = np.flatnonzero(along < 500)
    trial.between(
        "Energy in the lung over that before it", energy[lung].mean() / energy[3:5].mean(), 0.1, 0.4, plot
    )
    trial.between(
        "Dose in the lung over that before it", dose[lung].mean() / dose[3:5].mean(), 0.6, 1.05, plot
    )


@example("transport.wakefield_converter")
def test_wakefield_converter(trial: Trial) -> None:
    source = trial.run("wakefield", DECKS["plasma.wakefield_3d"]).folder / "diags/diag"
    run = balanced(trial, "transport.wakefield_converter", f"source.file={source}")
    photons, found = showers.particles(run, "photon", "forward"), showers.report(run)
    share = photons["energy"] @ photons["weight"] / (found["incident"]["MeV"] * found["particles_per_shot"])
    counts = showers.table(run, "energies_out")
    plot = Plot("MeV", "photons per bin", log=True).add("run", counts["energy_lo"], counts["photon"])
    # In 0.57 radiation lengths the beam radiates at most 43% of its energy, and less below 100 MeV.
    trial.between("Share of the energy in forward photons", share, 0.25, 0.43, plot)
    assert run.last_dump("heat").fields["energy"].sum() <= 1e6 * Q_E * found["deposited"]["MeV"] * found[
        "particles_per_shot"
    ] * (1 + 1e-9)


@example("bench.converter")
def test_converter(trial: Trial) -> None:
    run = balanced(trial, "bench.converter")
    counts = showers.table(run, "forward")
    plot = Plot("MeV", "per bin", log=True).add("photons", counts["energy_lo"], counts["photon"])
    trial.between(
        "Electrons that pass, less the pairs' own",
        (counts["electron"] - counts["positron"]).sum(),
        0.95,
        1.05,
        plot,
    )


@example("transport.linac_field")
def test_linac_field(trial: Trial) -> None:
    doses = balanced(trial, "transport.linac_field").last_dump("axis").fields["dose"].ravel()
    plot = Plot("depth / cm", "dose over its peak").add("run", np.arange(1, 31), doses / doses.max())
    # Accelerators of 6 MV have about 0.58.
    trial.between(
        "Dose at 20 cm over that at 10 cm", doses[18:21].sum() / doses[8:11].sum(), 0.55, 0.61, plot
    )


@example("transport.x_ray_tube")
def test_x_ray_tube(trial: Trial) -> None:
    counts = showers.table(balanced(trial, "transport.x_ray_tube"), "out")
    photons = counts["photon"]
    plot = Plot("MeV", "photons per bin", log=True).add("run", counts["energy_lo"], photons)
    # SpekPy 2.5.4 has 3.2.
    trial.between(
        "The bin of K-alpha-1 over the continuum",
        photons[29] / photons[[26, 27, 30, 31]].mean(),
        2.2,
        4,
        plot,
    )
