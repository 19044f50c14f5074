"""Fluorescence, Auger electrons, bound Compton scattering and the LPM effect."""

import numpy as np
import pytest

from decks import deck
from harness import run
from showers import (
    EXAMPLES,
    REST_ENERGY,
    beam,
    escaping,
    particles,
    prefixed,
    report,
    slab,
    spectrum,
    table,
    volume,
)
from theory import SIGMAS


def thread(material, energy, primaries, *keys):
    """Each photon interacts once in a long thread of gas, from which all products leave unchanged."""
    gas = {"materials.names": "gas"} | prefixed("gas", {"components": material, "density": 1})
    cuts = {"electron_cut_MeV": 2e-3, "photon_cut_MeV": 1e-3}
    target = volume("target", "tube", material="gas", center=[0, 0, 1000], radius=1e-7, length=2000, **cuts)
    result = run(deck(beam("photon", energy, primaries), gas, target, escaping()), *keys)
    assert abs(report(result)["imbalance"]) < 1e-11
    return result


def count_near(energies, line, width=1e-5):
    return np.count_nonzero(abs(energies - line) < width)


def assert_count(found, expected, tolerance):
    assert found == pytest.approx(expected, abs=tolerance * expected + SIGMAS * np.sqrt(expected))


@pytest.mark.statistical
# The lines in keV with their cross sections, and the total one, in cm^2/g: xraylib's CS_FluorLine_Kissel.
@pytest.mark.parametrize(
    ("material", "energy", "lines", "total"),
    [
        ("Pb", 0.1, {74.969: 1.976, 72.805: 1.176, 10.551: 0.691, 12.614: 0.439}, 5.549),
        ("Pb", 0.02, {10.551: 10.04, 12.614: 6.385}, 86.37),
        ("Cu", 0.02, {8.048: 7.776, 8.028: 3.991}, 33.80),
        ("I", 0.05, {28.612: 4.692, 28.317: 2.528, 3.938: 0.409}, 12.32),
    ],
)
def test_x_ray_lines_have_their_cross_sections(material, energy, lines, total):
    energies = particles(thread(material, energy, 40000), "photon")["energy"]
    for line, cross_section in lines.items():
        assert_count(count_near(energies, 1e-3 * line, 3e-6), 40000 * cross_section / total, 0.04)


@pytest.mark.statistical
def test_each_k_vacancy_gives_an_x_ray_or_an_auger_electron():
    """Krypton's K shell binds 14.33 keV, and its fluorescence yield is 0.652."""
    result = thread("Kr", 0.04, 20000)
    photons, electrons = (particles(result, kind) for kind in ("photon", "electron"))
    ionised = electrons["primary"][abs(electrons["energy"] - 0.04 + 0.014326) < 1e-4]
    x_rays, augers = (
        np.isin(out["primary"], ionised) & (out["energy"] > 0.01) & (out["energy"] < 0.0144)
        for out in (photons, electrons)
    )
    assert x_rays.sum() + augers.sum() == pytest.approx(len(ionised), rel=2e-3)
    assert_count(x_rays.sum(), 0.652 * len(ionised), 0)
    assert photons["direction"][x_rays].std(axis=0) == pytest.approx([3**-0.5] * 3, abs=0.02)


def test_relaxation_can_be_turned_off():
    for key in "transport.atomic_relaxation=0", "transport.atomic_relaxation=1":
        found = count_near(particles(thread("Pb", 0.1, 200, key), "photon")["energy"], 0.074969)
        assert (found > 0) == key.endswith("1")


@pytest.mark.statistical
def test_a_lead_apron_passes_its_own_x_rays():
    """The lower limits count the unscattered photons and the K lines that leave without a collision."""
    faces = (spectrum(face, face=face, bin_number=1) for face in ("z_lo", "z_hi"))
    result = run(deck(beam("photon", 0.1, 200000), slab("Pb", 5e-4, 1), *faces))
    assert 0.100 < table(result, "z_hi")["photon"][0] < 0.125
    assert 0.165 < table(result, "z_lo")["photon"][0] < 0.21


@pytest.mark.statistical
def test_electrons_ionise_the_k_shell():
    """EEDL has 53 b for silver at 2 MeV. 45% of vacancies give K-alpha-1, of which the ball absorbs 15%."""
    ball = volume("target", "sphere", material="Ag", center=[0, 0, 0], radius=1e-5)
    line = spectrum("line", bin_min=0.02215, bin_max=0.02218, bin_number=1)
    found = table(run(deck(beam("electron", 2, 400000, position=[0, 0, 0]), ball, line)), "line")["photon"][0]
    assert_count(400000 * found, 400000 * 5.86e28 * 53e-28 * 1e-5 * 0.45 * 0.85, 0.15)


@pytest.mark.statistical
def test_a_tungsten_anode_has_its_k_lines():
    """SpekPy 2.5.4 has 7.8% of the photons above 20 keV in them."""
    found = table(run(EXAMPLES / "x_ray_tube", "transport.primaries=600000"), "out")
    centres, counts = 500 * (found["energy_lo"] + found["energy_hi"]), 600000 * found["photon"]
    is_line = np.isin(np.floor(centres / 2), [28, 29, 33, 34])
    is_beside = (centres > 52) & (centres < 70) & ~is_line
    lines = counts[is_line].sum() - is_line.sum() * counts[is_beside].mean()
    expected = 0.078 * counts[centres > 20].sum()
    assert lines == pytest.approx(
        expected, abs=0.1 * expected + SIGMAS * np.sqrt(counts[is_line | is_beside].sum())
    )
    assert lines > 0.2 * expected


def scattered(material, energy, primaries):
    """The energies and cosines of the photons that have lost energy, but for X-rays."""
    out = particles(thread(material, energy, primaries), "photon")
    chosen = (out["energy"] < energy * (1 - 1e-7)) & (out["energy"] > 0.3 * energy)
    return out["energy"][chosen], out["direction"][chosen, 2]


@pytest.mark.statistical
def test_binding_suppresses_forward_compton_scattering():
    """With Hubbell's scattering function 2.1% turn by under 20 degrees and 15.1% by under 45. Free electrons
    give 4.7% and 20.3%."""
    _, cosines = scattered("C", 0.02, 100000)
    assert_count(np.count_nonzero(cosines > np.cos(np.radians(20))), 0.0211 * len(cosines), 0.3)
    assert_count(np.count_nonzero(cosines > np.cos(np.radians(45))), 0.1514 * len(cosines), 0.06)


@pytest.mark.statistical
def test_the_compton_line_has_the_width_of_the_compton_profile():
    """In Biggs's profile of carbon, the quartiles of |p_z| are these, in atomic units."""
    energies, cosines = scattered("C", 0.2, 60000)
    transfer = np.sqrt(0.2**2 + energies**2 - 0.4 * energies * cosines)
    momenta = 137.036 * (0.2 * energies * (1 - cosines) / REST_ENERGY - 0.2 + energies) / transfer
    assert np.quantile(abs(momenta[cosines < 0]), [0.25, 0.5, 0.75]) == pytest.approx(
        [0.268, 0.614, 1.41], rel=0.15
    )


@pytest.mark.statistical
def test_soft_photons_are_suppressed_as_migdal_found():
    """At these small shares only his phi counts, which is an integral. Tungsten has E_LPM = 2.69 TeV."""
    primaries, thickness = 150000, 7e-5
    edges = np.geomspace(30, 3000, 4)
    counted = spectrum("out", bin_min=30, bin_max=3000, bin_number=3, logarithmic=1)
    text = deck(beam("electron", 1e5, primaries), slab("W", thickness), counted)
    found, plain = (
        primaries * table(run(text, f"transport.lpm_effect={on}"), "out")["photon"] for on in (1, 0)
    )
    photons = np.geomspace(edges[:-1], edges[1:], 21)[1::2]
    bare = np.sqrt(2.69e6 * photons / (8e5 * (1e5 - photons)))
    xi = 1 + np.log(bare) / np.log((74 ** (1 / 3) / 184.15) ** 2)
    s, x = (bare / np.sqrt(xi))[..., None], np.linspace(0, 20, 4001)[1::2]
    phi = (
        12 * s[..., 0] * (np.exp(-x) * np.sin(x) / np.tanh(x / (2 * s))).sum(axis=-1) * 0.01
        - 6 * np.pi * s[..., 0] ** 2
    )
    expected = (xi * phi).mean(axis=0)
    assert expected[0] < 0.3
    assert np.all(abs(found / plain / expected - 1) < 0.03 + SIGMAS * np.sqrt(1 / found + 1 / plain))


@pytest.mark.statistical
def test_a_walls_core_keeps_none_of_the_x_rays_that_could_get_out():
    """A foil far away gives the plate a skin and a core. With the foil's cuts set by hand it has no core."""
    foil = volume("foil", "box", material="Al", lo=[1, 1, 0], hi=[1.1, 1.1, 1e-6])
    line = spectrum("line", bin_min=0.00638, bin_max=0.00642, bin_number=1)
    found = []
    for cuts in {}, {"electron_cut_MeV": 0.005}:
        result = run(deck(beam("electron", 20, 60000), slab("Fe", 1e-3, **cuts), foil, line))
        found.append(60000 * table(result, "line")["photon"][0])
    assert found[1] > 300
    assert found[0] == pytest.approx(found[1], abs=SIGMAS * np.sqrt(sum(found)))
