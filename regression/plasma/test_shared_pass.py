"""The one pass over a species that a step's diagnostics share, against a plain pass for each of them."""

import numpy as np
import pytest

from decks import M_E, C, Grid, deck, density_for, lattice, output, scattered, species, thermal
from harness import run
from table_decks import every_table, read_histogram, read_table, table, table_names, waves
from theory import relative_error

CELLS = {1: (150,), 2: (40, 19), 3: (10, 9, 11)}
OF_PARTICLE = "(x,y,z,ux,uy,uz)"
TABLES = ("ParticleExtrema", "BeamRelevant", "ParticleEnergy", "ParticleNumber")  # compared by column
ON_THE_CPU = "rapidity.backend=cpu"


def moments(count):
    """Temperatures and densities, and more particle fields than one pass holds."""
    keys = output(2, "T_cold T_hot rho rho_cold rho_hot part_per_cell part_per_cell_hot")
    keys |= {"diag.particle_fields_to_plot": [f"m{n}" for n in range(count)], "diag.write_species": 0}
    for n in range(count):
        prefix = f"diag.particle_fields.m{n}"
        keys |= {prefix + OF_PARTICLE: f'"ux^{n} + uz*sin(1e6*z)"', f"{prefix}.do_average": n % 3 > 0}
        if n % 2:
            keys[f"{prefix}.filter{OF_PARTICLE}"] = f'"uy > {-0.01 * n}"'
    return keys


def plasma(grid, order):
    """The cold species lies in sorted rows, and the hot one in overflow lists."""
    density = density_for(0.1 / grid.dt)
    cold = species("cold", lattice([2] * grid.dims, density), thermal(1e-3), kind="proton")
    return grid.setup(2, order=order), waves(grid), cold, species("hot", scattered(3, density), thermal(0.3))


def everything(result):
    found = dict(result.last_dump().fields)
    for name in table_names(result):
        found[name] = np.array(list(read_table(result, name).values()))
    return found | {name: read_histogram(result, name, 2)[0] for name in ("weights", "flow")}


@pytest.mark.parametrize(("dims", "order"), [(1, 1), (1, 4), (2, 2), (2, 3), (3, 1), (3, 2)])
def test_it_gives_what_the_plain_passes_give(dims, order):
    grid = Grid(CELLS[dims], walls=order in (2, 3))
    text = deck(*plasma(grid, order), moments(11), *every_table(grid, "hot"))
    shared = everything(run(text, ON_THE_CPU))
    plain = everything(run(text, ON_THE_CPU, "rapidity.particle_kernels=plain"))
    assert shared.keys() == plain.keys()
    for name, values in shared.items():
        if name.startswith(("LoadBalance", "Timestep")):
            continue
        for ours, theirs in (
            zip(values, plain[name], strict=True) if name in TABLES else [(values, plain[name])]
        ):
            assert np.array_equal(ours, theirs) or relative_error(ours, theirs) < 1e-9, name


@pytest.mark.parametrize(
    ("dims", "order", "precision"), [(1, 2, "double"), (2, 1, "single"), (3, 2, "double")]
)
def test_no_bit_depends_on_ranks_threads_or_the_other_diagnostics(dims, order, precision):
    grid = Grid(CELLS[dims])
    parts = *plasma(grid, order), {"rapidity.precision": precision}
    tables = every_table(grid, "hot")
    together = run(deck(*parts, moments(11), *tables), ON_THE_CPU)
    spread = everything(run(deck(*parts, moments(11), *tables), ON_THE_CPU, ranks=2, threads=2))
    for name, values in everything(together).items():
        assert name.startswith("LoadBalance") or values.tobytes() == spread[name].tobytes(), name
    alone = run(deck(*parts, table("BeamRelevant", "BeamRelevant", species="hot")), ON_THE_CPU)
    np.testing.assert_equal(read_table(alone, "BeamRelevant"), read_table(together, "BeamRelevant"))
    for name, values in run(deck(*parts, moments(2)), ON_THE_CPU).last_dump().fields.items():
        assert values.tobytes() == together.last_dump().fields[name].tobytes(), name


@pytest.mark.parametrize("least", [-1.0, 0.25])
def test_a_selection_from_several_batches_is_complete(least):
    """The small selection is held while the file is laid out, and the large one is counted first."""
    grid = Grid((4096,))
    keys = {"diag.e.plot_filter_function(t,x,y,z,ux,uy,uz)": f'"uz > {least}"', "diag.e.variables": "uz"}
    every = output(1, "none", name="all") | {"all.e.variables": "uz"}
    particles = species("e", scattered(150, 1), thermal(0.1))
    result = run(deck(grid.setup(0), particles, output(1, "none"), keys, every))
    whole, part = result.last_dump("all").species["e"], result.last_dump().species["e"]
    chosen = whole["momentum/z"] > least * M_E * C
    np.testing.assert_array_equal(part["id"], whole["id"][chosen])
    np.testing.assert_array_equal(part["momentum/z"], whole["momentum/z"][chosen])


@pytest.mark.parametrize(
    ("dims", "order", "precision"), [(1, 4, "double"), (2, 1, "single"), (2, 2, "double"), (3, 3, "double")]
)
def test_the_current_of_an_electrostatic_dump_is_that_of_the_plain_op(dims, order, precision):
    grid = Grid(CELLS[dims], walls=True)
    setup, _, *particles = plasma(grid, order)
    solver = {
        "warpx.do_electrostatic": "labframe",
        "warpx.const_dt": grid.dt,
        "rapidity.precision": precision,
    }
    text = deck(setup, *particles, solver, output(2, "jx jy jz"))
    plain = run(text, ON_THE_CPU, "rapidity.particle_kernels=plain").last_dump().fields
    for name, values in run(text, ON_THE_CPU).last_dump().fields.items():
        assert relative_error(values, plain[name]) < (1e-9 if precision == "double" else 1e-4), name
