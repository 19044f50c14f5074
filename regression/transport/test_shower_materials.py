"""The names of the transport mode's materials."""

import re

import pytest

from decks import deck
from harness import ROOT, refused, run
from showers import beam, prefixed, report, score, slab, table

NOTHING = beam("photon", 1, 1), slab("vacuum", 1)


def test_geant4s_names_have_geant4s_stopping_powers_and_attenuation():
    own = {"materials.names": "crystal"} | prefixed(
        "crystal", {"components": "Pb W O", "atom_counts": [1, 1, 4], "density": 8280, "excitation_eV": 542.7}
    )
    pairs = [
        ("G4_WATER", "water"),
        ("G4_Pb", "Pb"),
        ("G4_lAr", "liquid_argon"),
        ("G4_PbWO4", "crystal"),
        ("G4_FREON-12", "freon_12"),
        ("G4_A-150_TISSUE", "a_150_tissue_equivalent_plastic"),
    ]
    lists = [
        score(f"m{n}_{side}", "Material", material=name)
        for n, pair in enumerate(pairs)
        for side, name in enumerate(pair)
    ]
    result = run(deck(*NOTHING, own, *lists))
    for n in range(len(pairs)):
        for column, values in table(result, f"m{n}_0").items():
            assert values == pytest.approx(table(result, f"m{n}_1")[column], rel=1e-6)


def test_geant4s_vacuum_is_empty_unless_the_deck_defines_it():
    parts = beam("electron", 1, 10), slab("G4_Galactic", 1)
    assert report(run(deck(*parts)))["deposited"]["MeV"] == 0
    own = {"materials.names": "G4_Galactic"} | prefixed("G4_Galactic", {"components": "H", "density": 1})
    assert report(run(deck(*parts, own)))["deposited"]["MeV"] > 0


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("concrete", "concrete_portland"),
        ("lung", "lung_icrp"),
        ("CsI", "cesium_iodide"),
        ("H2O", "water or"),
        ("PbWO4", "G4_PbWO4"),
        ("steel", "G4_STAINLESS-STEEL"),
        ("PB", "Pb"),
        ("G4_WATR", "G4_WATER"),
    ],
)
def test_a_wrong_name_suggests_the_right_one(wrong, right):
    assert f"did you mean {right}" in refused(deck(beam("photon", 1, 1), slab(wrong, 1)))


def test_the_first_word_of_a_compound_is_not_its_name():
    assert "G4_LEAD" in refused(deck(beam("photon", 1, 1), slab("G4_LEAD", 1)))


def test_the_manual_lists_names_that_exist():
    text = (ROOT / "docs/transport-materials.md").read_text()
    names = re.findall(r"`(\w[\w-]*[^_`])`", "".join(re.findall(r"^\|.*", text, re.MULTILINE)))
    assert len(names) > 210
    for first in range(0, len(names), 60):
        parts = (
            score(f"m{n}", "Material", material=name, energies_MeV=1)
            for n, name in enumerate(names[first : first + 60])
            if name not in ("vacuum", "G4_Galactic")
        )
        run(deck(*NOTHING, *parts), "--check")
