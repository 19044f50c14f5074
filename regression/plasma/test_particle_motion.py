"""No particle is lost, doubled or misplaced, whatever the plasma does; and the do_not_* switches."""

import itertools

import numpy as np
import pytest

from decks import (
    AT_REST,
    CELL,
    EPS,
    M_E,
    PARTICLE_ENERGY,
    PATCH,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    applied_field,
    deck,
    drifting,
    flowing,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
    uniform_field,
    vector_field,
)
from harness import run
from theory import gauss_error, relative_error


@pytest.mark.parametrize(("dims", "order"), [(1, 1), (2, 2), (3, 3), (3, 2)])
def test_a_plasma_passes_through_one_point(dims, order):
    """All particles meet at a corner of patches, overfilling any room kept for them, and fly apart."""
    grid, meeting = Grid((16,) * dims), 40
    focus, density = grid.lo + PATCH * grid.spacing, 1e20
    speeds = {a: f"({focus[i]} - {a})/{C * meeting * grid.dt}" for i, a in enumerate(grid.axes)}
    lorentz = f"(1 - {' - '.join(f'({speed})^2' for speed in speeds.values())})^(-0.5)"
    implosion = flowing([f"{speeds.get(axis, 0)}*{lorentz}" for axis in "xyz"])
    electrons = species("electrons", scattered(8 ** (4 - dims), density), implosion, do_not_gather=1)
    text = deck(grid.setup(2 * meeting, order=order), electrons, output(meeting // 2, "rho divE"))
    dumps = run(text, ranks=2, threads=2).dumps()

    start = dumps[0].species["electrons"]
    assert len(np.unique(start["id"])) == 8 ** (4 - dims) * 16**dims
    for earlier, dump in itertools.pairwise(dumps):
        now = dump.species["electrons"]
        assert np.array_equal(now["id"], start["id"])
        assert np.array_equal(now["weighting"], start["weighting"])
        expected = focus + (grid.positions(start) - focus) * (1 - dump.step / meeting)
        assert np.abs(grid.positions(now) - expected).max() < 100 * dump.step * EPS * CELL
        # Round-off scales with the largest sum, which is the whole charge in one cell.
        assert gauss_error(earlier, dump, Q_E * density * 16**dims).max() < 100 * dump.step * EPS


@pytest.mark.parametrize(("dims", "order"), [(1, 1), (1, 2), (2, 3), (2, 4), (3, 1), (3, 2)])
def test_walls_absorb_exactly_the_particles_that_reach_them(dims, order):
    grid = Grid(UNEVEN_CELLS[dims], walls=True)
    gas = species("gas", scattered(5 ** (4 - dims), 1e20), thermal(0.5), do_not_gather=1)
    first, *later = run(
        deck(grid.setup(15, order=order), gas, output(5, "none")), ranks=order % 2 + 1
    ).dumps()

    start = first.species["gas"]
    for dump in later:
        expected = grid.positions(start) + grid.velocities(start) * dump.time
        inside = np.all((expected >= grid.lo) & (expected < grid.hi), axis=1)
        assert 0 < inside.sum() < inside.size
        assert np.array_equal(dump.species["gas"]["id"], start["id"][inside])
        error = np.abs(grid.positions(dump.species["gas"]) - expected[inside]).max()
        assert error < 100 * dump.step * EPS * CELL


def test_a_run_goes_on_after_its_last_particle_has_left():
    grid = Grid((20,), walls=True)
    beam = species("beam", lattice([4], 1e15), drifting([0, 0, -5]))
    result = run(deck(grid.setup(30), beam, output(30), PARTICLE_ENERGY), ranks=2)
    assert len(result.last_dump().species["beam"]["id"]) == 0
    table = result.table("kinetic")
    assert table["beam"][0] > 0
    assert table["beam"][-1] == table["beam_mean"][-1] == 0


@pytest.mark.parametrize("switch", ["do_not_push", "do_not_gather", "do_not_deposit"])
def test_switches(switch):
    """A uniform beam along x in a grid field along y and an applied field along z, too thin to alter them."""
    grid, steps, density, u, kick = Grid((12, 10)), 10, 1.0, 0.5, 1e-3
    field = kick * M_E * C / (Q_E * steps * grid.dt)
    beam = species("beam", lattice([2, 2], density), drifting([u, 0, 0]), {switch: 1}, kind="positron")
    fields = uniform_field("E", [0, field, 0]), applied_field("E", [0, 0, field])
    first, last = run(deck(grid.setup(steps, order=2), beam, *fields, output(steps))).dumps()

    pushed, gathers, deposits = (switch != f"do_not_{verb}" for verb in ("push", "gather", "deposit"))
    start, end = first.species["beam"], last.species["beam"]
    assert relative_error(momenta(end), [u, kick * pushed * gathers, kick * pushed]) < 10 * steps * EPS
    assert np.array_equal(grid.positions(end), grid.positions(start)) != pushed
    assert last.fields["rho"] / (Q_E * density) == pytest.approx(float(deposits), abs=1e-12)
    speed = u / np.hypot(1, u) * pushed * deposits  # less kick^2 of itself, through gamma
    assert last.fields["j/x"] / (Q_E * density * C) == pytest.approx(speed, rel=kick**2, abs=0)


def test_a_neutral_plasma_at_rest_makes_no_field():
    grid = Grid((16, 16))
    pair = [species(kind, lattice([2, 2], 1e24), AT_REST, kind=kind) for kind in ("electron", "positron")]
    end = run(deck(grid.setup(10), *pair, output(10)), ranks=2).last_dump()
    assert not vector_field(end, "E").any()
