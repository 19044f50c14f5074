"""rapidity.precision = single: what holds in double precision holds to a float's round-off."""

import itertools

import numpy as np
import pytest

from decks import (
    CELL,
    DIMS,
    M_E,
    ORDERS,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    drifting,
    lattice,
    listed,
    momenta,
    output,
    scattered,
    species,
    thermal,
    warm_plasma,
)
from harness import run
from processes import eventful_decks
from restarts import assert_same, busy_deck, checkpoints, results
from solvers import solver_decks
from theory import gauss_error

EPS = np.finfo(np.float32).eps
STEPS = 12
SINGLE = ("rapidity.backend=cpu", "rapidity.precision=single")
DOUBLE = ("rapidity.backend=cpu", "rapidity.precision=double")


def assert_close(single, double, tolerance):
    """Components of one record share a scale."""
    for name, values in double.items():
        record = name.partition("/")[0]
        scale = max(abs(v).max(initial=0) for n, v in double.items() if n.partition("/")[0] == record)
        is_exact = record in ("id", "weighting")
        assert abs(single[name] - values).max(initial=0) <= (0 if is_exact else tolerance * scale), name


def assert_follows_double(text, tolerance):
    single, double = (run(text, *precision).last_dump() for precision in (SINGLE, DOUBLE))
    assert_close(single.fields, double.fields, tolerance)
    for name, particles in double.species.items():
        assert_close(single.species[name], particles, tolerance)


@pytest.mark.parametrize(("dims", "order"), list(itertools.product(DIMS, ORDERS)))
def test_gauss_law(dims, order):
    """The lower bound shows that the run was in single precision."""
    grid = Grid(UNEVEN_CELLS[dims])
    plasma = warm_plasma(grid, spread=1)
    text = deck(grid.setup(STEPS, order=order), *plasma, output(STEPS, "rho divE"))
    dumps = run(text, *SINGLE, "rapidity.patch_size=17").dumps()
    assert 0.01 * EPS < gauss_error(*dumps, Q_E * plasma[0]["electrons.density"]).max() < STEPS * EPS


@pytest.mark.parametrize(
    "method",
    [
        {},
        {"algo.current_deposition": "direct", "algo.particle_pusher": "vay"},
        {"algo.field_gathering": "momentum-conserving", "algo.particle_pusher": "higuera"},
        {"rapidity.particle_kernels": "plain"},
    ],
    ids=["default", "direct", "nodal", "plain"],
)
@pytest.mark.parametrize(("dims", "order"), [(1, 4), (2, 2), (3, 3)])
def test_rows_loose_particles_and_crowds_follow_double_precision(dims, order, method):
    grid = Grid(UNEVEN_CELLS[dims])
    bunch = scattered(200, density_for(0.2 / grid.dt)) | drifting([0.1, 0, 3]) | {"zmin": 0, "zmax": 2 * CELL}
    parts = (*warm_plasma(grid), species("bunch", bunch), method, output(STEPS))
    assert_follows_double(deck(grid.setup(STEPS, order=order), *parts), 10 * STEPS * EPS)


@pytest.mark.parametrize("name", solver_decks(STEPS))
def test_every_solver_follows_double_precision(name):
    assert_follows_double(deck(*solver_decks(STEPS)[name]), 100 * STEPS * EPS)


def test_far_from_the_origin():
    """A float could not tell the cells apart there, or those at the end of so long a grid."""
    grid = Grid((2**17,))
    grid.lo, grid.hi = grid.lo + 2**30 * CELL, grid.hi + 2**30 * CELL
    starts = grid.hi - CELL * np.array([[1.3], [40.7]])
    probes = species("probes", listed(grid.vector(starts.T).T, [0, 0, -1e-3]), do_not_gather=1)
    text = deck(grid.setup(STEPS, order=3) | {"rapidity.patch_size": 4096}, probes, output(STEPS, "rho divE"))
    first, last = run(text, *SINGLE).dumps()
    end = last.species["probes"]
    assert abs(grid.positions(end) - starts - grid.velocities(end) * last.time).max() < STEPS * EPS * CELL
    assert gauss_error(first, last, abs(first.fields["rho"]).max()).max() < STEPS * EPS


def test_forty_decades_of_density():
    """Each cell has the charge and current of double precision, to the round-off of its own."""
    grid = Grid((400,))
    density = f"{density_for(0.01 / grid.dt)}*10^(-40*(z - ({grid.lo[0]}))/{grid.length[0]})"
    stream = species("stream", lattice([4], density), drifting([0.2, 0, 0.4]), do_not_gather=1, density_min=0)
    text = deck(grid.setup(STEPS, order=3), stream, output(STEPS, "rho jx jz"))
    single, double = (run(text, *precision).last_dump().fields for precision in (SINGLE, DOUBLE))
    assert abs(double["rho"]).min() < 1e-38 * abs(double["rho"]).max()
    for name, values in double.items():
        np.testing.assert_allclose(single[name][20:-20], values[20:-20], rtol=10 * STEPS * EPS, err_msg=name)


def test_weights_and_attributes_beyond_a_float_keep_every_bit():
    grid = Grid((12, 9))
    marks = {"addRealAttributes": "mark", "attribute.mark(x,y,z,ux,uy,uz,t)": "1e300*(1 + x)"}
    dust = species("dust", scattered(3, 1e70), thermal(0.5), marks, do_not_deposit=1)
    first, last = (
        dump.species["dust"]
        for dump in run(deck(grid.setup(STEPS), dust, output(STEPS, "Ex")), *SINGLE).dumps()
    )
    double = run(deck(grid.setup(0), dust, output(1, "Ex")), *DOUBLE).last_dump().species["dust"]
    assert abs(grid.positions(last) - grid.positions(first)).max() > CELL
    for name in ("id", "weighting", "mark"):
        assert np.array_equal(last[name], double[name])


@pytest.mark.parametrize(
    "method",
    [
        {"algo.maxwell_solver": "none"},
        {},
        {"algo.particle_pusher": "vay"},
        {"algo.particle_pusher": "higuera"},
        {"fast.do_classical_radiation_reaction": 1},
    ],
    ids=["electric", "boris", "vay", "higuera", "apart"],
)
@pytest.mark.parametrize("kick", [2e-3, -2e-4])
def test_kicks_below_the_spacing_of_floats_add_up(method, kick):
    """At a power of two that spacing changes."""
    grid, steps = Grid((16,)), 4000
    starts = np.array([1e-3, 30, 2e3, 2.0**16, 1e5, -1e5, 2.0**16 - 1], dtype=np.float32).astype(float)
    fast = species("fast", listed([0, 0, 0], np.outer(starts, [0, 0, 1])), do_not_deposit=1)
    field = applied_field("E", [0, 0, -kick * M_E * C / (Q_E * grid.dt)])
    last = run(deck(grid.setup(steps), fast, field, method, output(steps, "none")), *SINGLE).last_dump()
    error = momenta(last.species["fast"])[:, 2] - (starts + steps * kick)
    assert np.all(abs(error) < 10 * EPS * (abs(starts) + abs(steps * kick)))


def test_a_photon_at_rest_stays():
    grid = Grid((16,))
    photons = species("photons", listed([0, 0, 0], [[0, 0, 0], [0, 0, 1e-9]]), kind="photon")
    last = run(deck(grid.setup(4), photons, output(4)), *SINGLE).last_dump()
    flown = last.species["photons"]["position/z"] / (0.95 * 4 * CELL)
    np.testing.assert_allclose(flown, [0, 1], atol=STEPS * EPS)


@pytest.mark.parametrize("name", eventful_decks(2))
def test_ionisation_and_collisions_follow_double_precision(name):
    """For two steps, before round-off has moved a particle to another cell and so changed its partners."""
    assert_follows_double(deck(*eventful_decks(2)[name]), 1000 * EPS)


@pytest.mark.parametrize("name", eventful_decks(STEPS))
def test_ranks_threads_and_a_restart_change_no_bit(name, tmp_path):
    parts = eventful_decks(STEPS)[name]
    unbroken = run(deck(*parts), *SINGLE)
    text = deck(*parts, checkpoints(0), {"diag.dump_last_timestep": 0})
    run(text, *SINGLE, "max_step=5", folder=tmp_path, ranks=3)
    run(text, *SINGLE, "--resume", folder=tmp_path, ranks=2, threads=2)
    assert_same(results(tmp_path), results(unbroken.folder))


def test_a_laser_in_a_window_between_layers_follows_double_precision():
    assert_follows_double(busy_deck(), 100 * STEPS * EPS)


@pytest.mark.parametrize(("before", "after"), [(SINGLE, DOUBLE), (DOUBLE, SINGLE)], ids=["up", "down"])
def test_a_restart_may_change_the_precision(before, after, tmp_path):
    grid = Grid((19, 26))
    text = deck(grid.setup(STEPS, order=2), *warm_plasma(grid), output(STEPS), checkpoints(0))
    run(text, *before, "max_step=5", folder=tmp_path)
    resumed = run(text, *after, "--resume", folder=tmp_path)
    assert resumed.status()["first_step"] == 5
    assert_close(resumed.last_dump().fields, run(text, *DOUBLE).last_dump().fields, 10 * STEPS * EPS)


def test_rounding_to_the_nearest_drops_small_kicks_and_says_so():
    grid, steps, start = Grid((16,)), 100, 1e5
    fast = species("fast", listed([0, 0, 0], [0, 0, start]), do_not_deposit=1)
    field = applied_field("E", [0, 0, -2e-3 * M_E * C / (Q_E * grid.dt)])
    text = deck(grid.setup(steps), fast, field, output(steps, "none"))
    assert "To undo it, set rapidity.round_without_bias = 0" in run(text, *SINGLE).output
    result = run(text, *SINGLE, "rapidity.round_without_bias=0")
    assert "single precision drops a kick" in result.output
    assert momenta(result.last_dump().species["fast"])[0, 2] == pytest.approx(start, abs=0.01)
