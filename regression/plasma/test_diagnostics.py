"""Derived fields and tables against the same quantities computed from the particles of the dump."""

import numpy as np
import pytest

from decks import (
    DIMS,
    EPS,
    PARTICLE_ENERGY,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    density_for,
    gamma,
    initial_field,
    momenta,
    output,
    scattered,
    species,
    thermal,
)
from harness import run
from theory import relative_error, shape


def charge_density(grid, order, particles):
    """Deposited on the nodes of a periodic grid, and averaged to cell centres."""
    weights = []
    for x, n in zip(((grid.positions(particles) - grid.lo) / grid.spacing).T, grid.cells, strict=True):
        nodal = shape(order, (x[:, None] - np.arange(n) + n / 2) % n - n / 2)
        weights.append((nodal + np.roll(nodal, -1, axis=1)) / 2)
    subscripts = f"p,{','.join('p' + axis for axis in grid.axes)}->{grid.axes[::-1]}"
    return np.einsum(subscripts, particles["charge"] * particles["weighting"], *weights) / grid.cell_volume


@pytest.mark.parametrize(("dims", "order"), [(1, 4), (2, 1), (2, 2), (3, 3)])
def test_densities_and_energies_match_the_particles(dims, order):
    grid, steps = Grid(UNEVEN_CELLS[dims]), 6
    density = density_for(0.2 / grid.dt)
    electrons = species("electrons", scattered(2, density), thermal(1))
    protons = species("protons", scattered(1, density / 2), thermal(0.01), kind="proton")
    fields = "rho rho_electrons rho_protons part_per_cell"
    text = deck(grid.setup(steps, order=order), electrons, protons, output(steps, fields), PARTICLE_ENERGY)
    result = run(text, ranks=2)
    end, table = result.last_dump(), result.table("kinetic")

    for name, particles in end.species.items():
        # The output's positions are rounded at some ten cells from the origin.
        assert relative_error(end.fields[f"rho_{name}"], charge_density(grid, order, particles)) < 200 * EPS
        u = momenta(particles)
        kinetic = particles["weighting"] * particles["mass"] * C**2 * np.sum(u**2, axis=1) / (gamma(u) + 1)
        assert relative_error(table[name][-1], kinetic.sum()) < 1e-13  # tables have 15 digits
        assert relative_error(table[f"{name}_mean"][-1], kinetic.sum() / particles["weighting"].sum()) < 1e-13
    assert relative_error(table["total"], table["electrons"] + table["protons"]) < 1e-13
    assert (
        relative_error(end.fields["rho"], end.fields["rho_electrons"] + end.fields["rho_protons"]) < 50 * EPS
    )

    places = np.vstack([grid.positions(particles) for particles in end.species.values()])
    counts, _ = np.histogramdd(places, grid.cells, np.transpose([grid.lo, grid.hi]))
    assert np.array_equal(end.fields["part_per_cell"], counts.T)


@pytest.mark.parametrize("dims", DIMS)
def test_divergence_of_a_wave(dims):
    grid, amplitude = Grid(UNEVEN_CELLS[dims]), np.array([1.0, 2.0, 3.0])
    k = 2 * np.pi * np.array([2, 1, 3][:dims]) / grid.length
    wave = initial_field("E", [f"{a}*sin({grid.phase(k)})" for a in amplitude])
    start = run(deck(grid.setup(1), wave, output(1, "divE"))).dumps()[0]

    difference = grid.vector(2 / grid.spacing * np.sin(k * grid.spacing / 2))
    averaging = np.cos(k * grid.spacing / 2).prod()
    expected = amplitude @ difference * averaging * np.cos(np.tensordot(k, grid.centres(), 1) - k @ grid.lo)
    assert relative_error(start.fields["divE"], expected) < 200 * EPS  # phases of up to 40 are rounded
