"""Linear theory of electrostatic waves, and fits. Units are the plasma frequency and a thermal speed."""

import numpy as np
from scipy.optimize import newton
from scipy.special import wofz

# (share, drift, spread) of each Maxwellian, the wavenumber, and a guess of the frequency.
LANDAU = ([(1, 0, 1)], 0.5, 1.4 - 0.15j)
TWO_STREAM = ([(0.5, np.pi / 2, 0.1), (0.5, -np.pi / 2, 0.1)], 0.5, 0.3j)
BUMP_ON_TAIL = ([(0.9, 0, 0.5**0.5), (0.1, 4, 0.5**0.5)], 0.21, 0.7 + 0.15j)


def complex_frequency(populations, k, guess):
    def permittivity(omega):
        total = 1
        for share, drift, spread in populations:
            zeta = (omega / k - drift) / (np.sqrt(2) * spread)
            total += share * (1 + 1j * np.sqrt(np.pi) * zeta * wofz(zeta)) / (k * spread) ** 2
        return total

    return newton(permittivity, guess)


def peaks(time, energy, start, end):
    """The times and heights of the maxima of a field's energy, from parabolas through its logarithm."""
    level = np.log(np.maximum(energy, 1e-300))
    before, here, after = level[:-2], level[1:-1], level[2:]
    found = (here > before) & (here > after) & (time[1:-1] > start) & (time[1:-1] < end)
    slope, bend = (after - before)[found] / 2, (after - 2 * here + before)[found]
    return time[1:-1][found] - (time[1] - time[0]) * slope / bend, here[found] - slope**2 / (2 * bend)


def damped_frequency(time, energy, start, end):
    """Of a standing wave, whose energy peaks twice in a period."""
    times, levels = peaks(time, energy, start, end)
    return np.pi / np.polyfit(np.arange(len(times)), times, 1)[0] + 0.5j * np.polyfit(times, levels, 1)[0]


def growth_rate(time, energy, start, end):
    chosen = (time > start) & (time < end)
    return np.polyfit(time[chosen], np.log(energy[chosen]), 1)[0] / 2
