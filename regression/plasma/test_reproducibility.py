"""Ranks, threads and output do not change a bit of a result; kernels and patches only its round-off."""

import itertools

import numpy as np
import pytest

from decks import (
    DIMS,
    EPS,
    FIELD_ENERGY,
    ORDERS,
    PARTICLE_ENERGY,
    UNEVEN_CELLS,
    Grid,
    deck,
    density_for,
    drifting,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
    warm_plasma,
)
from harness import run
from theory import leapfrog_frequency, relative_error

STEPS = 20


def warm_deck(grid, order, *parts, per_cell=3):
    setup = grid.setup(STEPS, order=order, filtered=True)
    return deck(setup, *warm_plasma(grid, per_cell=per_cell), output(STEPS), *parts)


def final_state(result):
    """Every array of the last dump, by name."""
    dump = result.last_dump()
    assert dump.step == STEPS
    records = {f"{name}/{key}": data for name, group in dump.species.items() for key, data in group.items()}
    return dump.fields | records


def differing(ours, theirs):
    assert ours.keys() == theirs.keys()
    return [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()]


@pytest.mark.parametrize(
    ("dims", "order", "walls"), [(1, 4, False), (2, 2, True), (3, 3, False), (3, 1, True)]
)
def test_same_bits_on_any_ranks_and_threads(dims, order, walls):
    text = warm_deck(Grid(UNEVEN_CELLS[dims], walls), order, FIELD_ENERGY, PARTICLE_ENERGY)

    def everything(ranks, threads):
        result = run(text, "rapidity.backend=cpu", ranks=ranks, threads=threads)
        return final_state(result) | result.table("field") | result.table("kinetic")

    expected = everything(1, 1)
    for ranks, threads in ((1, 3), (2, 2), (5, 1)):
        assert differing(everything(ranks, threads), expected) == [], f"{ranks} ranks, {threads} threads"


@pytest.mark.parametrize("dims", DIMS)
def test_same_bits_with_more_output(dims):
    grid = Grid(UNEVEN_CELLS[dims])
    more = output(3, "Ex rho rho_electrons divE part_per_cell", name="extra"), FIELD_ENERGY, PARTICLE_ENERGY
    quiet, busy = (
        final_state(run(warm_deck(grid, 2, *parts), "rapidity.backend=cpu")) for parts in ((), more)
    )
    assert differing(busy, quiet) == []


def assert_equal_to_round_off(ours, theirs):
    """Sums in another order differ by some ulps per step, which a stable plasma amplifies only slowly."""
    for name, expected in theirs.items():
        if name.endswith("/id") or not expected.any():
            assert np.array_equal(ours[name], expected), name
        else:
            assert relative_error(ours[name], expected) < 1000 * STEPS * EPS, name


METHODS = (
    {},
    {"algo.current_deposition": "direct", "algo.particle_pusher": "vay"},
    {"algo.field_gathering": "momentum-conserving", "algo.particle_pusher": "higuera"},
)


@pytest.mark.parametrize(
    ("dims", "order", "method"), list(itertools.product(DIMS, ORDERS, range(len(METHODS))))
)
def test_tuned_kernels_match_plain_ones(dims, order, method):
    grid = Grid({1: (43,), 2: (19, 12), 3: (10, 5, 11)}[dims], walls=(order + method) % 2 == 0)
    text = warm_deck(grid, order, METHODS[method], per_cell=11)
    assert_equal_to_round_off(
        final_state(run(text)), final_state(run(text, "rapidity.particle_kernels=plain"))
    )


@pytest.mark.parametrize(("dims", "order", "method"), [(1, 4, 0), (2, 2, 1), (2, 3, 2), (3, 1, 2), (3, 3, 0)])
def test_crowded_bins_match_plain_kernels_and_keep_their_bits(dims, order, method):
    """A narrow bunch at rest, and one that flies obliquely backwards through the patches."""
    grid = Grid({1: (43,), 2: (19, 12), 3: (10, 5, 11)}[dims])
    bounds = {f"{axis}max": grid.lo[i] + 2 * grid.spacing[i] for i, axis in enumerate(grid.axes)}
    bunch = scattered(300, density_for(0.1 / grid.dt)) | bounds | thermal(0.02)
    bunches = species("slow", bunch), species("fast", bunch, ux_m=1, uz_m=-3)
    text = deck(grid.setup(STEPS, order=order), *bunches, METHODS[method], output(STEPS))
    tuned = final_state(run(text, "rapidity.backend=cpu"))
    assert_equal_to_round_off(tuned, final_state(run(text, "rapidity.particle_kernels=plain")))
    assert differing(final_state(run(text, "rapidity.backend=cpu", ranks=2, threads=2)), tuned) == []


@pytest.mark.parametrize("cells", [(300,), (70, 45), (35, 18, 21)], ids=str)
def test_patch_size_matters_only_to_round_off(cells):
    """Large patches hold several tiles."""
    text = warm_deck(Grid(cells), 3, per_cell=2)
    assert_equal_to_round_off(final_state(run(text, "rapidity.patch_size=64")), final_state(run(text)))


@pytest.mark.parametrize("cells", [(1,), (9,), (1, 1), (2, 7), (1, 1, 1), (3, 9, 1)], ids=str)
def test_tiny_grids_on_more_ranks_than_patches(cells):
    """A uniform plasma oscillates as one, whatever the grid."""
    grid, u = Grid(cells), np.array([1e-5, -2e-5, 3e-5])
    plasma_frequency = 0.2 / grid.dt
    electrons = species("electrons", lattice([2] * grid.dims, density_for(plasma_frequency)), drifting(u))
    end = run(deck(grid.setup(STEPS, order=4, filtered=True), electrons, output(STEPS)), ranks=3).last_dump()

    assert len(end.species["electrons"]["id"]) == 2**grid.dims * np.prod(cells)
    expected = u * np.cos(leapfrog_frequency(plasma_frequency, grid.dt) * end.time)
    # Relativity shifts the phase of 4 radians by less than u^2 of itself.
    assert relative_error(momenta(end.species["electrons"]), expected) < 4 * u @ u
