"""A dose is the energy over the true mass in a cell, however thin, curved or turned the volumes are."""

import numpy as np
import pytest

from decks import deck
from harness import run
from showers import beam, prefixed, score, volume

DENSITY = 2000
MATERIAL = {"materials.names": "stuff"} | prefixed("stuff", {"components": "Al", "density": DENSITY})
TURN = {"rotation_axis": [1, 2, 3], "rotation_angle": 0.7}


def masses(*parts, n_cell=(1, 1, 1), primaries=300):
    """Of the cells of a cube of 2 cm that electrons from its centre reach; NaN elsewhere."""
    source = beam("electron", 0.5, primaries, position=[0, 0, 0], cone_angle="pi")
    mesh = score("map", "Dose", lo=[-0.01] * 3, hi=[0.01] * 3, n_cell=list(n_cell))
    fields = run(deck(source, MATERIAL, *parts, mesh)).last_dump("map").fields
    assert ((fields["energy"] > 0) == (fields["dose"] > 0)).all()
    return fields["energy"] / np.where(fields["dose"] > 0, fields["dose"], np.nan)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("turn", [{}, TURN], ids=["straight", "turned"])
def test_a_foil_has_its_mass_in_any_orientation(axis, turn):
    lo, hi = np.roll([1e-3, -4e-3, -4e-3], axis), np.roll([1.05e-3, 4e-3, 4e-3], axis)
    foil = volume("foil", "box", material="stuff", lo=list(lo), hi=list(hi), **turn)
    assert masses(foil).item() == pytest.approx(DENSITY * np.prod(hi - lo), rel=1e-9)


def test_a_slanted_foil_is_shared_between_the_cells_that_cut_it():
    corners = {"lo": [-1, -1, 4.99e-3], "hi": [1, 1, 5.01e-3]}
    foil = volume("foil", "box", material="stuff", rotation_axis=[0, 1, 0], rotation_angle=0.2, **corners)
    found = masses(foil, n_cell=(2, 2, 1))
    assert found == pytest.approx(DENSITY * 2e-5 * 1e-4 / np.cos(0.2) + 0 * found, rel=1e-3)


def test_a_slanted_wire_has_its_mass():
    wire = volume("wire", "tube", material="stuff", center=[0, 0, 0], radius=1e-5, length=0.01, **TURN)
    assert masses(wire).item() == pytest.approx(DENSITY * np.pi * 1e-10 * 0.01, rel=1e-3)


@pytest.mark.parametrize("shape", ["sphere", "tube"])
def test_a_thin_shell_has_its_mass(shape):
    length = {"length": 0.01} if shape == "tube" else {}
    outer = volume("outer", shape, material="stuff", center=[0, 0, 0], radius=5e-3, **length)
    inner = volume(
        "inner", shape, material="vacuum", parent="outer", center=[0, 0, 0], radius=4.98e-3, **length
    )
    bulk = np.pi * 0.01 * (5e-3**2 - 4.98e-3**2) if length else 4 / 3 * np.pi * (5e-3**3 - 4.98e-3**3)
    found = masses(outer, inner, n_cell=(2, 2, 2))
    assert found == pytest.approx(np.full(found.shape, DENSITY * bulk / 8), rel=2e-3)


@pytest.mark.parametrize("turn", [{}, TURN], ids=["straight", "turned"])
def test_voxels_have_their_masses(turn):
    cells = {
        "materials": "vacuum stuff",
        "n_cell": [5, 3, 2],
        "material_function(x,y,z)": "(x > 1e-3)*(z > 0)",
    }
    grid = volume("grid", "voxels", lo=[-5e-3] * 3, hi=[5e-3] * 3, **cells, **turn)
    assert masses(grid).item() == pytest.approx(DENSITY * 1e-6 * 0.4 * 0.5, rel=1e-6)
