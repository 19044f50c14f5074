"""Laser antennas on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_parity, setup

from decks import CELL, Grid, warm_plasma
from lasers import OMEGA, PEAK, PERIOD, gaussian, laser, parsed, random_lasy_file


@pytest.mark.parametrize(("dims", "order", "ranks"), [(1, 1, 1), (2, 2, 3), (3, 3, 1)])
def test_every_profile(tmp_path, dims, order, ranks):
    grid = Grid(CELLS[dims], walls=dims == 2)
    position = grid.vector(grid.lo + 0.43 * grid.length)
    plane = position, (1.0 * (dims > 1), 1.0 * (dims > 2), 2.0), (2.0, 0.0, -1.0 * (dims > 1))
    profiles = [
        gaussian(4 * CELL, 0.2 * PERIOD, 0.1 * PERIOD, 9 * CELL) | {"zeta": 0.1 * CELL * PERIOD},
        parsed(f"{PEAK}*cos({OMEGA}*t + (X - 2*Y)/{4 * CELL})"),
        random_lasy_file(tmp_path / "xyt.h5", 4.5 * grid.dt, 8 * CELL, False) | {"time_chunk_size": 3},
        random_lasy_file(tmp_path / "rt.h5", 4.5 * grid.dt, 8 * CELL, True) | {"time_chunk_size": 2},
    ]
    lasers = [laser(f"l{i}", *plane, profile) for i, profile in enumerate(profiles)]
    plasma = warm_plasma(grid, per_cell=1)[0]
    last = assert_parity(setup(grid, 6, order), *lasers, plasma, ranks=ranks, kernels=["tuned"])[-1]
    assert abs(last.fields["E/x"]).max() > 0.3 * PEAK


def test_window_reaches_an_antenna_and_leaves_it_behind():
    grid = Grid((9, 10), walls=True)
    window = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": 1}
    position = grid.vector(grid.hi + [-4.2, 1.4] * grid.spacing)
    pulse = gaussian(3 * CELL, 0.3 * PERIOD, 0.7 * PERIOD)
    antenna = laser("l", position, (0, 0, 1), (1, 1, 0), pulse, do_continuous_injection=1)
    last = assert_parity(
        setup(grid, 22, 3), window | {"rapidity.health": "warn"}, antenna, kernels=["tuned"]
    )[-1]
    assert abs(last.fields["E/y"]).max() > 0.1 * PEAK
    assert not last.fields["part_per_cell"].any()
