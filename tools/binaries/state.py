"""A binary's parameters at the reference time, from which its waveform can be trusted."""

from dataclasses import dataclass

import numpy as np

from .eccentricity import measure
from .run import Array, Binary, InputError, sample


@dataclass(frozen=True)
class State:
    """The parameters in the deck's units. Arrays are indexed by the hole first; hole 0 is the heavier."""

    time: float
    masses: Array
    spins: Array  # dimensionless, S / m^2
    direction: Array  # from the second hole to the first
    angular_velocity: Array
    eccentricity: float  # NaN if the tracks are too short
    mean_anomaly: float

    @property
    def mass(self) -> float:
        return float(self.masses.sum())


def _eccentricity(binary: Binary, time: float, frequency: float) -> tuple[float, float]:
    try:
        fit = measure(binary)[0]
    except InputError:
        return np.nan, np.nan
    mass = float(binary.initial("adm_mass").sum())
    decay = min(1.0, fit.frequency / (mass * frequency)) ** (19 / 18) if frequency > 0 else 1.0
    return fit.eccentricity * decay, fit.mean_anomaly(time / mass)


def masses_and_spins(binary: Binary, times: Array) -> tuple[Array, Array]:
    """Returns [hole, time] arrays from the horizons or, if none were found, from the initial data."""
    masses, spins = (
        np.repeat(binary.initial(name)[:, None], len(times), axis=1) for name in ("adm_mass", "spin")
    )
    for hole in 0, 1:
        if horizon := binary.horizon(hole):
            masses[hole] = np.interp(times, horizon.time, horizon.mass)
            spins[hole] = sample(horizon.time, horizon.spin, times)
    return masses, spins / masses[..., None] ** 2


def state_at(binary: Binary, time: float) -> State:
    masses, spins = (each[:, 0] for each in masses_and_spins(binary, np.array([time])))
    orbit = binary.orbit()
    separation = sample(orbit.time, orbit.separation, time)
    rotation = sample(orbit.time, orbit.angular_velocity(), time)
    if np.linalg.norm(separation) < masses.sum():
        raise InputError(f"The holes have merged by t = {time:.4g} M. Give an earlier --start.")
    return State(
        time,
        masses,
        spins,
        separation / np.linalg.norm(separation),
        rotation,
        *_eccentricity(binary, time, float(np.linalg.norm(rotation))),
    )
