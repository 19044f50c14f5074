"""Poisson's equation between walls and in free space, self-fields, and the projection of B."""

import numpy as np
import pytest
from scipy.special import erf

from decks import (
    AT_REST,
    DIMS,
    EPSILON0,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    deck,
    drifting,
    faces,
    initial_field,
    lattice,
    listed,
    output,
    species,
    uniform_field,
    vector_field,
    warm_plasma,
)
from harness import refused, run
from solvers import LAB_FRAME, RELATIVISTIC, free_space
from theory import relative_error

FIELDS = output(1, "Ex Ey Ez Bx By Bz rho")
POTENTIAL = output(1, "Ex Ey Ez rho phi")

# The low and the high face, and the half waves and the phase of a mode that fits between them.
MODES = [
    ("periodic", "periodic", 2, 0.7),
    ("pec", "pec", 1, 0),
    ("pmc", "pmc", 1, np.pi / 2),
    ("pec", "pmc", 1.5, 0),
    ("pmc", "pec", 0.5, np.pi / 2),
]


def error_of_potential(cells, modes):
    grid = Grid(cells)
    k = np.pi * np.array([mode[2] for mode in modes]) / grid.length
    phases = np.array([mode[3] for mode in modes]) - k * grid.lo
    shape = "*".join(f"sin({k[i]}*{axis} + ({phases[i]}))" for i, axis in enumerate(grid.axes))
    ions = species("ions", lattice([2] * grid.dims, f"1e20*(2 + {shape})"), AT_REST, kind="positron")
    background = species("electrons", lattice([2] * grid.dims, 2e20), AT_REST)
    walls = faces([mode[0] for mode in modes], [mode[1] for mode in modes])
    found = (
        run(deck(grid.setup(0), LAB_FRAME, walls, ions, background, POTENTIAL), ranks=grid.dims)
        .last_dump()
        .fields["phi"]
    )
    waves = [np.sin(k[i] * line + phases[i]) for i, line in enumerate(grid.centres())]
    return relative_error(found, 1e20 * Q_E / (EPSILON0 * k @ k) * np.prod(waves, axis=0))


@pytest.mark.parametrize("chosen", [(0,), (1,), (2,), (3,), (4, 0), (2, 1), (0, 3), (1, 0, 4), (2, 3, 0)])
def test_the_potential_converges_at_second_order(chosen):
    modes, cells = [MODES[i] for i in chosen], (15, 12, 14)[: len(chosen)]
    coarse, fine = (error_of_potential(tuple(factor * n for n in cells), modes) for factor in (1, 2))
    assert fine < 0.02
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("dims", DIMS)
def test_a_capacitor_follows_its_voltage(dims):
    grid = Grid(UNEVEN_CELLS[dims])
    walls = faces([*["periodic", "pmc"][: dims - 1], "pec"])
    voltage = {"boundary.potential_lo_z": 40, "boundary.potential_hi_z": f'"100*t/{grid.dt}"'}
    last = run(deck(grid.setup(3), LAB_FRAME, walls, voltage, POTENTIAL), ranks=2).last_dump()
    assert (
        relative_error(last.fields["phi"], 40 + 260 * (grid.centres()[-1] - grid.lo[-1]) / grid.length[-1])
        < 1e-12
    )
    assert relative_error(last.fields["E/z"], -260 / grid.length[-1]) < 1e-12


def bunch(grid, gamma, size):
    """Round in its own frame, along z. Returns the species, and its exact E at the centres of the cells."""
    centre, stretch = (grid.lo + grid.hi) / 2, np.array([1] * (grid.dims - 1) + [gamma])
    squared = " + ".join(f"({stretch[i]}*({axis} - ({centre[i]})))^2" for i, axis in enumerate(grid.axes))
    density = f"{gamma * 1e20}*exp(-({squared})/{2 * size**2})"
    keys = species(
        "bunch", lattice([1] * grid.dims, density), drifting([0, 0, np.sqrt(gamma**2 - 1)]), kind="positron"
    )
    offset = ((grid.centres().T - centre) * stretch).T
    r = np.linalg.norm(offset, axis=0) / size
    inner = np.sqrt(np.pi / 2) * erf(r / np.sqrt(2))
    field_over_r = [inner / r, (1 - np.exp(-(r**2) / 2)) / r**2, (inner - r * np.exp(-(r**2) / 2)) / r**3][
        grid.dims - 1
    ]
    return keys, grid.vector((1e20 * Q_E / EPSILON0 * (field_over_r * offset).T * gamma / stretch).T)


def error_in_free_space(cells, gamma, *parts):
    grid = Grid(cells)
    keys, exact = bunch(grid, gamma, grid.length[0] / 10)
    last = run(
        deck(grid.setup(0), keys, FIELDS, free_space(grid), *parts), ranks=min(grid.dims, 2)
    ).last_dump()
    b = np.cross([0, 0, np.sqrt(1 - gamma**-2)], exact, axis=0)
    errors = np.concatenate([vector_field(last, "E") - exact, C * vector_field(last, "B") - b])
    return np.abs(errors).max() / np.abs(exact).max()


@pytest.mark.parametrize(
    ("cells", "gamma", "keys"),
    [
        ((40,), 1, LAB_FRAME),
        ((40, 32), 1, LAB_FRAME),
        ((40, 32, 28), 1, LAB_FRAME),
        ((48, 20), 2, RELATIVISTIC),
        ((40, 32, 18), 1.5, faces(["pml"] * 3) | {"bunch.initialize_self_fields": 1, "warpx.pml_ncell": 2}),
    ],
)
def test_a_gaussian_bunch_has_its_free_space_field(cells, gamma, keys):
    coarse, fine = (error_in_free_space(tuple(factor * n for n in cells), gamma, keys) for factor in (1, 2))
    print(coarse, fine)
    assert fine < 0.025
    assert np.log2(coarse / fine) == pytest.approx(2, abs=0.2)


def test_an_oblique_beam_has_the_contracted_potential():
    """A wave of charge that moves with beta has the potential rho / (epsilon0 (k^2 - (beta . k)^2))."""
    grid, u = Grid((48, 64)), np.array([0.8, 0, -1.1])
    k, beta = 2 * np.pi * np.array([1, -1]) / grid.length, u / np.sqrt(1 + u @ u)
    wave = species("e", lattice([1, 1], f"1e20*(1 + 0.5*cos({grid.phase(k)}))"), drifting(u), kind="positron")
    last = run(deck(grid.setup(0), RELATIVISTIC, wave, FIELDS), ranks=2).last_dump()
    along = grid.vector(k)
    size = 0.5e20 * Q_E / (EPSILON0 * (k @ k - (beta @ along) ** 2))
    exact = np.multiply.outer(
        along - beta * (beta @ along), size * np.sin((grid.centres().T - grid.lo).dot(k).T)
    )
    assert relative_error(vector_field(last, "E"), exact) < 0.02


def test_a_beam_with_its_own_fields_radiates_nothing():
    grid, steps = Grid((48, 64)), 30
    keys, _ = bunch(grid, 1.5, grid.length[0] / 10)
    common = (
        grid.setup(steps, order=2),
        faces(["pec", "periodic"]),
        keys,
        {"bunch.do_not_gather": 1},
        output(steps, "Ex"),
    )
    first, last = (
        dump.fields["E/x"] for dump in run(deck(*common, {"bunch.initialize_self_fields": 1})).dumps()
    )
    way = np.sqrt(1 - 1.5**-2) * C * steps * grid.dt / grid.length[1]
    moved = np.fft.irfft(
        np.fft.rfft(first, axis=0) * np.exp(-2j * np.pi * way * np.arange(33))[:, None], axis=0
    )
    assert relative_error(last, moved) < 0.01


def test_two_charges_in_free_space_obey_coulomb():
    grid = Grid((24, 8, 8))
    places = [grid.lo + grid.spacing * [x, 4, 4] for x in (3, 21)]
    pair = species("e", listed(places, [0, 0, 0])) | {"diag.e.additional_variables": "Ex phi"}
    found = (
        run(deck(grid.setup(0, order=2), LAB_FRAME, free_space(grid), pair, POTENTIAL))
        .last_dump()
        .species["e"]
    )
    field = Q_E / (4 * np.pi * EPSILON0 * (18 * grid.spacing[0]) ** 2)
    assert found["ex"] == pytest.approx([field, -field], rel=0.01)
    assert found["phi"][0] == pytest.approx(found["phi"][1], rel=1e-12)


def test_initial_fields_last_in_an_electrostatic_run():
    grid = Grid((8, 12))
    last = run(
        deck(grid.setup(5), LAB_FRAME, uniform_field("E", [1, 2, 3]), uniform_field("B", [4, 5, 6]), FIELDS)
    ).last_dump()
    assert [last.fields[f"{name}/{axis}"].mean() for name in "EB" for axis in "xyz"] == pytest.approx(
        [1, 2, 3, 4, 5, 6]
    )


def test_the_projection_of_b_keeps_its_transverse_part():
    grid = Grid(UNEVEN_CELLS[3])
    k = 2 * np.pi * np.array([1, -2, 1]) / grid.length
    along = np.sin(k * grid.spacing / 2) / grid.spacing
    whole = np.array([1.0, 2.0, 3.0])
    fields = [
        initial_field("B", [f"{size}*sin({grid.phase(k)})" for size in b])
        for b in (whole, whole - along * (along @ whole) / (along @ along))
    ]
    projected, transverse = (
        vector_field(run(deck(grid.setup(0), b, FIELDS), ranks=2).last_dump(), "B") for b in fields
    )
    assert relative_error(projected, transverse) < 1e-12


@pytest.mark.parametrize("face", ["pec", "pml"])
def test_the_projection_of_b_leaves_no_divergence_between_walls(face):
    grid = Grid((32, 28))
    (x, z), size = (grid.lo + grid.hi) / 2, 3 * grid.spacing[0]
    lump = initial_field("B", [f"exp(-((x-({x}))^2 + (z-({z}))^2)/{size**2})", 0, 0])
    found = run(deck(grid.setup(0), faces([face, "periodic"]), lump, output(1, "Bx divB"))).last_dump().fields
    assert found["B/x"].max() > 0.3
    assert np.abs(found["divB"][:, 1:-1]).max() < 1e-12 / size


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        (LAB_FRAME | faces(["pml", "periodic"]), "Poisson's equation needs periodic, pec or pmc faces"),
        (LAB_FRAME | faces(["open", "open"]), "set warpx.poisson_solver = fft"),
        (LAB_FRAME | {"warpx.poisson_solver": "fft"}, "must be open along every axis"),
        (
            LAB_FRAME | faces(["pec", "pec"]) | {"boundary.potential_lo_x": '"1/t"'},
            "potential_lo_x: it is inf at t = 0",
        ),
        (faces(["open", "open"]), "open needs warpx.do_electrostatic"),
        (faces(["pec", "pml"]) | {"boundary.potential_lo_x": 1}, "make all of them pml and set"),
        (RELATIVISTIC | POTENTIAL, "phi needs warpx.do_electrostatic = labframe"),
    ],
)
def test_what_has_no_potential_is_refused(keys, complaint):
    grid = Grid((16, 16))
    assert complaint in refused(deck(grid.setup(1), *warm_plasma(grid), keys))


def test_an_electrostatic_run_needs_its_step():
    setup = Grid((16,)).setup(1)
    del setup["warpx.const_dt"]
    assert "warpx.const_dt" in refused(deck(setup, LAB_FRAME))


@pytest.mark.parametrize(
    ("order", "gather"), [(3, "energy-conserving"), (2, "energy-conserving"), (1, "momentum-conserving")]
)
def test_a_particle_beside_a_wall_feels_the_whole_field(order, gather):
    grid, volts = Grid((8,)), 100.0
    places = [[0, 0, grid.lo[0] + share * grid.length[0]] for share in (0.01, 0.5, 0.99)]
    tracers = species("tracers", listed(places, [0, 0, 0]), do_not_deposit=1)
    keys = {"boundary.potential_hi_z": volts, "algo.field_gathering": gather}
    text = deck(grid.setup(1, order=order), LAB_FRAME, faces(["pec"]), keys, tracers, output(1, "Ez"))
    kick = Q_E * volts / grid.length[0] * grid.dt
    found = run(text).last_dump().species["tracers"]["momentum/z"]
    assert found == pytest.approx([kick] * 3, rel=1e-9, abs=0)
    undone = run(text, "rapidity.mirror_electrostatic_fields=0").last_dump().species["tracers"]["momentum/z"]
    assert undone[0] < 0.7 * kick
