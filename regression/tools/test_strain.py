"""The strain at infinity, from files of Psi4 that hold known waves on Schwarzschild's spacetime."""

import functools
import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from decks import deck
from harness import run
from spacetimes import RELATIVITY, radiated, strain, strain_errors

BINARY = deck(
    RELATIVITY,
    {"binary.separation": 6, "relativity.finest_spacing": 1 / 32, "relativity.outer_radius": 400},
    {"stop_time": 400, "waves.l_max": 4},
)
STEP, COUNT, MIDDLE = 0.4, 1000, 170
# The size, frequency and width of a packet in each multipole. That of m = 0 is real.
PACKETS = {(2, 2): (0.3, 0.2, 45), (2, 1): (0.03, 0.15, 50), (4, 4): (0.02, 0.6, 30), (2, 0): (0.02, 0.4, 20)}


def packet(mode, time):
    size, frequency, width = PACKETS[mode]
    wave = size * np.exp(-1j * frequency * time - ((time - MIDDLE) / width) ** 2)
    return wave if mode[1] else wave.real + 0j


def outgoing(degree, omega, radius):
    """r Psi4 over its limit, in a static observer's tetrad, for exp(-i omega t) and M = 1.

    Teukolsky's equation is integrated from imaginary infinity, along which an ingoing wave cannot grow."""
    angular = (degree - 1) * (degree + 2)

    def rates(height, state):
        r, slope = radius + 1j * height / omega, state[: len(omega)]
        delta, k = r * (r - 2), omega * r * r
        total = 1j * k / delta + 3 / r + slope
        potential = (k * k + 4j * (r - 1) * k) / delta - 8j * omega * r - angular
        bend = (2 * (r - 1) * total - potential) / delta - total**2 + 2j * omega / (r - 2) ** 2 + 3 / r**2
        return np.concatenate([bend, slope]) * np.tile(1j / omega, 2)

    far = radius + 200j / omega
    start = np.concatenate([-0.5j * angular / (omega * far**2), 0.5j * angular / (omega * far)])
    return np.exp(solve_ivp(rates, (200, 0), start, rtol=1e-7, atol=1e-10).y[len(omega) :, -1]) / (
        1 - 2 / radius
    )


@functools.cache
def psi4_of(mode, radius):
    areal = radius * (1 + 0.5 / radius) ** 2
    omega = -2 * np.pi * np.fft.fftfreq(2 * COUNT, STEP)
    spectrum = np.fft.fft(packet(mode, STEP * np.arange(2 * COUNT) - areal - 2 * np.log(areal / 2 - 1)))
    filled = (abs(spectrum) > 1e-7 * abs(spectrum).max()) & (abs(omega) > 0.01)
    spectrum[filled] *= -(omega[filled] ** 2) * outgoing(mode[0], omega[filled], areal) / areal
    return np.fft.ifft(spectrum * filled)[:COUNT]


def work_out(folder, radii, *keys, rows=slice(None), extra=None, degree=4, code=0):
    """`extra` gives a further part of Psi4 from the multipole, the radius and the times."""
    tables, time = folder / "diags/reducedfiles", STEP * np.arange(COUNT)
    tables.mkdir(parents=True, exist_ok=True)
    (folder / "diags/initial_data.json").write_text(json.dumps({"adm_energy": 1}))
    for radius in radii:
        for mode in ((n, m) for n in range(2, degree + 1) for m in range(-n, n + 1)):
            wave = psi4_of(mode, radius) if mode in PACKETS else 0 * time
            wave = wave + extra(mode, radius, time) if extra else wave
            path = tables / "mp_Psi4_l{}_m{}_r{:.2f}.asc".format(*mode, radius)
            np.savetxt(path, np.transpose([time, wave.real, wave.imag])[rows])
    spheres = f"waves.radii={' '.join(map(str, radii))}"
    return run(BINARY, "--postprocess", spheres, f"waves.l_max={degree}", *keys, folder=folder, code=code)


def error_of(result, mode):
    time, modes = strain(result)
    return np.linalg.norm(modes[mode] - packet(mode, time)) / np.linalg.norm(packet(mode, time))


@pytest.mark.parametrize(
    ("radii", "limit"), [((12, 16, 20), 0.01), ((40, 60), 0.001), ((20,), 0.02), ((100,), 0.001)]
)
def test_packets_come_back_within_their_estimated_errors(tmp_path, radii, limit):
    result = work_out(tmp_path, radii)
    estimates = strain_errors(result)
    for mode, (size, _, _) in PACKETS.items():
        estimate = estimates[mode]["radius_error"] + estimates[mode]["cutoff_error"]
        assert error_of(result, mode) < min(limit, estimate)
        assert estimate < 6 * limit
        assert estimates[mode]["peak"] == pytest.approx(size, rel=0.05)
    assert estimates[3, 3]["peak"] == 0

    energy = angular_momentum = 0
    for (_, order), (size, frequency, width) in PACKETS.items():
        norm = size**2 * width * np.sqrt(np.pi / 2) / (16 * np.pi) * (1 if order else 0.5)
        energy += norm * (frequency**2 + 1 / width**2)
        angular_momentum += norm * order * frequency
    totals = radiated(result)
    assert totals["energy"][-1] == pytest.approx(energy, rel=2 * limit)
    assert totals["Jz"][-1] == pytest.approx(angular_momentum, rel=2 * limit)
    assert sum(each["energy"] for each in estimates.values()) == pytest.approx(totals["energy"][-1], rel=1e-6)


def test_a_sphere_whose_cells_have_damped_the_waves_is_left_out(tmp_path):
    def damping(mode, radius, _):
        return -0.5 * psi4_of(mode, radius) if mode in PACKETS and radius == 200 else 0

    assert error_of(work_out(tmp_path, (40, 60, 200), extra=damping), (2, 2)) < 0.001


def test_the_fit_removes_an_error_that_falls_as_the_squared_radius(tmp_path):
    def gauge(mode, radius, _):
        return 10 / (radius + 1) ** 2 * psi4_of(mode, radius) if mode in PACKETS else 0

    alone = work_out(tmp_path / "alone", (20,), extra=gauge)
    fitted = work_out(tmp_path / "fitted", (12, 16, 20), extra=gauge)
    assert error_of(alone, (4, 4)) > 0.02
    assert error_of(fitted, (4, 4)) < 0.2 * error_of(alone, (4, 4))


@pytest.mark.parametrize("radii", [(12, 20), (60,)])
def test_static_fields_and_slow_drifts_give_no_false_multipoles(tmp_path, radii):
    """The truncated series in 1 / r made strains of order 1 from these."""

    def drift(mode, radius, time):
        return (
            1e-3 / radius**2 * (1 + 0.1 * np.sin(0.02 * time) ** 2)
            if mode[1] in (0, 1) and mode[0] > 2
            else 0
        )

    result = work_out(tmp_path, radii, extra=drift, degree=8)
    time, modes = strain(result)
    assert (
        max(abs(wave).max() for mode, wave in modes.items() if mode not in PACKETS) < 0.01 * PACKETS[2, 2][0]
    )
    totals = radiated(result)
    assert totals["energy"][time < 0][-1] < 1e-5 * totals["energy"][-1]


def test_a_run_that_ends_amid_its_waves_keeps_them_to_its_last_row(tmp_path):
    time, modes = strain(work_out(tmp_path, (40, 60), rows=slice(600)))
    assert time[-1] == pytest.approx(MIDDLE, abs=5)
    assert abs(modes[2, 2] - packet((2, 2), time)).max() < 0.02 * PACKETS[2, 2][0]


def test_a_change_of_the_time_step_does_no_harm(tmp_path):
    assert error_of(work_out(tmp_path, (40, 60), rows=np.r_[0:500:2, 500:COUNT]), (2, 2)) < 0.001


def test_too_high_a_cutoff_shows_in_the_estimate(tmp_path):
    result = work_out(tmp_path, (40, 60), "strain.cutoff_frequency=0.2", "strain.m0_cutoff_frequency=0.1")
    assert 0.05 < error_of(result, (2, 2)) < strain_errors(result)[2, 2]["cutoff_error"]
    assert error_of(result, (2, 0)) < 0.001


@pytest.mark.parametrize(
    ("keys", "cutoff"),
    [
        ((), "0.1"),
        (("binary.spin_a=0.3 0 0",), "0.0539949"),
        (("binary.tangential_momentum=0",), "0.0539949"),
    ],
)
def test_a_precessing_orbit_and_a_head_on_fall_have_slow_waves_with_m_0(tmp_path, keys, cutoff):
    work_out(tmp_path, (100,), *keys, degree=2)
    assert (
        f"cutoffs 0.0539949 and {cutoff}, from r = 100\n"
        in (tmp_path / "diags/reducedfiles/strain.txt").read_text()
    )


@pytest.mark.parametrize(("radii", "used"), [((5, 20, 40), "20 40"), ((40, 41), "41")])
def test_spheres_that_would_spoil_the_fit_are_left_out(tmp_path, radii, used):
    work_out(tmp_path, radii, degree=2)
    assert f"from r = {used}\n" in (tmp_path / "diags/reducedfiles/strain.txt").read_text()


def test_a_run_of_the_first_version_had_fine_cells_out_to_its_last_sphere(tmp_path):
    path = tmp_path / "diags/reducedfiles/strain.txt"
    work_out(tmp_path, (40, 300), "relativity.finest_spacing=1/48", degree=2)
    assert "from r = 40\n" in path.read_text()
    (tmp_path / "diags/status.json").write_text(json.dumps({"state": "finished", "lineage": "1"}))
    work_out(tmp_path, (40, 300), "relativity.finest_spacing=1/48", degree=2)
    assert "from r = 40 300\n" in path.read_text()


def test_missing_or_damaged_files_are_refused_and_nothing_moves(tmp_path):
    work_out(tmp_path, (100,), degree=2)
    arguments = "--postprocess", "waves.l_max=2"
    assert (
        "r50.00.asc is missing" in run(BINARY, *arguments, "waves.radii=50", folder=tmp_path, code=2).output
    )
    assert "waves.radii" in run(BINARY, "--postprocess", folder=tmp_path, code=2).output
    assert "do not rise" in work_out(tmp_path, (100,), degree=2, rows=np.r_[0:50, 40:90], code=2).output
    work_out(tmp_path, (60,), "strain.cutoff_frequency=-1", degree=2, code=2)
    (tmp_path / "diags/initial_data.json").unlink()
    assert "ADM energy" in run(BINARY, *arguments, "waves.radii=60", folder=tmp_path, code=2).output
    assert not list(tmp_path.rglob("earlier-*"))
    assert (tmp_path / "diags/reducedfiles/strain.txt").exists()


def test_files_that_begin_amid_the_waves_give_them_from_their_first_row(tmp_path):
    time, modes = strain(work_out(tmp_path, (40, 60), rows=slice(520, None)))
    clean = time > time[0] + 25  # by then the inner sphere's rows take part too
    assert abs(packet((2, 2), time[0])) > 0.5 * PACKETS[2, 2][0]
    assert abs(modes[2, 2] - packet((2, 2), time))[clean].max() < 0.02 * PACKETS[2, 2][0]


def test_rows_that_are_too_far_apart_are_noted(tmp_path):
    assert "too far for a merger's waves" in work_out(tmp_path, (100,), rows=slice(0, None, 16)).output


def test_the_deck_of_another_binary_is_refused(tmp_path):
    work_out(tmp_path, (100,), degree=2)
    report = {"adm_energy": 1, "punctures": {"a": {"position": [3, 0, 0]}, "b": {"position": [-3, 0, 0]}}}
    (tmp_path / "diags/initial_data.json").write_text(json.dumps(report))
    arguments = "--postprocess", "waves.l_max=2", "waves.radii=100"
    run(BINARY, *arguments, folder=tmp_path)
    output = run(BINARY, *arguments, "binary.mass_ratio=3", folder=tmp_path, code=2).output
    assert "Use the deck of this run" in output
