"""A window that is slower than light, whose ends the fields reach."""

import numpy as np
import pytest

import lasers
from decks import (
    AT_REST,
    CELL,
    EPS,
    EPSILON0,
    FIELD_ENERGY,
    M_E,
    Q_E,
    C,
    Grid,
    deck,
    density_for,
    faces,
    initial_field,
    lattice,
    listed,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import run
from restarts import assert_same, checkpoints, results
from solvers import PSATD, orders

CKC = {"algo.maxwell_solver": "ckc"}
WARN = {"rapidity.health": "warn"}
UNDONE = "rapidity.continue_window_fields=0"


def ends(grid, axis, speed, face="pml", sides="periodic"):
    words = [face if each == axis else sides for each in range(grid.dims)]
    return window(grid, axis, speed) | faces(words)


@pytest.mark.parametrize(
    ("cells", "speed", "solver", "limit"),
    [
        ((128,), 0.2, {}, 2e-4),
        ((128,), -0.5, {}, 2e-4),
        ((4, 128), 0.5, CKC, 2e-4),
        ((4, 128), -0.2, {}, 2e-4),
        ((8, 128), 0.5, PSATD | orders(8), 0.01),
    ],
)
@pytest.mark.parametrize("component", [0, 1])
def test_a_pulse_leaves_through_both_layers(cells, speed, solver, limit, component):
    grid = Grid(cells)
    cell, dt = grid.spacing[-1], 0.999 * grid.yee_limit
    place = f"(z - ({grid.lo[-1] + 64 * cell}))/{cell}"
    pulse = [f"exp(-({place}/16)^2)*cos({place}/4)" if c == component else 0 for c in range(3)]
    setup = grid.setup(int(110 * cell / (C * dt) / (1 - abs(speed))), dt=dt)
    text = deck(setup, ends(grid, grid.dims - 1, speed), solver, initial_field("E", pulse), FIELD_ENERGY)
    energy = run(text).table("field")["total_lev0"]
    assert energy[-1] < limit * energy[0]


@pytest.mark.parametrize(
    ("cells", "axis", "speed", "sides", "solver"),
    [((14, 20), 1, 0.4, "periodic", {}), ((20, 14), 0, -0.4, "pml", CKC), ((9, 14, 10), 1, 0.2, "pec", {})],
)
def test_waves_leave_no_charge_at_the_front(cells, axis, speed, sides, solver):
    grid, steps = Grid(cells), 50
    middle = grid.lo + 0.5 * grid.length
    spot = "*".join(
        f"(abs({name} - ({at})) < {3 * CELL})" for name, at in zip(grid.axes, middle, strict=True)
    )
    burst = initial_field("B", [f"{spot}/clight"] * 3) | {"warpx.do_initial_div_cleaning": 0}
    parts = ends(grid, axis, speed, sides=sides), solver, burst, WARN, output(steps, "divE")
    text = deck(grid.setup(steps), *parts)
    inside = (slice(1, -1),) * grid.dims
    kept, cut = (abs(run(text, *more).last_dump().fields["divE"][inside]).max() for more in ([], [UNDONE]))
    assert kept * CELL < 10 * steps * EPS
    assert cut * CELL > 1e-3


def test_new_cells_add_the_decks_normal_field_to_what_they_continue():
    grid, steps = Grid((20,)), 40
    field = initial_field("E", [0, 0, f"2 + z/{grid.length[0]}"])
    for face in ("pml", "pec"):
        result = run(deck(grid.setup(steps), ends(grid, 0, 0.5, face), field, output(steps, "Ez")))
        moved = int(0.5 * C * grid.dt * steps / grid.spacing[0]) * grid.spacing[0]
        expected = 2 + (grid.centres()[0] + moved) / grid.length[0]
        assert result.last_dump().fields["E/z"] == pytest.approx(expected, rel=1e-12)


def driven_plasma(grid, order, speed, steps):
    """A strong pulse and a beam run through a cold plasma and out of the front."""
    wavelength = 16 * CELL
    omega, ahead = 2 * np.pi * C / wavelength, [0, 0, np.sign(speed)]
    middle = grid.vector(grid.lo + 0.5 * grid.length)
    profile = lasers.gaussian(4 * CELL, 0.5 * wavelength / C, wavelength / C)
    plasma = lattice([1] * grid.dims, density_for(0.4 * omega)) | AT_REST | {"do_continuous_injection": 1}
    weight = 3 * density_for(0.4 * omega) * grid.spacing.prod()
    return (
        grid.setup(steps, order=order, filtered=True),
        ends(grid, grid.dims - 1, speed),
        lasers.laser(
            "pulse",
            list(middle),
            ahead,
            [1, 0, 0],
            profile,
            wavelength=wavelength,
            e_max=M_E * C * omega / Q_E,
        ),
        species("electrons", plasma),
        species("ions", plasma, kind="proton"),
        species("beam", listed(middle, 20 * np.array(ahead), weight)),
        species("partner", listed(middle, [0, 0, 0], weight), kind="proton"),
        {f"{name}.initialize_self_fields": 0 for name in ("beam", "partner")},
    )


@pytest.mark.statistical
def test_a_warm_plasma_is_no_noisier_for_it():
    """Its current through the front would leave a field that heats all new plasma."""
    grid = Grid((64,))
    plasma = species("e", scattered(32, density_for(0.1 / grid.dt)), thermal(0.05), do_continuous_injection=1)
    for face in ("pml", "pec"):
        result = run(
            deck(grid.setup(1500, order=2, filtered=True), ends(grid, 0, 0.9, face), plasma, FIELD_ENERGY)
        )
        assert result.table("field")["total_lev0"].mean() < 0.03 * result.status()["balance"]["initial"]


@pytest.mark.parametrize(
    ("cells", "order", "speed"),
    [((40,), 4, 0.3), ((10, 40), 3, 0.5), ((10, 40), 1, -0.3), ((6, 5, 30), 2, 0.4)],
)
def test_gauss_law_holds_up_to_the_front_of_a_driven_plasma(cells, order, speed):
    """The rearmost nodes lack the shapes of the particles that were left behind."""
    grid, steps = Grid(cells), 100
    text = deck(*driven_plasma(grid, order, speed, steps), output(20, "rho divE rho_electrons"))
    inside = slice(8, None) if speed > 0 else slice(None, -8)

    def error(*more):
        fields = [dump.fields for dump in run(text, "rapidity.health=warn", *more).dumps()]
        excess = max(abs(EPSILON0 * each["divE"] - each["rho"])[inside].max() for each in fields)
        return excess / abs(fields[0]["rho_electrons"]).max()

    assert error() < 1000 * steps * EPS
    assert error(UNDONE) > 0.01


@pytest.mark.cpu
@pytest.mark.parametrize(("speed", "face"), [(0.4, "pml"), (-0.4, "pml"), (0.4, "pec")])
def test_its_ends_change_no_bit_with_ranks_threads_or_a_restart(tmp_path, speed, face):
    grid, steps = Grid((10, 24)), 40
    field = initial_field("E", [0, 0, f"1e8*(2 + z/{grid.length[1]})"])
    parts = *driven_plasma(grid, 2, speed, steps), faces(["pml", face]), field, WARN, output(steps)
    unbroken = run(deck(*parts))
    text = deck(*parts, checkpoints(0), {"diag.dump_last_timestep": 0})
    run(text, "max_step=23", folder=tmp_path, ranks=3)
    run(text, "--resume", folder=tmp_path, ranks=2, threads=2)
    assert_same(results(tmp_path), results(unbroken.folder))
