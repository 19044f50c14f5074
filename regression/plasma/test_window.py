"""The moving window: what it shows must be what a long static box holds in the same place."""

import numpy as np
import pytest

from decks import (
    DIMS,
    C,
    Grid,
    deck,
    density_for,
    faces,
    flowing,
    initial_field,
    lattice,
    listed,
    output,
    species,
    window,
)
from harness import refused, run

STEPS = 14
LENGTH = 96  # cells of the window, so long that nothing reaches its ends in STEPS steps


def grids(dims, axis, extra):
    """The window at its start, and a box that goes on for `extra` cells past both of its ends."""
    short, long = (
        Grid(tuple(cells if a == axis else 9 for a in range(dims))) for cells in (LENGTH, LENGTH + 2 * extra)
    )
    long.lo[axis] -= extra * long.spacing[axis]
    long.hi[axis] -= extra * long.spacing[axis]
    return short, long


def slab(grid, axis):
    """Electrons that fly in all directions through ions that are not pushed, in the middle of the window."""
    name, middle = grid.axes[axis], grid.lo[axis] + 0.5 * grid.length[axis]
    bounds = {f"{name}min": middle - 6 * grid.spacing[axis], f"{name}max": middle + 6 * grid.spacing[axis]}
    phase = grid.phase(2 * np.pi / (9 * grid.spacing))
    stirred = flowing([f"2*sin({phase} + {shift})" for shift in (0, 2, 4)])
    plasma = lattice([2] * grid.dims, density_for(0.2 / grid.dt)) | bounds | stirred
    return species("electrons", plasma), species("ions", plasma, kind="proton", do_not_push=1)


def sorted_rows(particles):
    rows = np.transpose([particles[f"{record}/{a}"] for record in ("position", "momentum") for a in "xyz"])
    return np.sort(rows, axis=0)


@pytest.mark.parametrize(
    ("dims", "axis", "speed", "order", "ranks"),
    [
        (1, 0, 1, 1, 1),
        (1, 0, -1.7, 4, 1),
        (2, 0, -0.6, 3, 1),
        (2, 1, 1, 2, 3),
        (3, 0, 1, 2, 1),
        (3, 1, -1, 1, 1),
        (3, 2, 0.8, 3, 2),
    ],
)
def test_a_window_shows_what_a_static_box_holds(dims, axis, speed, order, ranks):
    extra = 2 * STEPS
    short, long = grids(dims, axis, extra)
    parts = (*slab(short, axis), output(STEPS, "Ex Ey Ez Bx By Bz jx jy jz rho"))
    moving = window(short, axis, speed)
    walls = {key: value for key, value in moving.items() if key.startswith("boundary")}
    seen = run(deck(short.setup(STEPS, order=order), moving, *parts), ranks=ranks).last_dump()
    whole = run(deck(long.setup(STEPS, order=order), walls, *parts)).last_dump()

    start = extra + int(speed * C * short.dt * STEPS / short.spacing[axis])
    for name, values in seen.fields.items():
        expected = whole.fields[name].take(range(start, start + LENGTH), axis=dims - 1 - axis)
        scale = max(abs(v).max() for n, v in whole.fields.items() if n[0] == name[0])
        assert abs(values - expected).max() < 1e-12 * scale, name  # round-off, from another order of sums
    for name, particles in seen.species.items():
        expected = sorted_rows(whole.species[name])
        error = abs(sorted_rows(particles) - expected).max(axis=0)
        assert (error <= 1e-12 * abs(expected).max(axis=0)).all(), name


@pytest.mark.parametrize("direction", [1, -1])
def test_a_pulse_stands_still_in_a_window_that_follows_it(direction):
    """At a Courant number of 1 the 1D scheme is exact. The run uses up the room to slide in."""
    grid, steps = Grid((64,)), 500
    spacing, middle = grid.spacing[0], grid.lo[0] + 32 * grid.spacing[0]
    pulse = f"exp(-((z - ({middle}))/{4 * spacing})^2)"
    fields = initial_field("E", [pulse, 0, 0]) | initial_field("B", [0, f"{direction}*{pulse}/clight", 0])
    # A little faster than light, so that rounding holds back no shift.
    moving = window(grid, 0, direction * (1 + 1e-9))
    dumps = run(deck(grid.setup(steps, dt=spacing / C), moving, fields, output(100, "Ex"))).dumps()
    # The start leaves a small pulse that runs the other way; by the second dump it is gone.
    assert abs(dumps[1].fields["E/x"] - dumps[0].fields["E/x"]).max() < 0.01
    assert abs(dumps[-1].fields["E/x"] - dumps[1].fields["E/x"]).max() < 1e-12


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("component", [0, 1])
def test_a_static_field_comes_in_whole_through_a_layer_at_the_front(direction, component):
    """By the end, the window has left behind what the empty layers radiated at the start."""
    grid = Grid((32,))
    field = initial_field("B", ["1 + 0*z" if c == component else "0" for c in range(3)])
    text = deck(grid.setup(100), window(grid, 0, direction), faces(["pml"]), field, output(100, "Bx By"))
    assert abs(run(text).last_dump().fields["B/" + "xy"[component]][4:-4] - 1).max() < 0.01


@pytest.mark.parametrize("dims", DIMS)
def test_a_window_moves_between_its_start_and_end_steps_and_leaves_particles_behind(dims):
    grid, axis, first, end = Grid((9,) * (dims - 1) + (40,)), dims - 1, 5, 31
    places = np.tile(grid.lo + 4.5 * grid.spacing, (40, 1))
    places[:, axis] = grid.lo[axis] + grid.spacing[axis] * (np.arange(40) + 0.25)
    markers = species("markers", listed(grid.vector(places.T).T, [0, 0, 0]), do_not_deposit=1)
    steps = {"warpx.start_moving_window_step": first, "warpx.end_moving_window_step": end}
    result = run(deck(grid.setup(40, order=2), window(grid, axis, 1), steps, markers, output(4, "none")))
    for dump in result.dumps():
        moves = np.clip(dump.step - first + 1, 0, end - first)
        gone = int(moves * C * grid.dt / grid.spacing[axis])
        assert grid.positions(dump.species["markers"]) == pytest.approx(places[gone:], rel=1e-14, abs=1e-20)


@pytest.mark.cpu
def test_a_window_gives_the_same_bits_on_any_ranks_and_threads():
    grid = grids(2, 1, 0)[0]
    text = deck(grid.setup(120, order=3, filtered=True), window(grid, 1, 1), *slab(grid, 1), output(120))
    one, many = run(text).last_dump(), run(text, ranks=3, threads=2).last_dump()
    assert 0 < len(one.species["electrons"]["id"]) < 9 * 12 * 4
    np.testing.assert_equal(many.fields, one.fields)
    np.testing.assert_equal(many.species, one.species)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("warpx.moving_window_dir=x", "periodic"),
        ("warpx.moving_window_dir=y", "no y axis"),
        ("warpx.moving_window_v=3e8", "units of c"),
    ],
)
def test_an_impossible_window_is_refused(override, message):
    grid = Grid((8, 8))
    assert message in refused(deck(grid.setup(1), window(grid, 1, 1)), override)
