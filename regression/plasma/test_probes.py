"""Field probes and the Poynting flux against fields that are known everywhere."""

import itertools

import numpy as np
import pytest

from decks import DIMS, EPSILON0, FIELD_ENERGY, UNEVEN_CELLS, C, Grid, deck, initial_field
from harness import refused, run
from table_decks import (
    OF_FIELDS,
    absorbing_layers,
    line,
    place,
    read_probe,
    read_table,
    table,
    wave_amplitudes,
    waves,
)
from theory import relative_error, shape

TOLERANCE = 1e-13  # tables have 15 digits, in the positions too


def along_axes(grid, rows):
    return rows[:, ["xyz".index(axis) for axis in grid.axes]]


def interpolated_waves(grid, positions, order, nodal):
    """Ex .. Bz of `waves` from their values on the Yee grid, or from the means of those on the nodes."""
    cells, k_cell = (positions - grid.lo) / grid.spacing, 2 * np.pi / np.array(grid.cells)
    fields = []
    for c, amplitude in enumerate(wave_amplitudes(grid)):
        factor = amplitude * np.exp(1j * c)
        for i, axis in enumerate(grid.axes):
            staggered = (axis == "xyz"[c % 3]) == (c < 3)
            points = np.arange(-4, grid.cells[i] + 4) + (0.5 if staggered and not nodal else 0)
            factor = factor * (shape(order, cells[:, [i]] - points) @ np.exp(1j * k_cell[i] * points))
            factor *= np.cos(k_cell[i] / 2) if staggered and nodal else 1
        fields.append(factor.imag)
    return np.transpose(fields)


@pytest.mark.parametrize(("dims", "gathering"), [*((d, "energy") for d in DIMS), (2, "momentum")])
def test_lines_of_every_order(dims, gathering):
    """The line leaves the periodic box at both ends, and no point is halfway between two values."""
    grid, start, end = (
        Grid(UNEVEN_CELLS[dims]),
        np.array([-0.1137, 0.2113, 0.9371]),
        np.array([1.17, 0.97, 0.02]),
    )
    probes = [line(f"order{order}", grid, start, end, 41, interp_order=order) for order in range(5)]
    nodal = gathering == "momentum"
    particles = {"particles.species_names": "e", "e.species_type": "electron", "e.injection_style": "none"}
    scheme = particles | {"algo.field_gathering": "momentum-conserving"} if nodal else {}
    result = run(deck(grid.setup(0), waves(grid), scheme, *probes))
    positions = grid.lo + grid.length * (np.linspace(start, end, 41)[:, :dims] % 1)
    for order in range(5):
        rows = read_probe(result, f"order{order}", 0)
        assert relative_error(along_axes(grid, rows), positions) < TOLERANCE
        e, b = np.hsplit(interpolated_waves(grid, positions, order, nodal), 2)
        assert relative_error(rows[:, 3:6], e) < TOLERANCE
        assert relative_error(rows[:, 6:9], b) < TOLERANCE
        assert relative_error(rows[:, 9], EPSILON0 * C**2 * np.linalg.norm(np.cross(e, b), axis=1)) < 1e-12


def plane(grid, normal, up):
    vectors = {f"target_normal_{a}": v for a, v in zip("xyz", normal, strict=True)}
    vectors |= {f"target_up_{a}": v for a, v in zip("xyz", up, strict=True)}
    sizes = {"detector_radius": 4e-6, "resolution": 3}
    return table("plane", "FieldProbe", place(grid, 0.5), vectors, sizes, probe_geometry="Plane")


@pytest.mark.parametrize(("dims", "normal", "up"), [(2, (0, 1, 0), (3, 0, 4)), (3, (2, -4, 4), (2, 2, 1))])
def test_plane_is_a_square_with_the_radius_to_its_corners(dims, normal, up):
    grid = Grid(UNEVEN_CELLS[dims])
    rows = read_probe(run(deck(grid.setup(0), plane(grid, normal, up))), "plane", 0)
    normal, up = normal / np.linalg.norm(normal), up / np.linalg.norm(up)
    offsets = [i * np.cross(normal, up) + j * up for i, j in itertools.product((-1, 0, 1), repeat=2)]
    expected = grid.vector(grid.lo + grid.length / 2) + 4e-6 / np.sqrt(2) * np.array(offsets)
    assert relative_error(rows[:, :3], expected) < TOLERANCE


def test_planes_that_do_not_exist_are_refused():
    for dims, up, reason in ((3, (0, 2, 0), "span no plane"), (1, (0, 0, 1), "needs 2 or 3 dimensions")):
        grid = Grid(UNEVEN_CELLS[dims])
        assert reason in refused(deck(grid.setup(0), plane(grid, (0, 1, 0), up)))


def test_integral_sums_every_step_and_points_beyond_walls_are_left_out():
    grid = Grid(UNEVEN_CELLS[2], walls=True)
    ends = [-0.25, 0.5], [1.25, 0.6]
    probes = line("now", grid, *ends, 4), line("sum", grid, *ends, 4, integrate=1, intervals=7)
    result = run(
        deck(grid.setup(7), waves(grid), *probes, table("far", "FieldProbe", place(grid, 2))), ranks=2
    )
    samples = np.array([read_probe(result, "now", step) for step in range(8)])
    assert samples.shape == (8, 2, 10)
    assert read_probe(result, "sum", 7)[:, 3:] == pytest.approx(
        grid.dt * samples.sum(axis=0)[:, 3:], rel=1e-12, abs=0
    )
    assert list(read_table(result, "sum"))[-1] == "part_S_lev0-(W*s/m^2)"
    assert "no point of the probe far is in the domain" in result.output
    assert len(read_table(result, "far")["step()"]) == 0


@pytest.mark.parametrize("dims", DIMS)
def test_flux_through_periodic_faces(dims):
    """B is averaged across the face, which scales a wave by cos(k dx / 2)."""
    grid = Grid(UNEVEN_CELLS[dims])
    k, amplitudes = 2 * np.pi / grid.length, wave_amplitudes(grid)
    columns = read_table(run(deck(grid.setup(3), waves(grid), table("flux", "FieldPoyntingFlux"))), "flux")

    def mean_product(e, b):
        if dims == 1:
            return amplitudes[e] * amplitudes[b] * np.sin(e) * np.sin(b)
        return amplitudes[e] * amplitudes[b] * np.cos(e - b) / 2

    for i, axis in enumerate(grid.axes):
        second, third = (("xyz".index(axis) + n) % 3 for n in (1, 2))
        flux = EPSILON0 * C**2 * (mean_product(second, 3 + third) - mean_product(third, 3 + second))
        power = flux * np.cos(k[i] * grid.spacing[i] / 2) * grid.length.prod() / grid.length[i]
        for side, sign in (("lo", -1), ("hi", 1)):
            history = columns[f"outward_power_{side}_{axis}(W)"]
            assert history[0] == pytest.approx(sign * power, rel=1e-12)
            losses = columns[f"integrated_energy_loss_{side}_{axis}(J)"]
            assert relative_error(losses, grid.dt * np.cumsum(history)) < TOLERANCE


@pytest.mark.parametrize("dims", [1, 2])
def test_what_leaves_through_open_faces_is_what_the_domain_loses(dims):
    """A packet in both polarisations runs out in all directions."""
    grid, width = Grid((64,) * dims, walls=True), 6 * 2.0**-20
    centre = grid.lo + grid.length * 0.45
    squared = " + ".join(f"({a} - {x})^2" for a, x in zip(grid.axes, centre, strict=True))
    packet = f"(z - {centre[-1]})*exp(-({squared})/{width}^2)"
    fields = initial_field("E", [0, f"{C}*{packet}", 0]) | initial_field("B", [0, packet, 0])
    setup = grid.setup(170, dt=grid.dt / 2) | absorbing_layers(grid, 10)
    result = run(deck(setup, fields, FIELD_ENERGY, table("flux", "FieldPoyntingFlux")))
    energy, flux = result.table("field")["total_lev0"], read_table(result, "flux")
    power, lost = (
        sum(v for name, v in flux.items() if name.startswith(word)) for word in ("outward", "integrated")
    )
    assert energy[-1] < 0.2 * energy[0]
    # The last step counts half, by the trapezoidal rule. Leapfrog's energy is then off by (omega dt)^2 / 4,
    # and the packet's mean omega^2 is (dims + 2) (c / width)^2.
    balance = (energy + lost - power * grid.dt / 4) / energy[0] - 1
    assert abs(balance).max() < (C * grid.dt / 2 / width) ** 2


@pytest.mark.cpu
@pytest.mark.parametrize("speed", [0.8, -0.8])
def test_probes_in_a_moving_window(speed):
    """In a 1D vacuum Ez = z / (1 m) stays as it is, and linear interpolation is exact for it."""
    grid, first, end, steps = Grid((40,), walls=True), 3, 25, 28
    window = {"do_moving_window": 1, "moving_window_dir": "z", "moving_window_v": speed}
    window |= {"start_moving_window_step": first, "end_moving_window_step": end}
    probes = [
        line("following", grid, 0.1, 0.9, 5, do_moving_window_FP=1),
        line("at_faces", grid, 0, 0.999, 2, do_moving_window_FP=1),
        line("fixed", grid, -0.31, 1.29, 9, integrate=1, precision=17),
        table("front", "FieldReduction", {f"reduced_function{OF_FIELDS}": "z"}, reduction_type="Maximum"),
    ]
    field = initial_field("E", [0, 0, "z"])
    text = deck(grid.setup(steps), {f"warpx.{key}": value for key, value in window.items()}, field, *probes)
    result = run(text, ranks=3)

    travel = speed * C * grid.dt * np.clip(np.arange(steps + 1) - first + 1, 0, end - first)
    lo = grid.lo + grid.spacing * np.trunc(travel / grid.spacing)
    front = read_table(result, "front")["Maximum of z (SI units)"]
    assert relative_error(front, lo + grid.length - grid.spacing / 2) < TOLERANCE
    fixed = grid.lo + grid.length * np.linspace(-0.31, 1.29, 9)
    inside = (fixed >= lo[:, None]) & (fixed < lo[:, None] + grid.length)
    assert np.sum(inside[0] != inside[-1]) == 4
    for step in range(steps + 1):
        following = grid.lo + grid.length * np.linspace(0.1, 0.9, 5) + travel[step]
        assert relative_error(read_probe(result, "following", step)[:, [2, 5]].T, following) < TOLERANCE
        assert len(read_probe(result, "at_faces", step)) == 2
        assert relative_error(read_probe(result, "fixed", step)[:, 2], fixed[inside[step]]) < TOLERANCE
    # Walls disturb the half cell next to them, so only points that stayed clear of those are exact.
    rows = read_probe(result, "fixed", steps)
    errors = rows[:, 5] / (grid.dt * (fixed * inside.sum(axis=0))[inside[-1]]) - 1
    assert abs(errors[inside[0][inside[-1]]]).max() < TOLERANCE
    assert abs(errors).max() < 0.01
    assert np.array_equal(read_probe(run(text), "fixed", steps), rows)
