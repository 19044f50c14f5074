"""The CUDA back end against the CPU's at open and magnetic faces."""

import pytest
from test_parity import CELLS, assert_parity, setup, stirring_fields

from decks import Grid, density_for, faces, listed, scattered, species, thermal, uniform_field

SILVER_MUELLER = "absorbing_silver_mueller"
LAYERS = {"warpx.pml_ncell": 2, "warpx.pml_delta": 3}
CURRENTS = {"warpx.do_pml_in_domain": 1, "warpx.pml_has_particles": 1, "warpx.do_pml_j_damping": 1}
WINDOW = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": 1}
WARN = {"rapidity.health": "warn"}  # the stirring fields are not static ahead of a window


@pytest.mark.parametrize(
    ("dims", "parts", "ranks"),
    [
        (2, faces("pml pml") | LAYERS | WINDOW | {"algo.maxwell_solver": "ckc"}, 2),
        (2, faces("periodic pml") | LAYERS | WINDOW | {"warpx.moving_window_v": -0.7}, 2),
        (3, faces("pml pec pml", "pml pml pml") | LAYERS | CURRENTS, 1),
        (3, faces("pml periodic pml") | LAYERS | {"algo.maxwell_solver": "ckc"}, 1),
        (2, faces(f"{SILVER_MUELLER} pmc", f"none {SILVER_MUELLER}") | WINDOW, 1),
    ],
)
def test_a_plasma_at_open_faces(dims, parts, ranks):
    grid = Grid(CELLS[dims])
    electrons = species("electrons", scattered(2, density_for(0.2 / grid.dt)), thermal(0.5))
    assert_parity(
        setup(grid, 6, 2), parts, WARN, stirring_fields(grid), electrons, ranks=ranks, kernels=("tuned",)
    )


def test_a_beam_that_leaves_a_slow_window_in_a_uniform_field():
    grid = Grid(CELLS[2])
    near_faces = [grid.vector(grid.lo + 0.4 * grid.spacing), grid.vector(grid.hi - 0.4 * grid.spacing)]
    beam = species("beam", listed(near_faces, [[-2, 0, 1], [2, 1, 0]], 1e9))
    parts = faces("pml pml", "pec pml") | LAYERS | WINDOW | {"warpx.moving_window_v": 0.29}
    assert_parity(setup(grid, 10, 2), parts, uniform_field("B", [1, 2, 3]), beam, kernels=("tuned",))
