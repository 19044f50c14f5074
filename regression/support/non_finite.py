"""Decks whose state stops being finite at a known step and place."""

import re

import numpy as np

from decks import AT_REST, C, Grid, initial_field, listed, species, window

GRID = Grid((12, 20))
BAD_STEP = 6  # of the first two decks


def _last_shift_at(step):
    """A window that has moved by one cell at `step`, and not before."""
    return window(GRID, 1, GRID.spacing[1] / (C * GRID.dt * (step - 0.5)))


def field_from_a_window(steps, value="sqrt(-1 - z)"):
    """Returns the parts, and the (x, z) of the one point of Ez that the window brings in with that value."""
    x, z = GRID.lo[0] + 9 * GRID.spacing[0], GRID.hi[1] + 0.5 * GRID.spacing[1]
    near = f"abs(x - {x}) + abs(z - {z}) < {0.1 * GRID.spacing[0]}"
    field = initial_field("E", ["0", "0", f"if({near}, {value}, 0)"])
    return (GRID.setup(steps), _last_shift_at(BAD_STEP), field), (x, z)


def momentum_in_output(steps):
    """The same for a particle. The step after BAD_STEP would find it; output sees it half a step sooner."""
    x, z = GRID.lo + GRID.spacing * [9.25, 17.5]
    late = f'"0*sqrt({(BAD_STEP - 0.5) * GRID.dt} - t)"'
    applied = {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{axis}_external_particle_function(x,y,z,t)": late for axis in "xyz"
    }
    return (GRID.setup(steps), applied, species("e", listed([x, 0, z], [0, 0, 0]), do_not_deposit=1)), (x, z)


def current_that_overflows(steps):
    """A particle of an absurd weight moves along y, in the first step."""
    x, z = GRID.lo + GRID.spacing * [9, 17]
    heavy = species("e", listed([x, 0, z], [0, 1, 0], 1e139), AT_REST, do_not_gather=1, charge=1e10)
    return (GRID.setup(steps), heavy, {"e.initialize_self_fields": 0}), (x, z)


def assert_stopped(result, step, quantity, place, problem):
    """Once, on the standard error and in the status."""
    found = re.findall(
        r"error: (step (\d+): (.*) at \(x, y, z\) = \((.*), 0, (.*)\) m is ([a-z ]+)\..*)", result.output
    )
    assert len(found) == 1, result.output
    message, *named = found[0]
    assert (int(named[0]), named[1], named[4]) == (step, quantity, problem), message
    np.testing.assert_allclose([float(named[2]), float(named[3])], place, rtol=1e-5)  # six digits are printed
    assert (result.status()["state"], result.status()["error"]) == ("failed", message)
