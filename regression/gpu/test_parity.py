"""The CUDA back end against the CPU's in one program: interpreted in CI, on a GPU in tools/gpu-check.

RAPIDITY_GPU_PROGRAM may name another program for the CUDA runs, such as one that starts a sanitizer.
"""

import itertools
import os

import numpy as np
import pytest

from decks import (
    AT_REST,
    CELL,
    DIMS,
    FIELD_ENERGY,
    M_E,
    ORDERS,
    PARTICLE_ENERGY,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    drifting,
    flowing,
    initial_field,
    lattice,
    listed,
    output,
    scattered,
    species,
    thermal,
    warm_plasma,
)
from harness import PROGRAM, run

GPU_PROGRAM = os.environ.get("RAPIDITY_GPU_PROGRAM", PROGRAM)
KERNELS = ("tuned", "plain")
TOLERANCE = (
    1e-11  # of each record's largest value: round-off, with room for what a few dozen steps make of it
)

# Patches of more than one tile, a short last patch, and tiles that overhang.
CELLS = {1: (300,), 2: (27, 11), 3: (13, 6, 5)}
PATCH_SIZE = {1: 200, 2: 20, 3: 10}
FIELDS = "Ex Ey Ez Bx By Bz jx jy jz rho divE part_per_cell"

GATHERS = {
    "galerkin": {"interpolation.galerkin_scheme": 1},
    "staggered": {"interpolation.galerkin_scheme": 0},
    "nodal": {"algo.field_gathering": "momentum-conserving"},
}
DEPOSITS = ("esirkepov", "direct")
PUSHERS = ("boris", "vay", "higuera")


def setup(grid, steps, order, **options):
    patches = {"rapidity.patch_size": PATCH_SIZE[grid.dims]}
    return grid.setup(steps, order=order, **options) | patches | output(steps, FIELDS)


def unit_field(grid):
    """The E that changes an electron's u by 1 in a step."""
    return M_E * C / (Q_E * grid.dt)


def stirring_fields(grid):
    """All six components, each different, and strong enough that a wrong gather shows at once."""

    def waves(strength, shift):
        phases = (f"2*pi*{axis}/{grid.length[i]}" for i, axis in enumerate(grid.axes))
        return " + ".join(f"{strength}*sin({phase} + {shift})" for phase in phases)

    e = initial_field("E", [waves(0.04 * unit_field(grid), shift) for shift in (0.5, 1, 2)])
    b = initial_field("B", [waves(0.04 * unit_field(grid) / C, shift) for shift in (3, 4, 5)])
    return e | b | {"warpx.do_initial_div_cleaning": 0}


def differences(found, expected):
    """By name, as shares of a scale. A record's components share it, since some may be only round-off."""
    assert found.keys() == expected.keys()
    shares = {}
    for name, values in expected.items():
        record = name.partition("/")[0]
        scale = max(abs(v).max(initial=0) for n, v in expected.items() if n.partition("/")[0] == record)
        if name == "divE":
            scale = max(scale, abs(expected.get("E/z", np.zeros(1))).max() / CELL)
        assert found[name].shape == values.shape, name
        error = abs(found[name] - values).max(initial=0)
        is_exact = name in ("id", "step") or scale == 0
        shares[name] = 0 if error == 0 else np.inf if is_exact else error / scale
    return shares


def assert_close(label, found, expected, tolerance=TOLERANCE):
    for name, share in differences(found, expected).items():
        assert share <= tolerance, f"{label}: {name} is off by {share:.2g} of its scale"


def run_on_gpu(text, kernels, **options):
    arguments = ("rapidity.backend=cuda", f"rapidity.particle_kernels={kernels}")
    return run(text, *arguments, program=GPU_PROGRAM, timeout=300, **options)


def assert_parity(*parts, ranks=1, kernels=KERNELS):
    """Compares every dump and table, and returns the CPU's dumps."""
    text = deck(*parts, FIELD_ENERGY, PARTICLE_ENERGY)
    cpu = run(text, "rapidity.backend=cpu")
    dumps = cpu.dumps()
    for choice in kernels:
        gpu = run_on_gpu(text, choice, ranks=ranks)
        for found, expected in zip(gpu.dumps(), dumps, strict=True):
            label = f"{choice} kernels, step {expected.step}"
            assert_close(label, found.fields, expected.fields)
            for name, particles in expected.species.items():
                assert_close(f"{label}, {name}", found.species[name], particles)
        for table in ("field", "kinetic"):
            assert_close(f"{choice} kernels, {table} energy", gpu.table(table), cpu.table(table))
    return dumps


def count(dump, name="electrons"):
    return len(dump.species[name]["id"])


@pytest.mark.parametrize(("dims", "order", "gather"), list(itertools.product(DIMS, ORDERS, GATHERS)))
def test_every_variant_of_the_kernels(dims, order, gather):
    """Each dimension and order meets both depositions, every pusher, and both kinds of boundary."""
    turn = list(GATHERS).index(gather)
    grid = Grid(CELLS[dims], walls=(turn + order) % 3 == 0)
    schemes = {
        "algo.current_deposition": DEPOSITS[(turn + dims) % 2],
        "algo.particle_pusher": PUSHERS[(turn + dims + order) % 3],
    }
    electrons = species("electrons", scattered(3, density_for(0.2 / grid.dt)), thermal(0.5))
    assert_parity(setup(grid, 3, order), stirring_fields(grid), GATHERS[gather], schemes, electrons)


@pytest.mark.parametrize(
    ("dims", "order", "walls"), [(1, 4, True), (2, 2, True), (2, 3, False), (3, 1, False)]
)
def test_three_ranks_of_hot_plasma(dims, order, walls):
    grid = Grid({1: (43,), 2: (19, 26), 3: (17, 10, 6)}[dims], walls)
    parts = (setup(grid, 6, order, filtered=True), {"rapidity.patch_size": 8}, *warm_plasma(grid, spread=5))
    first, last = assert_parity(*parts, ranks=3)
    assert (count(last) < count(first)) == walls


def test_ranks_without_patches_or_particles():
    grid = Grid((16,))
    traveller = species("electrons", listed(grid.vector(grid.lo + 6.5 * grid.spacing), [0.1, 0, 9], 1e15))
    nobody = species("nobody", scattered(1, "0"), AT_REST)
    assert_parity(setup(grid, 12, 2), {"rapidity.patch_size": 8}, traveller, nobody, ranks=3)


@pytest.mark.parametrize("dims", [2, 3])
def test_ckc_and_filter_at_the_speed_of_light(dims):
    """CKC's step lets a fast particle cross a whole cell."""
    grid = Grid(CELLS[dims], walls=dims == 2)
    solver = {"algo.maxwell_solver": "ckc", "warpx.filter_npass_each_dir": (2, 1, 3)[:dims]}
    beam = species("electrons", scattered(2, density_for(0.1 / grid.dt)), drifting([-1e4, 3, 5]))
    assert_parity(setup(grid, 4, dims, dt=CELL / C, filtered=True), solver, stirring_fields(grid), beam)


@pytest.mark.parametrize("solver", ["yee", "ckc"])
def test_vacuum(solver):
    grid = Grid(CELLS[3], walls=solver == "yee")
    keys = setup(grid, 5, 1) | output(5, "Ex Ey Ez Bx By Bz divE divB") | {"algo.maxwell_solver": solver}
    assert_parity(keys, stirring_fields(grid), kernels=["tuned"])


@pytest.mark.parametrize(("dims", "functions"), [(1, True), (2, False), (3, True)])
def test_applied_fields_and_species_switches(dims, functions):
    grid = Grid(CELLS[dims])
    strength = 0.1 * unit_field(grid)
    applied = applied_field("B", np.array([1, -2, 3]) * strength / C) | applied_field("E", [strength] * 3)
    if functions:
        applied["particles.E_ext_particle_init_style"] = "parse_E_ext_particle_function"
        for shift, axis in enumerate("xyz"):
            wave = f"{strength}*sin((x + 2*y - z + clight*t)/{3 * CELL} + {shift})"
            applied[f"particles.E{axis}_external_particle_function(x,y,z,t)"] = f'"{wave}"'
    loading = scattered(2, density_for(0.1 / grid.dt)) | thermal(0.3)
    switched = [species(name, loading, **{f"do_not_{name}": 1}) for name in ("push", "gather", "deposit")]
    assert_parity(setup(grid, 4, 2), stirring_fields(grid), applied, *switched)


@pytest.mark.parametrize(("dims", "order"), [(1, 2), (2, 3), (3, 1)])
def test_a_plasma_that_collapses_to_a_point_and_spreads_again(dims, order):
    """Cells fill and empty, the columns are rearranged many times, and no particle is lost."""
    grid = Grid({1: (40,), 2: (16, 12), 3: (10, 8, 6)}[dims])
    steps = 30
    speeds = [
        f"(({grid.lo[i] + 0.47 * grid.length[i]}) - {a})/{steps * grid.dt * C}"
        for i, a in enumerate(grid.axes)
    ]
    lorentz = "sqrt(1 - " + " - ".join(f"({v})^2" for v in speeds) + ")"
    inward = dict(zip(grid.axes, speeds, strict=True))
    momenta = flowing([f"({inward.get(axis, 0)})/{lorentz}" for axis in "xyz"])
    dust = species("electrons", scattered(4, density_for(1e-3 / grid.dt)), momenta)
    dumps = assert_parity(setup(grid, 42, order) | output(steps, FIELDS), dust, kernels=["tuned"])
    assert dumps[1].fields["part_per_cell"].max() > 0.4 * count(dumps[0])
    assert count(dumps[-1]) == count(dumps[0])


@pytest.mark.parametrize(("order", "deposit"), list(itertools.product(ORDERS, DEPOSITS)))
def test_a_tall_patch_with_gaps_between_its_layers(order, deposit):
    """A warp carries its planes of current over gaps of every length, and from one tile to the next."""
    grid = Grid((5, 4, 40))
    layers = " + ".join(
        f"(floor((z - ({grid.lo[2]}))/{grid.spacing[2]}) == {k})"
        for k in (0, 1, 3, 6, 10, 15, 16, 22, 29, 39)
    )
    electrons = species("electrons", scattered(2, f"{density_for(0.2 / grid.dt)}*({layers})"), thermal(1))
    keys = {"rapidity.patch_size": 40, "algo.current_deposition": deposit}
    first, _ = assert_parity(setup(grid, 2, order), keys, stirring_fields(grid), electrons, kernels=["tuned"])
    assert count(first) == 2 * 5 * 4 * 10


def test_a_plasma_that_drains_through_a_wall():
    grid = Grid((20, 9), walls=True)
    beam = species("electrons", lattice((2, 2), density_for(0.01 / grid.dt)), drifting([3, 0.2, 0.1]))
    assert count(assert_parity(setup(grid, 36, 2) | output(18, FIELDS), beam)[-1]) == 0


def test_a_tile_so_full_that_several_blocks_share_it():
    grid = Grid((12,))
    assert_parity(setup(grid, 10, 3), *warm_plasma(grid, per_cell=400), kernels=["tuned"])


@pytest.mark.parametrize(
    ("cells", "patch_size", "walls", "order"),
    [
        ((1,), 8, False, 4),
        ((9,), 1, True, 2),
        ((1, 12), 12, False, 3),
        ((5, 4), 1, True, 4),
        ((8, 1, 2), 8, False, 4),
        ((8, 4, 4), 8, True, 2),
        ((3, 2, 3), 2, False, 3),
    ],
    ids=str,
)
def test_tiny_axes_and_patches(cells, patch_size, walls, order):
    grid = Grid(cells, walls)
    sizes = {"rapidity.patch_size": patch_size, "algo.current_deposition": DEPOSITS[len(cells) % 2]}
    electrons, _ = warm_plasma(grid, spread=1)
    assert_parity(setup(grid, 3, order), sizes, stirring_fields(grid), electrons)


@pytest.mark.parametrize("order", [1, 2])
def test_particles_on_faces_and_corners(order):
    """Each step is a quarter of a cell, so particles land on the edges of bins, give or take round-off."""
    grid = Grid(CELLS[2])
    velocity = 0.25 * grid.spacing * [1, -1] / (grid.dt * C)
    u = grid.vector(velocity) / np.sqrt(1 - velocity @ velocity)
    beam = species("electrons", lattice((1, 1), density_for(0.1 / grid.dt)), drifting(u), do_not_gather=1)
    assert_parity(setup(grid, 5, order), stirring_fields(grid), beam)


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("value", ["sqrt(-1 - t)", "1e300*(1 + t)"], ids=["nan", "overflow"])
def test_motion_that_is_not_finite_stops_the_run(kernels, value):
    grid = Grid(CELLS[3])
    corner = grid.lo + 3 * grid.spacing
    inside = " and ".join(f"({axis} > {corner[i]})" for i, axis in enumerate("xyz"))
    applied = {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{axis}_external_particle_function(x,y,z,t)": f'"if({inside} and t > 0, {value}, 0)"'
        for axis in "xyz"
    }
    failed = run_on_gpu(deck(setup(grid, 4, 3), applied, *warm_plasma(grid)), kernels, code=1)
    assert "step 2: the momentum of a particle of 'electrons'" in failed.output
