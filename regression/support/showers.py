"""Decks of the transport mode, and readers of its output."""

import json

import numpy as np

from decks import Q_E, C, deck
from harness import ROOT, seeded

EXAMPLES = ROOT / "inputs/transport"
REST_ENERGY = 0.51099895069  # MeV
KINDS = ("photon", "electron", "positron")
MASSES = {
    "photon": 0,
    "electron": REST_ENERGY,
    "positron": REST_ENERGY,
    "proton": 938.27208943,
    "muon": 105.6583755,
    "antimuon": 105.6583755,
}


def prefixed(name, keys):
    return {f"{name}.{key}": value for key, value in keys.items()}


def beam(particle, energy, primaries, **keys):
    keys = {"particle": particle, "energy_MeV": energy, "position": [0, 0, -1e-3]} | keys
    general = {"rapidity.mode": "transport", "transport.primaries": primaries} | seeded("transport.seed")
    return general | prefixed("source", keys)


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
    size, mass = np.linalg.norm(momentum, axis=1), MASSES[kind]
    return {
        "position": np.transpose([found[f"position/{axis}"] for axis in "xyz"]),
        "direction": momentum / size[:, None],
        "momentum": momentum,
        "energy": size**2 / (np.hypot(size, mass) + mass),
        "weight": found["weighting"],
        "primary": found["primary"],
    }


def hits(run, name="det"):
    """Energies are in MeV."""
    found = run.last_dump(name).species["hits"]
    return {
        "position": np.transpose([found[f"position/{axis}"] for axis in "xyz"]),
        "energy": found["energy"] / (1e6 * Q_E),
        "time": found["time"],
        "primary": found["primary"].astype(int),
        "channel": found["channel"].astype(int),
    }


def busy_deck():
    """Every kind of volume, field and score."""
    voxels = {
        "materials": "water bone air",
        "n_cell": [3, 4, 5],
        "material_function(x,y,z)": "(x > 0) + (y > 0)",
    }
    return deck(
        beam("positron", 40, 200, energy_spread=0.2, sigma=[2e-3, 2e-3], divergence=[0.05, 0.05]),
        {"transport.batch_size": 40},
        stack("W liquid_argon", [1e-3, 2e-3], 2, width=0.05, magnetic_field=[0, 1, 0]),
        volume(
            "pipe",
            "tube",
            material="air",
            center=[0, 0, 0.02],
            radius=0.03,
            length=0.02,
            **{"Bx_function(x,y,z)": "20*z"},
        ),
        volume("ball", "sphere", material="Cu", parent="pipe", center=[0, 0, 0.02], radius=0.004),
        volume(
            "body",
            "voxels",
            lo=[-0.03, -0.03, 0.04],
            hi=[0.03, 0.03, 0.07],
            rotation_axis=[0, 1, 1],
            rotation_angle=0.1,
            **voxels,
        ),
        escaping(volume="body"),
        spectrum("energies"),
        score("det", "Hits", volumes="target ball"),
        score("pulses", "PulseHeight", volumes="body"),
        score("map", "Dose", lo=[-0.03, -0.03, 0], hi=[0.03, 0.03, 0.07], n_cell=[4, 3, 7]),
        score("chk", "Full", format="checkpoint", intervals=2),
    )


def everything(run):
    """Of that deck."""
    tables = {name: table(run, name) for name in ("target_layers", "energies", "pulses")}
    return tables | {
        "report": report(run),
        "map": run.last_dump("map").fields,
        "out": run.last_dump("out").species,
        "det": run.last_dump("det").species,
    }


def fano_cavities(material, energy, wall, gap, primaries):
    """Photons in an endless stack of one material at two densities, in layers of `wall` and `gap` kg/m^2.

    Both are gases, so that the density effect does not tell them apart."""
    materials = {"materials.names": "wall gas"}
    for name, density in ("wall", wall), ("gas", gap):
        materials |= prefixed(name, {"components": material, "mass_fractions": 1, "density": density})
    source = beam("photon", energy, primaries, position=[0, 0, 4000.5])
    return deck(source, materials, stack("wall gas", [1, 1], 4000, width=8000))


def fano_ratio(run, wall, gap):
    """The dose in the gas over that in the walls, which is 1 by Fano's theorem, and its error."""
    dense, thin = report(run)["volumes"]["target"]["layers"]
    return thin["MeV"] * wall / (dense["MeV"] * gap), thin["error"] / thin["MeV"]
