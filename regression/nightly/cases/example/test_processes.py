"""An example with ionisation or collisions obeys its physics."""

import numpy as np

from decks import EPSILON0, M_E, Q_E, C
from nightly.common.examples import DECKS, example, to_its_end
from nightly.results import Plot
from nightly.trial import Trial


@example("plasma.ionisation_injection")
def test_ionisation_injection(trial: Trial) -> None:
    run = to_its_end(trial, "plasma.ionisation_injection")
    beam = run.last_dump().species["trapped"]
    energies = beam["momentum/z"] * C / Q_E
    plot = Plot("z (um)", "MeV").add(
        "every tenth", 1e6 * beam["position/z"][::10], 1e-6 * energies[::10], "points"
    )
    wave_breaking = M_E * C * np.sqrt(7e24 * Q_E**2 / (EPSILON0 * M_E)) / Q_E
    # They are trapped about 40 um in, and the run ends at 200 um.
    trial.between(
        "Mean gradient over the wave-breaking field",
        np.median(energies) / (160e-6 * wave_breaking),
        0.5,
        1.5,
        plot,
    )


@example("plasma.collisional_foil")
def test_collisional_foil(trial: Trial) -> None:
    """Against a Lorentz gas. Macroparticles radiate, so a run without light is the baseline."""
    run = to_its_end(trial, "plasma.collisional_foil")
    dark = trial.run("dark", DECKS["plasma.collisional_foil"], "drive.a0=1e-6").table("particle_energy")
    frequency = 2 * np.pi * C / 0.8e-6
    fluence = EPSILON0 * C / 2 * (0.03 * M_E * C * frequency / Q_E) ** 2 * 25e-15 * np.sqrt(np.pi / 2)
    absorbed = (run.table("particle_energy")["total"] - dark["total"]) / fluence
    speeds = np.linspace(0.01, 8, 4000)  # over the thermal speed
    rates = (
        30
        * frequency**2
        * 6
        * 3
        * Q_E**2
        / (4 * np.pi * EPSILON0 * M_E * (speeds * np.sqrt(200 * Q_E / M_E)) ** 3)
    )
    index = np.sqrt(
        1 - 30 * np.average(1 / (1 + 1j * rates / frequency), weights=speeds**4 * np.exp(-(speeds**2) / 2))
    )
    plot = Plot("time (fs)", "share of the pulse").add("absorbed", 1e15 * dark["time"], absorbed)
    # The light depletes the slow electrons that absorb it, which costs up to half (Langdon, 1980).
    trial.between(
        "Absorption over the linear theory's",
        absorbed[-1] / (1 - abs((index - 1) / (index + 1)) ** 2),
        0.5,
        1,
        plot,
    )
