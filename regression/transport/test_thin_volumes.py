"""The transport mode, with its default cuts, in gas gaps, thin layers and sensors."""

import numpy as np
import pytest

from decks import deck
from harness import run
from showers import (
    beam,
    escaping,
    fano_cavities,
    fano_ratio,
    particles,
    report,
    score,
    slab,
    stack,
    table,
    volume,
)
from theory import SIGMAS


def chamber(material, thickness, primaries=100000):
    """A gap at the reference depth of 10 MeV electrons in water."""
    corners = {"lo": [-5, -5, 0.025 - thickness / 2], "hi": [5, 5, 0.025 + thickness / 2]}
    gap = volume("gap", "box", parent="target", material=material, **corners)
    return deck(beam("electron", 10, primaries), slab("water", 0.1, 12), gap)


def dose_in_gap(material, density, thickness):
    """With its relative error."""
    found = report(run(chamber(material, thickness)))["volumes"]["gap"]
    return found["MeV"] / (density * thickness), found["error"] / found["MeV"]


@pytest.mark.statistical
# For air, Burns's fit to the Spencer-Attix ratio is 1.253 - 0.1487 (R50 / cm)^0.214, with R50 = 4.2 cm.
@pytest.mark.parametrize(
    ("material", "density", "thickness", "ratio"), [("water", 1000, 2e-5, 1), ("air", 1.205, 2e-3, 1.051)]
)
def test_a_gap_gets_the_electrons_of_its_walls(material, density, thickness, ratio):
    (water, water_error), (gap, error) = (
        dose_in_gap("water", 1000, 2e-3),
        dose_in_gap(material, density, thickness),
    )
    assert error < 0.012
    assert water / gap == pytest.approx(ratio, abs=SIGMAS * np.hypot(water_error, error))


@pytest.mark.statistical
def test_a_cavity_obeys_fanos_theorem():
    """The nightly suite holds it to 1%."""
    ratio, error = fano_ratio(run(fano_cavities("water", 5, 8, 0.02, 60000)), 8, 0.02)
    assert error < 0.007
    assert ratio == pytest.approx(1, abs=SIGMAS * error)


def test_only_a_thin_volume_lowers_the_cuts_and_never_one_that_the_deck_sets():
    def water(text, *keys):
        return next(line for line in run(text, "--check", *keys).output.splitlines() if "water:" in line)

    thin, nothing = chamber("air", 2e-3), ("materials.names=nil", "nil.components=H", "nil.mass_fractions=1")
    assert "cuts 5 keV (e)" in water(thin)
    assert "from 10 keV (200 keV in its core)" in water(thin)
    for line in (
        water(chamber("Al", 0.01)),
        water(chamber("vacuum", 2e-3)),
        water(chamber("nil", 2e-3), *nothing, "nil.density=1e-12"),
        water(thin, "target.electron_cut_MeV=0.1"),
        water(thin, "transport.match_cuts=0"),
    ):
        assert "cuts 100 keV (e)" in line
        assert line.endswith("from 200 keV")


@pytest.mark.statistical
@pytest.mark.parametrize("energy", [0.004, 0.0015])
def test_a_source_below_the_usual_cut_passes_a_film(energy):
    listed = score("listed", "Material", material="C", energies_MeV=[energy])
    result = run(deck(beam("electron", energy, 100000), slab("C", 1e-9), listed))
    expected = table(result, "listed")["electron_collision"][0] * 2.0 * 1e-7
    assert report(result)["deposited"]["MeV"] == pytest.approx(expected, rel=0.25)


def test_the_slowest_electrons_stop_in_matter():
    found = report(run(deck(beam("electron", 0.001, 500), slab("C", 5e-9))))
    assert found["volumes"]["target"]["MeV"] + found["escaped"]["MeV"] == pytest.approx(0.001, rel=1e-9)


@pytest.mark.statistical
@pytest.mark.parametrize("thickness", [50e-6, 300e-6])
@pytest.mark.parametrize("is_stacked", [False, True])
def test_the_loss_in_a_sensor_has_landaus_distribution(thickness, is_stacked):
    """On Fermi's plateau the loss is xi (ln(2 m c^2 xi / (hbar omega_p)^2) + 0.423 + lambda), where lambda
    has Landau's distribution. A stack of four sensors adds up to one."""
    target = stack("Si vacuum", [thickness / 4, 1e-4], 4) if is_stacked else slab("Si", thickness)
    result = run(deck(beam("electron", 100, 30000), target, escaping(primaries_only=1)))
    xi = 17.82 * thickness
    losses = 100 - particles(result, "electron")["energy"]
    lambdas = losses / xi - np.log(2 * 0.511 * xi / 31.05e-6**2) - 0.423
    shares = [np.mean(lambdas < quantile) for quantile in (-2.105, -1.092, -0.205, 1.356, 4.458)]
    # Bremsstrahlung, which Landau leaves out, moves 3% of the losses in 300 um into the tail.
    expected = np.array([0.01, 0.1, 0.25, 0.5, 0.75]) * (1 - 110 * thickness)
    assert shares == pytest.approx(expected, abs=0.022)
    assert shares[0] < 0.02
