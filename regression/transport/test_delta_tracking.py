"""Photons that pass over layers, voxels and logical volumes, against theory and against those that stop."""

import json

import numpy as np
import pytest

from decks import deck
from gdml import box, document, logical, placed, placements, replicas
from harness import run
from showers import beam, report, spectrum, stack, table, volume
from theory import SIGMAS

# NIST's total attenuation coefficients at 1 MeV, in 1/m.
LEAD, WATER = 80.6, 7.07
PRIMARIES = 200000


def flights(result):
    profile = (result.folder / "diags/profile.json").read_text()
    return json.loads(profile)["actions"]["photon flight"]["tracks"] / report(result)["primaries"]


SLICES = {
    "layers": stack("Pb water vacuum", [2e-4, 6e-4, 2e-4], 60),
    "voxels": volume(
        "target",
        "voxels",
        materials="Pb water vacuum",
        lo=[-0.2, -0.2, 0],
        hi=[0.2, 0.2, 0.06],
        n_cell=[3, 3, 300],
        **{"material_function(x,y,z)": "(z/1e-3 - floor(z/1e-3) > 0.2) + (z/1e-3 - floor(z/1e-3) > 0.8)"},
    ),
}


@pytest.mark.statistical
@pytest.mark.parametrize("kind", SLICES)
def test_thin_slices_attenuate_by_the_sum_of_their_paths(kind):
    unscattered = spectrum("through", primaries_only=1, max_angle=1e-7, bin_number=1)
    result = run(deck(beam("photon", 1, PRIMARIES), SLICES[kind], unscattered), "transport.profile=1")
    expected = np.exp(-0.012 * LEAD - 0.036 * WATER)
    error = np.sqrt(expected * (1 - expected) / PRIMARIES)
    assert table(result, "through")["photon"][0] == pytest.approx(
        expected, abs=SIGMAS * error + 0.002 * expected
    )
    assert flights(result) < 40  # of at least 180 boundaries


def run_file(text, folder, *parts, energy=1, primaries=PRIMARIES):
    folder.mkdir()
    (folder / "it.gdml").write_text(text)
    source = beam("photon", energy, primaries, position=[0, 0, -0.1])
    return run(deck(source, {"volumes.file": "it.gdml"}, *parts), "transport.profile=1", folder=folder)


@pytest.mark.statistical
@pytest.mark.parametrize("energy", [0.3, 3])
def test_a_watched_volume_changes_no_deposit(energy, tmp_path):
    """The score makes photons stop at every boundary."""
    solids = box("iron", 60, z=1) + box("tile", 60, z=0.5) + box("layer", 60, z=2) + box("all", 60, z=40)
    volumes = (
        logical("iron", "G4_Fe")
        + logical("tile", "G4_WATER")
        + logical("layer", "G4_Galactic", placed("iron", z=-0.5), placed("tile", z=0.5))
        + logical("all", "G4_Galactic", replicas("layer", 20, "z", 2))
    )
    text = document(solids, volumes, placed("all"))
    passing = run_file(text, tmp_path / "passing", energy=energy, primaries=50000)
    stopping = run_file(text, tmp_path / "stopping", spectrum("out", "all"), energy=energy, primaries=50000)
    assert flights(passing) < 0.5 * flights(stopping)
    first, second = placements(passing), placements(stopping)
    has_energy = second["energy"] > 0
    scores = (first["energy"] - second["energy"])[has_energy] / np.hypot(first["error"], second["error"])[
        has_energy
    ]
    assert len(scores) == 40
    assert abs(scores).max() < SIGMAS + 1
    for name in "iron", "tile":
        ours, theirs = (report(each)["volumes"][name] for each in (passing, stopping))
        assert ours["MeV"] == pytest.approx(
            theirs["MeV"], abs=SIGMAS * np.hypot(ours["error"], theirs["error"])
        )


def test_among_overlapping_volumes_a_photon_stays_in_the_one_that_it_entered_first(tmp_path):
    """A void lies within a plate that is its sibling, so no photon enters it."""
    volumes = logical("plate", "G4_Fe") + logical("void", "G4_WATER")
    text = document(box("plate", 100, z=8) + box("void", 90, z=6), volumes, placed("void"), placed("plate"))
    result = run_file(text, tmp_path / "run", primaries=2000)
    assert "some volumes overlap" in result.output
    assert report(result)["volumes"]["void"]["MeV"] == 0 < report(result)["volumes"]["plate"]["MeV"]
