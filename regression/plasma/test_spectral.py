"""The spectral solver, collocated and hybrid grids, and divergence cleaning, against exact solutions."""

import numpy as np
import pytest

from decks import (
    AT_REST,
    DIMS,
    FIELD_ENERGY,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    density_for,
    faces,
    flowing,
    initial_field,
    lattice,
    listed,
    output,
    species,
    thermal,
    vector_field,
    warm_plasma,
)
from harness import refused, run
from solvers import COLLOCATED, GLOBAL, HYBRID, PSATD, boxes, orders
from theory import gauss_error, relative_error

STEPS = 23


def wave_vector(grid):
    return 2 * np.pi * np.array([3, -2, 1])[: grid.dims] / grid.length


def standing_wave(grid, direction, name="E"):
    return initial_field(name, [f"{size}*cos({grid.phase(wave_vector(grid))} + 0.4)" for size in direction])


def across(grid, k):
    return np.cross(grid.vector(k / np.linalg.norm(k)), [1.0, 2.0, 3.0])


def assert_oscillates(grid, dt, frequency, *parts, name="E", limit=1e-12, **options):
    first, last = run(deck(grid.setup(STEPS, dt), output(STEPS), *parts), **options).dumps()
    expected = vector_field(first, name) * np.cos(frequency * STEPS * dt)
    assert np.abs(vector_field(last, name) - expected).max() < limit * np.abs(vector_field(first, name)).max()


@pytest.mark.parametrize("grid_type", [{}, COLLOCATED])
@pytest.mark.parametrize("dims", DIMS)
def test_infinite_order_has_no_dispersion_at_any_step(dims, grid_type):
    grid = Grid(UNEVEN_CELLS[dims])
    k, dt = wave_vector(grid), 2.7 * grid.spacing[0] / C
    wave = standing_wave(grid, across(grid, k))
    assert_oscillates(grid, dt, C * np.linalg.norm(k), GLOBAL, orders("inf"), grid_type, wave, ranks=dims)


def difference_symbol(order, k, spacing, is_staggered):
    """What the central difference that is exact for polynomials up to that order makes of k."""
    distances = np.arange(order // 2) + (0.5 if is_staggered else 1)
    powers = 2 * np.arange(order // 2) + 1
    weights = np.linalg.solve(distances ** powers[:, None], 1.0 * (powers == 1))
    return np.sin(np.outer(k * spacing, distances)) @ weights / spacing


@pytest.mark.parametrize(("order", "grid_type"), [(2, {}), (8, {}), (6, COLLOCATED)])
def test_a_finite_order_has_the_dispersion_of_its_difference(order, grid_type):
    grid = Grid(UNEVEN_CELLS[3])
    k = difference_symbol(order, wave_vector(grid), grid.spacing, is_staggered=not grid_type)
    wave = standing_wave(grid, across(grid, k))
    assert_oscillates(grid, grid.dt, C * np.linalg.norm(k), GLOBAL, orders(order), grid_type, wave)


def test_collocated_differences_have_their_dispersion():
    grid = Grid(UNEVEN_CELLS[3])
    k = np.sin(wave_vector(grid) * grid.spacing) / grid.spacing
    frequency = 2 / grid.dt * np.arcsin(C * np.linalg.norm(k) * grid.dt / 2)
    assert_oscillates(grid, grid.dt, frequency, COLLOCATED, standing_wave(grid, across(grid, k)), ranks=2)


@pytest.mark.parametrize("name", ["E", "B"])
@pytest.mark.parametrize("solver", ["psatd", "yee"])
def test_cleaning_turns_a_divergence_into_a_wave(solver, name):
    grid = Grid(UNEVEN_CELLS[2])
    k = difference_symbol(2, wave_vector(grid), grid.spacing, is_staggered=True)
    dt, frequency, scheme = grid.dt / 8, C * np.linalg.norm(k), GLOBAL | orders(2)
    if solver == "yee":
        frequency, scheme = 2 / dt * np.arcsin(frequency * dt / 2), {}
    parts = (scheme, standing_wave(grid, grid.vector(k), name), {f"warpx.do_div{name.lower()}_cleaning": 1})
    # The Yee solver splits the steps of B and G as WarpX does, which is of first order.
    limit = 0.03 if (solver, name) == ("yee", "B") else 1e-12
    assert_oscillates(grid, dt, frequency, *parts, name=name, limit=limit)


def test_boxes_approach_the_global_transform_as_their_guards_grow():
    grid = Grid((48, 40))
    common = (grid.setup(STEPS), output(STEPS), orders(8), standing_wave(grid, [0, 1, 0]))
    exact = run(deck(*common, GLOBAL)).last_dump().fields["E/y"]
    errors = [
        relative_error(run(deck(*common, boxes(16, guards)), ranks=2).last_dump().fields["E/y"], exact)
        for guards in (4, 8, 16)
    ]
    assert 1e-8 < errors[0] < 0.1
    assert errors[1] < errors[0] / 100
    assert errors[2] < 1e-11


def test_a_galilean_grid_sees_the_same_wave():
    grid, beta = Grid(UNEVEN_CELLS[2]), np.array([0.3, -0.6])
    k = wave_vector(grid)
    moving = GLOBAL | orders("inf") | {"psatd.v_galilean": grid.vector(beta)}
    last = run(deck(grid.setup(STEPS), output(STEPS), moving, standing_wave(grid, [0, 1, 0]))).last_dump()
    phase = np.tensordot(k, grid.centres(), 1) + k @ (beta * C * last.time - grid.lo) + 0.4
    centring = np.cos(k * grid.spacing / 2).prod()
    expected = centring * np.cos(phase) * np.cos(C * np.linalg.norm(k) * last.time)
    assert np.abs(last.fields["E/y"] - expected).max() < 1e-12


VAY = {"algo.current_deposition": "vay"}
GALILEAN = {"psatd.v_galilean": [0.2, 0.1, -0.5]}


def neutral_plasma(grid):
    warm = lattice([2] * grid.dims, density_for(0.2 / grid.dt)) | thermal(0.3)
    return species("electrons", warm), species("positrons", warm, kind="positron")


@pytest.mark.parametrize(
    ("cells", "order", "scheme", "limit"),
    [
        ((43,), 1, GLOBAL, 1e-12),
        ((19, 26), 2, GLOBAL | {"psatd.update_with_rho": 1}, 1e-12),
        ((17, 10, 12), 3, GLOBAL | orders("inf"), 1e-12),
        ((19, 25), 3, GLOBAL | COLLOCATED, 1e-12),
        ((19, 25), 3, GLOBAL | GALILEAN, 1e-12),
        ((19, 26), 3, GLOBAL | HYBRID, 1e-12),
        ((19, 26), 4, GLOBAL | VAY, 1e-12),
        ((17, 9, 11), 1, GLOBAL | VAY | COLLOCATED, 1e-12),
        # A box's correction reaches past its guards, and is cut there.
        ((32, 48), 3, boxes(16), 1e-2),
        ((32, 48), 3, boxes(16) | VAY, 1e-2),
    ],
)
def test_correction_and_vay_deposition_keep_gauss_law(cells, order, scheme, limit):
    grid = Grid(cells)
    common = (
        grid.setup(STEPS, order=order, filtered=True),
        output(STEPS, "rho divE"),
        *neutral_plasma(grid),
        scheme,
    )
    charge = 1.602e-19 * density_for(0.2 / grid.dt)
    assert gauss_error(*run(deck(*common), ranks=2).dumps(), charge).max() < limit


def test_direct_deposition_alone_breaks_gauss_law():
    grid = Grid((19, 26))
    common = (grid.setup(STEPS), output(STEPS, "rho divE"), *neutral_plasma(grid), GLOBAL)
    dumps = run(deck(*common, {"psatd.current_correction": 0})).dumps()
    assert gauss_error(*dumps, 1.602e-19 * density_for(0.2 / grid.dt)).max() > 0.1


@pytest.mark.parametrize(
    "scheme", [GLOBAL, boxes(32) | VAY, GLOBAL | GALILEAN, GLOBAL | HYBRID, HYBRID, COLLOCATED]
)
def test_a_cold_plasma_oscillates_at_its_frequency(scheme):
    grid = Grid((4, 64))
    frequency, wave = 0.05 / grid.dt, f"1e-4*sin(2*pi*z/{grid.length[1]})"
    density = density_for(frequency)
    plasma = species("e", lattice([2, 2], density), flowing([0, 0, wave]))
    ions = species("i", lattice([2, 2], density), AT_REST, do_not_push=1, kind="proton")
    table = run(deck(grid.setup(130, order=2), plasma, ions, scheme, FIELD_ENERGY)).table("field")
    assert (
        relative_error(table["E_lev0"] / table["E_lev0"].max(), np.sin(frequency * table["time"]) ** 2) < 0.02
    )


@pytest.mark.statistical
def test_a_galilean_grid_suppresses_the_numerical_cherenkov_instability():
    grid, gamma = Grid((32, 32)), 10
    u, dt = np.sqrt(gamma**2 - 1), grid.spacing[0] / C
    plasma = lattice([2, 2], gamma * density_for(0.4 / dt)) | thermal(1e-4) | {"uz_m": u}
    common = (grid.setup(400, dt, order=3, filtered=True), GLOBAL, COLLOCATED, FIELD_ENERGY)
    both = (species("e", plasma), species("i", plasma, kind="proton"))

    def growth(beta):
        energy = run(deck(*common, *both, {"psatd.v_galilean": [0, 0, beta]})).table("field")["total_lev0"]
        return energy[-1] / energy[:100].max()

    assert growth(0) > 1e5
    assert growth(u / gamma) < 3


@pytest.mark.parametrize(
    ("face", "keys", "left"),
    [
        ("pml", {}, 1e-6),
        ("pml", COLLOCATED | {"warpx.do_pml_in_domain": 1}, 1e-6),
        ("pml", {"warpx.do_pml_dive_cleaning": 0, "warpx.do_pml_divb_cleaning": 0}, 1e-6),
        ("pml", {"warpx.do_dive_cleaning": 1}, 1e-6),
        ("damped", {"psatd.nx_guard": 32, "psatd.nz_guard": 32}, 1e-3),
        ("damped", faces(["damped", "pml"]), 1e-3),
    ],
)
def test_a_pulse_leaves_through_open_faces(face, keys, left):
    grid = Grid((64, 56))
    (x, z), size = (grid.lo + grid.hi) / 2, 5 * grid.spacing[0]
    ring = f"exp(-((x-({x}))^2 + (z-({z}))^2)/{size**2})"
    curl = initial_field(
        "E", [f"{ring}*(z-({z}))", f"{ring}*(x-({x}))*(z-({z}))/{size}", f"-{ring}*(x-({x}))"]
    )
    text = deck(grid.setup(200), boxes(32), faces([face, face]), keys, curl, FIELD_ENERGY)
    energy = run(text, ranks=2).table("field")["total_lev0"]
    assert energy[-1] < left * energy[0]


@pytest.mark.parametrize(
    ("cells", "keys"),
    [
        ((40,), {}),
        ((40, 56), {}),
        ((40, 56), {"warpx.do_pml_in_domain": 1}),
        ((16, 2, 24), faces("pml periodic pml") | orders(8)),
    ],
)
def test_layers_that_share_the_domains_boxes_absorb_as_separate_ones_do(cells, keys):
    """A moving charge has the layers merged, and a Galilean grid, however slow, keeps them apart."""
    grid = Grid(cells)
    middle, size = (grid.lo + grid.hi) / 2, 2.5 * grid.spacing[0]
    squares = " + ".join(f"({axis} - ({middle[i]}))^2" for i, axis in enumerate(grid.axes) if axis != "y")
    common = (
        grid.setup(60, order=2),
        boxes(16),
        faces(["pml"] * grid.dims),
        keys,
        initial_field("E", [0, f"1e9*exp(-({squares})/{size**2})", 0]),
        species("e", listed([grid.vector(middle)], [[0, 0, 0]], 1e-9)),
        FIELD_ENERGY,
    )
    apart = {"psatd.v_galilean": [0, 0, 1e-12], "psatd.update_with_rho": 0}
    merged, separate = (run(deck(*common, each)).table("field")["total_lev0"] for each in ({}, apart))
    assert merged[-1] < 0.01 * merged[0]
    assert merged[-1] == pytest.approx(separate[-1], rel=0.02, abs=0)
    assert 1e-9 < np.abs(merged - separate).max() / merged[0] < 1e-3


def test_conducting_walls_hold_a_cavity_mode():
    grid = Grid((24, 32), walls=True)
    k = np.pi * np.array([2, 3]) / grid.length
    mode = "*".join(f"sin({k[i]}*({axis} - ({grid.lo[i]})))" for i, axis in enumerate(grid.axes))
    text = deck(grid.setup(STEPS), output(STEPS), boxes(32, 24), initial_field("E", [0, mode, 0]))
    first, last = (dump.fields["E/y"] for dump in run(text).dumps())
    assert np.abs(last - first * np.cos(C * np.linalg.norm(k) * STEPS * grid.dt)).max() < 1e-10


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        (boxes(16) | orders("inf"), "psatd.nox: inf needs psatd.periodic_single_box_fft"),
        (PSATD | orders(7), "psatd.noz: must be even"),
        (GLOBAL | faces(["pml", "periodic"]), "periodic_single_box_fft: needs fields that are periodic"),
        (PSATD | VAY | {"psatd.current_correction": 1}, "cannot be combined with Vay"),
        (PSATD | VAY | GALILEAN, "must be direct on a Galilean grid"),
        (PSATD | {"psatd.v_galilean": [0, 0, 1]}, "must be less than 1"),
        (PSATD | {"psatd.use_default_v_galilean": 1}, "needs warpx.gamma_boost"),
        (PSATD | {"warpx.const_dt": 1e-14}, "keeps a particle from crossing more than a cell"),
        (PSATD | {"psatd.do_time_averaging": 1}, "not implemented"),
        (VAY, "vay needs algo.maxwell_solver = psatd"),
        (faces(["damped", "periodic"]), "damped needs algo.maxwell_solver = psatd"),
        (COLLOCATED | {"algo.current_deposition": "esirkepov"}, "must be direct on a collocated grid"),
        (HYBRID | {"warpx.field_centering_noz": 5}, "field_centering_noz: must be even"),
        ({"warpx.do_current_centering": 1}, "needs warpx.grid_type = hybrid"),
        ({"warpx.do_dive_cleaning": 1} | faces(["pml", "pml"]), "needs the psatd solver"),
        (output(1, "F"), "F needs warpx.do_dive_cleaning"),
    ],
)
def test_schemes_that_do_not_go_together_are_refused(keys, complaint):
    grid = Grid((16, 16))
    assert complaint in refused(deck(grid.setup(1), *warm_plasma(grid), keys))
