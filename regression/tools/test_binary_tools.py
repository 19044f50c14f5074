"""tools/eccentricity on orbits whose eccentricity is known, and the files of tools/waveform."""

import json
import re
import sys

import h5py
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from decks import deck
from harness import ROOT, run
from spacetimes import QUICK_SOLVE, RELATIVITY, report

sys.path.insert(0, str(ROOT / "tools"))
from binaries import eccentricity, export
from binaries.reference import align, read_reference
from binaries.run import Binary, read_columns
from plotting.__main__ import main as plot
from plotting.black_holes import find_readers
from plotting.layers import Choices

MASSES = np.array([2, 1]) / 3
NU = MASSES.prod()


def kepler(r, radial, angular):
    return (radial**2 + (angular / r) ** 2) / 2 - 1 / r


def post_newtonian(r, radial, angular):
    """The Hamiltonian of order 3PN in ADM coordinates, over the reduced mass (gr-qc/0105038)."""
    n, p = radial**2, radial**2 + (angular / r) ** 2
    first = (3 * NU - 1) * p**2 / 8 - ((3 + NU) * p + NU * n) / (2 * r) + 1 / (2 * r**2)
    second = (
        (1 - 5 * NU + 5 * NU**2) * p**3 / 16
        + ((5 - 20 * NU - 3 * NU**2) * p**2 - 2 * NU**2 * n * p - 3 * NU**2 * n**2) / (8 * r)
        + ((5 + 8 * NU) * p + 3 * NU * n) / (2 * r**2)
        - (1 + 3 * NU) / (4 * r**3)
    )
    third = (  # without the terms in the radial momentum beyond its square
        (-5 + 35 * NU - 70 * NU**2 + 35 * NU**3) * p**4 / 128
        + ((-7 + 42 * NU - 53 * NU**2 - 5 * NU**3) * p**3 + (2 - 3 * NU) * NU**2 * n * p**2) / (16 * r)
        + ((-27 + 136 * NU + 109 * NU**2) * p**2 + (17 + 30 * NU) * NU * n * p) / (16 * r**2)
        + (
            (-25 / 8 + (np.pi**2 / 64 - 335 / 48) * NU - 23 / 8 * NU**2) * p
            + (-85 / 16 - 3 * np.pi**2 / 64 - 7 / 4 * NU) * NU * n
        )
        / r**3
        + (1 / 8 + (109 / 12 - 21 / 32 * np.pi**2) * NU) / r**4
    )
    return kepler(r, radial, angular) + first + second + third


def write_table(path, columns):
    headings = " ".join(f"[{number}]{name}()" for number, name in enumerate(columns))
    np.savetxt(
        path, np.transpose(list(columns.values())), header=headings.replace("time()", "time(M)"), comments="#"
    )


def write_orbit(folder, hamiltonian, separation, tangential, radial, duration, scale=1.0):
    """A post-Newtonian orbit shrinks by the quadrupole formula. `scale` is the total mass."""

    def rates(_, state):
        r, _, radial, angular = state
        force, speed, frequency = (
            hamiltonian(*([r, radial, angular] + 1e-20j * np.eye(3)[i])).imag / 1e-20 for i in range(3)
        )
        return np.array(
            [speed, frequency, -force, -6.4 * NU * frequency ** (7 / 3) * (hamiltonian is post_newtonian)]
        )

    time = np.arange(0, duration, 2.0)
    start = [separation, 0, radial / NU, separation * tangential / NU]
    states = solve_ivp(rates, (0, duration), start, "DOP853", time, rtol=1e-10, atol=1e-12).y
    speed, frequency = np.transpose([rates(0, state)[:2] for state in states.T])
    place, velocity = (
        size * np.exp(1j * states[1]) for size in (scale * states[0], speed + 1j * frequency * states[0])
    )
    columns, holes = {"step": time / 2, "time": scale * time}, {}
    for name, share, mass in (
        ("b", -MASSES[0], MASSES[1]),
        ("a", MASSES[1], MASSES[0]),
    ):  # the lighter one first
        for kind, vector in ("", share * place), ("v", share * velocity):
            columns |= {
                f"{name}_{kind}{axis}": part
                for axis, part in zip("xyz", (vector.real, vector.imag, 0 * time), strict=True)
            }
        holes[name] = {
            "adm_mass": scale * mass,
            "position": [scale * share * separation, 0, 0],
            "momentum": list(np.sign(share) * scale * np.array([radial, tangential, 0])),
            "spin": [0, 0, (scale * mass) ** 2 * (0.3 if name == "a" else 0)],
        }
    (folder / "diags/reducedfiles").mkdir(parents=True, exist_ok=True)
    write_table(folder / "diags/reducedfiles/punctures.txt", columns)
    totals = {"adm_energy": scale, "adm_momentum": [0, 0, 0], "adm_angular_momentum": [0, 0, 1]}
    (folder / "diags/initial_data.json").write_text(json.dumps({"punctures": holes} | totals))
    return Binary.find(folder)


@pytest.mark.parametrize(("exact", "anomaly"), [(0.001, 0), (0.01, 2), (0.04, 4)])
def test_keplers_eccentricity_and_anomaly_are_found(tmp_path, exact, anomaly):
    r, angular = 15 / (1 + exact * np.cos(anomaly)), np.sqrt(15)
    binary = write_orbit(tmp_path, kepler, r, NU * angular / r, NU * exact * np.sin(anomaly) / angular, 1200)
    fit, uncertainty = eccentricity.measure(binary)
    assert fit.eccentricity == pytest.approx(exact, rel=0.03)
    assert abs(np.exp(1j * fit.mean_anomaly(0)) - np.exp(1j * anomaly)) < 0.15
    assert uncertainty < 0.05 * exact


@pytest.mark.parametrize(("factors", "scale"), [((1.005, 1), 1), ((0.995, 1), 1), ((1, 4), 2.5)])
def test_the_printed_momenta_make_an_inspiral_rounder(tmp_path, capsys, factors, scale):
    momenta, found = np.array([0.0757, -0.00043]) * factors, []
    for _ in range(3):
        write_orbit(tmp_path, post_newtonian, 12, *momenta, 1000, scale)
        assert eccentricity.main([str(tmp_path)]) == 0
        printed = capsys.readouterr().out
        found.append(float(re.search(r"Eccentricity: (\S+)", printed)[1]))
        momenta = np.array(re.findall(r"binary\.\w+ = (\S+)", printed), float) / scale
    assert found[0] > 0.005
    assert found[1] < 0.2 * found[0]
    assert found[2] < 5e-4
    own = np.array(re.search(r"b\.momentum = (.*)", printed)[1].split(), float)
    assert own == pytest.approx(-scale * np.array([momenta[1], momenta[0], 0]), rel=1e-5)


def test_a_bump_of_the_gauge_does_not_turn_the_anomaly(tmp_path):
    """Punctures show one of this size. A free fit of the periastron's advance follows it."""
    binary = write_orbit(tmp_path, post_newtonian, 10, 0.0856, -0.0005, 520)
    binary.report["punctures"]["a"]["spin"] = [0, 0, 0]
    clean = eccentricity.measure(binary)[0]
    path = binary.tables / "punctures.txt"
    columns = read_columns(path)
    bump = 1 + 0.003 * np.exp(-(((columns["time"] - 180) / 30) ** 2))
    write_table(path, {name: values * bump if "_v" in name else values for name, values in columns.items()})
    fit = eccentricity.measure(binary)[0]
    assert np.hypot(fit.cosine - clean.cosine, fit.sine - clean.sine) < 0.2 * 2 * clean.eccentricity


def test_a_binary_takes_those_momenta():
    keys = {"binary.separation": 12, "binary.tangential_momentum": 0.08, "binary.radial_momentum": -0.001}
    holes = report(run(deck(RELATIVITY, QUICK_SOLVE, keys, {"max_step": 0})))["punctures"]
    assert holes["a"]["momentum"] == [-0.001, 0.08, 0]
    assert holes["b"]["momentum"] == [0.001, -0.08, 0]


def test_short_tracks_and_wrong_folders_are_refused(tmp_path, capsys):
    for tool in eccentricity, export:
        assert tool.main([str(tmp_path)]) == 2
        assert "initial_data.json" in capsys.readouterr().err
    write_orbit(tmp_path, post_newtonian, 12, 0.0757, 0, 300)
    assert eccentricity.main([str(tmp_path)]) == 2
    assert "Let the run go on" in capsys.readouterr().err
    assert export.main([str(tmp_path)]) == 2
    assert "strain.txt" in capsys.readouterr().err


SCALE, PEAK = 2.0, 400.0


def chirp(mode, time):
    """In units of the total mass."""
    size = {2: 0.35, 1: 0.03, 0: 0.01}[abs(mode[1])] / np.cosh((time - PEAK) / 200) ** 2
    phase = 0.01 * time + 5e-5 * time**2
    return size * (np.exp(-1j * mode[1] * phase) if mode[1] else np.cos(phase) + 0j)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    write_orbit(folder, post_newtonian, 12, 0.0761, 0, 700, SCALE)
    time = np.arange(-30, 700, 0.5)
    columns = {"time": SCALE * time}
    for order in range(-2, 3):
        wave = SCALE * chirp((2, order), time)
        columns |= {f"re_l2_m{order}": wave.real, f"im_l2_m{order}": wave.imag}
    write_table(folder / "diags/reducedfiles/strain.txt", columns)
    assert export.main([str(folder), "-o", str(folder / "out"), "--name", "q2"]) == 0
    return folder


def test_the_lvc_file_is_scaled_to_the_total_mass_and_peaks_at_zero(exported):
    with h5py.File(exported / "out/q2.h5") as file:
        time = file["amp_l2_m2/X"][:]
        assert time[0] == pytest.approx(70 - PEAK, abs=1)
        for order in range(-2, 3):
            amplitude, phase = (file[f"{part}_l2_m{order}/Y"][:] for part in ("amp", "phase"))
            assert amplitude * np.exp(1j * phase) == pytest.approx(
                chirp((2, order), time - time[0] + 70), abs=1e-9
            )
            assert abs(np.diff(phase)).max() < 0.2
        labels = dict(file.attrs)
        frequency = file["Omega-vs-time/Y"][:]
        assert labels["Format"] == 2
        assert frequency[0] == pytest.approx(labels["Omega"])
        assert np.diff(frequency).min() > 0
        assert file["position1x-vs-time/X"][0] == pytest.approx(time[0])
        assert file["position1y-vs-time/Y"][0] == pytest.approx(4 * labels["nhaty"], rel=0.03)
        assert file["spin1z-vs-time/Y"][:] == pytest.approx(0.3)
    assert [labels[key] for key in ("mass1", "eta", "spin1z", "spin2z", "LNhatz")] == pytest.approx(
        [2 / 3, NU, 0.3, 0, 1]
    )
    assert labels["simulation-type"] == "aligned-spins"
    assert labels["Omega"] == pytest.approx(0.0217, rel=0.05)
    assert np.arctan2(labels["nhaty"], labels["nhatx"]) == pytest.approx(70 * 0.0217, rel=0.05)
    assert labels["f_lower_at_1MSUN"] == pytest.approx(
        2 * (0.01 + 1e-4 * 75) / (2 * np.pi * 4.92549e-6), rel=1e-3
    )
    assert 0.005 < labels["eccentricity"] < 0.03


@pytest.mark.parametrize("name", ["out/q2.h5", "out/rhOverM_Asymptotic_GeometricUnits.h5", ".", "shifted"])
def test_each_kind_of_reference_is_laid_over_the_strain(exported, name):
    time = np.arange(0, 700, 0.5)
    moved = SCALE * chirp((2, 2), time + 33) * np.exp(1j)
    np.savetxt(exported / "shifted", np.transpose([SCALE * time, moved.real, moved.imag]))
    wave = SCALE * chirp((2, 2), time)
    other = align(SCALE * time, wave, read_reference(exported / name, (2, 2), SCALE), SCALE)
    assert other.mismatch < 1e-5
    assert other.wave == pytest.approx(SCALE * chirp((2, 2), other.time / SCALE), abs=0.005)
    curves = find_readers(exported / "diags/reducedfiles")["strain"]([], Choices(reference=exported / name))
    assert curves[3].values.max() == pytest.approx(curves[1].values.max(), rel=0.002)


def test_the_plot_takes_a_reference(exported, capsys):
    words = [str(exported), "-o", str(exported / "strain.png"), "--dpi", "40", "--reference"]
    assert plot([*words, str(exported / "out/q2.h5"), "strain:2,1"]) == 0
    for reference, subject, message in (
        ("out/Horizons.h5", "strain", "lacks"),
        ("absent", "strain", "is not"),
        (".", "tracks", "beside"),
    ):
        assert plot([*words, str(exported / reference), subject]) == 2
        assert message in capsys.readouterr().err
