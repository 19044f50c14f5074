"""PML, Silver-Mueller, magnetic walls and faces without a condition."""

import h5py
import numpy as np
import pytest

from decks import (
    CELL,
    EPS,
    FIELD_ENERGY,
    C,
    Grid,
    deck,
    density_for,
    faces,
    initial_field,
    listed,
    output,
    species,
    uniform_field,
    vector_field,
    warm_plasma,
)
from harness import refused, run
from theory import gauss_error, leapfrog_frequency, relative_error

SILVER_MUELLER = "absorbing_silver_mueller"
FIELDS = "Ex Ey Ez Bx By Bz"
NO_LAYER_CURRENT = {"warpx.pml_has_particles": 0}
ANY_B = {"warpx.do_initial_div_cleaning": 0}


def layers(cells, delta, inside=False):
    return {"warpx.pml_ncell": cells, "warpx.pml_delta": delta, "warpx.do_pml_in_domain": int(inside)}


def damped_currents(speed):
    return {"warpx.pml_has_particles": 1, "warpx.do_pml_j_damping": 1, "warpx.v_particle_pml": speed}


def window(axis, velocity):
    return {"warpx.do_moving_window": 1, "warpx.moving_window_dir": axis, "warpx.moving_window_v": velocity}


def solving(grid, steps, solver, cfl=0.999):
    dt = cfl * (grid.spacing.min() / C if solver == "ckc" else grid.yee_limit)
    return grid.setup(steps, dt) | {"algo.maxwell_solver": solver}


class Echo:
    """Two pulses leave the middle of a strip, meet its ends along z at an angle, and come half way back.

    They start as Ey and as By, which are the two polarisations. The strip is periodic along x.
    """

    WAVELENGTH = 24 * 1.25 * CELL  # 24 cells along z

    def __init__(self, waves_across):
        self.grid = grid = Grid((42 if waves_across else 1, 1200))
        self.kx = 2 * np.pi * waves_across / grid.length[0]
        self.kz = np.sqrt((2 * np.pi / self.WAVELENGTH) ** 2 - self.kx**2)
        self.width = grid.length[1] / 20
        self.resolution = 2 * np.pi / 24  # k dz

    def mean_over_spectrum(self, reflection):
        """The root mean square of a function of the angle's cosine."""
        kz = self.kz + np.linspace(-5, 5, 201) / self.width
        power = np.exp(-(((kz - self.kz) * self.width) ** 2) / 2)
        return np.sqrt(np.average(reflection(kz / np.hypot(kz, self.kx)) ** 2, weights=power))

    def measure(self, boundary, solver, *parts):
        """The amplitude that returns over that which left, for E and for B across the plane."""
        grid = self.grid
        z = f"(z - {grid.lo[1] + grid.length[1] / 2})"
        pulse = f"cos({self.kx}*x)*cos({self.kz}*{z})*exp(-({z}/{self.width})^2)"
        fields = initial_field("E", [0, pulse, 0]) | initial_field("B", [0, f"{pulse}/clight", 0])
        setup = solving(grid, 0, solver)
        speed = C * self.kz / np.hypot(self.kz, self.kx)
        quarter = round(grid.length[1] / 4 / (speed * setup["warpx.const_dt"]))
        setup |= {"max_step": 3 * quarter + quarter // 6, "rapidity.patch_size": 64}
        dumps = output(f"{quarter}:{quarter}", "Ey By")
        left, back = run(deck(setup, faces(["periodic", boundary]), fields, dumps, *parts)).dumps()
        return [np.linalg.norm(back.fields[n]) / np.linalg.norm(left.fields[n]) for n in ("E/y", "B/y")]


@pytest.mark.parametrize(
    ("solver", "inside", "waves_across"),
    [("yee", False, 1), ("yee", True, 0), ("ckc", False, 0), ("ckc", True, 1)],
)
def test_a_weak_layer_attenuates_as_in_the_continuum(solver, inside, waves_across):
    """There and back, a wave falls by exp(-2 cos(angle) integral of sigma / c), at 0 and at 46 degrees.

    The layer acts as if it ended half a cell beyond its last node, where B is zero.
    """
    echo, cells, delta = Echo(waves_across), 20, 70
    exponent = 2 * 4 * (cells + 0.5) ** 3 / (3 * delta**2)
    expected = echo.mean_over_spectrum(lambda cosine: np.exp(-exponent * cosine))
    for found in echo.measure("pml", solver, layers(cells, delta, inside)):
        assert np.log(found) == pytest.approx(np.log(expected), rel=echo.resolution**2 / 2)


@pytest.mark.parametrize("waves_across", [0, 1])
@pytest.mark.parametrize("solver", ["yee", "ckc"])
def test_the_default_layer_reflects_less_than_the_manual_says(solver, waves_across):
    found = Echo(waves_across).measure("pml", solver)
    assert max(found) < 5e-4


@pytest.mark.parametrize("waves_across", [0, 1])
def test_silver_mueller_reflects_by_its_angle(waves_across):
    echo = Echo(waves_across)
    expected = echo.mean_over_spectrum(lambda cosine: (1 - cosine) / (1 + cosine))
    for found in echo.measure(SILVER_MUELLER, "yee"):
        # Averaging E over a cell and B over a step changes each by less than (k dz)^2 / 8.
        assert found == pytest.approx(expected, abs=echo.resolution**2 / 8)


class SplitFields:
    """Berenger's layer as in a textbook: twelve parts on one array, with a rim of zeros around it."""

    def __init__(self, grid, solver, dt, cells, delta, inside):
        self.grid, self.solver, self.dt = grid, solver, dt
        self.margin = 1 if inside else cells + 1
        self.index = np.meshgrid(
            *(np.arange(-self.margin, n + self.margin + 1) for n in grid.cells), indexing="ij"
        )
        self.parts = np.zeros((6, 2, *self.index[0].shape))
        self.live, self.plain, self.factors = [], [], np.ones_like(self.parts)
        for c in range(6):
            beyond = [np.maximum(-x, x - n) for x, n in zip(self.position(c), grid.cells, strict=True)]
            self.live.append(np.max(beyond, axis=0) <= self.margin - 1)
            self.plain.append(np.max(beyond, axis=0) <= (-cells - 0.5 if inside else 0))
            for axis, name in enumerate(grid.axes):
                part = ("xyz".index(name) - c - 1) % 3
                depth = np.maximum(beyond[axis] + cells * inside, 0)
                if part < 2:
                    self.factors[c, part] = np.exp(-4 * C * dt / grid.spacing[axis] * (depth / delta) ** 2)

    def is_staggered(self, c, name):
        return (name == "xyz"[c % 3]) == (c < 3)

    def position(self, c):
        return [
            i + 0.5 * self.is_staggered(c, name) for i, name in zip(self.index, self.grid.axes, strict=True)
        ]

    def widen(self, field, axis):
        """Cowan's average across a derivative."""
        r = (self.grid.spacing.min() / self.grid.spacing) ** 2
        across = [other for other in range(self.grid.dims) if other != axis]

        def bend(values, other):
            return r[other] * (np.roll(values, 1, other) + np.roll(values, -1, other) - 2 * values)

        if len(across) < 2:
            return field + sum(bend(field, other) for other in across) / 8
        pairs = r @ np.roll(r, 1)
        side, diagonal = (1 - r.prod() / pairs) / 8, 1 / 16 - r[across].prod() / (8 * pairs)
        bends = sum((side + 2 * diagonal * r[across].prod() / r[a]) * bend(field, a) for a in across)
        return field + bends + diagonal * bend(bend(field, across[0]), across[1])

    def advance(self, first, steps):
        for a, part in np.ndindex(3, 2):
            name, source = "xyz"[(a + 1 + part) % 3], self.parts[3 - first + (a + 2 - part) % 3].sum(0)
            if name in self.grid.axes:
                axis = self.grid.axes.index(name)
                change = source - np.roll(source, -1 if first else 1, axis)
                change = self.widen(change, axis) if first and self.solver == "ckc" else change
                rate = (-1) ** part * steps * C * self.dt / self.grid.spacing[axis]
                self.parts[first + a, part] += rate * change * self.live[first + a]

    def step(self):
        for first, steps in ((3, 0.5), (0, 1), (3, 0.5)):
            self.advance(first, steps)
        self.parts *= self.factors

    def centred(self, c):
        field = self.parts[c].sum(0)
        for axis, name in enumerate(self.grid.axes):
            if not self.is_staggered(c, name):
                field = (field + np.roll(field, -1, axis)) / 2
        return field[tuple(slice(self.margin, self.margin + n) for n in self.grid.cells)].T


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    ("cells", "solver"),
    [((21,), "yee"), ((13, 18), "yee"), ((13, 18), "ckc"), ((9, 8, 11), "yee"), ((9, 8, 11), "ckc")],
)
def test_layers_edges_and_corners_equal_the_textbook(cells, solver, inside):
    grid, steps = Grid(cells), 30
    setup = solving(grid, steps, solver)
    textbook = SplitFields(grid, solver, setup["warpx.const_dt"], 3, 4, inside)
    k = np.array([0.9, -0.5, 0.7])[: grid.dims]
    for c in range(6):
        textbook.parts[c, 0] = np.sin(np.tensordot(k, textbook.position(c), 1) + c) * textbook.plain[c]
    waves = [f"sin({grid.phase(k / grid.spacing)} + {c})" for c in range(6)]
    fields = initial_field("E", waves[:3]) | initial_field("B", [f"{wave}/clight" for wave in waves[3:]])
    parts = faces(["pml"] * grid.dims), layers(3, 4, inside), fields, ANY_B, output(steps, FIELDS)
    end = run(deck(setup, *parts)).last_dump()

    for _ in range(steps):
        textbook.step()
    found = np.concatenate([vector_field(end, "E"), C * vector_field(end, "B")])
    error = np.abs(found - [textbook.centred(c) for c in range(6)]).max()
    assert error < 10 * steps * EPS


def burst(grid, width=3):
    """Short waves in all directions and both polarisations of a 2D grid, with no static part."""
    x, z = (f"(({a} - ({c}))/{width * CELL})" for a, c in zip("xz", grid.lo + grid.length / 2, strict=True))
    shape = f"{x}*{z}*exp(-{x}^2 - {z}^2)"
    return initial_field("E", [0, shape, 0]) | initial_field("B", [0, f"{shape}/clight", 0])


@pytest.mark.parametrize(
    ("boundary", "solver", "inside", "velocity", "patch_size"),
    [
        ("pml", "yee", False, 0, 7),
        ("pml", "ckc", False, 0, 16),
        ("pml", "ckc", True, 0, 7),
        ("pml", "yee", False, 0.1, 16),
        ("pml", "ckc", False, -0.1, 19),
        ("pml", "yee", True, 1, 16),
        ("pml", "ckc", False, 1, 64),
        (SILVER_MUELLER, "yee", False, 0, 7),
        (SILVER_MUELLER, "yee", False, 0.1, 16),
    ],
)
def test_nothing_grows_long_after_the_waves_have_left(boundary, solver, inside, velocity, patch_size):
    """Light crosses the grid some fifty times."""
    grid = Grid((40, 36))
    setup = solving(grid, 2400, solver, cfl=1) | {"rapidity.patch_size": patch_size}
    parts = faces([boundary] * 2), layers(10, 10, inside), window("z", velocity) if velocity else {}
    energy = run(deck(setup, *parts, burst(grid, 2), FIELD_ENERGY, {"field.intervals": 10})).table("field")
    start, (_, middle, late) = energy["total_lev0"][0], energy["total_lev0"][1:].reshape(3, -1).max(axis=1)
    assert late <= middle < 1e-4 * start


@pytest.mark.parametrize(("solver", "velocity"), [("yee", 0.7), ("ckc", -0.7)])
def test_a_window_carries_the_layers_at_its_sides_along(solver, velocity):
    """Until news of the window's ends arrives, at a cell per step, it shows part of a box that stays."""
    grid, steps, delta = Grid((12, 150)), 30, 8
    parts = (
        solving(grid, steps, solver),
        faces("pml pml"),
        layers(5, delta),
        burst(grid),
        output(steps, FIELDS),
    )
    still = run(deck(*parts)).last_dump()
    moved = run(deck(*parts, window("z", velocity)), ranks=2).last_dump()
    shift = int(velocity * C * moved.time / grid.spacing[1])
    for name, values in still.fields.items():
        assert relative_error(moved.fields[name][50 - shift : 100 - shift], values[50:100]) < 10 * steps * EPS


@pytest.mark.parametrize(
    ("cells", "low", "high", "parts"),
    [
        ((19, 26), "pml pml", "pec pml", layers(5, 5) | window("z", 1) | {"algo.maxwell_solver": "ckc"}),
        (
            (17, 10, 12),
            "pml periodic pml",
            "pml periodic pmc",
            layers(3, 4, inside=True) | damped_currents(0.5) | window("x", -0.6),
        ),
        (
            (19, 26),
            "pml pml",
            "pml pec",
            {"boundary.particle_lo": "reflecting reflecting", "rapidity.patch_size": 2},
        ),
        ((19, 26), f"{SILVER_MUELLER} none", f"pmc {SILVER_MUELLER}", window("z", 0.8)),
    ],
)
def test_a_plasma_at_open_faces_depends_on_no_ranks_threads_or_patches(cells, low, high, parts):
    grid, steps = Grid(cells), 12
    setup = grid.setup(steps, order=3, filtered=True)
    text = deck(setup, faces(low, high), parts, *warm_plasma(grid, per_cell=1), output(steps))
    one = run(text, "rapidity.backend=cpu").last_dump().fields
    many = run(text, "rapidity.backend=cpu", ranks=3, threads=2).last_dump().fields
    whole = run(text, "rapidity.patch_size=64").last_dump().fields
    for name, values in one.items():
        assert values.tobytes() == many[name].tobytes(), name
        assert relative_error(whole[name], values) < 1000 * steps * EPS, name


def test_a_current_in_a_layer_makes_no_field():
    grid, steps = Grid((30, 30)), 10

    def largest_field(cells_from_face):
        position = grid.vector(grid.lo + grid.spacing * [cells_from_face, 12])
        beam = species("beam", listed(position, [0, 1, 1]), initialize_self_fields=0)
        parts = faces("pml pml"), layers(8, 8, inside=True), NO_LAYER_CURRENT, beam, output(steps)
        end = run(deck(grid.setup(steps, order=2), *parts)).last_dump()
        return np.abs(vector_field(end, "E")).max()

    assert largest_field(4) < steps * EPS * largest_field(15)


def test_a_layer_with_currents_but_no_damping_is_plain_space():
    grid, steps = Grid((12, 9, 10)), 8
    common = grid.setup(steps, order=2), *warm_plasma(grid, per_cell=1), output(steps, FIELDS)
    idle = faces("pml pml pml") | layers(3, 1e9, inside=True) | damped_currents(1)
    bare = faces("none none none") | {"rapidity.carry_absorbed_charge": 0}
    found, expected = (run(deck(*common, ends)).last_dump() for ends in (idle, bare))
    for name, values in expected.fields.items():
        assert relative_error(found.fields[name], values) < 1000 * steps * EPS, name


def test_charges_whose_current_acts_in_a_layer_leave_less_than_a_tenth_of_their_field():
    """Two opposite charges part in the middle. Without that current, both stay at the layer's surface."""
    grid = Grid((24, 24, 24))
    middle, u = grid.vector(grid.lo + grid.length / 2), np.array([0, 0, 2])
    steps = round(2 * grid.length[-1] / (C * grid.dt))
    pair = species("e", listed(middle, u)), species("p", listed(middle, -u), kind="positron")
    common = grid.setup(steps, filtered=True), faces("pml pml pml"), layers(6, 6, inside=True), *pair

    def left(*parts):
        end = run(deck(*common, *parts, output(steps, "Ez"))).last_dump()
        return np.abs(end.fields["E/z"][7:-7, 7:-7, 7:-7]).max()

    assert left(damped_currents(2 / 5**0.5)) < 0.1 * left(NO_LAYER_CURRENT)


@pytest.mark.parametrize(("boundary", "reach"), [("pml", 1), (SILVER_MUELLER, 1), ("pmc", 2)])
def test_gauss_law_holds_up_to_the_reach_of_absorbed_particles(boundary, reach):
    """An absorbed particle of order 1 leaves its charge on the face's node, and its image on the next one."""
    grid, steps = Grid((19, 26)), 12
    parts = faces([boundary] * 2), *warm_plasma(grid), output(steps, "rho divE")
    first, last = run(deck(grid.setup(steps), *parts)).dumps()
    error = gauss_error(first, last, 1.602176634e-19 * density_for(0.2 / grid.dt))
    assert error[reach:-reach, reach:-reach].max() < 100 * steps * EPS


@pytest.mark.parametrize(
    ("low", "high", "solver", "overhang", "half_waves"),
    [("pmc", "neumann", "ckc", 0, 3), ("pmc", "pec", "yee", 0, 2.5), ("none", "none", "yee", 0.5, 3)],
)
def test_magnetic_walls_hold_their_cavity_modes(low, high, solver, overhang, half_waves):
    """Tangential E is even at a magnetic wall. A face without a condition is one, half a cell further out."""
    grid, steps = Grid((43,)), 100
    spacing, start = grid.spacing[0], grid.lo[0] - overhang * grid.spacing[0]
    k = np.pi * half_waves / (grid.length[0] + 2 * overhang * spacing)
    setup = solving(grid, steps, solver, cfl=0.9)
    mode = initial_field("E", [f"cos({k}*(z - ({start})))", 0, 0])
    end = run(deck(setup, faces(low, high), mode, output(steps, "Ex"))).last_dump()
    frequency = leapfrog_frequency(2 * C / spacing * np.sin(k * spacing / 2), setup["warpx.const_dt"])
    expected = (
        np.cos(k * (grid.centres()[0] - start)) * np.cos(k * spacing / 2) * np.cos(frequency * end.time)
    )
    assert np.abs(end.fields["E/x"] - expected).max() < 10 * steps * EPS


def test_the_default_is_a_layer_and_the_output_names_each_face():
    grid = Grid((8, 8, 8))
    setup = grid.setup(1) | {"boundary.field_lo": "pec pml pmc"}
    del setup["boundary.field_hi"]
    result = run(deck(setup, uniform_field("B", [0, 0, 1]), output(1, "Bz")))
    assert "To undo it, set rapidity.hold_uniform_fields = 0" in result.output
    with h5py.File(result.dump_paths()[-1]) as file:
        named = file["data/1/fields"].attrs["fieldBoundary"].astype(str).tolist()
    assert named == ["reflecting", "open", "open", "open", "reflecting", "open"]


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (faces(f"pec {SILVER_MUELLER}") | {"algo.maxwell_solver": "ckc"}, "needs algo.maxwell_solver = yee"),
        (faces("pml pml", f"pml {SILVER_MUELLER}"), "cannot be mixed with pml"),
        (faces("pml pml") | layers(8, 8, inside=True), "along x, the layers take 16 cells"),
        (faces("pml pml") | layers(0, 8), "warpx.pml_ncell"),
        (faces("pml pml") | layers(8, 0), "warpx.pml_delta"),
        (faces("pml pml") | layers(4, 4, inside=True) | damped_currents(1.5), "may be at most 1"),
        (
            faces("pml pml") | {"warpx.do_pml_dive_cleaning": 1},
            "implemented only for algo.maxwell_solver = psatd",
        ),
    ],
)
def test_bad_boundaries_are_refused(parts, message):
    assert message in refused(deck(Grid((16, 20)).setup(1), parts))
