"""The keys that tune a GPU change no result, and neither does a list that proves too short within a step."""

import pytest
from test_parity import CELLS, assert_parity, setup, stirring_fields

from decks import Grid, density_for, drifting, faces, lattice, species, warm_plasma
from processes import eventful_decks

TUNINGS = {
    "small": {"rapidity.gpu_block_size": 32, "rapidity.gpu_field_tiles": "components"},
    "large": {
        "rapidity.gpu_block_size": 256,
        "rapidity.gpu_field_tiles": "points",
        "rapidity.gpu_stores": "streaming",
    },
}


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize("tuning", TUNINGS)
def test_plasma(tuning, order):
    grid = Grid(CELLS[3])
    parts = (stirring_fields(grid), faces(["pml", "periodic", "periodic"]), {"warpx.pml_ncell": 2})
    assert_parity(
        setup(grid, 3, order), *warm_plasma(grid, per_cell=2), *parts, TUNINGS[tuning], kernels=["tuned"]
    )


@pytest.mark.parametrize("tuning", TUNINGS)
def test_ionisation_and_collisions(tuning):
    assert_parity(*eventful_decks(2)["window"], TUNINGS[tuning], kernels=["tuned"])


def test_all_particles_leave_their_cells_at_once():
    """The list starts with room for about an eighth of them."""
    grid = Grid((300,))
    beam = species("beam", lattice([4], density_for(0.1 / grid.dt)), drifting([0.5, 0, 30]))
    assert_parity(setup(grid, 3, 2), stirring_fields(grid), beam, kernels=["tuned"])
