"""The spectral and electrostatic solvers and boosted frames on the CUDA back end, against the CPU's."""

import pytest
from test_parity import GPU_PROGRAM, assert_close, assert_parity, setup, stirring_fields

from decks import Grid, deck, warm_plasma
from harness import run
from solvers import COLLOCATED, GLOBAL, orders, solver_decks

DECKS = solver_decks(14)


@pytest.mark.parametrize("name", DECKS)
def test_a_solver_agrees(name):
    text = deck(*DECKS[name])
    ours = run(
        text, "rapidity.backend=cuda", program=GPU_PROGRAM, ranks=2 if name in ("global", "walls") else 1
    )
    theirs = run(text, "rapidity.backend=cpu")
    for series in ("diag", "lab") if "lab.diag_type" in text else ("diag",):
        for found, expected in zip(ours.dumps(series), theirs.dumps(series), strict=True):
            assert_close(series, found.fields, expected.fields)
            for kind, particles in expected.species.items():
                assert_close(kind, found.species[kind], particles)


@pytest.mark.parametrize(
    ("cells", "keys", "ranks"),
    [
        ((16,), COLLOCATED, 1),
        ((8, 12), COLLOCATED, 1),
        ((6, 4, 8), COLLOCATED, 1),
        ((6, 4, 16), COLLOCATED | {"rapidity.patch_size": 8}, 2),
        ((7, 12), COLLOCATED | {"psatd.v_galilean": [0, 0, 0.5]}, 1),
    ],
    ids=["1d", "2d", "3d", "slabs", "galilean"],
)
def test_nyquist_modes_that_lose_their_symmetry(cells, keys, ranks):
    """At infinite order and without a filter they do, and cuFFT must not be given them so."""
    grid = Grid(cells)
    solver = GLOBAL | orders("inf") | keys
    assert_parity(setup(grid, 4, 1), solver, *warm_plasma(grid, per_cell=2), ranks=ranks, kernels=["tuned"])


@pytest.mark.parametrize("solver", [GLOBAL, COLLOCATED], ids=["psatd", "centred"])
def test_vacuum(solver):
    grid = Grid((6, 5, 8))
    assert_parity(setup(grid, 4, 1), solver, stirring_fields(grid), kernels=["tuned"])
