"""Decks of the transport mode, and readers of its output."""

import json

import numpy as np

from decks import Q_E, C
from harness import ROOT

EXAMPLES = ROOT / "inputs/transport"
REST_ENERGY = 0.51099895069  # MeV
KINDS = ("photon", "electron", "positron")


def prefixed(name, keys):
    return {f"{name}.{key}": value for key, value in keys.items()}


def beam(particle, energy, primaries, **keys):
    keys = {"particle": particle, "energy_MeV": energy, "position": [0, 0, -1e-3]} | keys
    return {"rapidity.mode": "transport", "transport.primaries": primaries} | prefixed("source", keys)


def volume(name, shape, **keys):
    return {"volumes.names": name} | prefixed(name, {"shape": shape} | keys)


def slab(material, thickness, width=0.1, name="target", **keys):
    corners = {"lo": [-width / 2, -width / 2, 0], "hi": [width / 2, width / 2, thickness]}
    return volume(name, "box", material=material, **corners, **keys)


def stack(materials, thicknesses, repeats, width=0.4, name="target", **keys):
    corners = {"lo": [-width / 2, -width / 2, 0], "hi": [width / 2, width / 2, repeats * np.sum(thicknesses)]}
    return volume(name, "layers", materials=materials, thicknesses=thicknesses, **corners, **keys)


def score(name, kind, **keys):
    return {"diagnostics.diags_names": name} | prefixed(name, {"diag_type": kind} | keys)


def escaping(name="out", volume="target", **keys):
    return score(name, "Escaping", volume=volume, **keys)


def spectrum(name, volume="target", **keys):
    return score(name, "Spectrum", volume=volume, **keys)


def report(run):
    return json.loads((run.folder / "diags/transport.json").read_text())


def table(run, name):
    path = run.folder / "diags/reducedfiles" / f"{name}.txt"
    headings = path.read_text().splitlines()[1].split()
    names = [heading.partition("]")[2].partition("(")[0] for heading in headings]
    return dict(zip(names, np.loadtxt(path, ndmin=2).T, strict=True))


def particles(run, kind, name="out"):
    """Rows of position, direction and momentum in MeV/c; the kinetic energy, the weight and the primary."""
    found = run.last_dump(name).species[kind]
    momentum = np.transpose([found[f"momentum/{axis}"] for axis in "xyz"]) * C / (1e6 * Q_E)
    size, mass = np.linalg.norm(momentum, axis=1), 0 if kind == "photon" else REST_ENERGY
    return {
        "position": np.transpose([found[f"position/{axis}"] for axis in "xyz"]),
        "direction": momentum / size[:, None],
        "momentum": momentum,
        "energy": size**2 / (np.hypot(size, mass) + mass),
        "weight": found["weighting"],
        "primary": found["primary"],
    }
