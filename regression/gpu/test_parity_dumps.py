"""Particle filters, moments in cells and coarsening on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_parity, count, setup, stirring_fields

from decks import DUMP_FILTERS, Grid, output, warm_plasma


@pytest.mark.parametrize(
    ("dims", "order", "ranks", "kernels"), [(1, 3, 1, "plain"), (2, 2, 2, "tuned"), (3, 1, 1, "tuned")]
)
def test_selected_particles_and_derived_fields(dims, order, ranks, kernels):
    grid, steps = Grid(CELLS[dims], walls=dims == 3), 2
    options = {
        "write_species": 1,
        "diag_lo": grid.lo + 1.5 * grid.spacing,
        "coarsening_ratio": [(2,), (3, 1), (1, 2, 1)][dims - 1],
        **DUMP_FILTERS,
    }
    fields = output(steps, "Ez rho T_electrons part_per_cell_positrons part_per_grid")
    diagnostic = fields | {f"diag.{key}": value for key, value in options.items()}
    parts = setup(grid, steps, order) | diagnostic, stirring_fields(grid), *warm_plasma(grid)
    end = assert_parity(*parts, ranks=ranks, kernels=[kernels])[-1]
    assert 0 < count(end) < count(end, "positrons")
