"""Esirkepov's deposition keeps Gauss's law to round-off, across the edges of patches and ranks."""

import itertools

import numpy as np
import pytest

from decks import (
    CELL,
    DIMS,
    EPS,
    ORDERS,
    PATCH,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    density_for,
    flowing,
    lattice,
    listed,
    output,
    species,
    warm_plasma,
)
from harness import generator, run
from theory import gauss_error

STEPS = 12
# Each step rounds the sum of some hundred contributions to a cell, each at most a species' density.
ROUND_OFF = 100 * STEPS * EPS

every_shape = pytest.mark.parametrize(("dims", "order"), list(itertools.product(DIMS, ORDERS)))


def first_and_last(grid, order, *parts, filtered=False, ranks=1):
    text = deck(grid.setup(STEPS, order=order, filtered=filtered), *parts, output(STEPS, "rho divE"))
    return run(text, ranks=ranks).dumps()


def charge_density(plasma):
    return Q_E * plasma[0]["electrons.density"]


@every_shape
def test_relativistic_plasma(dims, order):
    grid = Grid(UNEVEN_CELLS[dims])
    plasma = warm_plasma(grid, spread=2)
    dumps = first_and_last(grid, order, *plasma, filtered=(dims + order) % 2, ranks=3)
    assert gauss_error(*dumps, charge_density(plasma)).max() < ROUND_OFF


@pytest.mark.parametrize("dims", [2, 3])
def test_ckc_at_its_longest_step(dims):
    """Particles then cross nearly a whole cell in a step."""
    grid = Grid(UNEVEN_CELLS[dims])
    plasma = warm_plasma(grid, spread=20)
    method = {"algo.maxwell_solver": "ckc", "warpx.const_dt": grid.spacing.min() / C}
    assert gauss_error(*first_and_last(grid, 3, *plasma, method), charge_density(plasma)).max() < ROUND_OFF


@every_shape
def test_particles_on_faces_edges_and_corners(dims, order):
    """On and one ulp from the faces of the domain and of patches, and from a cell centre."""
    grid = Grid(UNEVEN_CELLS[dims])
    lines = []
    for lo, hi, d in zip(grid.lo, grid.hi, grid.spacing, strict=True):
        marks = np.array([lo, lo + (PATCH - 0.5) * d, lo + PATCH * d, hi])
        near = np.concatenate([np.nextafter(marks, -1), marks, np.nextafter(marks, 1)])
        lines.append(near[(near >= lo) & (near < hi)])
    places = np.tile(list(itertools.product(*lines)), (5 ** (3 - dims), 1))
    u = generator().choice([0, 1e-17, -1e-17, 3, -3], (len(places), 3))
    particles = species("probes", listed(grid.vector(places.T).T, u), do_not_gather=1)
    first, last = first_and_last(grid, order, particles, ranks=2 if order == 2 else 1)

    assert gauss_error(first, last, np.abs(first.fields["rho"]).max()).max() < ROUND_OFF
    end = last.species["probes"]
    assert len(end["id"]) == len(places)
    flight = grid.positions(end) - places - grid.velocities(end) * last.time
    assert np.abs(grid.nearest_image(flight)).max() < ROUND_OFF * CELL


@every_shape
def test_particles_beside_walls(dims, order):
    """Their shapes reach through the walls, but they are too slow to get there."""
    grid = Grid(UNEVEN_CELLS[dims], walls=True)
    density = density_for(0.05 / grid.dt)
    swirl = [f"0.015*sin({n}*({grid.phase(1 / grid.spacing)}))" for n in (1, 2, 3)]
    electrons = species("electrons", lattice([2] * dims, density), flowing(swirl))
    first, last = first_and_last(grid, order, electrons, filtered=order > 2, ranks=2 if order % 2 else 1)
    assert len(last.species["electrons"]["id"]) == 2**dims * np.prod(grid.cells)
    assert gauss_error(first, last, Q_E * density).max() < ROUND_OFF


@pytest.mark.parametrize("dims", DIMS)
def test_absorption_disturbs_only_the_cells_at_the_walls(dims):
    """A particle vanishes up to a cell beyond the wall, while its image still reaches two nodes inside."""
    grid = Grid(UNEVEN_CELLS[dims], walls=True)
    plasma = warm_plasma(grid, spread=1)
    first, last = first_and_last(grid, 2, *plasma, ranks=2)
    assert len(last.species["electrons"]["id"]) < len(first.species["electrons"]["id"])
    assert gauss_error(first, last, charge_density(plasma))[(slice(3, -3),) * dims].max() < ROUND_OFF


@pytest.mark.parametrize(
    ("cells", "order"),
    [((3,), 4), ((9,), 3), ((1, 9), 4), ((13, 2), 1), ((3, 1, 10), 3), ((9, 5, 1), 2)],
    ids=str,
)
def test_grids_narrower_than_a_particle(cells, order):
    grid = Grid(cells)
    plasma = warm_plasma(grid, spread=1)
    dumps = first_and_last(grid, order, *plasma, filtered=True)
    assert gauss_error(*dumps, charge_density(plasma)).max() < ROUND_OFF
