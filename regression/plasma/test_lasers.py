"""Laser antennas against the exact pulse of the 1D scheme, Gaussian optics, and the linear wake."""

import numpy as np
import pytest

from decks import (
    AT_REST,
    CELL,
    EPSILON0,
    M_E,
    PARTICLE_ENERGY,
    Q_E,
    UNEVEN_CELLS,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    lattice,
    output,
    species,
    vector_field,
    warm_plasma,
)
from harness import refused, run
from lasers import OMEGA, PEAK, PERIOD, WAVELENGTH, K, gaussian, laser, lasy_file, parsed, random_lasy_file

# Of the peak: a few dozen roundings of a phase of up to 100 radians.
ROUND_OFF = 1e-12
X, Y, Z = np.eye(3)


def centred_grid(cells, spacing):
    grid = Grid(cells)
    grid.spacing = np.array(spacing, dtype=float)
    grid.length = grid.spacing * cells
    grid.lo, grid.hi = -grid.length / 2, grid.length / 2
    grid.cell_volume = grid.spacing.prod()
    grid.yee_limit = 1 / (C * np.linalg.norm(1 / grid.spacing))
    return grid


def large_patches(grid, steps, **options):
    return grid.setup(steps, **options) | {"rapidity.patch_size": 64}


def test_lasers_in_1d_radiate_their_profiles_exactly(tmp_path):
    """At c dt = dz, a linear shape in the middle of a cell emits its signal unchanged, half a step late."""
    grid, steps = centred_grid((512,), [CELL]), 200
    dt, tau, peak_time, delay = CELL / C, 0.8 * PERIOD, 6 * PERIOD, 1.3 * PERIOD
    times, across = np.linspace(-2.1, 3.2, 40) * PERIOD, np.array([-CELL, 3 * CELL])
    envelope = PEAK * np.exp((0.3j - 1) * (times / PERIOD) ** 2)
    from_file = lasy_file(
        tmp_path / "pulse.h5", envelope[:, None, None] * np.ones((2, 2)), times, across, across
    )

    def gaussian_signal(t):
        field = 0.02 * M_E * C * OMEGA / Q_E
        return field * np.exp(-(((t - peak_time) / tau) ** 2)) * np.cos(OMEGA * (t - peak_time) + 0.7)

    def parsed_signal(t):
        return PEAK * np.sin(t / PERIOD) ** 3

    def file_signal(t):
        clock = t - delay + times[0]
        return (np.interp(clock, times, envelope, left=0, right=0) * np.exp(-1j * OMEGA * clock)).real

    sources = [
        (gaussian_signal, 10.5, Z, X, gaussian(CELL, tau, peak_time, 9 * CELL) | {"a0": 0.02, "phi0": 0.7}),
        (parsed_signal, -20.5, -3 * Z, 3 * X - 4 * Y, parsed(f"{PEAK}*sin(t/{PERIOD})^3")),
        (file_signal, 0.5, Z, Y, from_file | {"delay": delay, "time_chunk_size": 3}),
    ]
    lasers = [laser(f"l{i}", z * CELL * Z, *rest) for i, (_, z, *rest) in enumerate(sources)]
    found = vector_field(run(deck(grid.setup(steps, dt), *lasers, output(steps))).last_dump(), "E")

    nodes, expected = np.arange(-256, 257), 0
    for signal, z, _, polarization, _ in sources:
        emission = steps - 0.5 - abs(nodes - z)
        on_nodes = (emission >= 0) * signal(emission * dt)
        expected += np.outer(polarization / np.linalg.norm(polarization), on_nodes[1:] + on_nodes[:-1]) / 2
    assert abs(found - expected).max() < ROUND_OFF * PEAK


def complex_field(grid, dump, component, order, wave_vector, points):
    """The part of E that goes as exp(-i k.r), at any points, less the shape's and the output's smoothing."""
    spectrum = np.fft.ifftn(dump.fields[f"E/{component}"].T)
    lines = [2 * np.pi * np.fft.fftfreq(n, d) for n, d in zip(grid.cells, grid.spacing, strict=True)]
    k = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    band = np.linalg.norm(k - wave_vector, axis=-1) < 0.6 * K
    k, along = k[band], np.array([axis == component for axis in grid.axes])
    half = k * grid.spacing / 2
    smoothing = np.prod(np.sinc(half / np.pi) ** (order + 1 - along) * np.cos(half * ~along), axis=1)
    return 2 * np.exp(-1j * (points - grid.lo - grid.spacing / 2) @ k.T) @ (spectrum[band] / smoothing)


def yee_wave(grid, dt, normal):
    """The wave number along `normal` on the grid, and the group velocity."""
    frequency, k = np.sin(OMEGA * dt / 2) / (C * dt), K
    for _ in range(30):
        k *= frequency / np.linalg.norm(np.sin(k * normal * grid.spacing / 2) / grid.spacing)
    slope = normal @ (np.sin(k * normal * grid.spacing) / grid.spacing) / (2 * frequency)
    return k, C * slope / np.cos(OMEGA * dt / 2)


@pytest.mark.parametrize(
    ("cells", "per_wavelength", "direction", "component", "sign"),
    [
        ((72, 320), (3, 10), (0, 1), "x", 1),
        ((72, 320), (3, 10), (0, -1), "y", -1),
        ((320, 72), (10, 3), (-1, 0), "z", 1),
        ((320, 256), (12, 10), (0.8, -0.6), "y", 1),
        ((256, 352), (10, 12), (-0.28, 0.96), "y", -1),
        ((28, 28, 224), (2.5, 2.5, 8), (0, 0, 1), "x", 1),
        ((40, 224, 40), (2.5, 8, 2.5), (0, -1, 0), "z", -1),
    ],
)
def test_gaussian_beam_has_its_amplitude_waist_and_gouy_phase(
    cells, per_wavelength, direction, component, sign
):
    """At the focus, or if that lies behind the antenna, twice as far from it as the antenna is."""
    grid, normal = (
        centred_grid(cells, WAVELENGTH / np.array(per_wavelength)),
        np.array(direction, dtype=float),
    )
    waist, tau, distance, order, dt = 2 * WAVELENGTH, 2 * PERIOD, 8 * WAVELENGTH, 3, 0.99 * grid.yee_limit
    k, speed = yee_wave(grid, dt, normal)
    steps = round((3 * tau + distance / speed) / dt)
    peak_time = (steps - 0.5) * dt - distance / speed
    origin = 0.3 * grid.spacing
    pulse = gaussian(waist, tau, peak_time, sign * distance)
    antenna = laser("l", grid.vector(origin), grid.vector(normal), np.eye(3)["xyz".index(component)], pulse)
    text = deck(
        large_patches(grid, steps, dt=dt, order=order), antenna, output(f"{steps}:{steps}", f"E{component}")
    )

    across = np.linalg.svd([normal])[2][1]
    offsets = np.linspace(-1, 1, 61) * (2.5 if sign > 0 else 3.8) * waist
    points = origin + distance * normal + offsets[:, None] * across
    found = complex_field(grid, run(text).last_dump(), component, order, k * normal, points)

    # Diffraction follows the curvature of the grid's dispersion surface, which is 1 / K in the limit.
    phases = k * normal * grid.spacing
    curvature = across**2 @ np.cos(phases) / (normal @ (np.sin(phases) / grid.spacing))
    diffraction = 1 + 2j * distance * (sign / K - curvature) / waist**2
    # A sheet's field on the grid is inversely proportional to the speed at which it carries energy away.
    amplitude = PEAK * C / (speed * np.cos(OMEGA * dt / 2))
    on_axis = amplitude * diffraction ** (-(grid.dims - 1) / 2) * np.exp(1j * distance * (OMEGA / speed - k))
    width = 2 * np.sqrt(np.average(offsets**2, weights=abs(found) ** 2))
    errors = (
        abs(found[30] / on_axis) - 1,
        np.angle(found[30] / on_axis),
        width / (waist * abs(diffraction)) - 1,
    )
    # Gaussian optics drops terms of order 2 / (k w0)^2 = 0.013. The formula of the other dimension would be
    # off by 0.08 in amplitude and 0.28 in phase, and the other sign of the focal distance by more.
    assert np.abs(errors).max() < 2 / (K * waist) ** 2


def sheet_field(grid, dump, component):
    """The field that the current of a sheet normal to z stands for."""
    return -dump.fields[f"j/{component}"].sum(axis=0) * grid.spacing[-1] / (2 * EPSILON0 * C)


@pytest.mark.parametrize(
    ("zeta", "beta", "phi2", "focus"), [(0.3, 0.2, -0.5, 0), (-0.4, 0, 0.6, 0.8), (0, 0.3, 0.2, -0.7)]
)
def test_chirps_are_those_of_the_spectrum_at_the_focus(zeta, beta, phi2, focus):
    """Each colour is a Gaussian beam, displaced by zeta and turned by beta times its detuning."""
    grid, waist, tau = centred_grid((96, 8), [CELL, CELL]), 12 * CELL, 6 * CELL / C
    zeta, beta, phi2 = zeta * waist * tau, beta * tau / (K * waist), phi2 * tau**2
    focus, peak_time = focus * K * waist**2 / 2, 2 * tau
    pulse = gaussian(waist, tau, peak_time, focus) | {"zeta": zeta, "beta": beta, "phi2": phi2}
    dumps = run(deck(grid.setup(36), laser("l", 0.5 * CELL * (X + Z), Z, Y, pulse), output(6, "jy"))).dumps()

    detuning, kx = np.linspace(-14, 14, 301)[:, None] / tau, np.linspace(-20, 20, 401) / waist
    dispersion = phi2 - 2 * K * beta**2 * focus  # WarpX's convention; see docs/lasers.md
    relative = kx - K * beta * detuning
    at_focus = np.exp(
        -((detuning * tau) ** 2 + (relative * waist) ** 2) / 4
        - 0.5j * dispersion * detuning**2
        + 1j * relative * zeta * detuning
    )
    spectrum = at_focus * np.exp(-0.5j * kx**2 * focus / K)
    spectrum *= PEAK / np.sqrt(1 + 2j * focus / (K * waist**2)) / spectrum.sum()
    nodes = (np.arange(-48, 49) - 0.5) * CELL
    for dump in dumps[1:]:
        carrier = np.exp(1j * (OMEGA + detuning) * (dump.time - grid.dt - peak_time))
        on_nodes = ((carrier * spectrum).sum(axis=0) @ np.exp(-1j * np.outer(kx, nodes))).real
        error = sheet_field(grid, dump, "y") - (on_nodes[1:] + on_nodes[:-1]) / 2
        assert abs(error[2:-2]).max() < ROUND_OFF * PEAK


def test_oblique_sheet_in_3d_carries_the_current_of_its_gaussian():
    grid, waist = Grid((56, 48, 40)), 5 * CELL
    normal, polarization = np.array([2, -1, 2]) / 3, np.array([1, 2, 0]) / np.sqrt(5)
    origin = grid.lo + 0.49 * grid.length
    antenna = laser("l", origin, normal, polarization, gaussian(waist, PERIOD, 0))
    text = deck(large_patches(grid, 1, order=3), antenna, output(1), {"algo.current_deposition": "direct"})
    current = vector_field(run(text).last_dump(), "j").reshape(3, -1) * grid.cell_volume
    total = -2 * EPSILON0 * C * PEAK * np.pi * waist**2
    assert abs(current.sum(axis=1) / total - polarization).max() < ROUND_OFF

    offsets = grid.centres().reshape(3, -1) - origin[:, None]
    spread = (offsets * current[0]) @ offsets.T / current[0].sum()
    # A cubic spline has a variance of 1/3 cell, and the output's mean of two nodes adds 1/4.
    smoothing = np.diag(grid.spacing**2 * (1 / 3 + np.array([0, 1, 1]) / 4))
    expected = waist**2 / 2 * (np.eye(3) - np.outer(normal, normal)) + smoothing
    # The particles have moved by at most 0.05 c dt / 2.
    assert abs(spread - expected).max() < (0.025 * C * grid.dt) ** 2


def field_after(dims, profile, steps=12, **options):
    """Of an antenna that is oblique where it can be, as is its polarisation."""
    grid = Grid(UNEVEN_CELLS[dims])
    direction = {1: Z, 2: X + 2 * Z, 3: X + Y + 2 * Z}[dims]
    polarization = {1: X + Y, 2: 2 * X + Y - Z, 3: X + Y - Z}[dims]
    antenna = laser("l", grid.vector(grid.lo + 0.43 * grid.length), direction, polarization, profile)
    return vector_field(
        run(deck(grid.setup(steps, order=2), antenna, output(steps)), **options).last_dump(), "E"
    )


WAIST, TAU, PEAK_TIME = 4 * CELL, 0.2 * PERIOD, 0.25 * PERIOD


@pytest.mark.parametrize(("dims", "chirp_axis"), [(2, "X"), (3, "(3*X + 4*Y)/5")])
def test_parsed_profile_equals_the_gaussian(dims, chirp_axis):
    beta = 0.5 * TAU / (K * WAIST)
    p, n_cross_p = (X + Y - Z) / np.sqrt(3), (Y - X) / np.sqrt(2)
    tilted = gaussian(WAIST, TAU, PEAK_TIME) | {"beta": beta, "stc_direction": 3 * p + 4 * n_cross_p}
    delay = f"(t - {PEAK_TIME})"
    exponent = f"(X^2 + Y^2)/{WAIST}^2 + (({delay} - {K * beta}*{chirp_axis})/{TAU})^2"
    function = f"{PEAK}*cos({OMEGA}*{delay})*exp(-({exponent}))"
    expected = field_after(dims, tilted)
    assert abs(expected).max() > 0.3 * PEAK
    assert abs(field_after(dims, parsed(function)) - expected).max() < ROUND_OFF * PEAK


@pytest.mark.parametrize(("dims", "cylindrical"), [(1, True), (2, False), (3, False), (3, True)])
def test_lasy_file_of_a_gaussian_equals_it(tmp_path, dims, cylindrical):
    points = 16  # to a duration or a waist
    t = np.arange(-2 * points, 3 * points) * TAU / points
    r = np.arange(0 if cylindrical else -4 * points, 4 * points) * WAIST / points
    axes = (t, r) if cylindrical else (t, r, r)
    scaled = np.meshgrid(t / TAU, *(r / WAIST for _ in axes[1:]), indexing="ij", sparse=True)
    envelope = PEAK * np.exp(-sum(coordinate**2 for coordinate in scaled) - 0.4j)
    profile = lasy_file(tmp_path / "pulse.h5", envelope[None] if cylindrical else envelope, *axes)
    expected = field_after(dims, gaussian(WAIST, TAU, PEAK_TIME) | {"phi0": 0.4})
    error = field_after(dims, profile | {"delay": PEAK_TIME + t[0]}) - expected
    # Linear interpolation errs by h^2 f'' / 8, which is 1 / (4 points^2) along each axis.
    assert abs(error).max() < len(axes) / (4 * points**2) * PEAK < 0.01 * abs(expected).max()


@pytest.mark.parametrize(("dims", "cylindrical"), [(2, False), (3, False), (2, True), (3, True)])
def test_lasy_file_is_interpolated_along_the_right_axes(tmp_path, dims, cylindrical):
    """An envelope that is linear in each coordinate has no error of interpolation."""
    t, y, x = np.linspace(-0.1, 0.5, 7), np.linspace(-1.1, 1.3, 4), np.linspace(-1.2, 1.05, 6)
    size, clock = 40 * CELL, f"(t/{PERIOD} - 0.1)"
    if cylindrical:
        r = np.linspace(0, 1.5, 5)
        modes = np.array([1 + r, 2 * r, -3 * r, 4 * r, 5 * r])[:, None, :]
        envelope, axes = modes * (1 + 2j * t[:, None]), (t * PERIOD, r * size)
        shape = "r = sqrt(x^2 + y^2); s = 1 + r + 2*x - 3*y + (4*(x^2 - y^2) + 10*x*y)/r"
    else:
        envelope = (1 + 2j * t[:, None, None]) * (1 - 3 * y[:, None]) * (1 + 2 * x)
        axes, shape = (t * PERIOD, y * size, x * size), "s = (1 - 3*y)*(1 + 2*x)"
    profile = lasy_file(tmp_path / "pulse.h5", envelope, *axes, unitSI=PEAK) | {"time_chunk_size": 2}
    oscillation = f"cos(2*pi*{clock}) + 2*{clock}*sin(2*pi*{clock})"
    expected = field_after(dims, parsed(f"x = X/{size}; y = Y/{size}; {shape}; {PEAK}*s*({oscillation})"))
    assert abs(expected).max() > 0.3 * PEAK
    assert abs(field_after(dims, profile) - expected).max() < ROUND_OFF * PEAK


def test_bounds_cut_the_antenna():
    grid = centred_grid((32, 8), [CELL, CELL])
    bounds = {"prob_lo": CELL * np.array([-5.2, -99]), "prob_hi": CELL * np.array([8.7, 99])}
    antenna = laser("l", 0.5 * CELL * Z, Z, Y, parsed(PEAK), bounds)
    found = sheet_field(grid, run(deck(grid.setup(1), antenna, output(1))).last_dump(), "y")
    pairs = (abs(np.arange(-16, 16) + 0.5 - 2) < 7).astype(float)  # from -4.5 to 8.5
    assert abs(found / PEAK - np.convolve(pairs, [0.25, 0.5, 0.25], "same")).max() < ROUND_OFF


def lasers_in_plasma(grid, folder):
    middle = grid.vector(grid.lo + 0.43 * grid.length)
    measured = random_lasy_file(folder / "pulse.h5", 10 * grid.dt, 8 * CELL, cylindrical=False)
    return (
        laser("a", middle, X + 2 * Z, 2 * X + Y - Z, gaussian(WAIST, TAU, PEAK_TIME, 9 * CELL)),
        laser("b", middle, -X, Z, measured),
        warm_plasma(grid)[0],
    )


@pytest.mark.cpu
@pytest.mark.parametrize("dims", [2, 3])
def test_same_bits_on_any_ranks_and_chunks_and_gauss_law_holds(tmp_path, dims):
    grid = Grid(UNEVEN_CELLS[dims])
    parts = grid.setup(12, order=3, filtered=True), *lasers_in_plasma(grid, tmp_path)
    text = deck(*parts, output(12, "Ex Ey Ez rho divE"), PARTICLE_ENERGY)
    alone = run(text)
    start, end = alone.dumps()
    shared = run(text, "b.time_chunk_size=2", ranks=3, threads=2).last_dump()
    assert all(np.array_equal(shared.fields[name], values) for name, values in end.fields.items())

    charge = end.fields["rho"] - start.fields["rho"]
    assert abs(EPSILON0 * end.fields["divE"] - charge).max() < ROUND_OFF * abs(charge).max()
    assert list(end.species) == ["electrons"]
    assert len(alone.table("kinetic")) == 6  # step, time, and two totals and means


@pytest.mark.cpu
def test_antenna_feels_no_field():
    grid = Grid(UNEVEN_CELLS[2])
    antenna = laser("l", grid.vector(grid.lo + 0.43 * grid.length), Z, X, gaussian(WAIST, TAU, PEAK_TIME))
    parts = grid.setup(10), antenna, species("none", injection_style="none"), output(10)
    plain, pushed = (run(deck(*parts, applied_field("E", [e, e, e]))).last_dump() for e in (0, 1e13))
    assert np.array_equal(vector_field(plain, "E"), vector_field(pushed, "E"))
    assert abs(vector_field(plain, "E")).max() > 0.3 * PEAK


@pytest.mark.parametrize(("dims", "velocity", "ranks"), [(1, -1, 1), (2, 1, 2)])
def test_antenna_that_a_window_reaches_emits_as_in_a_long_box(dims, velocity, ranks):
    """The pulse starts once the antenna is well inside, and has met no wall by the end."""
    steps, dt, across = 64, 0.5 * CELL / C, [12] * (dims - 1)
    ahead = velocity * 32.3 * CELL * Z
    pulse = parsed(f"{PEAK}*(t > {55.5 * dt})*cos({OMEGA}*t + X/{WAIST})")
    antenna = laser("l", ahead, Z, X + Y, pulse, do_continuous_injection=1)
    window = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": velocity}
    fields = []
    for length, motion in ((40, window), (104, {})):
        grid = centred_grid((*across, length), [CELL] * dims)
        grid.walls = True
        text = deck(grid.setup(steps, dt, order=2), motion, antenna, output(steps))
        fields.append(vector_field(run(text, ranks=ranks).last_dump(), "E"))
    moving, static = fields
    assert abs(moving).max() > 0.3 * PEAK
    assert abs(moving - (static[:, -40:] if velocity > 0 else static[:, :40])).max() < ROUND_OFF * PEAK


def test_linear_wake_has_its_amplitude_and_wavelength():
    """The potential obeys phi'' + kp^2 phi = kp^2 <a^2> / 2 in the frame of a weak pulse."""
    ratio, a0, per_wavelength = 15, 0.05, 40
    kp, dz = K / ratio, WAVELENGTH / per_wavelength
    length, plasma_wavelength = 2 / kp, 2 * np.pi / kp
    grid, steps = centred_grid((12 * ratio * per_wavelength,), [dz]), 6 * ratio * per_wavelength
    ramp = f"{density_for(C * kp)}*sin(pi/2*min(1, z/{plasma_wavelength / 2}))^2"
    electrons = species("electrons", lattice([2], ramp), AT_REST, zmin=0.0)
    antenna = laser("l", -4.5 * dz * Z, Z, X, gaussian(CELL, length / C, 3 * length / C), a0=a0)
    text = deck(
        large_patches(grid, steps, dt=0.999 * dz / C), antenna, electrons, output(f"{steps}:{steps}", "Ez")
    )
    z, field = grid.centres()[0], run(text).last_dump().fields["E/z"]
    behind = (z > plasma_wavelength) & (z < 4 * plasma_wavelength)
    z, field = z[behind], field[behind]

    rising = np.flatnonzero(field[:-1] * field[1:] < 0)
    zeros = z[rising] - field[rising] * dz / (field[rising + 1] - field[rising])
    group_velocity = np.sqrt(1 - ratio**-2)
    # The next terms are of order a0^2 and (k dz)^2 / ratio^2, which is 0.003 at most.
    assert 2 * np.diff(zeros).mean() == pytest.approx(plasma_wavelength * group_velocity, rel=0.003)
    expected = (
        M_E
        * C**2
        * kp
        / Q_E
        * a0**2
        / 4
        * np.sqrt(np.pi / 2)
        * kp
        * length
        * np.exp(-((kp * length) ** 2) / 8)
    )
    # The theory drops 1 / ratio^2 = 0.004, and the grid smooths the laser by about (k dz)^2 / 4 = 0.006.
    assert np.sqrt(2 * np.mean(field**2)) == pytest.approx(expected, rel=0.01)


def plain_deck(profile=None):
    grid = centred_grid((16, 16), [CELL, CELL])
    return deck(
        grid.setup(4), laser("l", 0.1 * CELL * Z, Z, X, profile or gaussian(WAIST, TAU, 0)), output(4)
    )


def assert_each_refused(cases):
    """One deck has a laser for each case, since a refusal lists every error."""
    grid = centred_grid((16, 16), [CELL, CELL])
    lasers = [laser(name, 0.1 * CELL * Z, Z, X, keys) for name, (keys, _) in cases.items()]
    lines = refused(deck(grid.setup(4), *lasers)).splitlines()
    for name, (_, complaint) in cases.items():
        assert any(f" {name}." in line and complaint in line for line in lines), (name, lines)


def test_bad_keys_are_refused():
    cases = {
        "twice": ({"a0": 1, "e_max": 1}, "a0: give either this or twice.e_max"),
        "aimless": ({"direction": 0 * Z}, "direction: gives no direction"),
        "askew": ({"direction": Y}, "direction: must lie in the plane of x and z"),
        "longitudinal": ({"polarization": X + Z}, "polarization: must be perpendicular"),
        "thin": ({"profile_waist": 0}, "profile_waist"),
        "blank": ({"profile": "parse_field_function"}, "field_function(X,Y,t)"),
        "inverted": ({"prob_lo": (1, 1), "prob_hi": (2, 0)}, "prob_hi: must be above"),
        "binary": ({"binary_file_name": "pulse"}, "not implemented: laser pulses from binary files"),
    }
    pulse = gaussian(WAIST, TAU, 0)
    assert_each_refused({name: (pulse | keys, complaint) for name, (keys, complaint) in cases.items()})


def test_profile_far_above_its_stated_peak_is_refused():
    assert "l.e_max: at t = 0 s" in refused(plain_deck(parsed(30 * PEAK)))


@pytest.mark.parametrize("override", ["l.e_max=0", "l.position=0 0 1"])
def test_laser_that_is_off_or_outside_emits_nothing(override):
    result = run(plain_deck(), override)
    assert not vector_field(result.last_dump(), "E").any()
    assert ("the antenna of l is not inside the domain" in result.output) == ("position" in override)


def test_field_that_outruns_light_between_the_samples_stops_the_run():
    spike = parsed(f"{100 * PEAK}*(abs(X - {1.5 * CELL}) < {0.1 * CELL})")
    assert "past the speed of light" in run(plain_deck(spike), code=1).output


def tiny_file(path, value=1j, **attributes):
    return lasy_file(path, np.full((2, 2, 2), value), *[[-CELL, CELL]] * 3, **attributes)


def test_unfit_files_are_refused(tmp_path):
    faults = {
        "real": ({"value": 1.0}, "does not hold complex numbers"),
        "potential": ({"envelopeField": np.bytes_("normalized_vector_potential")}, "the electric field"),
        "turned": ({"axisLabels": np.array(["x", "y", "t"], dtype="S")}, "its axes are not (t, y, x)"),
        "round": ({"geometry": np.bytes_("spherical")}, "neither cartesian nor thetaMode"),
        "bare": ({"gridSpacing": None}, "needs a gridSpacing"),
    }
    cases = {name: (tiny_file(tmp_path / name, **fault), text) for name, (fault, text) in faults.items()}
    for name, complaint in (("absent", "No such file"), ("deck", "not an HDF5 file")):
        cases[name] = {"profile": "from_file", "lasy_file_name": name}, complaint
    assert_each_refused(cases)


@pytest.mark.parametrize(
    ("value", "complaint"), [(np.nan * 1j, "not a number"), (30j * PEAK, "reaches 3e+12 V/m")]
)
def test_unfit_envelope_is_refused_before_the_first_step(tmp_path, value, complaint):
    assert complaint in refused(plain_deck(tiny_file(tmp_path / "pulse.h5", value) | {"delay": 1.0}))
