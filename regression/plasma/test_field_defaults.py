"""The safe defaults of the fields: beams, absorbed charge, boosts, windows and uniform fields."""

import numpy as np
import pytest

import lasers
from decks import (
    CELL,
    EPS,
    EPSILON0,
    FIELD_ENERGY,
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
    species,
    thermal,
    uniform_field,
    vector_field,
    warm_plasma,
)
from harness import refused, run
from restarts import assert_same, checkpoints, results
from solvers import COLLOCATED, GLOBAL, HYBRID, PSATD, boost, orders

SILVER_MUELLER = "absorbing_silver_mueller"
CKC = {"algo.maxwell_solver": "ckc"}
VAY = {"algo.current_deposition": "vay"}
DIRECT = {"algo.current_deposition": "direct"}
WITH_RHO = {"psatd.update_with_rho": 1}
GAUSS = "rho divE"


def window(velocity):
    return {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": velocity}


def excess(dump):
    return EPSILON0 * dump.fields["divE"] - dump.fields["rho"]


def place(grid, shares):
    return grid.vector(grid.lo + grid.length * shares)


def inner(values, margin):
    return values[tuple(slice(margin, n - margin) for n in values.shape)]


def field_energy(*parts, interval=10):
    return run(deck(*parts, FIELD_ENERGY, {"field.intervals": interval})).table("field")["total_lev0"]


# ---- A beam starts with its own field. ----


@pytest.mark.parametrize(
    ("cells", "parts", "u", "margin"),
    [
        ((30,), faces("pml"), [0, 0, 3], 0),
        ((19, 26), faces("pec pec"), [0, 0, 100], 0),
        ((19, 26), faces("pml pml") | CKC, [5, 1, 7], 0),
        ((19, 26), faces("pml pml") | window(1), [0, 0, 100], 0),
        ((19, 26), faces("pml pml") | window(1) | boost(1.02), [0, 0, 100], 0),
        ((19, 26), faces(f"pmc {SILVER_MUELLER}", f"none {SILVER_MUELLER}"), [0, 0, 1], 1),
        ((12, 10, 20), faces("pml periodic pml", "pec periodic pml"), [0, 0, 2], 0),
    ],
)
def test_a_beam_obeys_gauss_law_from_the_start(cells, parts, u, margin):
    grid, steps = Grid(cells), 4
    beam = species("beam", listed(place(grid, 0.45), u, 1e6))
    result = run(deck(grid.setup(steps, order=3, filtered=True), parts, beam, output(steps, GAUSS)), ranks=2)
    assert "To undo it, set beam.initialize_self_fields = 0" in result.output
    for dump in result.dumps():
        assert np.abs(inner(excess(dump), margin)).max() < 1000 * EPS * np.abs(dump.fields["rho"]).max()


def test_the_spectral_solver_gets_gauss_law_with_its_own_derivative():
    """A periodic domain has a uniform background."""
    grid = Grid((16, 24))
    beam = species("beam", listed(place(grid, 0.45), [0, 0, 10], 1e6))
    for dump in run(deck(grid.setup(4, order=2), PSATD, beam, output(4, GAUSS))).dumps():
        rho = dump.fields["rho"]
        assert np.abs(excess(dump) + rho.mean()).max() < 1e-12 * np.abs(rho).max()


@pytest.mark.parametrize(
    ("parts", "ahead"), [(faces("pml"), 0.5), (faces("pec") | window(1), 0), (faces("pml") | window(1), 0)]
)
def test_a_sheet_has_half_of_its_flux_on_each_side_or_all_behind_in_a_window(parts, ahead):
    grid, weight = Grid((40,)), 1e6
    sheet = species("beam", listed(place(grid, 0.3), [0, 0, 5], weight))
    field = run(deck(grid.setup(0), parts, sheet, output(1, "Ez"))).last_dump().fields["E/z"]
    assert field[[0, -1]] / (-Q_E * weight / EPSILON0) == pytest.approx([ahead - 1, ahead], abs=1e-12)


def test_a_charge_between_layers_has_coulombs_field():
    """The nearest images that are left lie two padded domains away."""
    grid = Grid((24, 20, 16))
    where = place(grid, 0.5)
    parts = faces("pml pml pml"), species("beam", listed(where, [0, 0, 0])), output(1, "Ex Ey Ez")
    field = vector_field(run(deck(grid.setup(0), *parts)).last_dump(), "E")
    offset = grid.centres() - where[:, None, None, None]
    distance = np.linalg.norm(offset, axis=0)
    coulomb = -Q_E / (4 * np.pi * EPSILON0) * offset / distance**3
    error = np.linalg.norm(field - coulomb, axis=0) / np.linalg.norm(coulomb, axis=0)
    assert error[(distance > 9 * CELL) & (distance < 15 * CELL)].max() < 0.04


def test_a_plasma_a_tracer_and_the_defaults_of_warpx_start_without_a_field():
    grid = Grid((19, 26))
    beam = listed(place(grid, 0.5), [0, 0, 1])
    for parts in (
        species("e", lattice([1, 1], 1e20), thermal(0.1)) | faces("pec pec") | {"e.zmax": grid.hi[1] / 2},
        species("e", beam, do_not_deposit=1),
        species("e", beam) | {"rapidity.defaults": "warpx"},
    ):
        result = run(deck(grid.setup(0), parts, output(1, "Ex Ez")))
        assert "initialize_self_fields" not in result.output
        assert not np.any(result.last_dump().fields["E/z"])


# ---- Absorbed charge takes its field along. ----


@pytest.mark.parametrize(
    ("cells", "order", "parts", "margin"),
    [
        ((43,), 4, faces("pml", "pec"), 0),
        ((19, 26), 1, faces("pml pml"), 0),
        ((19, 26), 2, faces("pec pml", "pec pec") | CKC, 0),
        ((19, 26), 3, faces("pml pec") | {f"electrons.reflection_model_{a}lo(E)": 0.5 for a in "xz"}, 0),
        ((19, 26), 3, faces(f"{SILVER_MUELLER} none"), 1),
        ((9, 10, 12), 3, faces("pml periodic pec", "pec periodic pml"), 0),
    ],
)
def test_gauss_law_holds_up_to_an_absorbing_face(cells, order, parts, margin):
    grid, steps = Grid(cells), 12
    setup = grid.setup(steps, order=order, filtered=True)
    result = run(deck(setup, parts, *warm_plasma(grid, spread=1), output(steps, GAUSS)), ranks=2)
    assert result.status()["absorbed"] > 0
    first, last = result.dumps()
    error = inner(excess(last) - excess(first), margin)
    assert np.abs(error).max() < 100 * steps * EPS * Q_E * density_for(0.2 / grid.dt)


@pytest.mark.parametrize(
    ("cells", "parts", "margin"),
    [
        ((40,), faces("pml", "damped"), 0),
        ((16, 24), faces("pml pml"), 0),
        ((16, 24), faces("pml pml") | orders(4) | {"warpx.pml_ncell": 2, "amr.max_grid_size": 8}, 0),
        ((16, 24), faces("pec pec"), 0),
        ((16, 24), faces("pml pec", "damped pml") | VAY, 0),
        ((16, 24), faces("pml pec") | VAY | COLLOCATED, 0),
        ((16, 24), faces("pml pec") | HYBRID, 0),
        ((16, 24), faces("pml pml") | {"algo.current_deposition": "esirkepov"}, 0),
        ((16, 24), faces("pml damped") | WITH_RHO, 0),
        ((16, 24), faces("periodic pml") | {"psatd.v_galilean": [0.4, 0, 0]}, 0),
        ((16, 24), faces("periodic pmc") | WITH_RHO, 2),
        ((24, 24), faces("pml pml") | WITH_RHO | {"warpx.do_pml_in_domain": 1, "warpx.pml_ncell": 4}, 5),
        ((35, 34), faces("pml pec") | {"amr.max_grid_size": 18}, 0),
        ((8, 8, 16), faces("periodic pec pml") | orders(8), 0),
    ],
)
def test_the_spectral_solver_keeps_gauss_law_up_to_an_absorbing_face(cells, parts, margin):
    """Its boxes leave a small error everywhere, which is far less than that of charge left at a face."""
    grid, steps = Grid(cells), 40
    density = density_for(0.2 / grid.dt)
    loading = lattice([2] * grid.dims, density)
    plasma = species("e", loading, thermal(0.5)), species("i", loading, thermal(0), kind="proton")
    setup = grid.setup(steps, order=3, filtered=True)
    result = run(deck(setup, PSATD, parts, *plasma, output(steps, GAUSS)), ranks=2)
    assert result.status()["absorbed"] > 0
    assert np.abs(inner(excess(result.last_dump()), margin)).max() < 0.02 * Q_E * density


IN_DOMAIN = {"warpx.do_pml_in_domain": 1, "warpx.pml_ncell": 8, "warpx.pml_delta": 8}


@pytest.mark.parametrize(
    "parts",
    [{}, IN_DOMAIN, PSATD, PSATD | VAY, PSATD | WITH_RHO, PSATD | IN_DOMAIN, PSATD | faces("damped damped")],
)
def test_charges_that_leave_through_a_layer_take_their_field_along(parts):
    """With the defaults of WarpX, the finite differences keep a third of the energy."""
    grid = Grid((32, 32))
    middle, u = place(grid, 0.5), np.array([0, 0, 2])
    pair = species("e", listed(middle, u)), species("p", listed(middle, -u), kind="positron")
    energy = field_energy(grid.setup(400, order=3, filtered=True), faces("pml pml"), parts, *pair)
    assert energy[-1] < 1e-3 * energy.max()


# ---- Solvers. ----


@pytest.mark.parametrize("deposit", ["direct", "esirkepov", "vay"])
def test_a_periodic_spectral_run_keeps_gauss_law(deposit):
    grid, steps = Grid((16, 24)), 40
    parts = PSATD | {"algo.current_deposition": deposit}, *warm_plasma(grid), output(steps, GAUSS)
    first, last = run(deck(grid.setup(steps, order=2, filtered=True), *parts)).dumps()
    error = np.abs(excess(last) - excess(first)).max()
    assert error < 100 * steps * EPS * Q_E * density_for(0.2 / grid.dt)


def streaming_plasma(*parts, width=1e-6):
    """Its cells are 2 um long in the boosted frame, and it streams for 180 / omega_p."""
    domain = {
        "stop_time": 4.5e-12,
        "geometry.dims": 2,
        "amr.n_cell": "16 32",
        "geometry.prob_lo": "0 0",
        "geometry.prob_hi": [16 * width, 1.6e-6],
        "algo.particle_shape": 3,
    }
    loading = lattice([2, 2], 5e23) | thermal(1e-4)
    plasma = species("e", loading), species("i", loading, kind="proton")
    return deck(
        domain, faces("periodic periodic"), boost(20), *plasma, FIELD_ENERGY, {"field.intervals": 10}, *parts
    )


def late_energy(text, *overrides):
    return run(text, "rapidity.health=warn", *overrides).table("field")["total_lev0"][-25:].max()


@pytest.mark.parametrize(
    ("schemes", "width", "keys"),
    [
        ({}, 1e-6, ["particles.use_fdtd_nci_corr=0"]),
        (CKC, 1e-6, ["particles.use_fdtd_nci_corr=0"]),
        (HYBRID, 2e-6, ["warpx.do_current_centering=1", "rapidity.match_nci_corr=0"]),
        (GLOBAL, 1e-6, ["psatd.use_default_v_galilean=0"]),
        (GLOBAL | VAY, 2e-6, ["interpolation.galerkin_scheme=1", "rapidity.match_nci_corr=0"]),
        (GLOBAL | VAY | COLLOCATED, 1e-6, ["particles.use_fdtd_nci_corr=0"]),
        (GLOBAL | {"warpx.do_dive_cleaning": 1}, 8e-6, ["psatd.current_correction=0"]),
    ],
)
def test_a_boosted_plasma_gets_a_remedy_for_the_cherenkov_instability(schemes, width, keys):
    """The instability returns if any part of the remedy is undone."""
    text = streaming_plasma(schemes, width=width)
    remedied = late_energy(text)
    for key in keys:
        assert remedied < 0.05 * late_energy(text, key), key


@pytest.mark.parametrize("schemes", [COLLOCATED, DIRECT, HYBRID | DIRECT | CKC])
def test_a_boosted_plasma_is_refused_where_it_is_certain_to_turn_unstable(schemes):
    end = {"stop_time": 1.1e-12 if schemes is COLLOCATED else 1.6e-12}
    text = streaming_plasma(schemes, end)
    assert "finite differences with direct deposition make a boosted plasma unstable" in refused(text)
    assert late_energy(text) > 100 * late_energy(streaming_plasma(end))
    assert "can only be slowed" in run(text, "--check", "stop_time=0.9e-12").output


def test_a_plasma_that_streams_in_the_lab_is_told_of_the_cherenkov_instability():
    grid = Grid((16, 16))
    loading = lattice([1, 1], density_for(0.2 / grid.dt))
    pair = (species(kind, loading, thermal(1e-3), kind=kind, uz_m=3) for kind in ("electron", "positron"))
    text, remedy = deck(grid.setup(600), *pair), "particles.use_fdtd_nci_corr=1"
    note = "electron streams along z with gamma = 3.16"
    assert note in run(text, "--check").output
    for keys in ([remedy], ["max_step=100"], ["electron.uz_m=1", "positron.uz_m=1"]):
        assert "Cherenkov instability" not in run(text, "--check", *keys).output


@pytest.mark.parametrize("key", ["warpx.do_dive_cleaning", "warpx.do_divb_cleaning"])
def test_cleaning_leaves_a_wave_without_divergence_alone_up_to_the_rear_of_a_window(key):
    grid, steps = Grid((8, 60)), 20
    rear_half = f"(z < {grid.lo[1] + 25 * grid.spacing[1]})"
    wave = initial_field(
        "E", [0, f"{rear_half}*sin({grid.phase([2 * np.pi / grid.length[0], 0.5 / CELL])})", 0]
    )
    text = deck(grid.setup(steps), faces("periodic pec"), window(1), wave, output(steps, "Ey Bx Bz"))
    plain, cleaned = (run(text, f"{key}={on}").last_dump().fields for on in (0, 1))
    for name, values in plain.items():
        assert np.abs(cleaned[name] - values).max() < 10 * steps * EPS * np.abs(values).max(), name


def test_a_boosted_antenna_keeps_gauss_law():
    grid, wavelength = Grid((16, 60)), 16 * CELL
    profile = lasers.gaussian(3 * CELL, 4 * wavelength / C, 3 * wavelength / C)
    antenna = lasers.laser(
        "pulse", list(place(grid, 0.9)), [0, 0, 1], [1, 0, 0], profile, wavelength=wavelength
    )
    at_its_peak = {"rapidity.health": "warn"}
    text = deck(
        grid.setup(10, order=2), faces("pec pec"), boost(1.5), antenna, at_its_peak, output(10, GAUSS)
    )
    kept, broken = (run(text, *more).last_dump() for more in ([], ["rapidity.exact_boosted_antennas=0"]))
    scale = np.abs(kept.fields["rho"]).max()
    assert np.abs(inner(excess(kept), 3)).max() < 1e-11 * scale
    assert np.abs(inner(excess(broken), 3)).max() > 1e-5 * scale


# ---- Slow windows. ----


def spike(width):
    """A point of Ey, which has every wavelength, in 24 x 24 cells that are 1 um long."""
    return (
        {
            "max_step": 9000,
            "geometry.dims": 2,
            "amr.n_cell": "24 24",
            "geometry.prob_lo": [-12 * width, -12e-6],
            "geometry.prob_hi": [12 * width, 12e-6],
        }
        | faces("periodic pml")
        | initial_field("E", [0, "(abs(x) < 4e-7)*(abs(z) < 4e-7)", 0])
    )


@pytest.mark.parametrize(
    ("width", "parts", "velocity"),
    [
        (1e-6, CKC, 0.02),
        (1e-6, CKC | {"warpx.cfl": 0.99}, -0.01),
        (1e-6, CKC | {"rapidity.continue_window_fields": 0}, 0.02),
        (4e-6, CKC, 0.1),
        (20e-6, {}, 0.03),
        (1e-6, PSATD | orders(4) | {"max_step": 3000}, 0.04),
    ],
)
def test_nothing_grows_under_a_slow_window(width, parts, velocity):
    energy = field_energy(spike(width), parts, window(velocity), {"rapidity.health": "warn"})
    early, middle, late = energy[1:].reshape(3, -1).max(axis=1)
    assert late < middle < early


def test_ckc_at_its_limit_is_refused_under_a_slow_window_that_cuts_the_fields_off():
    text = deck(spike(1e-6), CKC, window(0.07), {"warpx.cfl": 1})
    run(text, "--check")
    text += "rapidity.continue_window_fields = 0\n"
    assert "makes the fields grow exponentially. Use at most 0.98" in refused(text)
    run(text, "--check", "boundary.field_lo=pml pml", "boundary.field_hi=pml pml")


# ---- Uniform fields. ----


@pytest.mark.parametrize(
    "parts",
    [
        faces([SILVER_MUELLER] * 2),
        faces("pml pml") | window(0.7),
        faces("pml pml") | {"warpx.do_pml_in_domain": 1, "warpx.pml_ncell": 4, "warpx.grid_type": "hybrid"},
        faces("pml damped") | PSATD,
    ],
)
def test_uniform_fields_last_between_absorbing_faces(parts):
    grid, steps, electric, magnetic = Grid((12, 14)), 100, [1e8, -2e8, 3e8], [0.5, 1, -2]
    fields = uniform_field("E", electric) | uniform_field("B", magnetic)
    end = run(deck(grid.setup(steps), parts, fields, output(steps, "Ex Ey Ez Bx By Bz"))).last_dump()
    assert np.allclose(vector_field(end, "E").T, electric, rtol=100 * EPS, atol=0)
    assert np.allclose(vector_field(end, "B").T, magnetic, rtol=100 * EPS, atol=0)


def test_particles_feel_a_held_field_as_an_applied_one():
    grid, steps, magnetic = Grid((12, 14)), 30, [100, 2000, -300]
    beam = species("e", listed(place(grid, 0.5), [0.1, 0, 0.2]), do_not_deposit=1)
    common = grid.setup(steps, order=2), faces("pml pml"), beam, output(steps, "By")
    held, applied = (
        run(deck(*common, field)).last_dump().species["e"]["momentum/x"]
        for field in (uniform_field("B", magnetic), {"particles.B_external_particle": magnetic})
    )
    assert held == pytest.approx(applied, rel=100 * steps * EPS, abs=0)


def test_all_cures_together_change_no_bit_with_ranks_threads_or_a_restart(tmp_path):
    grid, steps = Grid((19, 26)), 24
    parts = (
        grid.setup(steps, order=3, filtered=True),
        faces("pml pml", "pec pml") | window(0.25) | uniform_field("B", [10, 20, 30]),
        *warm_plasma(grid, spread=1, per_cell=1),
        species("beam", listed(place(grid, 0.5), [0, 0, 5], 1e9)),
        output(steps),
    )
    unbroken = run(deck(*parts))
    text = deck(*parts, checkpoints(0), {"diag.dump_last_timestep": 0})
    run(text, "max_step=11", folder=tmp_path, ranks=3)
    run(text, "--resume", folder=tmp_path, ranks=2, threads=2)
    assert_same(results(tmp_path), results(unbroken.folder))


@pytest.mark.parametrize(
    ("parts", "line"),
    [
        (faces("pmc pml"), "a pmc wall goes on through the PML"),
        (faces("periodic damped") | PSATD, "the guard cells of a damped face continue the periodic axis"),
        ({"warpx.do_divb_cleaning": 1}, "the second half step of B reads the present G"),
        (
            faces("open open") | {"warpx.do_electrostatic": "labframe", "warpx.poisson_solver": "fft"},
            "free space",
        ),
    ],
)
def test_the_log_names_a_difference_from_warpx_only_where_it_acts(parts, line):
    setup = Grid((16, 16)).setup(1)
    assert f"unlike in WarpX, {line}" in run(deck(setup, parts), "--check").output
    assert "WarpX" not in run(deck(setup), "--check").output
