"""Particle filters, moments in cells and coarsening on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_parity, count, setup, stirring_fields

from decks import Grid, output, warm_plasma


@pytest.mark.parametrize(
    ("dims", "order", "ranks", "kernels"), [(1, 3, 1, "plain"), (2, 2, 2, "tuned"), (3, 1, 1, "tuned")]
)
def test_selected_particles_and_derived_fields(dims, order, ranks, kernels):
    grid, steps = Grid(CELLS[dims], walls=dims == 3), 2
    options = {
        "write_species": 1,
        "diag_lo": grid.lo + 1.5 * grid.spacing,
        "coarsening_ratio": [(2,), (3, 1), (1, 2, 1)][dims - 1],
        "plot_raw_fields": 1,
        "electrons.plot_filter_function(t,x,y,z,ux,uy,uz)": "ux>0.1*sin(1e6*z+1e15*t)",
        "electrons.uniform_stride": 2,
        "electrons.additional_variables": "Ex Ez By",
        "positrons.random_fraction": 0.4,
        "particle_fields_to_plot": "flow",
        "particle_fields.flow(x,y,z,ux,uy,uz)": "uz+1e5*(x+y+z)",
        "particle_fields.flow.filter(x,y,z,ux,uy,uz)": "uy>0",
    }
    fields = output(steps, "Ez rho T_electrons part_per_cell_positrons part_per_grid")
    diagnostic = fields | {f"diag.{key}": value for key, value in options.items()}
    parts = setup(grid, steps, order) | diagnostic, stirring_fields(grid), *warm_plasma(grid)
    end = assert_parity(*parts, ranks=ranks, kernels=[kernels])[-1]
    assert 0 < count(end) < count(end, "positrons")
