"""Voxels with densities of their own, and the geometry on a mesh."""

import numpy as np
import pytest

from decks import deck
from gdml import zoo_deck
from harness import run
from showers import beam, report, score, spectrum, table, volume
from theory import SIGMAS

CORNERS = {"lo": [-0.05, -0.05, 0], "hi": [0.05, 0.05, 0.2]}
DENSITY = "density_function(x,y,z)"
PROBE = beam("photon", 1, 1)


def phantom(**keys):
    return volume("target", "voxels", **CORNERS, **keys)


def sampled(*parts, n_cell=(2, 1, 40), **options):
    result = run(deck(PROBE, *parts, score("cut", "Geometry", n_cell=list(n_cell), **CORNERS)), **options)
    return result, result.last_dump("cut").fields["density"]


def test_classes_keep_the_mass_and_stay_near_each_voxel():
    keys = {"materials": "water", "n_cell": [1, 1, 400], DENSITY: "900 + 1000*z"}
    found = sampled(phantom(**keys), n_cell=(1, 1, 400))[1].ravel()
    expected = 900 + 200 * (np.arange(400) + 0.5) / 400
    assert found.sum() == pytest.approx(expected.sum(), rel=1e-9)
    assert (abs(found - expected) < 0.0105 * (expected + 100)).all()
    assert 8 <= len(set(found)) <= 11


@pytest.mark.statistical
def test_photons_meet_each_voxels_density_and_the_material_that_it_picks():
    keys = {"materials": "vacuum water Pb", "n_cell": [1, 1, 4], "density_edges": [10, 1500]}
    grid = phantom(**keys, **{DENSITY: "if(z < 0.05, 5, if(z < 0.1, 300, if(z < 0.15, 1200, 2000)))"})
    count = 40000
    counted = spectrum("through", primaries_only=1, max_angle=1e-7, bin_number=1)
    found = table(run(deck(beam("photon", 0.5, count), grid, counted)), "through")["photon"][0]
    expected = np.exp(-5 * (0.09687 * (0.3 + 1.2) + 0.1614 * 2))  # NIST's attenuation in cm^2/g
    assert found == pytest.approx(expected, abs=SIGMAS * np.sqrt(expected / count), rel=0.01)


def test_densities_come_from_a_file_and_give_the_dose_its_mass(tmp_path):
    keys = {"materials": "water", "n_cell": [2, 1, 40], DENSITY: "(z > 0.02)*(500 + 700*(x > 0))"}
    first, expected = sampled(phantom(**keys), folder=tmp_path)
    grid = phantom(materials="bone", density_file=str(first.dump_paths("cut")[0]))
    assert sampled(grid)[1] == pytest.approx(expected)
    mesh = score("map", "Dose", volume="target", n_cell=[1, 1, 1])
    fields = run(deck(beam("electron", 5, 10), grid, mesh)).last_dump("map").fields
    assert (fields["energy"] / fields["dose"]).item() == pytest.approx(850 * 0.01 * 0.18)


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({DENSITY: "-1000"}, "is -1000 at"),
        ({DENSITY: "1000*(z > 0.1) - 1000"}, "Hounsfield"),
        ({DENSITY: "0.3 + 5*z"}, "If it is in g/cm^3"),
        ({DENSITY: "1000", "materials": "water bone", "density_edges": [1.15]}, "edges are in g/cm^3"),
        ({DENSITY: "1", "materials": "air water"}, "material_function"),
        ({DENSITY: "1", "materials": "air water", "density_edges": [2, 1]}, "needs a rising number"),
        ({DENSITY: "1", "density_edges": [1], "material_function(x,y,z)": "0"}, "contradicts"),
        ({DENSITY: "1e4*z + 4e4*(x > 0)*z", "density_step": 1e-3}, "more than 1000 classes"),
    ],
)
def test_faulty_densities_are_refused(keys, wanted):
    assert (
        wanted
        in run(deck(PROBE, phantom(**{"materials": "water", "n_cell": [2, 1, 1000]} | keys)), code=2).output
    )


def test_a_gas_may_have_the_densities_of_one():
    assert sampled(phantom(materials="air", n_cell=[1, 1, 1], **{DENSITY: "0.01"}))[1] == pytest.approx(0.01)


def test_a_cut_shows_each_volume_where_it_is():
    cut = score("cut", "Geometry", lo=[-0.1, -0.1, -1e-3], hi=[0.1, 0.1, 1e-3], n_cell=[100, 100, 1])
    result = run(zoo_deck(cut, primaries=1), ranks=2)
    fields, names = result.last_dump("cut").fields, ["", *report(result)["volumes"]]
    assert names[int(fields["volume"][0, 85, 85])] == "union"
    assert names[int(fields["volume"][0, 50, 50])] == "hall"
    assert fields["density"][0, 85, 85] == 2700
    assert fields["density"][0, 50, 50] == 0
