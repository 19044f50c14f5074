"""The transport mode against theory and measurements. The nightly suite compares it with Geant4."""

import json
import re

import numpy as np
import pytest

from decks import Q_E, C, deck
from harness import SEED, run
from showers import (
    KINDS,
    REST_ENERGY,
    beam,
    escaping,
    particles,
    report,
    score,
    slab,
    spectrum,
    stack,
    table,
    volume,
)
from theory import SIGMAS


def momentum(energy):
    return np.sqrt(energy * (energy + 2 * REST_ENERGY))


@pytest.mark.parametrize(
    ("kind", "energy"), [("photon", 1e5), ("electron", 300), ("positron", 0.7), ("photon", 0.002)]
)
def test_energy_is_all_accounted_for(kind, energy):
    target = stack("Pb scintillator", [1e-3, 2e-3], 6, width=0.02, magnetic_field=[0.3, 2, 0])
    primaries = 4 if energy > 1e3 else 400
    result = run(deck(beam(kind, energy, primaries), target, escaping()))
    found, out = report(result), {name: particles(result, name) for name in KINDS}
    escaped = sum(each["energy"].sum() for each in out.values()) + 2 * REST_ENERGY * len(
        out["positron"]["energy"]
    )
    incident = energy + 2 * REST_ENERGY * (kind == "positron")
    assert table(result, "target_layers")["energy"].sum() + escaped / primaries == pytest.approx(
        incident, rel=1e-9
    )
    assert abs(found["imbalance"]) < 1e-11
    assert "Energy:" in result.output


@pytest.mark.parametrize(("kind", "charge"), [("electron", -1), ("positron", 1)])
@pytest.mark.parametrize(
    "field", [{"magnetic_field": [0, 0, 1.5]}, {"Bz_function(x,y,z)": "1.5"}], ids=["uniform", "parsed"]
)
def test_a_track_in_a_field_is_a_helix(kind, charge, field):
    pitch, length = 0.9, 0.5
    source = beam(kind, 5, 1, position=[0, 0, 0], direction=[np.sin(pitch), 0, np.cos(pitch)])
    out = particles(run(deck(source, slab("vacuum", length, **field), escaping())), kind)
    radius = 1e6 * momentum(5) / (C * 1.5)
    phase = -charge * length / (radius * np.cos(pitch))
    assert abs(phase) > 20 * np.pi
    across = radius * np.sin(pitch) * -charge * np.array([np.sin(phase), 1 - np.cos(phase)])
    assert out["position"][0] == pytest.approx([*across, length], abs=2e-8)
    heading = [np.sin(pitch) * np.cos(phase), np.sin(pitch) * np.sin(phase), np.cos(pitch)]
    assert out["direction"][0] == pytest.approx(heading, abs=2e-6)
    assert out["energy"][0] == pytest.approx(5, rel=1e-9)


def test_a_quadrupole_focuses():
    gradient, length, offset = 20, 0.2, 1e-4
    field = {"Bx_function(x,y,z)": f"{gradient}*y", "By_function(x,y,z)": f"{gradient}*x"}
    source = beam("positron", 100, 1, position=[offset, offset, -0.01])
    out = particles(run(deck(source, slab("vacuum", length, **field), escaping())), "positron")
    phase = length * np.sqrt(gradient * C / (1e6 * momentum(100)))
    assert out["position"][0, :2] / offset == pytest.approx([np.cos(phase), np.cosh(phase)], abs=1e-3)


def test_a_trapped_track_is_given_up_and_reported():
    result = run(
        deck(beam("electron", 1, 1, position=[0, 0, 0.05]), slab("vacuum", 0.1, magnetic_field=[0, 1, 0]))
    )
    assert report(result)["abandoned"]["MeV"] == pytest.approx(1)
    assert "abandoned" in result.output


@pytest.mark.parametrize("density", [1.2e-9, 1.2e-7, 1e-3])
def test_a_track_that_circles_in_a_thin_gas_takes_no_more_moves_than_in_a_vacuum(density):
    """The box is too long for scattering to lead a track out of it along the field."""
    gas = {"materials.names": "gas", "gas.components": "air", "gas.mass_fractions": 1, "gas.density": density}
    source = beam("electron", 1, 8, position=[0, 0, 500], direction=[1, 0, 0]) | {"transport.profile": 1}
    moves = {}
    for material in "vacuum", "gas":
        result = run(deck(source, gas, slab(material, 1000, 1, magnetic_field=[0, 0, 4])))
        actions = json.loads((result.folder / "diags/profile.json").read_text())["actions"]
        moves[material], found = actions["move in a field"]["tracks"], report(result)
        assert found["abandoned"]["MeV"] > 0.2
        assert abs(found["imbalance"]) < 1e-11
    assert moves["gas"] < 4 * moves["vacuum"]


def test_a_track_that_circles_in_air_is_followed_to_its_end():
    source = beam("electron", 1, 20, position=[0, 0, 50], direction=[1, 0, 0])
    assert report(run(deck(source, slab("air", 100, 1, magnetic_field=[0, 0, 4]))))["abandoned"]["MeV"] == 0


@pytest.mark.parametrize(
    ("material", "function", "fault", "ranks"),
    [("air", "0.001*sqrt(0.01-z)", "not a number", 1), ("vacuum", "if(z>0.01,exp(1e5*z),0)", "infinite", 2)],
)
def test_a_field_that_is_not_finite_is_named_with_its_place(material, function, fault, ranks):
    inner = volume("inner", "box", parent="target", material=material, lo=[-1, -1, 0.005], hi=[1, 1, 0.5])
    outer = slab(material, 1, 2, **{"By_function(x,y,z)": function, "field_step": 1e-3})
    output = run(deck(beam("electron", 1, 1), outer, inner), code=1, ranks=ranks).output
    found = re.search(rf"target\.By_function\(x,y,z\) is {fault}.* at \(\S+ \S+ (\S+)\) m.* inner", output)
    assert 0.01 <= float(found[1]) < 0.0111


def test_a_field_need_not_be_finite_outside_its_volume():
    field = {"By_function(x,y,z)": "0.001*sqrt(z*(0.1-z))", "field_step": 0.07}
    found = report(run(deck(beam("electron", 10, 1), slab("vacuum", 0.1, **field))))
    assert found["escaped"]["MeV"] == pytest.approx(10)


@pytest.mark.statistical
# NIST's total attenuation coefficients, in 1/m.
@pytest.mark.parametrize(
    ("material", "energy", "rate"),
    [("water", 0.1, 17.07), ("Pb", 1, 80.6), ("Pb", 0.08, 2746), ("Pb", 0.1, 6298)],
)
def test_photons_are_attenuated(material, energy, rate):
    unscattered = spectrum("through", primaries_only=1, max_angle=1e-7, bin_number=1)
    found = table(run(deck(beam("photon", energy, 100000), slab(material, 1 / rate), unscattered)), "through")
    error = np.sqrt(np.exp(-1) * (1 - np.exp(-1)) / 100000)
    assert found["photon"][0] == pytest.approx(np.exp(-1), abs=SIGMAS * error)
    assert found["photon_error"][0] == pytest.approx(error, rel=0.15)


def test_stopping_powers_and_ranges_are_estars():
    listed = score("listed", "Material", material="Al", energies_MeV=[0.1, 1, 10])
    found = table(run(deck(beam("photon", 1, 1), slab("vacuum", 1), listed)), "listed")
    assert found["electron_collision"] == pytest.approx([3.177, 1.465, 1.636], rel=0.01)
    assert found["electron_radiative"] == pytest.approx([0.007476, 0.02119, 0.2858], rel=0.015)
    assert found["electron_range"] == pytest.approx([0.01872, 0.5546, 5.861], rel=0.01)


@pytest.mark.statistical
def test_fast_electrons_lose_their_energy_over_a_radiation_length():
    out = particles(
        run(deck(beam("electron", 5000, 14000), slab("Cu", 0.5 * 0.01436), escaping(primaries_only=1))),
        "electron",
    )
    assert out["energy"].mean() / 5000 == pytest.approx(np.exp(-0.5), rel=0.035)


@pytest.mark.statistical
def test_a_gold_foil_scatters_as_hanson_measured():
    """The density falls to 1/e at 3.76 degrees (Phys. Rev. 84, 634, 1951)."""
    angles = spectrum(
        "angles", primaries_only=1, quantity="angle", bin_max=2 * 3.76 * np.pi / 180, bin_number=16
    )
    found = table(run(deck(beam("electron", 15.7, 200000), slab("Au", 19.296e-6), angles)), "angles")
    squares = (found["angle_hi"] ** 2 + found["angle_lo"] ** 2) / 2
    density = np.log(found["electron"] / (found["angle_hi"] ** 2 - found["angle_lo"] ** 2))
    curve, slope, _ = np.polyfit(squares[:10], density[:10], 2, w=np.sqrt(found["electron"][:10]))
    assert np.degrees(np.sqrt(2 / (np.sqrt(slope**2 - 4 * curve) - slope))) == pytest.approx(3.76, rel=0.05)


@pytest.mark.statistical
def test_a_stopped_positron_gives_two_opposite_photons():
    source = beam("positron", 0.01, 300, position=[0, 0, 0])
    out = particles(
        run(
            deck(
                source,
                volume("target", "sphere", material="water", center=[0, 0, 0], radius=1e-4),
                escaping(),
            )
        ),
        "photon",
    )
    is_line = abs(out["energy"] - REST_ENERGY) < 1e-9
    assert is_line.sum() > 590
    sums = np.zeros((300, 3))
    np.add.at(sums, out["primary"][is_line].astype(int), out["direction"][is_line])
    assert np.median(np.linalg.norm(sums, axis=1)) < 1e-3


def test_dose_is_the_energy_over_the_mass():
    """A particle that stops right on a face may count for either cell."""
    mesh = score("map", "Dose", volume="target", n_cell=[3, 2, 10])
    source = beam("electron", 3, 4000, particles_per_shot=1e9)
    result = run(deck(source, stack("water Al", [2e-3, 2e-3], 5, width=0.06), mesh))
    fields, layers = result.last_dump("map").fields, table(result, "target_layers")
    assert fields["energy"].sum(axis=(1, 2)) / (1e15 * Q_E) == pytest.approx(layers["energy"], abs=1e-4)
    assert fields["energy"].sum() / (1e15 * Q_E) == pytest.approx(layers["energy"].sum(), rel=1e-9)
    masses = 0.02 * 0.03 * 2e-3 * np.resize([1000, 2699], 10)[:, None, None]
    assert fields["dose"] == pytest.approx(fields["energy"] / masses, rel=1e-3)
    assert fields["dose_per_particle"] * 1e9 == pytest.approx(fields["dose"])
    assert 0 < fields["relative_error"][0, 0, 1] < 0.05


@pytest.mark.statistical
def test_errors_are_the_scatter_between_seeds():
    mesh = score("map", "Dose", volume="target", n_cell=[1, 1, 2])
    text = deck(beam("electron", 20, 512), slab("Cu", 5e-3), mesh)
    found = []
    for n in range(40):
        result = run(text, f"transport.seed={100 * SEED + n}")
        total, cells = report(result)["deposited"], result.last_dump("map").fields
        energy, error = cells["energy"][1, 0, 0], cells["relative_error"][1, 0, 0]
        found.append([[total["MeV"], total["error"]], [energy, energy * error]])
    for means, errors in np.transpose(found, (1, 2, 0)):
        ratio = np.std(means, ddof=1) / np.sqrt(np.mean(errors**2))
        assert 0.45 < ratio < 1.65  # chi-squared with 39 degrees of freedom is outside once in 1e7


@pytest.mark.statistical
@pytest.mark.parametrize(("primaries", "cells"), [(2, 2), (21, 20), (5000, 1000)])
def test_the_errors_of_cells_and_layers_are_binomial(primaries, cells):
    """Each primary stops at once in one of the layers, which are also the cells.

    With 2 primaries, their variance is 0 or twice the truth, each half of the time."""
    source = beam("electron", 0.01, primaries, position=[0, 0, 0.5], direction=[1, 0, 0], field_size=[1, 1])
    mesh = score("map", "Dose", lo=[-1, -1, 0], hi=[1, 1, 1], n_cell=[1, 1, cells])
    result = run(deck(source, stack("Pb", 1 / cells, cells, width=2, electron_cut_MeV=0.1), mesh))
    layers, fields = table(result, "target_layers"), result.last_dump("map").fields
    assert fields["energy"].ravel() / (1e6 * Q_E * primaries) == pytest.approx(layers["energy"], abs=1e-12)
    truth = 0.01**2 * (1 - 1 / cells) / primaries
    for errors in layers["error"], fields["relative_error"].ravel() * layers["energy"]:
        ratio = np.sum(errors**2) / truth
        if primaries == 2:
            assert ratio == pytest.approx(2 * (np.count_nonzero(layers["energy"]) - 1), abs=1e-6)
        else:
            assert ratio == pytest.approx(1, abs=0.5 if primaries < 100 else 0.07)


@pytest.mark.statistical
def test_slicing_a_target_changes_nothing():
    source = beam("electron", 2, 40000)
    corners = {"lo": [-0.005, -0.005, 0], "hi": [0.005, 0.005, 1e-3]}
    targets = (
        slab("Cu", 1e-3, 0.01),
        stack("Cu", 5e-5, 20, 0.01),
        volume(
            "target",
            "voxels",
            materials="Cu",
            n_cell=[50, 50, 8],
            **corners,
            **{"material_function(x,y,z)": 0},
        ),
    )
    whole, *sliced = (report(run(deck(source, target)))["deposited"] for target in targets)
    for each in sliced:
        assert each["MeV"] == pytest.approx(whole["MeV"], abs=0.01 * whole["MeV"] + 4 * whole["error"])


@pytest.mark.statistical
def test_long_steps_send_no_more_electrons_back_than_short_ones():
    """The default cap on the steps is longer than the electrons' range."""
    returned = [
        particles(
            run(deck(beam("electron", 2, n), slab("water", 0.3, 1, **cap), escaping(face="z_lo"))), "electron"
        )["energy"]
        / n
        for n, cap in ((400000, {}), (250000, {"step_cap": 4e-4}))
    ]
    error = np.sqrt(sum((each**2).sum() for each in returned))
    assert returned[0].sum() == pytest.approx(returned[1].sum(), abs=SIGMAS * error)
