"""Parts of decks for beams, momentum distributions and species with several sources."""

import numpy as np

from decks import CELL, scattered, species, thermal

COUNT = 30000
CENTRE, RMS = CELL * np.array([1.0, -2.0, 3.0]), CELL * np.array([2.0, 3.0, 1.5])
CHARGE, U_MEAN, U_SPREAD = -1e-12, np.array([0, 0, 50]), np.array([1.0, 2.0, 0.5])


def per_axis(pattern, values):
    return {pattern.format(axis): value for axis, value in zip("xyz", values, strict=True)}


def source(name, *parts):
    return {f"{name}.{key}": value for part in parts for key, value in part.items()}


def juttner(theta, u=(0, 0, 0)):
    return {"momentum_distribution_type": "maxwell_juttner", "theta": theta} | per_axis("u{}_mean", u)


def beam(**keys):
    shape = per_axis("{}_m", CENTRE) | per_axis("{}_rms", RMS)
    motion = thermal(0) | per_axis("u{}_m", U_MEAN) | per_axis("u{}_th", U_SPREAD)
    return {"injection_style": "gaussian_beam", "npart": COUNT, "q_tot": CHARGE} | shape | motion | keys


def mixture(grid):
    """Every kind of random number, in one species."""
    middle = grid.vector(grid.lo + 0.5 * grid.length)
    return species(
        "e",
        scattered(1, 1e22),
        juttner(0.05),
        source("box", {"momentum_distribution_type": "uniform"}, per_axis("u{}_max", [0.1, 0.2, 0.3])),
        source("bunch", beam(npart=3000, q_tot=-1e-16), per_axis("{}_m", middle)),
        {"addRealAttributes": "start", "attribute.start(x,y,z,ux,uy,uz,t)": "z+uz"},
        injection_sources="box bunch",
        do_continuous_injection=1,
    )
