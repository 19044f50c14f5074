"""The keys that tune a GPU change no result."""

import pytest
from test_parity import CELLS, assert_parity, setup, stirring_fields

from decks import Grid, faces, warm_plasma
from processes import eventful_decks

TUNINGS = {
    "small": {"rapidity.gpu_block_size": 32},
    "large": {
        "rapidity.gpu_block_size": 256,
        "rapidity.gpu_field_tiles": "points",
        "rapidity.gpu_stores": "streaming",
    },
}


@pytest.mark.parametrize("tuning", TUNINGS)
def test_plasma(tuning):
    grid = Grid(CELLS[3])
    parts = (stirring_fields(grid), faces(["pml", "periodic", "periodic"]), {"warpx.pml_ncell": 2})
    assert_parity(
        setup(grid, 3, 3), *warm_plasma(grid, per_cell=2), *parts, TUNINGS[tuning], kernels=["tuned"]
    )


@pytest.mark.parametrize("tuning", TUNINGS)
def test_ionisation_and_collisions(tuning):
    assert_parity(*eventful_decks(2)["window"], TUNINGS[tuning], kernels=["tuned"])
