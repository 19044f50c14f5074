"""Test particles in given fields, against the exact solutions of the pushers' difference equations."""

import numpy as np
import pytest

from decks import (
    CELL,
    DIMS,
    EPS,
    M_E,
    PATCH,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    gamma,
    listed,
    momenta,
    output,
    species,
    uniform_field,
)
from harness import run
from theory import leapfrog_frequency, relative_error

PUSHERS = ("boris", "vay", "higuera")
GRID = Grid((24, 24, 24))
START = GRID.lo + GRID.spacing * [8.3, 15.6, 7.9]  # beside a corner of patches


def follow(grid, steps, start, u, *fields, kind="electron", order=2):
    """The last dump's particles."""
    particles = species("probe", listed(start, u), kind=kind, do_not_deposit=1)
    result = run(deck(grid.setup(steps, order=order), particles, *fields, output(steps, "none")))
    return result.last_dump().species["probe"]


def turn(pusher, u, omega_dt):
    """The angle by which one push turns a momentum across B, with omega = |q| B / m."""
    half, lorentz_squared = omega_dt / 2, 1 + u @ u
    if pusher == "higuera":  # takes gamma from the mean of the old and the new momentum
        sigma = lorentz_squared - half**2
        lorentz_squared = (sigma + np.sqrt(sigma**2 + 4 * half**2 * (1 + u[2] ** 2))) / 2
    return 2 * np.arctan(half / np.sqrt(lorentz_squared))


@pytest.mark.parametrize("pusher", PUSHERS)
@pytest.mark.parametrize(("kind", "field"), [("electron", applied_field), ("positron", uniform_field)])
def test_gyration(pusher, kind, field):
    steps, omega_dt, u = 100, 0.6, np.array([1.5, -0.8, 0.4])
    b = field("B", [0, 0, omega_dt / GRID.dt * M_E / Q_E])
    end = follow(GRID, steps, START, u, b, {"algo.particle_pusher": pusher}, kind=kind)

    sense = 1j if kind == "electron" else -1j
    angle, back = turn(pusher, u, omega_dt), turn(pusher, u, omega_dt / 2)
    across = complex(*u[:2])
    final = across * np.exp(sense * steps * angle)
    # Momenta start with half a push backwards, and positions move after each whole one.
    path = across * np.exp(sense * (np.arange(1, steps + 1) * angle - back)).sum()
    moved = C * GRID.dt / gamma(u) * np.array([path.real, path.imag, steps * u[2]])
    # A few roundings per step, at worst all in one direction.
    assert relative_error(momenta(end)[0], [final.real, final.imag, u[2]]) < 10 * steps * EPS
    assert np.abs(GRID.nearest_image(GRID.positions(end)[0] - START - moved)).max() < 50 * steps * EPS * CELL


@pytest.mark.parametrize("pusher", PUSHERS)
def test_e_cross_b_drift(pusher):
    """From rest, a particle is E x B / B^2 times t further on after each whole gyration."""
    steps_per_turn, turns, drift = 16, 5, 1e-4 * C
    steps, b = steps_per_turn * turns, 2 * np.tan(np.pi / steps_per_turn) / GRID.dt * M_E / Q_E
    fields = uniform_field("E", [0, drift * b, 0]), uniform_field("B", [0, 0, b])
    end = follow(GRID, steps, START, [0, 0, 0], *fields, {"algo.particle_pusher": pusher})
    # Relativity shifts the gyrophase by a few (v/c)^2 of itself.
    expected = [drift * steps * GRID.dt, 0, 0]
    assert relative_error(GRID.positions(end)[0] - START, expected) < 4 * (drift / C) ** 2


@pytest.mark.parametrize("pusher", PUSHERS)
def test_relativistic_force_balance(pusher):
    """Where E + v x B = 0, the pushers of Vay and of Higuera and Cary go straight. Boris's does not."""
    steps, u, b = 100, np.array([20.0, 0, 0]), 2 / GRID.dt * M_E / Q_E
    fields = applied_field("E", [0, C * u[0] / gamma(u) * b, 0]), applied_field("B", [0, 0, b])
    end = follow(GRID, steps, START, u, *fields, {"algo.particle_pusher": pusher})
    error = relative_error(momenta(end)[0], u)
    assert error > 1e-5 if pusher == "boris" else error < 10 * steps * EPS


@pytest.mark.parametrize("dims", DIMS)
def test_fields_that_vary_in_space_and_time(dims):
    """E_z ~ z is a harmonic trap, and E_y ~ t a ramp that leapfrog integrates exactly."""
    grid = Grid((16,) * dims)
    steps, omega, amplitude, final_u = 60, 0.3 / grid.dt, 1e-4 * CELL, 1e-5
    centre = grid.lo + PATCH * grid.spacing
    ramp = 2 * final_u * M_E * C / Q_E / (steps * grid.dt) ** 2
    field = {
        "particles.E_ext_particle_init_style": "parse_E_ext_particle_function",
        "particles.Ex_external_particle_function(x,y,z,t)": "0",
        "particles.Ey_external_particle_function(x,y,z,t)": f'"-{ramp}*t"',
        "particles.Ez_external_particle_function(x,y,z,t)": f'"{omega**2 * M_E / Q_E}*(z - {centre[-1]})"',
    }
    end = follow(grid, steps, np.add(grid.vector(centre), [0, 0, amplitude]), [0, 0, 0], field)

    phase = leapfrog_frequency(omega, grid.dt) * steps * grid.dt
    # u^2 < 3e-9 acts over a phase of 18 radians.
    assert (end["position/z"][0] - centre[-1]) / amplitude == pytest.approx(np.cos(phase), abs=5e-8)
    assert momenta(end)[0, 1] == pytest.approx(final_u, rel=10 * steps * EPS, abs=0)


@pytest.mark.parametrize("order", [1, 2])
def test_tiny_opposite_velocities_give_mirrored_paths(order):
    """From faces and centres of cells, also where a step is only a few ulps of the absolute position."""
    grid, steps, per_step = Grid((2048,)), 400, 1.3e-12 * CELL
    z = np.repeat(CELL * np.array([3, 3.5, 2003, 2003.5]), 2)
    signs = np.tile([1, -1], 4)
    u = grid.vector([signs * per_step / (C * grid.dt)]).T
    end = follow(grid, steps, grid.vector([z]).T, u, order=order)

    moved = (end["position/z"] - z) * signs
    # A step rounds a fraction of a cell, by a quarter of EPS at most, and the output rounds the position.
    # Adding the steps to the position itself would be wrong by hundreds of times as much.
    rounding = steps * EPS / 4 * CELL + np.spacing(z)
    assert np.all(np.abs(moved - steps * per_step) <= rounding)
