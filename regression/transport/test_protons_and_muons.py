"""Protons and muons in the transport mode, against published tables and theory."""

import numpy as np
import pytest

from decks import C, deck
from harness import refused, run
from showers import MASSES, beam, escaping, particles, report, score, slab, spectrum, stack, table, volume
from theory import SIGMAS

DECAY_LENGTH = 658.638  # m


def momentum(kind, energy):
    return np.sqrt(energy * (energy + 2 * MASSES[kind]))


def properties(material, energies):
    listed = score("listed", "Material", material=material, energies_MeV=energies)
    return table(run(deck(beam("muon", 1, 1), slab("vacuum", 1), listed)), "listed")


@pytest.mark.parametrize(
    ("material", "ranges"),
    [("water", [0.8853, 7.718, 25.96]), ("Al", [1.180, 10.01, 33.31]), ("Cu", [1.446, 11.85, 38.96])],
)
def test_proton_ranges_are_those_of_nists_pstar(material, ranges):
    assert properties(material, [30, 100, 200])["proton_range"] == pytest.approx(ranges, rel=0.01)


@pytest.mark.parametrize(
    ("material", "powers"),
    [("Al", [82.45, 33.75, 14.30]), ("Cu", [61.95, 27.08, 11.91]), ("Pb", [36.63, 17.78, 8.393])],
)
def test_slow_protons_have_the_stopping_powers_of_pstar(material, powers):
    assert properties(material, [3, 10, 30])["proton_collision"] == pytest.approx(powers, rel=0.02)


@pytest.mark.parametrize(
    ("material", "ranges"),
    [
        ("Cu", {10: 1.069, 100: 45.37, 1e3: 661.7, 1e4: 5690, 1e5: 43810}),
        ("Al", {10: 0.9023, 100: 39.34, 1e3: 577.3, 1e4: 5092, 1e5: 41990}),
        ("liquid_argon", {10: 0.9833, 100: 42.50, 1e3: 616.3, 1e4: 5354, 1e5: 43260}),
        ("water", {100: 31.24, 400: 179.6, 1e3: 473.2, 2e3: 935.3}),
    ],
)
def test_muon_ranges_are_those_of_the_particle_data_group(material, ranges):
    assert properties(material, list(ranges))["muon_range"] == pytest.approx(list(ranges.values()), rel=0.02)


def test_muons_lose_energy_as_in_the_tables_of_pumas():
    """Its version 1.1, whose radiative cross sections are newer than those of the Particle Data Group."""
    lead = properties("Pb", [100, 1e3, 1e4, 1e5])
    assert lead["muon_range"] == pytest.approx([59.14, 816.4, 6677, 44280], rel=0.02)
    assert properties("Cu", [1e4, 1e5])["muon_radiative"] == pytest.approx([0.03547, 0.6187], rel=0.03)


@pytest.mark.statistical
# The dose falls to 80% at the mean range. The peak and the deposit are Geant4's, in MeV.
@pytest.mark.parametrize(
    ("energy", "layer", "reach", "peak", "deposit"),
    [(100, 5e-4, 0.07718, 2.106, 97.84), (200, 2e-3, 0.2596, 4.204, 189.4)],
)
def test_a_bragg_curve(energy, layer, reach, peak, deposit):
    result = run(deck(beam("proton", energy, 20000), stack("water", layer, 160)))
    doses = table(result, "target_layers")["energy"]
    falling = doses.argmax() + np.arange(6)
    assert np.interp(-0.8 * doses.max(), -doses[falling], (falling + 0.5) * layer) == pytest.approx(
        reach, rel=0.01
    )
    assert doses.max() == pytest.approx(peak, rel=0.08)
    assert doses.sum() == pytest.approx(deposit, rel=0.02)
    assert abs(report(result)["imbalance"]) < 1e-11


@pytest.mark.statistical
@pytest.mark.parametrize("slices", [1, 100])
def test_protons_straggle_as_bohr_says_and_scatter_as_highland_says(slices):
    """2.7 g/cm^2 of aluminium are 0.1124 radiation lengths, and take 10.7 MeV."""
    out = particles(
        run(deck(beam("proton", 160, 10000), stack("Al", 0.01 / slices, slices), escaping(primaries_only=1))),
        "proton",
    )
    gamma = 1 + 154.5 / MASSES["proton"]
    squared_speed = 1 - gamma**-2
    bohr = np.sqrt(0.1569 * 13 / 26.98 * 2.699 * gamma**2 * (1 - squared_speed / 2))
    assert np.quantile(out["energy"], [0.1587, 0.8413]) @ [-0.5, 0.5] == pytest.approx(bohr, rel=0.1)
    highland = (
        13.6
        / (momentum("proton", 154.5) * np.sqrt(squared_speed))
        * np.sqrt(0.1124)
        * (1 + 0.038 * np.log(0.1124 / squared_speed))
    )
    assert np.median(np.hypot(*out["direction"].T[:2])) / 1.177 == pytest.approx(highland, rel=0.1)


@pytest.mark.statistical
def test_a_fast_muon_loses_what_its_tables_say():
    """That is 2.76 MeV cm^2/g, of which radiation makes 22%. High cuts keep the showers short."""
    target = slab("Cu", 1, 0.01, electron_cut_MeV=1000, photon_cut_MeV=1, step_cap=10)
    losses = (
        1e5
        - particles(run(deck(beam("muon", 1e5, 40000), target, escaping(primaries_only=1))), "muon")["energy"]
    )
    assert losses.mean() / 896 == pytest.approx(2.76, rel=0.05)


@pytest.mark.statistical
def test_muons_stop_at_their_range():
    reach = 663.1 / 896
    through = [
        table(
            run(
                deck(
                    beam("antimuon", 1000, 300),
                    slab("Cu", share * reach, 2),
                    spectrum("out", primaries_only=1, bin_number=1),
                )
            ),
            "out",
        )["antimuon"][0]
        for share in (0.9, 1.07)
    ]
    assert through[0] > 0.75
    assert through[1] < 0.15


@pytest.mark.statistical
@pytest.mark.parametrize(("kind", "daughter"), [("muon", "electron"), ("antimuon", "positron")])
def test_muons_decay_in_flight_by_michels_spectrum(kind, daughter):
    count, energy = 20000, 50
    length = DECAY_LENGTH * momentum(kind, energy) / MASSES[kind]
    ball = volume("target", "sphere", material="vacuum", center=[0, 0, 0], radius=length)
    result = run(deck(beam(kind, energy, count), ball, escaping()))
    assert len(particles(result, kind)["energy"]) / count == pytest.approx(
        np.exp(-1), abs=SIGMAS * 0.48 / np.sqrt(count)
    )
    out = particles(result, daughter)
    at_rest = (
        (energy + MASSES[kind]) * (out["energy"] + MASSES[daughter])
        - momentum(kind, energy) * out["momentum"][:, 2]
    ) / MASSES[kind]
    assert at_rest.max() < 0.5001 * MASSES[kind]
    assert at_rest.mean() == pytest.approx(0.35 * MASSES[kind], rel=0.025)
    assert abs(report(result)["imbalance"]) < 1e-11


@pytest.mark.statistical
# A negative muon lives for 2.03 us in carbon and for 0.206 us in iron.
@pytest.mark.parametrize(
    ("kind", "material", "lifetime"), [("antimuon", "Fe", 2.197), ("muon", "C", 2.03), ("muon", "Fe", 0.206)]
)
def test_a_stopped_muon_decays_or_is_captured(kind, material, lifetime):
    grain = volume("target", "sphere", material=material, center=[0, 0, 0], radius=1e-4)
    shell = volume("shell", "sphere", material="air", center=[0, 0, 0], radius=1e-3)
    text = deck(
        beam(kind, 0.1, 20000, position=[0, 0, 0]),
        shell,
        grain,
        {"target.parent": "shell"},
        score("hits", "Hits", volumes="shell"),
    )
    times = run(text).last_dump("hits").species["hits"]["time"]
    assert len(times) / 20000 == pytest.approx(lifetime / 2.197, rel=0.2)
    assert 1e6 * times.mean() == pytest.approx(lifetime, rel=0.2 if lifetime < 1 else 0.06)


@pytest.mark.parametrize(("kind", "charge"), [("proton", 1), ("muon", -1), ("antimuon", 1)])
def test_a_dipole_bends_them_and_their_file_is_a_source(kind, charge, tmp_path):
    magnet = slab("vacuum", 0.1, 1, magnetic_field=[0, 1, 0])
    first = run(deck(beam(kind, 200, 9), magnet, escaping()), folder=tmp_path)
    sine = -charge * 0.1 * C / (1e6 * momentum(kind, 200))
    assert particles(first, kind)["direction"][:, 0] == pytest.approx(sine, rel=1e-5)
    source = {
        "rapidity.mode": "transport",
        "source.file": str(first.folder / "diags/out"),
        "source.species": kind,
    }
    again = particles(run(deck(source, slab("vacuum", 0.2, 1), escaping("on"))), kind, "on")
    assert np.median(again["energy"]) == pytest.approx(200, rel=1e-9)


@pytest.mark.parametrize(
    ("kind", "energy"), [("proton", 250), ("proton", 0.002), ("muon", 30), ("antimuon", 1e5)]
)
def test_ranks_lanes_and_a_restart_change_no_bit(kind, energy, tmp_path):
    target = stack("W air water", [2e-3, 1e-3, 2e-3], 3, magnetic_field=[0, 1, 0])
    scores = escaping(), spectrum("energies"), score("chk", "Full", format="checkpoint", intervals=1)
    text = deck(beam(kind, energy, 60, energy_spread=0.05), {"transport.batch_size": 30}, target, *scores)
    whole = run(text)
    run(text, "transport.primaries=30", "transport.lanes=3", folder=tmp_path)
    resumed = run(text, "--resume", folder=tmp_path, ranks=2 if energy == 250 else 1)
    found = [
        (report(each), table(each, "energies"), each.last_dump("out").species) for each in (whole, resumed)
    ]
    np.testing.assert_equal(*found)
    assert abs(report(whole)["imbalance"]) < 1e-11


def test_protons_beyond_the_models_are_refused():
    assert "hold up to 250 MeV" in refused(deck(beam("proton", 251, 1), slab("water", 0.1)))
