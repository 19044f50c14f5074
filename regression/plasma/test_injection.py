"""Continuous injection: a moving window must hold the plasma that one long static box has in its place."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from decks import (
    AT_REST,
    EPS,
    C,
    Grid,
    deck,
    density_for,
    drifting,
    flowing,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import run
from theory import SIGMAS

LENGTH, STEPS = 20, 40  # cells of the window; it moves on by more than that
EXTRA = 130  # cells that the long box has past each end: more than the window and the plasma travel together
INJECTED = {"do_continuous_injection": 1, "do_not_deposit": 1}  # without fields, particles coast


def walled(grid, axis):
    sides = ["pec" if a == axis else "periodic" for a in range(grid.dims)]
    return {"boundary.field_lo": sides, "boundary.field_hi": sides}


def boxes(dims, axis):
    short, long = (
        Grid(tuple(n if a == axis else 9 for a in range(dims))) for n in (LENGTH, LENGTH + 2 * EXTRA)
    )
    long.lo[axis] -= EXTRA * long.spacing[axis]
    long.hi[axis] -= EXTRA * long.spacing[axis]
    return short, long


def low_face(grid, axis, speed, steps):
    """Of the window, in cells, after it has moved for so many steps."""
    return np.trunc(speed * C * grid.dt * steps / grid.spacing[axis])


def in_cells(grid, particles):
    return (grid.positions(particles) - grid.lo) / grid.spacing


@pytest.mark.parametrize(
    ("dims", "axis", "speed", "u", "start", "order", "random", "ranks"),
    [
        (1, 0, 1, [0, 0, 0], 1, 3, False, 1),
        (1, 0, 1, [0, 0, -3], 1, 2, False, 1),
        (1, 0, 0.6, [0, 0, 0.3], 1, 1, True, 1),  # particles pass the leading wall between shifts
        (1, 0, -1.7, [2, 1, 0.7], 9, 4, False, 1),
        (2, 1, 1, [0.4, 0.2, -0.3], 12, 2, True, 3),
        (2, 0, -0.8, [-0.3, 0, -0.9], 7, 3, False, 1),
        (3, 2, 1, [0, 0, 0], 1, 2, True, 2),
        (3, 1, -1, [0.3, 0.2, -0.1], 1, 1, False, 1),
    ],
)
def test_the_window_holds_what_a_long_box_does(dims, axis, speed, u, start, order, random, ranks):
    """The box starts empty, and the plasma has a ramp along the window's way and an edge across it."""
    short, long = boxes(dims, axis)
    name, across = short.axes[axis], (axis + 1) % dims
    edge = (
        short.hi[axis] + 1.3 * short.spacing[axis]
        if speed > 0
        else short.lo[axis] - 1.3 * short.spacing[axis]
    )
    bounds = {f"{name}{'min' if speed > 0 else 'max'}": edge}
    if dims > 1:
        bounds[f"{short.axes[across]}max"] = short.lo[across] + 6.6 * short.spacing[across]
    density = f"1e20*(1 + abs({name} - ({edge}))/{short.length[axis]})"
    loading = scattered(20 if dims == 1 else 2, density) if random else lattice([3, 2, 1][:dims], density)
    plasma = species("e", loading, drifting(u), bounds, INJECTED)
    common = (plasma, output(STEPS, "none"), walled(short, axis))
    late = {"warpx.start_moving_window_step": start}
    moved = run(deck(short.setup(STEPS, order=order), *common, window(short, axis, speed), late), ranks=ranks)
    first, last = (dump.species["e"] for dump in moved.dumps())
    static = run(deck(long.setup(STEPS, order=order), *common)).last_dump().species["e"]

    assert len(first["id"]) == 0
    assert len(np.unique(last["id"])) == len(last["id"]) > 20
    got, expected = in_cells(short, last), in_cells(short, static)
    distances, twins = KDTree(expected).query(got)
    assert distances.max() < 2 * STEPS * EXTRA * EPS  # each step rounds a drift of up to EXTRA cells
    assert len(np.unique(twins)) == len(twins)
    assert np.allclose(last["weighting"], static["weighting"][twins], rtol=100 * EPS, atol=0)
    # None is missing, but for the layer that is not whole yet and what has drifted since the last shift.
    depth = expected[:, axis] - low_face(short, axis, speed, STEPS + 1 - start)
    due = (depth >= 0) & (depth < LENGTH - 2) if speed > 0 else (depth >= 2) & (depth < LENGTH)
    assert set(np.flatnonzero(due)) <= set(twins)


def test_injected_plasma_answers_a_driver_as_plasma_that_was_there_does():
    """At cfl = 1 nothing outruns the driver in 1D, so the plasma ahead of it is at rest in both boxes."""
    short, long = Grid((96,)), Grid((96 + EXTRA,))
    dt, steps = short.spacing[0] / C, 60
    density = density_for(0.2 / dt)
    plasma = species("e", lattice([4], density), AT_REST, zmin=short.hi[0], do_continuous_injection=1)
    bunch = {"zmin": short.hi[0] - 16 * short.spacing[0], "zmax": short.hi[0] - 12 * short.spacing[0]}
    driver = species("driver", lattice([4], 0.1 * density), drifting([0, 0, 1e4]), bunch)
    common = (plasma, driver, output(steps, "Ez"), walled(short, 0))
    moved = run(deck(short.setup(steps, dt, 3), *common, window(short, 0, 1.001))).last_dump().fields["E/z"]
    static = run(deck(long.setup(steps, dt, 3), *common)).last_dump().fields["E/z"][steps : steps + 96]
    assert np.abs(static[40:]).max() > 0
    assert (
        np.abs(moved - static)[4:].max() < 100 * steps * EPS * np.abs(static).max()
    )  # short of the rear wall


@pytest.mark.statistical
def test_warm_plasma_is_flat_and_its_layers_are_independent():
    grid, per_cell, spread = Grid((8, 64)), 150, 0.01
    plasma = species("e", scattered(per_cell, 1e20), thermal(spread), INJECTED)
    steps = 130
    text = deck(grid.setup(steps), plasma, window(grid, 1, 1), output(steps, "none"))
    got = run(text).last_dump().species["e"]
    depth = in_cells(grid, got)[:, 1] - low_face(grid, 1, 1, steps)
    counts = np.histogram(depth, np.arange(2, 63))[0]
    # Layers are made with equal counts, so Poisson's noise is an upper limit.
    layer = 8 * per_cell
    assert np.abs(counts - layer).max() < SIGMAS * np.sqrt(layer)
    # What leaves through the leading wall on the steps without a shift is not replaced.
    lost = spread / np.sqrt(2 * np.pi) * (1 - C * grid.dt / grid.spacing[1])
    assert abs(counts.mean() / layer - 1) < lost + SIGMAS * np.sqrt(2 * layer) / (layer * len(counts))
    # A site's id rises by one layer from each layer to the next.
    u = momenta(got)
    assert len(np.unique(u)) == u.size
    assert np.abs(u.std(axis=0) / spread - 1).max() < SIGMAS / np.sqrt(2 * len(u))
    _, here, there = np.intersect1d(got["id"], got["id"] + np.uint64(layer), return_indices=True)
    assert len(here) > 0.9 * len(u)
    assert np.abs(np.corrcoef(u[here].T, u[there].T)[:3, 3:]).max() < SIGMAS / np.sqrt(len(here))


def test_warm_plasma_draws_the_momenta_of_a_long_box():
    short, long = boxes(2, 0)
    plasma = species("e", scattered(2, 1e20), thermal(0.1), INJECTED, do_not_push=1)
    common = (plasma, output(STEPS, "none"), walled(short, 0))
    moved = run(deck(short.setup(STEPS), *common, window(short, 0, -1))).last_dump().species["e"]
    static = run(deck(long.setup(1), *common)).last_dump().species["e"]
    distances, twins = KDTree(in_cells(short, static)).query(in_cells(short, moved))
    assert distances.max() < 2 * STEPS * EXTRA * EPS
    assert np.array_equal(momenta(moved), momenta(static)[twins])


def test_a_drift_that_varies_is_traced_back_to_the_start():
    """Each row across the window drifts at a speed of its own, and so has the plasma's edge elsewhere."""
    grid = Grid((9, 40))
    edge, shear = grid.hi[1], f"-0.5*(x - ({grid.lo[0]}))/{grid.length[0]}"
    plasma = species(
        "e", lattice([1, 4], 1e20), flowing([0, 0, shear]), INJECTED, zmin=edge + 12 * grid.spacing[1]
    )
    got = (
        run(deck(grid.setup(STEPS), plasma, window(grid, 1, 1), output(STEPS, "none")))
        .last_dump()
        .species["e"]
    )
    start = (got["position/z"] - grid.velocities(got)[:, 1] * STEPS * grid.dt - edge) / grid.spacing[1]
    for row in np.unique(got["position/x"]):
        assert 12 <= start[got["position/x"] == row].min() < 12.5  # within the first two sites


def test_injection_ends_with_the_window_and_attributes_see_its_time():
    grid, end = Grid((LENGTH,)), 11
    born = {"addRealAttributes": "born", "attribute.born(x,y,z,ux,uy,uz,t)": "t"}
    plasma = species("e", lattice([1], 1e20), AT_REST, INJECTED, born)
    stop = {"warpx.end_moving_window_step": end}
    got = run(deck(grid.setup(STEPS), plasma, window(grid, 0, 1), stop, output(STEPS, "none"))).last_dump()
    cells = np.floor(in_cells(grid, got.species["e"])[:, 0])
    assert list(cells) == list(low_face(grid, 0, 1, end - 1) + np.arange(LENGTH))
    steps = np.ceil(np.maximum(cells + 1 - LENGTH, 0) * grid.spacing[0] / (C * grid.dt))
    assert np.allclose(got.species["e"]["born"] / grid.dt, steps, rtol=STEPS * EPS, atol=0)


def test_a_density_that_fails_ahead_of_the_window_stops_the_run():
    grid = Grid((9, LENGTH))
    plasma = species(
        "e", lattice([1, 1], f"1e20*sqrt({grid.hi[1] + 3 * grid.spacing[1]} - z)"), AT_REST, INJECTED
    )
    result = run(deck(grid.setup(STEPS), plasma, window(grid, 1, 1)), code=1, ranks=2)
    assert "e.density_function(x,y,z): it leads to the value" in result.output
