"""The format of the LIGO and Virgo Collaborations' numerical waveforms (arXiv:1703.01076)."""

import datetime
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np

from .run import Array, Binary, Mode, Strain, Wave, sample
from .state import State, masses_and_spins

SOLAR_MASS = 4.925490947641267e-6  # s
LEAST_SPIN = 1e-3  # a smaller spin component is taken as the horizon finder's error


def _amplitude_and_phase(mode: Mode, wave: Wave) -> tuple[Array, Array]:
    """A multipole with m = 0 passes through zero, so it gets a signed amplitude, which stays smooth."""
    phase = np.unwrap(np.angle(wave), period=np.pi if mode[1] == 0 else 2 * np.pi)
    return (wave * np.exp(-1j * phase)).real, phase


def _write_spline(file: h5py.File, name: str, time: Array, values: Array) -> None:
    """Writes a spline with every sample as a knot, so that nothing is lost to compression."""
    group = file.create_group(name)
    group["deg"], group["tol"] = 5, 0.0
    for part, data in ("X", time), ("Y", values), ("errors", np.zeros(1)):
        group.create_dataset(part, data=data)


def _kind(state: State, axis: Array) -> str:
    if abs(state.spins).max() < LEAST_SPIN:
        return "non-spinning"
    return "aligned-spins" if abs(np.cross(state.spins, axis)).max() < LEAST_SPIN else "precessing"


def _first_frequency(strain: Strain, orbital: float) -> float:
    """Returns the (2, 2) mode's frequency over its first 10 M, in cycles. It is capped just below twice the
    orbital frequency, since only then does LALSuite give the whole waveform."""
    early = strain.time <= max(strain.time[0] + 10, strain.time[2])
    phase = np.unwrap(np.angle(strain.modes[2, 2][early]))
    return float(min(abs(np.polyfit(strain.time[early], phase, 1)[0]), 1.999 * orbital) / (2 * np.pi))


def _rising_rows(frequency: Array) -> list[int]:
    """Selects rows in which the frequency rises clearly, since LALSuite inverts it by a spline."""
    factor = min(1.02, (frequency.max() / frequency[0]) ** (1 / 8))
    rows = [0]
    for row, value in enumerate(frequency):
        if value > factor * frequency[rows[-1]]:
            rows.append(row)
    return rows


def _write_dynamics(file: h5py.File, binary: Binary, state: State, peak: float) -> int:
    """Writes the orbit, masses and spins up to the merger, and returns the format's number. Format 1 lacks
    them, and LALSuite then needs a data file of its own."""
    orbit = binary.orbit()
    has_merged = np.maximum.accumulate(np.linalg.norm(orbit.separation, axis=1) < state.mass)
    times = np.concatenate(
        [[state.time], orbit.time[(orbit.time > state.time + 1e-3 * state.mass) & ~has_merged]]
    )
    rotation = sample(orbit.time, orbit.angular_velocity(), times) * state.mass
    frequency, time = np.linalg.norm(rotation, axis=1), times / state.mass - peak
    rows = _rising_rows(frequency)
    if len(rows) < 4:
        return 1
    _write_spline(file, "Omega-vs-time", time[rows], frequency[rows])
    masses, spins = masses_and_spins(binary, times)
    vectors = {"LNhat": rotation / frequency[:, None]}
    for hole in 0, 1:
        _write_spline(file, f"mass{hole + 1}-vs-time", time, masses[hole] / state.mass)
        vectors[f"spin{hole + 1}"] = spins[hole]
        vectors[f"position{hole + 1}"] = sample(orbit.time, orbit.positions[hole], times) / state.mass
    for name, vector in vectors.items():
        for axis, part in zip("xyz", vector.T, strict=True):
            _write_spline(file, f"{name}{axis}-vs-time", time, part)
    return 2


def write(path: Path, name: str, binary: Binary, strain: Strain, state: State) -> None:
    """Writes the LVC file. `strain` is in units of the total mass, and begins at the state's time."""
    time = strain.time - strain.peak_time()
    frequency = float(np.linalg.norm(state.angular_velocity))
    axis = state.angular_velocity / frequency
    direction = state.direction - (state.direction @ axis) * axis
    vectors = {
        "spin1": state.spins[0],
        "spin2": state.spins[1],
        "LNhat": axis,
        "nhat": direction / np.linalg.norm(direction),
    }
    texts = {
        "type": "NRinjection",
        "name": name,
        "alternative-names": "",
        "NR-group": "",
        "NR-code": "Rapidity",
        "modification-date": datetime.datetime.now(datetime.timezone.utc).date().isoformat(),
        "point-of-contact-email": "",
        "simulation-type": _kind(state, axis),
        "INSPIRE-bibtex-keys": "",
        "license": "",
        "NR-techniques": "Puncture-ID, Z4c, Psi4-integrated, Extrapolated-Waveform, Coordinate-Spin, "
        "Christodoulou-Mass",
        "files-in-error-series": "",
        "comparable-simulation": "",
        "object1": "BH",
        "object2": "BH",
    }
    with h5py.File(path, "w") as file:
        file.attrs.update(texts)
        file.attrs.update(
            {f"{key}{part}": vector[i] for key, vector in vectors.items() for i, part in enumerate("xyz")}
        )
        file.attrs.update(
            {
                "Format": _write_dynamics(file, binary, state, strain.peak_time()),
                "Lmax": max(strain.modes)[0],
                "production-run": 1,
                "mass1": state.masses[0] / state.mass,
                "mass2": state.masses[1] / state.mass,
                "eta": state.masses.prod() / state.mass**2,
                "f_lower_at_1MSUN": _first_frequency(strain, frequency * state.mass) / SOLAR_MASS,
                "Omega": frequency * state.mass,
                "eccentricity": state.eccentricity,
                "mean_anomaly": -1.0 if np.isnan(state.mean_anomaly) else state.mean_anomaly,
            }
        )
        file.create_group("auxiliary-info")
        file["NRtimes"] = time
        for mode, wave in strain.modes.items():
            for part, values in zip(("amp", "phase"), _amplitude_and_phase(mode, wave), strict=True):
                _write_spline(file, "{}_l{}_m{}".format(part, *mode), time, values)


def read_mode(file: h5py.File, mode: Mode) -> tuple[Array, Wave] | None:
    """Reads a multipole. Files may have few knots, so amplitude and phase are interpolated separately."""
    amplitude, phase = (file.get("{}_l{}_m{}".format(part, *mode)) for part in ("amp", "phase"))
    if amplitude is None or phase is None:
        return None
    first, last = phase["X"][0], phase["X"][-1]
    time = np.linspace(first, last, 2 + int(4 * (last - first)))
    size, angle = (_interpolate(part["X"][:], part["Y"][:], time) for part in (amplitude, phase))
    return time, size * np.exp(1j * angle)


def _interpolate(knots: Array, values: Array, time: Array) -> Array:
    """Interpolates by the cubic through the four nearest knots."""
    near = np.clip(np.searchsorted(knots, time) - 2, 0, len(knots) - 4) + np.arange(4)[:, None]
    result = np.zeros_like(time)
    for own in range(4):
        others = knots[np.delete(near, own, axis=0)]
        result += values[near[own]] * ((time - others) / (knots[near[own]] - others)).prod(axis=0)
    return result
