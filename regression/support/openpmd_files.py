"""Writes the openPMD files that a deck loads, and gives the keys that load them."""

import h5py
import numpy as np

from decks import CELL


def from_file(name, path, **keys):
    """A species that takes even its charge and mass from a file."""
    keys |= {"injection_style": "external_file", "injection_file": str(path)}
    return {"particles.species_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def series(path):
    file = h5py.File(path, "w")
    file.attrs.update(openPMD="1.1.0", basePath="/data/%T/", meshesPath="meshes/", particlesPath="bodies/")
    return file


def component(group, name, values, unit=1.0, count=None):
    if np.ndim(values):
        item = group.create_dataset(name, data=values, compression="gzip")
    else:
        item = group.create_group(name)
        item.attrs.update(value=values, shape=[count])
    item.attrs["unitSI"] = unit
    return item


def write_mesh(path, name, values, lines, labels, order="C", position=0.0):
    """`values` {component: array} and `lines` run over `labels`, and are stored in units of their own."""
    listing = slice(None, None, -1 if order == "F" else 1)
    spacing = np.array([line[1] - line[0] for line in lines])
    with series(path) as file:
        group = file.create_group("data/0/meshes")
        for part, array in values.items():
            component(group, name + part, array / 4, 4.0).attrs["position"] = [position] * len(labels)
        group[name].attrs.update(
            geometry="cartesian",
            dataOrder=order,
            axisLabels=np.array(list(labels[listing]), dtype="S1"),
            gridSpacing=spacing[listing] / CELL,
            gridGlobalOffset=([line[0] for line in lines] - position * spacing)[listing] / CELL,
            gridUnitSI=CELL,
        )


def profile(path, **keys):
    return {"profile": "read_from_file", "read_density_from_path": str(path)} | keys
