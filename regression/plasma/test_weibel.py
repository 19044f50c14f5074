"""The Weibel instability against linear theory."""

import itertools

import numpy as np
import pytest
from scipy.optimize import brentq

from decks import (
    FIELD_ENERGY,
    M_E,
    Q_E,
    C,
    Grid,
    deck,
    density_for,
    drifting,
    initial_field,
    lattice,
    species,
)
from harness import run


def growth_rate(k, plasma_frequency, across, along):
    """Of equal cold beams with u = (+-across, 0, +-along), for a wave along z with B along y.

    It is the root omega = i rate of omega^2 - k^2 c^2 = omega_p^2 / gamma times the mean over the beams of
    1 + v_x^2 (k^2 - omega^2 / c^2) / (omega - k v_z)^2.
    """
    lorentz = np.sqrt(1 + across**2 + along**2)
    vx, vz = C * across / lorentz, C * along / lorentz

    def dispersion(rate):
        response = 1 + vx**2 * (k**2 + (rate / C) ** 2) / (1j * rate - k * vz) ** 2
        return rate**2 + (k * C) ** 2 + plasma_frequency**2 / lorentz * response.real

    return brentq(dispersion, max(2 * k * vz, 1e-3 * plasma_frequency), plasma_frequency)


@pytest.mark.parametrize(
    ("cells", "across", "along"), [((64,), 0.3, 0), ((64,), 1.0, 0.08), ((4, 64), 1.0, 0)]
)
def test_growth_rate(cells, across, along):
    """A spread of velocities along k, which two beams each way stand for, slows the growth: here by 4.5%."""
    grid = Grid(cells)
    k = 2 * np.pi / grid.length[-1]
    plasma_frequency = k * C / 1.5
    rate = growth_rate(k, plasma_frequency, across, along)
    loading = lattice([2] * grid.dims, density_for(plasma_frequency) / 4)
    signs = itertools.product((1, -1), repeat=2)
    beams = [
        species(f"beam{n}", loading, drifting([i * across, 0, j * along])) for n, (i, j) in enumerate(signs)
    ]
    seed = initial_field("B", [0, f"{1e-10 * M_E * rate / Q_E}*sin({k}*z)", 0])
    setup = grid.setup(round(15 / (rate * grid.dt)), order=2) | {"reduced_diags.intervals": 10}
    table = run(deck(setup, seed, *beams, FIELD_ENERGY)).table("field")

    # After 11 e-foldings the seed's light waves are negligible; after 15 the mode is still linear.
    late = table["time"] * rate > 11
    measured = np.polyfit(table["time"][late], np.log(table["B_lev0"][late]), 1)[0] / 2
    # Quadratic shapes lower the plasma's response by (k dx)^2 / 4 at most, and the rate by half of that.
    assert measured == pytest.approx(rate, rel=(k * grid.spacing[-1]) ** 2 / 8)
