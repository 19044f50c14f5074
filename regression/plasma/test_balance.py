"""Patches move between ranks when that pays, and change no bit of the result."""

import numpy as np
import pytest

from decks import AT_REST, Grid, deck, drifting, lattice, output, scattered, species
from eventful import BALANCE_TABLES, CHECKPOINTS, DECKS, FORCED, differing, move_count, results
from harness import run

CPU = "rapidity.backend=cpu"


@pytest.mark.parametrize("name", DECKS)
def test_moving_patches_changes_no_bit(name):
    text = DECKS[name]
    moved = run(text, CPU, *FORCED, ranks=3 if name == "layers" else 2)
    assert move_count(moved) >= (name in ("mirrors", "layers"))  # the others are rebuilt at each step
    assert differing(results(moved), results(run(text, CPU))) == []
    status = moved.status()
    assert status["particles"] + status["absorbed"] == status["initial"] + status["injected"]


def efficiency(result):
    return result.table("efficiency")["lev0"]


def confined(grid, fractions, *parts, per_cell=16):
    """Particles between fractions of each axis, too few and light to make a field."""
    bounds = {}
    for axis, lo, length in zip(grid.axes, grid.lo, grid.length, strict=True):
        bounds |= {f"{axis}min": lo + fractions[0] * length, f"{axis}max": lo + fractions[1] * length}
    return species("electrons", scattered(per_cell, 1.0), bounds, *parts)


@pytest.mark.parametrize("fractions", [(0, 0.5), (0.13, 0.63)])
def test_default_patches_let_two_ranks_share_a_plasma_in_an_eighth_of_the_box(fractions):
    """A speed-up of 1.6 needs an efficiency of 0.8."""
    grid = Grid((64, 64, 64))
    setup = {key: value for key, value in grid.setup(0, order=2).items() if key != "rapidity.patch_size"}
    result = run(deck(setup, confined(grid, fractions, AT_REST, per_cell=8), *BALANCE_TABLES), CPU, ranks=2)
    assert efficiency(result)[0] > 0.9


def test_tables_hold_the_counted_work():
    grid = Grid((32,))
    result = run(deck(grid.setup(0), confined(grid, (0, 0.25), AT_REST), *BALANCE_TABLES), CPU, ranks=2)
    costs = {name: column[0] for name, column in result.table("costs").items()}
    empty, full = 8 + 6, 8 + 6 + 0.7 * 128
    for name, expected in {
        "cost_box": [full, empty, empty, empty],
        "proc_box": [0, 1, 1, 1],
        "i_low_box": [0, 8, 16, 24],
        "num_cells": [8] * 4,
        "num_macro_particles": [128, 0, 0, 0],
    }.items():
        assert [costs[f"{name}_{patch}"] for patch in range(4)] == pytest.approx(expected), name
    assert efficiency(result)[0] == pytest.approx((full + 3 * empty) / 2 / full)


def travelling_slab(steps):
    """It starts in the shares of two ranks, and runs into one of them at about a cell per step."""
    grid = Grid((512,))
    return deck(grid.setup(steps), confined(grid, (0, 0.25), drifting([0, 0, 100])), *BALANCE_TABLES)


def test_the_balance_follows_a_travelling_plasma_by_default():
    on, off = (
        run(travelling_slab(160), CPU, *keys, ranks=2) for keys in ((), ["algo.load_balance_intervals=0"])
    )
    assert move_count(off) == 0
    assert 1 <= move_count(on) <= 3
    assert efficiency(on)[64:].mean() > 1.1 * efficiency(off)[64:].mean()


def test_no_move_is_made_that_the_rest_of_the_run_cannot_repay():
    result = run(travelling_slab(70), CPU, ranks=2)
    assert efficiency(result)[-1] < 0.8
    assert move_count(result) == 0


def test_ids_beyond_32_bits_survive_moves():
    """An empty species claims 2^32 ids less a few, so that those of the next straddle 2^32."""
    grid = Grid((64,))
    claimant = species("none", lattice([2**26 - 1], 1.0), AT_REST, zmax=grid.lo[0] - grid.length[0])
    movers = species("electrons", lattice([2], 1.0), drifting([0, 0, 5]))
    result = run(deck(grid.setup(10), claimant, movers, output(10)), CPU, *FORCED, ranks=2)
    assert np.array_equal(result.last_dump().species["electrons"]["id"], 2**32 - 63 + np.arange(128))


def test_a_restart_shares_out_the_same_work_evenly(tmp_path):
    text = travelling_slab(70) + deck(CHECKPOINTS)
    columns = [f"cost_box_{patch}" for patch in range(64)]
    before = run(text, CPU, "chk.intervals=64:64", folder=tmp_path, ranks=2).table("costs")
    after = run(text, CPU, "amr.restart=diags/chk000064", folder=tmp_path, ranks=2)
    assert all(np.array_equal(after.table("costs")[name], before[name]) for name in columns)
    assert efficiency(after)[65:].min() > 0.9 > efficiency(after)[64]
