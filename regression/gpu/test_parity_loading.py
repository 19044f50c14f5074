"""Injection, beams and user attributes on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_parity, setup

from decks import Grid, drifting, lattice, species, window
from sources import mixture


@pytest.mark.parametrize(
    ("dims", "axis", "speed", "order", "steps", "ranks"),
    [(1, 0, -2.5, 3, 12, 1), (2, 1, 1, 2, 24, 2), (3, 0, 1, 1, 5, 1)],
)
def test_injected_particles_and_their_attributes(dims, axis, speed, order, steps, ranks):
    grid = Grid(CELLS[dims])
    ahead = {f"{grid.axes[axis]}{'min' if speed > 0 else 'max'}": (grid.hi if speed > 0 else grid.lo)[axis]}
    wind = species(
        "wind", lattice([2] * dims, 1e22), drifting([-0.2, 0.1, 0.3]), ahead, do_continuous_injection=1
    )
    parts = (mixture(grid), {"e.bunch.npart": 400}, wind, window(grid, axis, speed))
    first, last = assert_parity(setup(grid, steps, order), *parts, ranks=ranks)
    assert len(first.species["wind"]["id"]) == 0 < len(last.species["wind"]["id"])
    assert last.species["e"]["start"].all()
