"""Maxwell's equations without particles: dispersion, convergence, and conducting cavities."""

import numpy as np
import pytest

from decks import (
    DIMS,
    EPS,
    EPSILON0,
    FIELD_ENERGY,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    initial_field,
    output,
    vector_field,
)
from harness import run
from theory import leapfrog_frequency, relative_error

SOLVERS = ("yee", "ckc")
FIELDS = "Ex Ey Ez Bx By Bz"


def polarisation(k):
    """A vector across k that has every component it can have."""
    across = np.cross(k, [1.0, -2.0, 0.7])
    return across / np.linalg.norm(across)


def ckc_widening(grid, k):
    """The factor that the CKC stencil puts on the derivative along x, y and z (Cowan et al. 2013)."""
    r = grid.vector((grid.spacing.min() / grid.spacing) ** 2)
    cosine = np.cos(grid.vector(k * grid.spacing))
    pairs = r @ np.roll(r, 1) or 1.0
    r1, r2, cosine1, cosine2 = (np.roll(values, shift) for values in (r, cosine) for shift in (1, 2))
    beta = (1 - r.prod() / pairs) / 8
    diagonal = r1 * r2 * (1 / 16 - r1 * r2 / (8 * pairs))
    return 1 - 2 * beta * (r1 * (1 - cosine1) + r2 * (1 - cosine2)) - 4 * diagonal * (1 - cosine1 * cosine2)


class StandingWave:
    """An exact mode of the grid between conducting walls and, for even half_waves, of a periodic box.

    Each component of E is a cosine along its own axis and a sine along the others; B starts at 0.
    """

    def __init__(self, grid, half_waves, solver, dt):
        self.grid, self.k = grid, np.pi * np.array(half_waves[: grid.dims]) / grid.length
        difference = grid.vector(2 / grid.spacing * np.sin(self.k * grid.spacing / 2))
        self.amplitude = 1e9 * polarisation(difference)
        widening = ckc_widening(grid, self.k) if solver == "ckc" else 1
        self.frequency = leapfrog_frequency(C * np.sqrt(np.sum(widening * difference**2)), dt)

    def keys(self):
        def factor(component, i, axis):
            return f"{'cos' if axis == component else 'sin'}({self.k[i]}*({axis} - ({self.grid.lo[i]})))"

        products = ["*".join(factor(c, i, axis) for i, axis in enumerate(self.grid.axes)) for c in "xyz"]
        return initial_field("E", [f"{a}*{p}" for a, p in zip(self.amplitude, products, strict=True)])

    def e_at_centres(self, time):
        """As the output has it: averaging two nodes scales a sine by cos(k dx / 2)."""
        grid, e = self.grid, list(self.amplitude * np.cos(self.frequency * time))
        for axis, k, lo, d, x in zip(grid.axes, self.k, grid.lo, grid.spacing, grid.centres(), strict=True):
            along, across = np.cos(k * (x - lo)), np.sin(k * (x - lo)) * np.cos(k * d / 2)
            e = [part * (along if c == axis else across) for c, part in zip("xyz", e, strict=True)]
        return np.array(e)


@pytest.mark.parametrize("walls", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dims", DIMS)
def test_modes_follow_the_discrete_dispersion_relation(dims, solver, walls):
    grid, steps = Grid(UNEVEN_CELLS[dims], walls), 100
    dt = 0.99 * (grid.spacing.min() / C if solver == "ckc" else grid.yee_limit)
    wave = StandingWave(grid, (5, 3, 2) if walls else (6, 2, 4), solver, dt)
    method = {"algo.maxwell_solver": solver}
    end = run(deck(grid.setup(steps, dt), method, wave.keys(), output(steps, FIELDS))).last_dump()
    error = np.abs(vector_field(end, "E") - wave.e_at_centres(steps * dt)).max()
    assert error < 10 * steps * EPS * np.linalg.norm(wave.amplitude)


@pytest.mark.parametrize("dims", DIMS)
def test_cavity_energy(dims):
    """Energy swings between E and B, which as the mean of two half steps is scaled by cos(omega dt / 2)."""
    grid, steps = Grid(UNEVEN_CELLS[dims], walls=True), 200
    wave = StandingWave(grid, (1, 1, 2), "yee", grid.dt)
    table = run(deck(grid.setup(steps), wave.keys(), FIELD_ENERGY), ranks=2).table("field")

    energy = EPSILON0 / 2 * wave.amplitude @ wave.amplitude * grid.length.prod() / 2**dims
    phase = wave.frequency * grid.dt * np.arange(steps + 1)
    electric = energy * np.cos(phase) ** 2
    magnetic = energy * (np.sin(phase) * np.cos(wave.frequency * grid.dt / 2)) ** 2
    for column, expected in (("E_lev0", electric), ("B_lev0", magnetic), ("total_lev0", electric + magnetic)):
        assert relative_error(table[column], expected) < 10 * steps * EPS


def travelling_wave_error(dims, solver, cells):
    grid = Grid((cells,) * dims)
    k, dt, steps = 2 * np.pi / grid.length, 0.25 * grid.yee_limit, 2 * cells
    e = polarisation(grid.vector(k))
    b = np.cross(grid.vector(k), e) / (C * np.linalg.norm(k))
    fields = [initial_field(n, [f"{a}*cos({grid.phase(k)})" for a in v]) for n, v in (("E", e), ("B", b))]
    method = {"algo.maxwell_solver": solver}
    end = run(deck(grid.setup(steps, dt), method, *fields, output(steps, FIELDS))).last_dump()

    wave = np.cos(np.tensordot(k, grid.centres(), 1) - k @ grid.lo - C * np.linalg.norm(k) * end.time)
    errors = (
        vector_field(end, "E") - np.multiply.outer(e, wave),
        vector_field(end, "B") - np.multiply.outer(b, wave),
    )
    return np.sqrt(np.mean(errors[0] ** 2 + (C * errors[1]) ** 2))


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("dims", DIMS)
def test_waves_converge_at_second_order(dims, solver):
    """An oblique wave crosses half its length, and E and B are compared with the continuum's."""
    coarse, fine = (travelling_wave_error(dims, solver, cells) for cells in (16, 32))
    # The next term of the error is smaller by some fraction of (k dx)^2 = 0.15.
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.05)
