"""Skipping empty patches, planes and polarisations changes no bit. The plain kernels skip none."""

import numpy as np
import pytest

from decks import Grid, deck, faces, initial_field, output, vector_field, window
from harness import run
from lasers import laser, parsed
from restarts import assert_same, checkpoints, results

STEPS = 30
GRIDS = {1: Grid((70,)), 2: Grid((40, 50)), 3: Grid((26, 9, 34))}
PLAIN = "rapidity.particle_kernels=plain"
CKC = {"algo.maxwell_solver": "ckc"}
LAYER = {"warpx.pml_ncell": 4}
# The dimensions, the kind of face, the source's direction, the window's axis and speed, and further keys.
CASES = {
    "line": (1, "pec", [0, 1, 0], (0, 1), {}),
    "layers": (2, "pml", [1, 0, 0], None, LAYER | {"warpx.filter_npass_each_dir": [2, 3]}),
    "window": (2, "pml", [0, 1, 0], (1, 1), LAYER | CKC),
    "sideways": (2, "pmc", [0, 1, 0], (0, -1), {}),
    "collocated": (2, "pml", [0, 1, 0], None, LAYER | {"warpx.grid_type": "collocated"}),
    "open": (2, "absorbing_silver_mueller", [0.6, 0.8, 0], None, {}),
    "cube": (3, "pml", [1, 0, 0], (2, 1), LAYER | CKC),
    "mirrors": (3, "pmc", [0, 1, 0], None, {"warpx.filter_npass_each_dir": [1, 0, 3]}),
}


def setup(name):
    dims, face, _, motion, keys = CASES[name]
    grid = GRIDS[dims]
    boundaries = (window(grid, *motion) if motion else {}) | faces([face] * dims)
    dumps = output(10, "Ex Ey Ez Bx By Bz jx jy jz") | {"rapidity.health": "warn"}
    return grid, grid.setup(STEPS, filtered=True) | boundaries | keys | dumps


def antenna_deck(name):
    """A small antenna that is soon switched off."""
    grid, keys = setup(name)
    pulse = parsed(f"(abs(X) + abs(Y) < 3e-6) * (t < {12 * grid.dt}) * 1e9 * sin(t / {2 * grid.dt})")
    return deck(
        keys, laser("pulse", grid.vector(grid.lo + 0.7 * grid.length), [0, 0, 1], CASES[name][2], pulse)
    )


@pytest.mark.cpu
@pytest.mark.parametrize("name", CASES)
def test_an_antenna_emits_the_same_wave(name):
    """The plain kernels round the antenna's current in another way."""
    plain, skipping = run(antenna_deck(name), PLAIN), run(antenna_deck(name), threads=2)
    for record in "EB":
        expected = vector_field(plain.last_dump(), record)
        assert np.any(expected)
        error = vector_field(skipping.last_dump(), record) - expected
        assert np.abs(error).max() < 1e-13 * np.abs(expected).max()
    assert not np.any(vector_field(skipping.last_dump(), "j"))


@pytest.mark.cpu
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case[3]])
def test_a_field_in_one_corner_spreads_with_the_same_bits(name):
    grid, keys = setup(name)
    spot = f"1e9 * (x < {grid.lo[0] + 8e-6}) * (z < {grid.lo[1] + 8e-6})"
    text = deck(keys, initial_field("E", ["0", spot, "0"]))
    plain, skipping = run(text, PLAIN), run(text, threads=2)
    assert np.any(plain.last_dump().fields["B/x"])
    assert_same(results(skipping.folder), results(plain.folder))


@pytest.mark.cpu
@pytest.mark.parametrize("name", ["window", "mirrors"])
def test_ranks_and_a_restart_change_no_bit(tmp_path, name):
    text = antenna_deck(name) + deck(checkpoints(0), {"diag.dump_last_timestep": 0})
    unbroken = run(text)
    run(text, "max_step=7", folder=tmp_path, ranks=3)
    run(text, "--resume", folder=tmp_path)
    assert_same(results(tmp_path), results(unbroken.folder))
