"""The moving window on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_parity, setup

from decks import Grid, scattered, species, thermal, uniform_field, warm_plasma, window


@pytest.mark.parametrize(
    ("dims", "axis", "speed", "order", "steps", "ranks"),
    [
        (1, 0, 2.5, 2, 110, 1),
        (2, 0, -1, 3, 30, 2),
        (2, 1, 0.6, 2, 24, 1),
        (3, 0, 1, 1, 14, 1),
        (3, 2, -1, 2, 9, 1),
    ],
)
def test_a_window_turns_the_ring_of_tiles(dims, axis, speed, order, steps, ranks):
    grid = Grid(CELLS[dims])
    frozen = species("frozen", scattered(1, 1e20), thermal(0.1), do_not_push=1)
    parts = (*warm_plasma(grid, per_cell=2), frozen, uniform_field("B", [30, 20, 10]))
    dumps = assert_parity(setup(grid, steps, order), window(grid, axis, speed), *parts, ranks=ranks)
    assert 0 < len(dumps[-1].species["frozen"]["id"]) < len(dumps[0].species["frozen"]["id"])
