"""Slices across the levels of a refined mesh, with the parts that symmetries spare."""

import itertools
from dataclasses import replace

import numpy as np

from .dumps import Axis, Component, Dump, axes_of
from .errors import PlotError, unknown
from .layers import Array, Choices, Coordinate, Layer, Quantity, plain

PIXELS = 600
NEAR_ZONE = 10.0  # what is shown of a deep hierarchy, unless a range is chosen
FLIPS = {"mirror_x": "x", "mirror_y": "y", "mirror_z": "z", "half_turn": "xy"}


def _images(symmetries: list[str]) -> list[set[str]]:
    """The sets of axes that may be reversed together."""
    group: list[set[str]] = [set()]
    for name in symmetries:
        group += [member ^ set(FLIPS[name]) for member in group]
    return group


def _whole_domain(dump: Dump, name: str) -> dict[str, Axis]:
    spared = {FLIPS[symmetry][-1] for symmetry in dump.symmetries}
    return {
        a.name: Axis(a.name, (2 * a.span[0] - a.span[1], a.span[1]), 2 * a.count)
        if a.name in spared and a.count > 1
        else a
        for a in axes_of(dump.fields[name])
    }


def _paint(values: Array, box: Component, places: dict[str, Array], sign: int) -> None:
    """Each point takes the cell that holds it. A single layer stands for any place across it."""
    targets, cells = [], []
    for axis in axes_of(box):
        found = np.floor((places[axis.name] - axis.span[0]) / axis.spacing).astype(int) * (axis.count > 1)
        targets.append(np.flatnonzero((found >= 0) & (found < axis.count)))
        cells.append(found[targets[-1]])
    if all(map(len, cells)):
        block = box.read(*(slice(indices.min(), indices.max() + 1) for indices in cells))
        values[np.ix_(*targets)] = sign * block[np.ix_(*(indices - indices.min() for indices in cells))]


def _complete_cuts(domain: dict[str, Axis], cuts: dict[str, float]) -> dict[str, float]:
    for name, at in cuts.items():
        if name not in domain:
            raise unknown(name, "an axis of the grid", domain)
        if not domain[name].span[0] <= at < domain[name].span[1]:
            raise PlotError(
                f"{name} = {at:g} is outside what was written: "
                f"{domain[name].span[0]:g} to {domain[name].span[1]:g}."
            )
    cuts = {a.name: sum(a.span) / 2 for a in domain.values() if a.count == 1} | cuts
    if len(cuts) == len(domain):
        raise PlotError(
            f"A cut across every axis leaves nothing to draw: leave out one of {', '.join(cuts)}."
        )
    return cuts or {"z": sum(domain["z"].span) / 2}


def level_layer(dump: Dump, name: str, cuts: dict[str, float], choices: Choices) -> Layer:
    domain, boxes = _whole_domain(dump, name), dump.boxes[name]
    centre = {key: sum(axis.span) / 2 for key, axis in domain.items()}
    cuts = _complete_cuts(domain, cuts)
    reach = NEAR_ZONE if len(boxes) > 3 else np.inf
    spans = {
        key: choices.narrow(
            key, (max(axis.span[0], centre[key] - reach), min(axis.span[1], centre[key] + reach))
        )
        for key, axis in sorted(domain.items())
        if key not in cuts
    }
    edges = {key: np.linspace(*span, PIXELS + 1) for key, span in spans.items()}
    places = {
        key: np.array([cuts[key]]) if key in cuts else (edges[key][1:] + edges[key][:-1]) / 2
        for key in domain
    }
    values = np.full([len(points) for points in places.values()], np.nan)
    indices = name.partition("_")[2]
    for box, flips in itertools.product(boxes, _images(dump.symmetries)[::-1]):
        if not any(domain[key].count == 1 for key in flips) or all(
            abs(centre[key]) <= domain[key].spacing for key in flips if domain[key].count == 1
        ):
            mirrored = {
                key: 2 * centre[key] - points if key in flips else points for key, points in places.items()
            }
            _paint(values, box, mirrored, (-1) ** sum(index in flips for index in indices))
    quantity = Quantity(name, plain(name))
    coordinates = tuple(Coordinate(Quantity(key, f"${key}$", "M"), span) for key, span in spans.items())
    layer = Layer(quantity, values.T.squeeze(), coordinates, quantity.label, "field")
    return replace(
        layer, note=", ".join(f"${key}$ = {at:.4g} M" for key, at in cuts.items() if domain[key].count > 1)
    )
