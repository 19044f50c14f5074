"""A run in a boosted frame, transformed back, shows what a run in the lab does."""

import functools

import h5py
import numpy as np
import pytest

from decks import (
    AT_REST,
    FIELD_ENERGY,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    drifting,
    faces,
    lattice,
    listed,
    momenta,
    output,
    species,
    thermal,
)
from harness import refused, run
from lasers import gaussian, laser
from restarts import checkpoints
from solvers import COLLOCATED, LAB_FRAME, PSATD, boost, rigid, snapshots

WAVELENGTH, LENGTH, PLASMA_WAVELENGTH = 1e-6, 32e-6, 12e-6
DENSITY = density_for(2 * np.pi * C / PLASMA_WAVELENGTH)
TIME = 90e-6 / C
FIELDS = "Ex Ey Ez Bx By jz rho"
# Along z, by dimension. At gamma = 4, 1024 cells would leave two particles to a wavelength of the lab.
CELLS = {1: 2048, 2: 1024}


def stage(dims, cells):
    """A window at the speed of light, whose front starts at z = 0."""
    return {
        "geometry.dims": dims,
        "amr.n_cell": [24, cells][-dims:],
        "geometry.prob_lo": [-24e-6, -LENGTH][-dims:],
        "geometry.prob_hi": [24e-6, 0][-dims:],
        "algo.particle_shape": 3,
        "algo.particle_pusher": "vay",
        "algo.maxwell_solver": "ckc",
        "warpx.do_moving_window": 1,
        "warpx.moving_window_dir": "z",
        "warpx.moving_window_v": 1,
    } | faces(["periodic", "pml"][-dims:])


def wake(dims):
    plasma = (
        lattice([1, 2][-dims:], f"{DENSITY}*min(z/20e-6, 1)")
        | AT_REST
        | {"zmin": 0, "do_continuous_injection": 1}
    )
    pulse = gaussian(10e-6, 11e-15, 30e-15, 40e-6) | {"wavelength": WAVELENGTH}
    peak = 0.5 * M_E * C**2 * 2 * np.pi / (Q_E * WAVELENGTH)
    antenna = laser("pulse", [0, 0, -1e-7], [0, 0, 1], [0, 1, 0], pulse, e_max=peak)
    return stage(dims, CELLS[dims]), antenna, species("e", plasma), species("i", plasma, kind="proton")


def heights(path):
    with h5py.File(path) as file:
        (iteration,) = file["data"].values()
        record = iteration["fields/E"]
        return record.attrs["gridGlobalOffset"][0] + record.attrs["gridSpacing"][0] * (
            np.arange(len(record["z"])) + 0.5
        )


@functools.cache
def in_the_lab(dims):
    steps = round(TIME * C / (LENGTH / CELLS[dims]) / 0.999)
    result = run(
        deck(*wake(dims), {"max_step": steps, "warpx.const_dt": TIME / steps}, output(steps, FIELDS)),
        threads=2,
    )
    return heights(result.dump_paths()[-1]), result.last_dump()


GALILEAN = PSATD | COLLOCATED | {"psatd.use_default_v_galilean": 1, "amr.max_grid_size": CELLS[1]}


@pytest.mark.parametrize(
    ("dims", "gamma", "scheme"),
    [
        (1, 2, {}),
        (1, 4, GALILEAN),
        (2, 3, {"particles.use_fdtd_nci_corr": 1}),
        (2, 3, {"warpx.grid_type": "hybrid"}),
        (2, 3, PSATD | {"algo.current_deposition": "vay"}),
    ],
)
def test_a_back_transformed_wake_matches_the_lab(dims, gamma, scheme):
    output_keys = snapshots(2, TIME, fields_to_plot=FIELDS) | {"warpx.compute_max_step_from_btd": 1}
    result = run(deck(*wake(dims), boost(gamma), scheme, output_keys), ranks=2)
    z, found = heights(result.dump_paths("lab")[1]), result.last_dump("lab")
    lab_z, expected = in_the_lab(dims)
    assert found.time == pytest.approx(expected.time, rel=1e-9)
    inside = (lab_z > lab_z[0] + 2e-6) & (lab_z < lab_z[-1] - 1e-6)

    def error(name):
        ours = np.apply_along_axis(lambda line: np.interp(lab_z, z, line), 0, found.fields[name])
        return np.linalg.norm((ours - expected.fields[name])[inside]) / np.linalg.norm(
            expected.fields[name][inside]
        )

    errors = {name: error(name) for name in ("E/z", "E/y", "B/x", "j/z")}
    print(errors)
    assert errors["E/z"] < 0.02
    assert max(errors.values()) < 0.1

    def in_wake(dump):
        particles = dump.species["e"]
        across = np.clip((particles["position/z"] - lab_z[0] - 3e-6) / (LENGTH - 5e-6), 0, 1)
        weights = particles["weighting"] * np.sin(np.pi * across) ** 2
        return weights.sum(), weights @ momenta(particles)[:, 2] ** 2

    assert in_wake(found) == pytest.approx(in_wake(expected), rel=0.03)


PLACES = np.array([[1e-6, 0, -20e-6], [-2e-6, 0, -15e-6], [3e-6, 0, -11e-6]])
MOMENTA = np.array([[0.5, 0.1, 20], [-0.3, 0.2, 30], [0.1, -0.2, 25]])


def beam_in_snapshots(*parts, **keys):
    beam = species("beam", listed(PLACES, MOMENTA), do_not_deposit=1, **keys)
    last = snapshots(2, TIME, do_back_transformed_fields=0) | {"warpx.compute_max_step_from_btd": 1}
    return run(deck(stage(2, 512), boost(4), beam, last, *parts), ranks=2).last_dump("lab").species["beam"]


def test_a_coasting_beam_comes_back_where_the_lab_has_it():
    found = beam_in_snapshots(boost_adjust_transverse_positions=1)
    expected = PLACES + MOMENTA / np.sqrt(1 + np.sum(MOMENTA**2, axis=1))[:, None] * C * TIME
    np.testing.assert_allclose(
        [found["position/x"], found["position/z"]], expected.T[::2], rtol=0, atol=1e-15
    )
    np.testing.assert_allclose(momenta(found), MOMENTA, rtol=1e-11)


@pytest.mark.parametrize(("motion", "is_synchronised"), [("vzbar", True), ("vz", True), ("vz", False)])
def test_a_rigid_beam_feels_the_lab_s_field_from_its_plane_on(motion, is_synchronised):
    plane, field = 30e-6, 1e10
    found = beam_in_snapshots(
        rigid("beam", plane, motion),
        applied_field("E", [field, 0, 0]),
        {} if is_synchronised else {"lab.synchronize_lab_momenta": 0},
    )
    flight = (found["position/z"] - plane) / C
    kick = -Q_E * field * flight / (M_E * C)
    lag = 0 if is_synchronised else 0.5 * 0.999 * LENGTH / 512 * (4 + np.sqrt(15)) ** 2 / C
    np.testing.assert_allclose(momenta(found)[:, 0] - MOMENTA[:, 0], kick * (1 - lag / flight), rtol=0.02)
    drift = (MOMENTA[:, 0] + kick / 2) / MOMENTA[:, 2] * C * flight
    np.testing.assert_allclose(found["position/x"], PLACES[:, 0] + drift, rtol=0, atol=1e-7)


def test_a_constant_field_is_the_lab_s_or_by_warpx_s_default_the_frame_s():
    gamma, field, steps = 5, 1, 20
    probe = species("probe", listed([0, 0, -1e-6], [0, 0, 100]), do_not_deposit=1)
    text = deck(
        stage(1, 64),
        boost(gamma),
        probe,
        applied_field("B", [0, field, 0]),
        output(steps),
        {"max_step": steps},
    )
    safe, warpx = run(text), run(text, "rapidity.defaults=warpx")
    assert "set rapidity.constant_particle_fields_in_lab = 0" in safe.output
    for result, factor in ((safe, gamma), (warpx, 1)):
        first, last = result.dumps()
        u = momenta(first.species["probe"])[0, 2]
        force = Q_E * field / M_E * (factor * u / np.hypot(1, u) + np.sqrt(factor**2 - 1))
        assert momenta(last.species["probe"])[0, 0] == pytest.approx(force * last.time, rel=0.01)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_field_functions_are_those_of_the_lab(precision):
    """A plane wave keeps the canonical momentum, so its pulse leaves the kick of its integral over time."""
    grid, field = Grid((32,)), 1e8
    width = 5 * grid.dt  # the probe, at rest in the frame, sees it 3.7 times as long
    pulse = f"{field}*exp(-((t - z/clight - {5 * width})/{width})^2)"
    wave = {
        f"particles.{name}_ext_particle_init_style": f"parse_{name}_ext_particle_function" for name in "EB"
    }
    for name in ("Ex", "Ey", "Ez", "Bx", "By", "Bz"):
        formula = {"Ex": pulse, "By": f"{pulse}/clight"}.get(name, 0)
        wave[f"particles.{name}_external_particle_function(x,y,z,t)"] = f'"{formula}"'
    probe = species("probe", listed([0, 0, 0], [0, 0, 3**0.5]), do_not_deposit=1)
    text = deck(
        grid.setup(200), boost(2), probe, wave, output(200, "none"), {"rapidity.precision": precision}
    )
    kick = momenta(run(text).last_dump().species["probe"])[0, 0]
    assert kick == pytest.approx(-Q_E * field * np.sqrt(np.pi) * width / (M_E * C), rel=1e-4)


def test_a_drifting_plasma_keeps_its_density_and_its_edge():
    plasma = species(
        "e",
        lattice([4], 1e20),
        drifting([0, 0, 0.3]),
        zmin=50e-6,
        do_continuous_injection=1,
        do_not_deposit=1,
    )
    last = snapshots(2, TIME) | {"warpx.compute_max_step_from_btd": 1}
    found = run(deck(stage(1, 128), boost(3), plasma, last)).last_dump("lab").species["e"]
    z = np.sort(found["position/z"])
    spacing = np.diff(z).mean()
    assert z[0] - (50e-6 + 0.3 / np.hypot(1, 0.3) * C * TIME) == pytest.approx(spacing / 2, abs=spacing / 2)
    assert found["weighting"] / spacing == pytest.approx(1e20, rel=1e-9)
    assert momenta(found)[:, 2] == pytest.approx(0.3, rel=1e-9)


def test_the_filter_suppresses_the_numerical_cherenkov_instability():
    grid = Grid((32, 48))
    plasma = lattice([1, 1], 100 * density_for(0.2 / grid.dt)) | thermal(1e-5) | {"uz_m": 100}
    common = (
        grid.setup(600, 0.6 * grid.spacing[0] / C, order=3, filtered=True),
        FIELD_ENERGY,
        species("e", plasma),
        species("i", plasma, kind="proton"),
    )
    plain, filtered = (
        run(deck(*common, {"particles.use_fdtd_nci_corr": on})).table("field")["total_lev0"][-1]
        for on in (0, 1)
    )
    print(plain, filtered)
    assert filtered < 1e-4 * plain


def test_the_plasma_s_end_sets_the_number_of_steps():
    gamma, end = 5, 400e-6
    status = run(deck(stage(1, 64), boost(gamma), {"warpx.zmax_plasma_to_compute_max_step": end})).status()
    beta = np.sqrt(1 - gamma**-2)
    rear = C * status["time"] - LENGTH * gamma * (1 + beta)
    assert gamma * (rear + beta * C * status["time"]) == pytest.approx(
        end, abs=gamma * (1 + beta) * C * status["time"] / status["step"]
    )


def test_a_restart_may_not_reshape_a_snapshot_that_is_under_way(tmp_path):
    text = deck(stage(1, 64), boost(2), snapshots(2, TIME), checkpoints(0), {"max_step": 10})
    run(text, folder=tmp_path)
    assert (
        "lab.dt_snapshots_lab"
        in run(text, "--resume", "max_step=20", "lab.dt_snapshots_lab=1e-13", folder=tmp_path, code=2).output
    )


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"warpx.boost_direction": "x"}, "not implemented"),
        ({"warpx.gamma_boost": 0.5}, "warpx.gamma_boost"),
        ({"warpx.moving_window_v": 1.2}, "more slowly than c / beta"),
        ({"pulse.direction": [0, 0, -1]}, "must be 0 0 1 in a boosted frame"),
        ({"particles.rigid_injected_species": "bean"}, "'bean' is not among"),
        (snapshots(2, TIME) | {"warpx.end_moving_window_step": 5}, "never stops"),
        (snapshots(2, TIME, fields_to_plot="divE"), "divE cannot be back-transformed"),
        (snapshots(2, TIME, intervals="0:3"), "not both"),
        (snapshots(2, 1e10), "more steps than can be counted"),
        (LAB_FRAME | {"warpx.const_dt": 1e-15}, "an antenna needs a solver of Maxwell's equations"),
    ],
)
def test_what_cannot_be_boosted_is_refused(keys, complaint):
    assert complaint in refused(deck(*wake(1), boost(2), {"max_step": 1}, keys))
