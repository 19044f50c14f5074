"""Where particles start, with which weights and momenta."""

import itertools

import numpy as np
import pytest
from scipy import stats

from decks import (
    CELL,
    DIMS,
    EPS,
    UNEVEN_CELLS,
    Grid,
    deck,
    flowing,
    lattice,
    listed,
    momenta,
    output,
    scattered,
    species,
    thermal,
    warm_plasma,
)
from harness import SEED, run
from theory import P_VALUE, SIGMAS, relative_error


def loaded(grid, *parts, order=1):
    return run(deck(grid.setup(1, order=order), *parts, output(1, "none"))).dumps()[0].species


@pytest.mark.parametrize(("dims", "order"), [(1, 1), (1, 2), (2, 3), (3, 4)])
def test_lattice_with_a_profile_and_bounds(dims, order):
    grid, per_cell = Grid(UNEVEN_CELLS[dims]), np.array([2, 3, 1][:dims])
    # The bounds fall on particles of the first axis, to show that they include the low one and not the high.
    axis, (low, high) = grid.axes[0], grid.lo[0] + CELL * np.array([1.25, 14.75])
    k, density = 1 / grid.length, 1e20
    limits = {
        f"{axis}min": low,
        f"{axis}max": high,
        "density_min": 1.07 * density,
        "density_max": 1.3 * density,
    }
    flow = flowing([f"{n}*({grid.phase(k)})" for n in (1, -2, 3)])
    ramp = lattice(per_cell, f"{density}*(1 + {grid.phase(k)})")
    got = loaded(grid, species("ramp", ramp, flow, limits), order=order)["ramp"]

    sites = np.array(list(itertools.product(*map(range, per_cell * grid.cells))))
    places = grid.lo + grid.spacing * (sites + 0.5) / per_cell
    profile = 1 + (places - grid.lo) @ k
    kept = (places[:, 0] >= low) & (places[:, 0] < high) & (profile >= 1.07)
    got_sites = np.floor((grid.positions(got) - grid.lo) / grid.spacing * per_cell)
    by_site = np.lexsort(got_sites.T[::-1])
    assert np.array_equal(got_sites[by_site], sites[kept])
    assert relative_error(grid.positions(got)[by_site], places[kept]) < 4 * EPS
    weights = density * np.minimum(profile[kept], 1.3) * grid.cell_volume / per_cell.prod()
    assert relative_error(got["weighting"][by_site], weights) < 10 * EPS
    assert relative_error(momenta(got)[by_site], np.outer(profile[kept] - 1, [1, -2, 3])) < 20 * EPS


def random_numbers(grid, particles):
    """Columns of each particle's position within its cell and of its momentum, in order of cells."""
    cells, fractions = np.divmod((grid.positions(particles) - grid.lo) / grid.spacing, 1)
    return np.hstack([fractions, momenta(particles)])[np.lexsort(cells.T)]


@pytest.mark.statistical
@pytest.mark.parametrize(("dims", "order"), [(1, 2), (2, 1), (3, 2)])
def test_random_positions_and_gaussian_momenta(dims, order):
    grid, density = Grid(UNEVEN_CELLS[dims]), 1e20
    per_cell = 30000 // np.prod(grid.cells)
    mean, spread = [0.3, 0.0, -2.0], [0.1, 0.02, 0.5]
    gaussian = thermal(0) | {
        f"u{a}_{key}": v[i] for key, v in (("m", mean), ("th", spread)) for i, a in enumerate("xyz")
    }
    both = loaded(
        grid, *(species(name, scattered(per_cell, density), gaussian) for name in "ab"), order=order
    )

    counts, _ = np.histogramdd(grid.positions(both["a"]), grid.cells, np.transpose([grid.lo, grid.hi]))
    assert np.all(counts == per_cell)
    assert relative_error(both["a"]["weighting"], density * grid.cell_volume / per_cell) < 4 * EPS

    a, b = (random_numbers(grid, both[name]) for name in "ab")
    laws = [stats.uniform()] * dims + list(map(stats.norm, mean, spread))
    for column, law in zip(a.T, laws, strict=True):
        assert stats.kstest(column, law.cdf).pvalue > P_VALUE
        assert abs(column.std() / law.std() - 1) < SIGMAS / np.sqrt(2 * len(a))
    # Components are independent of each other, and of the other species, the next particle and the next cell.
    columns = np.hstack([a, b, np.roll(a, 1, axis=0), np.roll(a, per_cell, axis=0)])
    correlation = np.corrcoef(columns.T) - np.eye(columns.shape[1])
    assert np.abs(correlation).max() < SIGMAS / np.sqrt(len(a))
    assert len(np.unique(a[:, -1])) == len(a)


def test_a_seed_repeats_every_random_number_and_another_changes_each():
    grid = Grid(UNEVEN_CELLS[3])
    first, again, other = (
        random_numbers(grid, loaded(grid, *warm_plasma(grid), {"warpx.random_seed": seed})["electrons"])
        for seed in (SEED, SEED, SEED + 1)
    )
    assert np.array_equal(first, again)
    assert np.all(first != other)


@pytest.mark.parametrize("dims", DIMS)
def test_listed_particles(dims):
    grid = Grid(UNEVEN_CELLS[dims], walls=True)
    places, u = (
        grid.lo + np.outer([0.1, 1.5, 0.7], grid.length),
        np.array([[1, 2, 3], [0, 0, 0], [-4, 0, 0.5]]),
    )
    single = {
        "injection_style": "SingleParticle",
        "single_particle_pos": grid.vector(places[0]),
        "single_particle_u": u[0],
        "single_particle_weight": 5.0,
    }
    several = listed(grid.vector(places.T).T, u, [2.0, 3.0, 4.0])
    got = loaded(grid, species("one", single, kind="proton"), species("several", several))

    for name, rows, weights in (("one", [0], [5]), ("several", [0, 2], [2, 4])):  # row 1 is outside
        assert list(got[name]["weighting"]) == weights
        assert relative_error(grid.positions(got[name]), places[rows]) < 4 * EPS
        assert relative_error(momenta(got[name]), u[rows]) < 4 * EPS
