"""Photons fly straight at c through any field, and carry the energy p c."""

import numpy as np
import pytest

from decks import (
    CELL,
    EPS,
    M_E,
    PARTICLE_ENERGY,
    UNEVEN_CELLS,
    C,
    Grid,
    applied_field,
    deck,
    listed,
    output,
    species,
)
from harness import refused, run

U = np.array([[1e-6, 2e-6, -2e-6], [0.3, 0.0, 0.4], [-4e3, 4e3, 7e3], [0.0, 0.0, 0.0]])
SIZES = np.array([3e-6, 0.5, 9e3, 0.0])


def photons():
    return species("light", listed([0.1 * CELL, 4.2 * CELL, 4.3 * CELL], U, weight=2.0), kind="photon")


@pytest.mark.parametrize("dims", [1, 3])
def test_paths_momenta_and_energy(dims):
    grid, steps = Grid(UNEVEN_CELLS[dims]), 30
    extrema = {"warpx.reduced_diags_names": "ends", "ends.type": "ParticleExtrema", "ends.species": "light"}
    parts = photons(), applied_field("B", [1e4, 0, 0]), output(steps), PARTICLE_ENERGY, extrema
    result = run(deck(grid.setup(steps), *parts), ranks=2)
    first, last = result.dumps()
    start, end = first.species["light"], last.species["light"]
    directions = U / np.where(SIZES > 0, SIZES, 1)[:, None]
    for axis, length in zip(grid.axes, grid.length, strict=True):
        miss = (
            end[f"position/{axis}"]
            - start[f"position/{axis}"]
            - C * last.time * directions[:, "xyz".index(axis)]
        )
        assert abs((miss + length / 2) % length - length / 2).max() < steps * EPS * length
    for i, axis in enumerate("xyz"):
        assert end[f"momentum/{axis}"] == pytest.approx(M_E * C * U[:, i], rel=4 * EPS, abs=0)
    assert not end["mass"].any()
    assert not any(field.any() for field in last.fields.values())
    # A table has 15 digits.
    assert result.table("kinetic")["light"] == pytest.approx(2 * M_E * C**2 * SIZES.sum(), rel=1e-14, abs=0)
    assert result.table("ends")["gmax"] == pytest.approx(SIZES.max(), rel=1e-14)
    assert not result.table("ends")["gmin"].any()


def test_photons_have_no_temperature():
    assert "massless" in refused(deck(Grid((8,)).setup(1), photons(), output(1, "T_light")))
