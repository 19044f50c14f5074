"""Results that several tests compare with."""

import numpy as np
from scipy.interpolate import BSpline

from decks import EPSILON0

# A statistical test should raise a false alarm once in a million seeds, and may make hundreds of comparisons.
SIGMAS = 6  # a normal deviate exceeds this with a chance of 2e-9
P_VALUE = 1e-8


def shape(order, distance):
    """The centred B-spline at a distance in cells."""
    spline = BSpline.basis_element(np.arange(order + 2) - (order + 1) / 2, extrapolate=False)
    return np.nan_to_num(spline(distance))


def leapfrog_frequency(frequency, dt):
    """The frequency that leapfrog gives to an oscillator."""
    return 2 / dt * np.arcsin(frequency * dt / 2)


def relative_error(values, expected):
    """The largest difference over the largest expected value."""
    return np.max(np.abs(values - expected)) / np.max(np.abs(expected))


def gauss_error(first, last, charge_density):
    """The change of epsilon0 div E - rho in each cell between two dumps, over a typical charge density.

    No Poisson solve precedes a run, so what is conserved is the residual that it starts with. Asserts that
    charge has moved, without which the result would prove nothing.
    """
    moved = last.fields["rho"] - first.fields["rho"]
    assert np.abs(moved).max() > 1e-4 * charge_density
    return np.abs(EPSILON0 * (last.fields["divE"] - first.fields["divE"]) - moved) / charge_density
