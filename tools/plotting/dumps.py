"""Reading one openPMD file in HDF5, a part at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np

from .errors import PlotError
from .layers import Array, Span
from .units import unit_of


def _text(value: bytes | str) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


@dataclass(frozen=True)
class Component:
    """A dataset, or a constant that stands for one, and the record that it belongs to."""

    data: Any
    record: Any

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.data, h5py.Dataset)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(
            map(int, np.atleast_1d(self.data.attrs["shape"] if self.is_constant else self.data.shape))
        )

    @property
    def unit(self) -> str:
        return unit_of(self.record.attrs.get("unitDimension", [0] * 4))

    @property
    def constant(self) -> float:
        return float(self.data.attrs["value"] * self.data.attrs["unitSI"])

    def read(self, *part: slice) -> Array:
        """In SI units."""
        if self.is_constant:
            return np.broadcast_to(self.constant, self.shape)[part]
        return np.asarray(self.data[part] * self.data.attrs["unitSI"], dtype=float)


@dataclass(frozen=True)
class Axis:
    """Equal cells around the points of a mesh."""

    name: str
    span: Span
    count: int

    @property
    def spacing(self) -> float:
        return (self.span[1] - self.span[0]) / self.count


def axes_of(mesh: Component) -> list[Axis]:
    """In the order of its indices."""
    record = mesh.record.attrs
    spacings, offsets = (
        np.atleast_1d(record[name]) * record["gridUnitSI"] for name in ("gridSpacing", "gridGlobalOffset")
    )
    starts = offsets + (np.resize(mesh.data.attrs["position"], len(spacings)) - 0.5) * spacings
    return [
        Axis(_text(name), (float(start), float(start + count * spacing)), count)
        for name, start, spacing, count in zip(
            np.atleast_1d(record["axisLabels"]), starts, spacings, mesh.shape, strict=True
        )
    ]


def _components(group: Any) -> Iterator[tuple[str, str, Component]]:
    for name, record in group.items():
        if isinstance(record, h5py.Dataset) or "value" in record.attrs:
            yield name, "", Component(record, record)
        elif name != "particlePatches":
            for axis, data in record.items():
                yield name, axis, Component(data, record)


def _boxes(meshes: Any) -> dict[str, list[Component]]:
    """A relativity run's fields, such as shift_x, from the coarsest level to the finest."""
    boxes: dict[str, list[Component]] = {}
    for name, axis, found in sorted(_components(meshes), key=lambda each: -axes_of(each[2])[0].spacing):
        boxes.setdefault(f"{name.partition('_')[0]}_{axis}".rstrip("_"), []).append(found)
    return boxes


class Dump:
    """`fields` go by WarpX's names, such as Ez and rho, and each species' records by paths: position/x."""

    def __init__(self, file: Any) -> None:
        ((step, iteration),) = file["data"].items()
        self.step = int(step)
        self.time = float(iteration.attrs["time"] * iteration.attrs["timeUnitSI"])
        meshes = iteration.get(_text(file.attrs.get("meshesPath", "fields")), {})
        particles = iteration.get(_text(file.attrs.get("particlesPath", "particles")), {})
        symmetry = re.search(r"G = c = 1\. Symmetry: (.*)", _text(file.attrs.get("comment", "")))
        self.symmetries = symmetry[1].replace("none", "").split() if symmetry else []
        self.time_unit = "M" if symmetry else "s"
        self.boxes = _boxes(meshes) if symmetry else {}
        self.fields = {name: boxes[0] for name, boxes in self.boxes.items()} or {
            name[0] + axis + name[1:]: found for name, axis, found in _components(meshes)
        }
        self.species = {
            species: {f"{name}/{axis}".rstrip("/"): found for name, axis, found in _components(group)}
            for species, group in particles.items()
        }
        # Files of WarpX, and those of Rapidity 0.1.0, do not say whether they hold all particles.
        self.sampled_shares = {
            species: float(group.attrs.get("sampledShare", 1)) for species, group in particles.items()
        }
        self.filtered = {species for species, group in particles.items() if group.attrs.get("filtered", 0)}
        self.is_incomplete = bool(iteration.attrs.get("missingSlices", 0))


@contextmanager
def open_dump(path: Path) -> Iterator[Dump]:
    try:
        file = h5py.File(path, locking=False)
        dump = Dump(file)
    except (OSError, KeyError, ValueError) as error:
        raise PlotError(f"{path} is not a readable openPMD file: {error}") from None
    with file:
        yield dump
