"""The parts of a deck for lasers, and files like lasy's."""

import h5py
import numpy as np

from decks import CELL, C
from harness import generator

WAVELENGTH = 16 * CELL
K = 2 * np.pi / WAVELENGTH
OMEGA = C * K
PERIOD = WAVELENGTH / C
PEAK = 1e11  # V/m


def laser(name, position, direction, polarization, *parts, **keys):
    """An antenna from parts and further keys, all without the prefix."""
    plane = {"position": position, "direction": direction, "polarization": polarization}
    keys = plane | {"wavelength": WAVELENGTH} | {k: v for part in parts for k, v in part.items()} | keys
    strength = {} if "a0" in keys else {"e_max": PEAK}
    return {"lasers.names": name} | {f"{name}.{key}": value for key, value in (strength | keys).items()}


def gaussian(waist, duration, t_peak, focal_distance=0.0):
    values = {"waist": waist, "duration": duration, "t_peak": t_peak, "focal_distance": focal_distance}
    return {"profile": "Gaussian"} | {f"profile_{key}": value for key, value in values.items()}


def parsed(function):
    return {"profile": "parse_field_function", "field_function(X,Y,t)": f'"{function}"'}


def lasy_file(path, envelope, *axes, **attributes):
    """Writes an envelope over the axes (t, y, x), or its modes over (t, r), and returns the laser's keys."""
    cylindrical = len(axes) == 2
    with h5py.File(path, "w") as file:
        file.attrs["meshesPath"] = np.bytes_("meshes/")
        mesh = file.create_dataset("data/0/meshes/laserEnvelope", data=envelope)
        standard = {
            "geometry": np.bytes_("thetaMode" if cylindrical else "cartesian"),
            "axisLabels": np.array(["t", "r"] if cylindrical else ["t", "y", "x"], dtype="S"),
            "dataOrder": np.bytes_("C"),
            "envelopeField": np.bytes_("electric_field"),
            "gridGlobalOffset": [axis[0] for axis in axes],
            "gridSpacing": [(axis[-1] - axis[0]) / (len(axis) - 1) for axis in axes],
            "position": np.zeros(len(axes)),
            "gridUnitSI": 1.0,
            "unitSI": 1.0,
            "angularFrequency": OMEGA,
        }
        mesh.attrs.update({key: value for key, value in (standard | attributes).items() if value is not None})
    return {"profile": "from_file", "lasy_file_name": f'"{path}"'}


def random_lasy_file(path, duration, radius, cylindrical):
    """An envelope in which a mistaken index shows. It lasts for `duration`, and reaches to `radius`."""
    t, across = np.linspace(-0.3, 0.7, 6) * duration, np.linspace(-radius, 0.8 * radius, 7)
    axes = (t, np.linspace(0, radius, 4)) if cylindrical else (t, across[:5], across)
    shape = [5] * cylindrical + [len(axis) for axis in axes]
    return lasy_file(path, PEAK * generator().normal(size=(*shape, 2)) @ [1, 1j], *axes)
