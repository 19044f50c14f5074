"""A binary's eccentricity from its punctures' tracks, and the momenta that lessen it.

The orbital frequency is fitted as a smooth inspiral times 1 + 2 e cos(anomaly). Unlike the separation, it
depends little on the gauge."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .run import Array, Binary, InputError

SETTLED = 100.0  # total masses; before this time the gauge's settling dominates the punctures' motion
FASTEST = 0.045  # the M Omega above which the orbit soon plunges
LEAST_PERIODS, MOST_PERIODS = 1.1, 3.0  # radial periods that the fit may cover
POWER = -8 / 3  # Omega^POWER falls linearly in time, to leading order


@dataclass(frozen=True)
class Fit:
    """The fitted orbit at t = 0, in units of the total mass. The relative oscillation of the frequency is
    cosine cos(phase) + sine sin(phase), where the radial phase starts from 0."""

    cosine: float
    sine: float
    frequency: float
    radial_frequency: float
    time: Array  # the times of the rows that were fitted
    phase: Array
    residual: float

    @property
    def eccentricity(self) -> float:
        return 0.5 * float(np.hypot(self.cosine, self.sine))

    def mean_anomaly(self, time: float) -> float:
        """Returns the mean anomaly, which is 0 at periastron, where the frequency is highest."""
        phase = np.interp(time, [0, *self.time], [0, *self.phase])
        return float((phase - np.arctan2(self.sine, self.cosine)) % (2 * np.pi))


def _radial_frequency(frequency: Array, precession: float) -> Array:
    """Returns the radial frequency. `precession` is 1 for a Schwarzschild geodesic, and 0 for Kepler."""
    return np.asarray(frequency * np.sqrt(np.maximum(1 - 6 * precession * frequency ** (2 / 3), 0.05)))


def _radial_phase(times: Array, frequency: Array, precession: float) -> Array:
    rate = _radial_frequency(frequency, precession)
    return np.concatenate([[0], np.cumsum(0.5 * (rate[1:] + rate[:-1]) * np.diff(times))])


def _fit_with(time: Array, frequency: Array, precession: float, degree: int) -> Fit:
    """Fits by linear least squares, iterated so that the radial phase follows the smooth inspiral."""
    since_start = np.concatenate([np.linspace(0, time[0], 32, endpoint=False), time])
    powers = np.vander(since_start / time[-1], degree + 1)
    fitted, values = slice(32, None), frequency**POWER
    smooth = np.polyval(np.polyfit(time, values, 1), since_start)
    for _ in range(4):
        smooth = np.maximum(smooth, 0.1 * values.min())
        mean = smooth ** (1 / POWER)
        phase = _radial_phase(since_start, mean, precession)
        size = POWER * smooth * (mean / mean[0]) ** (-19 / 18)  # radiation circularises the orbit
        basis = np.column_stack([powers, size * np.cos(phase), size * np.sin(phase)])[fitted]
        basis /= values[:, None]
        weights = np.linalg.lstsq(basis, np.ones(len(time)))[0]
        smooth = powers @ weights[:-2]
    residual = float(np.std(basis @ weights) / -POWER)
    radial = float(_radial_frequency(mean, precession)[0])
    return Fit(weights[-2], weights[-1], float(mean[0]), radial, time, phase[fitted], residual)


def _expected_precession(binary: Binary, frequency: float) -> float:
    """Returns the `precession` of the 3PN periastron advance, with the leading spin-orbit term."""
    masses, spins = binary.initial("adm_mass"), binary.initial("spin")
    orbital = np.cross(binary.initial("position"), binary.initial("momentum")).sum(axis=0)
    along = spins @ orbital / max(float(np.linalg.norm(orbital)), 1e-300) / masses**2
    shares, x = masses / masses.sum(), frequency ** (2 / 3)
    nu = shares.prod()
    spin_orbit = 2 * (4 * shares**2 + 3 * nu) @ along * np.sqrt(x)
    return float(1 - (spin_orbit + 14 * nu * x + (397 / 2 - 123 * np.pi**2 / 16) * nu * x**2) / 6)


def _best_fit(time: Array, frequency: Array, expected: float, degree: int) -> Fit:
    """Fits the periastron advance too. Gauge noise can mislead that fit, and with it the anomaly at t = 0, so
    the fitted advance replaces the expected one only if it leaves a far smaller residual."""
    lo, hi = 0.0, 1.3
    for _ in range(3):
        tried = np.linspace(lo, hi, 14)
        fits = [_fit_with(time, frequency, precession, degree) for precession in tried]
        best = int(np.argmin([fit.residual for fit in fits]))
        lo, hi = tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]
    plain = _fit_with(time, frequency, expected, degree)
    return fits[best] if 3 * fits[best].residual < plain.residual else plain


def measure(binary: Binary, start: float = SETTLED) -> tuple[Fit, float]:
    """Returns the fit, and the eccentricity's uncertainty: the change from one more polynomial term."""
    orbit, mass = binary.orbit(), float(binary.initial("adm_mass").sum())
    time, frequency = orbit.time / mass, mass * np.linalg.norm(orbit.angular_velocity(), axis=1)
    phase = _radial_phase(time, frequency, 0.85)
    periods = (phase - np.interp(start, time, phase)) / (2 * np.pi)
    is_plunging = np.maximum.accumulate((time >= start) & (frequency > FASTEST))
    chosen = (time >= start) & ~is_plunging & (periods <= MOST_PERIODS)
    covered = periods[chosen].max(initial=0)
    if covered < LEAST_PERIODS:
        cure = "Start from a wider separation." if is_plunging.any() else "Let the run go on."
        raise InputError(
            f"The tracks cover {covered:.2f} radial periods between t = {start * mass:g} M and "
            f"{'the plunge' if is_plunging.any() else 'their end'}, and the fit needs {LEAST_PERIODS}. {cure}"
        )
    expected = _expected_precession(binary, float(frequency[chosen].mean()))
    fit, other = (_best_fit(time[chosen], frequency[chosen], expected, degree) for degree in (2, 3))
    return fit, 0.5 * float(np.hypot(fit.cosine - other.cosine, fit.sine - other.sine))


def corrected_momentum(binary: Binary, fit: Fit) -> tuple[float, float]:
    """Returns the first hole's tangential and radial momenta for a less eccentric orbit. The response to each
    is that of a nearly circular Schwarzschild geodesic with the fitted frequencies."""
    masses, (first, second), momentum = (binary.initial(q) for q in ("adm_mass", "position", "momentum"))
    outwards = (first - second) / np.linalg.norm(first - second)
    radial = float(momentum[0] @ outwards)
    tangential = float(np.linalg.norm(momentum[0] - radial * outwards))
    r = fit.frequency ** (-2 / 3)
    steepness = 2 * (r - 3) / (r * (r - 2))  # -d ln(frequency) / dr, at a fixed angular momentum
    shift = 2 * (r - 3) * (fit.frequency / fit.radial_frequency) ** 2  # dr / d ln(angular momentum)
    mobility = (1 - 2 / r) * np.sqrt(1 - 3 / r) * masses.sum() / masses.prod()  # dr/dt over the momentum
    return (
        tangential * (1 - fit.cosine / (steepness * shift)),
        float(radial + fit.sine * fit.radial_frequency / (steepness * mobility)),
    )


def describe(binary: Binary, start: float) -> str:
    mass = binary.initial("adm_mass").sum()
    fit, uncertainty = measure(binary, start)
    tangential, radial = corrected_momentum(binary, fit)
    (first, second), momentum = binary.initial("position"), binary.initial("momentum")
    outwards = (first - second) / np.linalg.norm(first - second)
    along = momentum[0] - (momentum[0] @ outwards) * outwards
    change = tangential * along / np.linalg.norm(along) + radial * outwards - momentum[0]
    lines = [
        f"Eccentricity: {fit.eccentricity:.5f} +- {uncertainty:.5f} at t = 0",
        f"Fitted from t = {fit.time[0] * mass:.0f} to {fit.time[-1] * mass:.0f} M, which is "
        f"{np.ptp(fit.phase) / (2 * np.pi):.1f} radial periods",
        "For a rounder orbit, run again with",
        f"  binary.tangential_momentum = {tangential:.8g}",
        f"  binary.radial_momentum = {radial:.6g}",
        "or, in a deck with punctures.names,",
        *(
            f"  {name}.momentum = {' '.join(f'{part + 0.0:.8g}' for part in own + sign * change)}"
            for name, own, sign in zip(binary.names, momentum, (1, -1), strict=True)
        ),
    ]
    if uncertainty > 0.5 * fit.eccentricity:
        lines.append("The uncertainty is over half of the eccentricity, so these momenta may be no better.")
    return "\n".join(lines)


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser("tools/eccentricity", description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a run's folder, or its diags/")
    parser.add_argument(
        "--start",
        type=float,
        default=SETTLED,
        metavar="T",
        help="fit from this time on, in total masses (default: %(default)g)",
    )
    arguments = parser.parse_args(words)
    if not 0 < arguments.start < np.inf:
        parser.error("--start must be positive")
    try:
        print(describe(Binary.find(arguments.folder), arguments.start))
    except (InputError, OSError) as error:
        print(f"tools/eccentricity: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
