"""Opens a dump in yt with the names, axes and units that WarpX's plotfile would have.

    from as_plotfile import load
    ds = load("diags/diag/openpmd_000100.h5")   # in place of yt.load("diags/diag000100")

yt's own openPMD reader swaps the axes and finds no particles. This file needs only h5py and yt, so it can be
copied next to an analysis script. It reads the whole dump into memory.
"""

import os
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
import yt  # type: ignore[import-not-found, import-untyped, unused-ignore]

AXES = ("z", "xz", "xyz")  # of a run, by its dimensions; yt calls them x, y and z in turn
NOT_IN_PLOTFILES = ("position", "positionOffset", "charge", "mass", "particlePatches")


def _with_unit(component: Any, record: Any) -> tuple[Any, str]:
    powers = zip(("m", "kg", "s", "A"), record.attrs["unitDimension"], strict=False)
    unit = "*".join(f"{base}**{power:g}" for base, power in powers if power)
    named = {"m**1*kg**1*s**-3*A**-1": "V/m", "kg**1*s**-2*A**-1": "T"}
    return component[()], named.get(unit, unit)


def _components(group: Any) -> list[tuple[str, str, Any]]:
    """The record's name, the component's or "", and the dataset."""
    return [
        (name, axis, component)
        for name, record in group.items()
        for axis, component in ([("", record)] if isinstance(record, h5py.Dataset) else record.items())
    ]


def _particles(group: Any, axes: str) -> dict[str, tuple[Any, str]]:
    count = len(group["id"])
    found = {f"particle_position_{axis}": (np.full(count, 0.5), "m") for axis in "xyz"}
    for shown, axis in zip("xyz", axes, strict=False):
        found[f"particle_position_{shown}"] = group[f"position/{axis}"][()], "m"
    for name, axis, component in _components(group):
        if name not in NOT_IN_PLOTFILES:
            field = "particle_weight" if name == "weighting" else f"particle_{name}_{axis}".rstrip("_")
            found[field] = _with_unit(component, group[name])
    return found


def load(path: str | os.PathLike[str]) -> Any:
    with h5py.File(path) as file:
        (step,) = file["data"].values()
        data, mesh, shape = {}, {}, np.ones(3, dtype=int)
        for name, axis, component in _components(step["fields"]):
            if not name.endswith("_raw"):
                mesh = dict(step["fields"][name].attrs)
                values, unit = _with_unit(component, step["fields"][name])
                shape[: values.ndim] = values.shape[::-1]
                data["boxlib", name[0] + axis + name[1:]] = values.T.reshape(shape), unit
        if not data:
            raise ValueError(f"{path} has no field, and yt needs one for its grid.")
        dims = len(mesh["gridSpacing"])
        box = np.array([[0.0, 1.0]] * 3)
        box[:dims, 0] = mesh["gridGlobalOffset"][::-1]
        box[:dims, 1] = box[:dims, 0] + shape[:dims] * mesh["gridSpacing"][::-1]
        for species, group in step["particles"].items():
            if len(group["id"]) and all(f"position/{axis}" in group for axis in AXES[dims - 1]):
                data |= {
                    (species, name): column for name, column in _particles(group, AXES[dims - 1]).items()
                }
        periodic = [side == b"periodic" for side in step["fields"].attrs["fieldBoundary"][::-2]]
        time = float(step.attrs["time"])
    periodicity = (*periodic, False, False)[:3]
    dataset = yt.load_uniform_grid(
        data,
        shape,
        "m",
        box,
        sim_time=time,
        mass_unit="kg",
        time_unit="s",
        velocity_unit="m/s",
        magnetic_unit="T",
        periodicity=periodicity,
        unit_system="mks",
    )
    dataset.fluid_types += ("boxlib", "mesh")
    for kind, name in dataset.field_list:
        if kind == "boxlib":
            dataset.field_info.alias(("mesh", name), (kind, name))
            dataset.derived_field_list.append(("mesh", name))
    return dataset
