"""The transport mode's volumes, materials and sources, and what it refuses."""

import h5py
import numpy as np
import pytest

from decks import deck
from harness import refused, run
from showers import (
    EXAMPLES,
    REST_ENERGY,
    beam,
    escaping,
    particles,
    prefixed,
    report,
    score,
    slab,
    spectrum,
    table,
    volume,
)
from theory import SIGMAS

BALL = volume("ball", "sphere", material="Fe", center=[0, 0, 0.2], radius=0.05)


def exits(*parts, primaries=300, **source):
    text = deck(
        beam("photon", 1, primaries, **{"position": [0, 0, 0], "cone_angle": "pi"} | source),
        *parts,
        escaping(),
    )
    out = particles(run(text), "photon")
    assert len(out["energy"]) == primaries
    return out["position"], out["direction"]


def test_tracks_leave_each_solid_on_its_surface():
    turn = {"material": "vacuum", "rotation_axis": [1, 0, 0], "rotation_angle": "pi/6"}
    axes = np.array([[1, 0, 0], [0, 3**0.5 / 2, 0.5], [0, -0.5, 3**0.5 / 2]])
    places, headings = exits(volume("target", "sphere", center=[0.01, 0, 0], radius=0.05, **turn))
    assert np.linalg.norm(places - [0.01, 0, 0], axis=1) == pytest.approx(0.05, rel=1e-12)
    assert np.cross(places, headings) == pytest.approx(0 * places, abs=1e-9)
    x, y, z = axes @ exits(volume("target", "tube", center=[0, 0, 0], radius=0.03, length=0.1, **turn))[0].T
    assert np.maximum(np.hypot(x, y) / 0.03, abs(z) / 0.05) == pytest.approx(1, rel=1e-12)
    local = exits(volume("target", "box", lo=[-1, -2, -3], hi=[1, 2, 3], **turn))[0] @ axes.T
    assert (abs(local) / [1, 2, 3]).max(axis=1) == pytest.approx(1, rel=1e-12)


def transmission(*parts, **source):
    """Its standard error is at most 0.0019."""
    shell = volume("all", "sphere", material="vacuum", center=[0, 0, 0], radius=5)
    counted = spectrum("through", "all", primaries_only=1, max_angle=1e-7, bin_number=1)
    return table(run(deck(beam("photon", 1, 70000, **source), shell, *parts, counted)), "through")["photon"][
        0
    ]


@pytest.mark.statistical
def test_a_child_displaces_its_parent():
    outer = volume(
        "outer", "tube", material="water", parent="all", center=[0, 0, 0.1], radius=0.1, length=0.2
    )
    hollow = volume("hollow", "sphere", material="vacuum", parent="outer", center=[0.03, 0, 0.1], radius=0.05)
    core = volume(
        "core", "box", material="Pb", parent="hollow", lo=[-1e-3, -1e-3, 0.1], hi=[0.01, 0.01, 0.105]
    )
    assert transmission(outer, hollow, core) == pytest.approx(np.exp(-7.07 * 0.12 - 80.6 * 0.005), abs=0.012)


@pytest.mark.statistical
def test_voxels_take_their_materials_from_a_function_or_a_file(tmp_path):
    grid = volume(
        "grid",
        "voxels",
        parent="all",
        materials="vacuum water Pb",
        lo=[-0.02, -0.03, 0],
        hi=[0.02, 0.03, 0.05],
    )
    by_function = {
        "grid.n_cell": [2, 3, 5],
        "grid.material_function(x,y,z)": "(x > 0)*(1 + (z > 0.04)*(y > 0.01))",
    }
    expected = np.exp(-7.07 * 0.04 - 80.6 * 0.01)
    assert transmission(grid, by_function, position=[0.01, 0.02, -1]) == pytest.approx(expected, abs=0.012)
    assert transmission(grid, by_function, position=[-0.01, 0.02, -1]) == 1

    mesh = score("map", "Dose", volume="target", n_cell=[2, 3, 5])
    path = run(deck(beam("photon", 1, 1), slab("water", 1), mesh), folder=tmp_path).dump_paths("map")[0]
    with h5py.File(path, "r+") as file:
        record = file["data/0/fields/dose"]
        record[...], record.attrs["unitSI"] = 0, 1.0
        record[:, :, 1], record[4, 2, 1] = 1, 2
    by_file = {"grid.material_file": str(path), "grid.material_record": "dose"}
    assert transmission(grid, by_file, position=[0.01, 0.02, -1]) == transmission(
        grid, by_function, position=[0.01, 0.02, -1]
    )


def test_a_mixture_is_the_sum_of_its_parts():
    own = {"materials.names": "ice wet"} | prefixed(
        "ice", {"components": "H O", "atom_counts": [2, 1], "density": 917}
    )
    own |= prefixed("wet", {"components": "ice Pb", "mass_fractions": [0.25, 0.75], "density": 3000})
    lists = (score(f"of_{name}", "Material", material=name) for name in ("ice", "wet", "water", "Pb"))
    result = run(deck(beam("photon", 1, 1), slab("wet", 0.01), own, *lists))
    ice, wet, water, lead = (table(result, f"of_{name}") for name in ("ice", "wet", "water", "Pb"))
    for process in "compton", "photoelectric", "pair":
        assert ice[process] == pytest.approx(water[process], rel=1e-3)
        assert wet[process] == pytest.approx(0.25 * ice[process] + 0.75 * lead[process], rel=1e-5)


@pytest.mark.statistical
def test_a_gaussian_beam_has_its_moments():
    """The standard errors are 0.022 MeV for the mean, and 0.32% for each width."""
    source = beam("electron", 50, 50000, energy_spread=0.1, sigma=[1e-3, 2e-3], divergence=[0.01, 0.02])
    out = particles(run(deck(source, slab("vacuum", 0.1, 1), escaping())), "electron")
    slopes = out["direction"][:, :2] / out["direction"][:, 2:]
    assert (out["energy"].mean(), out["energy"].std()) == pytest.approx((50, 5), abs=0.15)
    assert slopes.std(axis=0) == pytest.approx([0.01, 0.02], rel=0.02)
    assert (out["position"][:, :2] - 0.101 * slopes).std(axis=0) == pytest.approx([1e-3, 2e-3], rel=0.02)


@pytest.mark.statistical
def test_a_beam_has_its_spectrum():
    source = beam("photon", 1, 120000, energy_range_MeV=[1, 11], **{"spectrum(E)": "exp(-E/4)"})
    del source["source.energy_MeV"]
    found = table(
        run(deck(source, slab("vacuum", 0.1), spectrum("out", bin_min=1, bin_max=11, bin_number=10))), "out"
    )
    shares = np.exp(-found["energy_lo"] / 4)
    shares /= shares.sum()
    assert np.all(abs(found["photon"] - shares) < SIGMAS * np.sqrt(shares * (1 - shares) / 120000))


def test_a_plasma_runs_beam_goes_straight_in_with_its_weights(tmp_path):
    plasma = {
        "geometry.dims": 3,
        "amr.n_cell": [8, 8, 8],
        "geometry.prob_lo": [-1e-4] * 3,
        "geometry.prob_hi": [1e-4] * 3,
        "max_step": 0,
        "algo.particle_shape": 1,
    }
    plasma |= {
        "boundary.field_lo": "periodic " * 3,
        "boundary.field_hi": "periodic " * 3,
        "particles.species_names": "beam",
    }
    listed = {
        "pos_x": [0, 1e-5, 2e-5],
        "pos_y": [0, 0, 3e-5],
        "pos_z": [0, 0, 0],
        "ux": [0, 1, 0],
        "uy": [0, 0, 0],
        "uz": [10, 100, 1e-3],
        "weight": [3e6, 1e6, 5e6],
    }
    plasma |= prefixed(
        "beam",
        {"species_type": "positron", "injection_style": "MultipleParticles"}
        | {f"multiple_particles_{key}": value for key, value in listed.items()},
    )
    run(deck(plasma, score("diag", "Full", intervals=1)), folder=tmp_path)
    source = {
        "rapidity.mode": "transport",
        "source.file": str(tmp_path / "diags/diag"),
        "source.reuse": 4,
        "source.shift": [0, 0, -1],
    }
    result = run(deck(source, slab("vacuum", 1), escaping()))
    assert "1 of the file's 3 particles are left out" in result.output
    out, energies = particles(result, "positron"), REST_ENERGY * (np.sqrt([101, 10002]) - 1)
    order = np.argsort(out["energy"])
    assert out["energy"][order] == pytest.approx(np.repeat(energies, 4), rel=1e-8)
    assert out["weight"][order] == pytest.approx(np.repeat([3e6, 1e6], 4) / 4)
    assert out["position"][order[-1]] == pytest.approx([0.02001, 0, 1])
    assert report(result)["incident"]["MeV"] == pytest.approx(energies @ [0.75, 0.25] + 2 * REST_ENERGY)


def test_escaped_particles_are_a_source(tmp_path):
    first = run(
        deck(beam("electron", 30, 200, particles_per_shot=1e8), slab("W", 1e-3), escaping(face="z_hi")),
        folder=tmp_path,
    )
    photons = particles(first, "photon")
    source = {
        "rapidity.mode": "transport",
        "source.file": str(first.dump_paths("out")[0]),
        "source.species": "photon",
    }
    found = report(run(deck(source, BALL)))
    assert found["particles_per_shot"] == pytest.approx(photons["weight"].sum())
    assert found["incident"]["MeV"] == pytest.approx(photons["energy"].mean(), rel=1e-8)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (
            [volume("rod", "tube", material="W", center=[0.059, 0, 0.2], radius=0.01, length=1)],
            "rod overlaps ball",
        ),
        (
            [
                volume(
                    "rod", "tube", material="W", parent="ball", center=[0, 0, 0.2], radius=0.031, length=0.08
                )
            ],
            "rod reaches out of ball",
        ),
        ([slab("W", 0.15, rotation_axis=[1, 0, 0], rotation_angle=0.1)], "target overlaps ball"),
        ([slab("watr", 0.1)], "did you mean water"),
        ([slab("W", -0.1)], "must lie at least 1 nm above"),
        (
            [volume("pile", "layers", materials="W", thicknesses=0.03, lo=[0, 0, 0], hi=[1, 1, 0.1])],
            "no whole number",
        ),
        ([escaping(volume="bal")], "did you mean ball"),
        ([escaping(volume="ball", face="x_lo")], "has no such face"),
        ([{"source.energy_MeV": 2e5}], "source.energy_MeV"),
        ([{"source.file": "missing.h5"}], "missing.h5"),
    ],
)
def test_bad_setups_are_refused_by_name(parts, message):
    assert message in refused(deck(beam("electron", 1, 1), BALL, *parts))


def test_volumes_may_touch():
    rod = volume("rod", "tube", material="W", parent="ball", center=[0, 0, 0.2], radius=0.03, length=0.08)
    found = report(run(deck(beam("electron", 2000, 5), BALL, rod, slab("water", 0.15))))
    assert all(each["MeV"] > 0 for each in found["volumes"].values())
    assert abs(found["imbalance"]) < 1e-11


@pytest.mark.parametrize(
    "name",
    [
        "calorimeter",
        "depth_dose",
        "detector",
        "phantom",
        "linac_field",
        "shield",
        "x_ray_tube",
        "scintillator",
        "spectrometer",
    ],
)
def test_an_example_uses_all_its_keys(name):
    result = run(EXAMPLES / name, "transport.primaries=8")
    assert "no effect" not in result.output
    assert report(result)["deposited"]["MeV"] > 0
