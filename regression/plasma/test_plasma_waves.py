"""Oscillations and instabilities of cold plasmas against linear theory."""

import numpy as np
import pytest

from decks import DIMS, FIELD_ENERGY, ORDERS, C, Grid, deck, density_for, flowing, lattice, species
from harness import run
from theory import leapfrog_frequency, shape

PER_CELL = 2  # at 1/4 and 3/4 of a cell, where every shape is smooth


def coupling(order, k_cell, offset):
    """What each particle of a cell gathers from exp(i k x) on points at `offset`, over the true value."""
    distance = np.arange(-4, 5) + offset - (np.arange(PER_CELL)[:, None] + 0.5) / PER_CELL
    return np.sum(shape(order, distance) * np.exp(1j * k_cell * distance), axis=1)


def grid_response(scheme, dims, order, k_cell):
    """The factor that gather and deposition put on omega_p^2, for a wave with k dx = k_cell on every axis.

    For small displacements, deposition is the transpose of a gather: Esirkepov's is one order lower along
    the current, like the energy-conserving gather.
    """
    nodal, lowered, full = (
        coupling(order, k_cell, 0),
        coupling(order - 1, k_cell, 0.5),
        coupling(order, k_cell, 0.5),
    )
    gather, deposit = {
        "energy-conserving": (lowered, lowered),
        "momentum-conserving": (np.cos(k_cell / 2) * nodal, lowered),
        "direct": (full, full),
    }[scheme]
    return np.mean(gather * deposit.conj()).real * np.mean(np.abs(nodal) ** 2) ** (dims - 1)


def frequency_from_energy(energy, dt):
    """An energy W ~ sin^2(omega t) obeys W(n+1) + W(n-1) = 2 cos(2 omega dt) W(n) + constant."""
    slope, _ = np.polyfit(energy[1:-1] / energy.max(), (energy[2:] + energy[:-2]) / energy.max(), 1)
    return np.arccos(slope / 2) / (2 * dt)


@pytest.mark.parametrize("dims", DIMS)
@pytest.mark.parametrize(
    ("scheme", "order"),
    [*(("energy-conserving", order) for order in ORDERS), ("momentum-conserving", 2), ("direct", 3)],
)
def test_langmuir_frequency(dims, scheme, order):
    cells = {1: 64, 2: 32, 3: 12}[dims]
    grid = Grid((cells,) * dims)
    k, k_cell = 2 * np.pi / grid.length, 2 * np.pi / cells
    plasma_frequency = 0.2 / grid.dt
    wave = [f"{u}*sin({grid.phase(k)})" for u in 1e-5 * grid.vector(k) / np.linalg.norm(k)]
    electrons = species("electrons", lattice([PER_CELL] * dims, density_for(plasma_frequency)), flowing(wave))
    method = {"algo.current_deposition" if scheme == "direct" else "algo.field_gathering": scheme}
    result = run(deck(grid.setup(40, order=order), method, electrons, FIELD_ENERGY))

    measured = frequency_from_energy(result.table("field")["E_lev0"], grid.dt)
    # A shape of order p scales the frequency by no less than 1 - (p + 2)(k dx)^2 / 24 per axis, and leapfrog
    # by 1 + (omega dt)^2 / 24.
    truncation = (dims * (order + 2) * k_cell**2 + (plasma_frequency * grid.dt) ** 2) / 24
    assert measured == pytest.approx(plasma_frequency, rel=truncation)
    # With both taken exactly, what is left is second order in the displacement of 5e-5 cells.
    discrete = leapfrog_frequency(
        plasma_frequency * grid_response(scheme, dims, order, k_cell) ** 0.5, grid.dt
    )
    assert measured == pytest.approx(discrete, rel=1e-8)


@pytest.mark.parametrize("u", [0.2, 1.0])
def test_two_stream_growth_rate(u):
    """Cold beams at +-v grow fastest for k v = sqrt(3)/2 omega_b, at the rate omega_b / 2.

    omega_b^2 is one beam's omega_p^2 over gamma^3. The box holds that one wavelength.
    """
    grid = Grid((128,))
    k, lorentz = 2 * np.pi / grid.length, np.hypot(1, u)
    beam_frequency = 2 / np.sqrt(3) * k[0] * C * u / lorentz
    rate = beam_frequency / 2
    loading = lattice([8], density_for(beam_frequency) * lorentz**3)
    seed = f"1e-10*sin({grid.phase(k)})"
    beams = [
        species(name, loading, flowing([0, 0, f"{uz} + {seed}"])) for name, uz in (("up", u), ("down", -u))
    ]
    table = run(deck(grid.setup(round(15 / (rate * grid.dt)), order=3), *beams, FIELD_ENERGY)).table("field")

    # After 10 e-foldings the seed's three other modes are negligible; after 15 the wave is still linear.
    late = table["time"] * rate > 10
    measured = np.polyfit(table["time"][late], np.log(table["E_lev0"][late]), 1)[0] / 2
    # The shapes lower the rate by about (k dx)^2 / 8, which is 3e-4.
    assert measured == pytest.approx(rate, rel=(k[0] * grid.spacing[0]) ** 2 / 4)
