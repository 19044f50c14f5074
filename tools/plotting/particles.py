"""Densities, phase spaces and spectra. Particles are read in chunks, so a file may be larger than memory."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .dumps import Axis, Dump, axes_of
from .errors import PlotError, unknown
from .fields import Cuts, complete_cuts, coordinates_of, crop, describe_cuts, field_layer
from .layers import (
    Array,
    Choices,
    Coordinate,
    Layer,
    Quantity,
    Span,
    extremes,
    plain,
    position,
    union,
    widened,
)
from .units import ELECTRON_MASS, ELEMENTARY_CHARGE, LIGHT_SPEED

CHUNK = 1 << 20
NOT_VARIABLES = ("position", "positionOffset", "momentum", "weighting", "charge", "mass", "id")


class Species:
    def __init__(self, dump: Dump, name: str) -> None:
        records = dump.species[name]
        self.name, self.records = name, records
        self.sampled_share, self.is_filtered = dump.sampled_shares[name], name in dump.filtered
        self.count = max((record.shape[0] for record in records.values()), default=0)
        self.charge, self.mass = records["charge"].constant, records["mass"].constant
        positions = {axis: records.get(f"position/{axis}") for axis in "zyx"}
        self.axes = [axis for axis, found in positions.items() if found and not found.is_constant]
        if not self.count and not self.axes:  # WarpX writes all records of an empty species as constants
            self.axes = [axis for axis in _grid(dump) or positions if positions.get(axis)]
        self.missing_axes = sum(bool(found) for found in positions.values()) - len(self.axes)

    def variables(self) -> dict[str, Quantity]:
        found = [position(axis) for axis in reversed(self.axes)]
        momenta = [axis for axis in "xyz" if f"momentum/{axis}" in self.records]
        found += [Quantity(f"u{axis}", f"$p_{axis}/mc$") for axis in momenta]
        if len(momenta) == 3:
            found += [Quantity("energy", "kinetic energy", "eV"), Quantity("gamma", r"$\gamma$")]
        for name, record in self.records.items():
            if name.partition("/")[0] not in NOT_VARIABLES:
                found.append(Quantity(name, plain(name), record.unit))
        return {quantity.key: quantity for quantity in found}

    def read(self, key: str, part: slice) -> Array:
        if key in self.axes:
            return self.records[f"position/{key}"].read(part) + self.records[f"positionOffset/{key}"].read(
                part
            )
        mass = self.mass or ELECTRON_MASS  # a photon's u is p / (m_e c)
        if key in ("ux", "uy", "uz"):
            return self.records[f"momentum/{key[1]}"].read(part) / (mass * LIGHT_SPEED)
        if key in ("energy", "gamma"):
            squared: Array = sum(
                (self.read(f"u{axis}", part) ** 2 for axis in "yz"), self.read("ux", part) ** 2
            )
            gamma = np.sqrt(bool(self.mass) + squared)
            kinetic = squared / (gamma + 1) if self.mass else gamma
            return gamma if key == "gamma" else kinetic * mass * LIGHT_SPEED**2 / ELEMENTARY_CHARGE
        return self.records[key].read(part)

    def chunks(self, keys: list[str], choices: Choices) -> Iterator[tuple[list[Array], Array]]:
        """The variables and weights of those in all of the chosen ranges. A sample weighs as the whole."""
        variables = self.variables()
        for key in keys:
            if key not in variables:
                raise unknown(key, f"a variable that was written for {self.name}", variables)
        if "weighting" not in self.records:
            raise PlotError(f"{self.name} was written without weights: add w to its variables in the deck.")
        for first in range(0, self.count, CHUNK):
            part = slice(first, first + CHUNK)
            weights = self.records["weighting"].read(part) / self.sampled_share
            inside = np.ones(len(weights), dtype=bool)
            for key in choices.ranges.keys() & variables.keys():
                values, (lo, hi) = self.read(key, part), choices.ranges[key]
                inside &= (values >= lo) & (values <= hi)
            yield [self.read(key, part)[inside] for key in keys], weights[inside]


def _spans(group: list[Species], keys: list[str], choices: Choices) -> list[Span]:
    spans: list[Span | None] = [None] * len(keys)
    for species in group:
        for columns, _ in species.chunks(keys, choices):
            spans = [union(span, extremes(column)) for span, column in zip(spans, columns, strict=True)]
    return [widened(span) for span in spans]


def _grid(dump: Dump) -> dict[str, Axis]:
    meshes = [mesh for name, mesh in dump.fields.items() if not name.endswith("_raw")]
    return {axis.name: axis for axis in axes_of(meshes[0])} if meshes else {}


def _names(group: list[Species]) -> str:
    return plain(", ".join(species.name for species in group))


def _describe_sample(group: list[Species]) -> str:
    share = min(species.sampled_share for species in group)
    remarks = [f"scaled up from 1 in {1 / share:.4g}"] * (share < 1)
    remarks += ["filtered"] * any(species.is_filtered for species in group)
    return f" ({', '.join(remarks)})" if remarks else ""


def _histogram_axis(key: str, span: Span, grid: dict[str, Axis], bins: int, choices: Choices) -> Axis:
    """Along space, bins are whole cells if possible, or a lattice of particles would show as stripes."""
    lo, hi = span
    if key in grid and not choices.bins and hi - lo > 32 * grid[key].spacing:
        whole = grid[key].span
        span = whole if hi - lo > 0.2 * (whole[1] - whole[0]) else span
        cells = crop(grid[key], Choices({key: choices.narrow(key, span)}))[1]
        per_bin = max(round(cells.count / bins), 1)
        count = -(-cells.count // per_bin)
        return Axis(key, (cells.span[0], cells.span[0] + count * per_bin * cells.spacing), count)
    if key in choices.spans:
        return Axis(key, choices.spans[key], bins)
    margin = 0.03 * (hi - lo)
    least = {"energy": 0.0, "gamma": 1.0}.get(key, -np.inf)
    lo, hi = choices.narrow(key, (max(lo - margin, least), hi + margin))
    return Axis(key, (lo, hi) if lo < hi else widened((lo, lo)), bins)


def distribution_layer(dump: Dump, names: list[str], keys: list[str], choices: Choices) -> Layer:
    """The charge, or for neutral particles the number, per unit of one or two variables."""
    group = [Species(dump, name) for name in names]
    count = sum(species.count for species in group)
    bins = choices.bins or int(np.clip((0.5, 1.0)[len(keys) - 1] * count**0.5, 50, 120 * len(keys)))
    spans = _spans(group, keys, choices)
    axes = [
        _histogram_axis(key, span, _grid(dump), bins, choices) for key, span in zip(keys, spans, strict=True)
    ]
    charged = all(species.charge for species in group)
    sums = np.zeros([axis.count for axis in axes])
    for species in group:
        for columns, weights in species.chunks(keys, choices):
            found = np.histogramdd(columns, sums.shape, [axis.span for axis in axes], weights=weights)[0]
            sums += found * (abs(species.charge) if charged else 1)
    name = "charge" if charged else "particles"
    coordinates = tuple(Coordinate(group[0].variables()[axis.name], axis.span) for axis in axes)
    per_unit = " and ".join(found.quantity.label for found in coordinates if not found.quantity.unit)
    label = f"{name} per {per_unit}" if per_unit else name
    quantity = Quantity(name, label, "C" if charged else "", group[0].missing_axes)
    volume = np.prod([axis.spacing for axis in axes])
    note = _names(group) + (_describe_sample(group) if sums.any() else " (no particles)")
    return Layer(quantity, sums / volume, coordinates, _names(group), "distribution", note)


def _deposit(axes: list[Axis], columns: list[Array], weights: Array) -> Array:
    """Shares each weight linearly among the nearest cell centres; the outer cells keep what would spill."""
    shape = [axis.count for axis in axes]
    places = [(column - axis.span[0]) / axis.spacing for axis, column in zip(axes, columns, strict=True)]
    inside = np.all([(place >= 0) & (place <= n) for place, n in zip(places, shape, strict=True)], axis=0)
    centred = [place[inside] - 0.5 for place in places]
    sums = np.zeros(np.prod(shape))
    for corner in itertools.product((0, 1), repeat=len(axes)):
        cells = [np.floor(place).astype(int) + up for place, up in zip(centred, corner, strict=True)]
        shares = np.prod([1 - abs(place - cell) for place, cell in zip(centred, cells, strict=True)], axis=0)
        sums += np.bincount(
            np.ravel_multi_index(cells, shape, mode="clip"), weights[inside] * shares, sums.size
        )
    return sums.reshape(shape)


def _density_of_particles(
    group: list[Species], axes: list[Axis], cuts: Cuts, choices: Choices
) -> tuple[Array, list[Axis]]:
    kept = [crop(axis, choices)[1] for axis in axes if axis.name not in cuts]
    across = [axis for axis in axes if axis.name in cuts]
    not_space = Choices({key: span for key, span in choices.ranges.items() if key not in ("x", "y", "z")})
    sums = np.zeros([axis.count for axis in kept])
    for species in group:
        for columns, weights in species.chunks([axis.name for axis in kept + across], not_space):
            for axis, column in zip(across, columns[len(kept) :], strict=True):
                at = np.clip(cuts[axis.name], axis.span[0] + axis.spacing, axis.span[1] - axis.spacing)
                weights = weights * np.maximum(1 - abs(column - at) / axis.spacing, 0)
            sums += _deposit(kept, columns[: len(kept)], weights)
    return sums / np.prod([axis.spacing for axis in kept + across]), kept


def density_layer(dump: Dump, names: list[str], cuts: Cuts, choices: Choices) -> Layer:
    """From rho_SPECIES if that was written, since it counts even the particles that were not."""
    group = [Species(dump, name) for name in names]
    quantity = Quantity("density", f"$n$, {_names(group)}", "m⁻³")
    picks_particles = choices.ranges.keys() - {"x", "y", "z", "time"}
    if not picks_particles and all(s.charge and f"rho_{s.name}" in dump.fields for s in group):
        layers = [field_layer(dump, f"rho_{species.name}", cuts, choices) for species in group]
        values = np.sum([layer.values / s.charge for layer, s in zip(layers, group, strict=True)], axis=0)
        return replace(layers[0], quantity=quantity, values=values, name=quantity.label, style="density")
    axes = list(_grid(dump).values())
    if not axes:
        keys = group[0].axes or ["z"]
        bins = choices.bins or (256, 128, 48)[len(keys) - 1]
        axes = [Axis(key, span, bins) for key, span in zip(keys, _spans(group, keys, choices), strict=True)]
    cuts = complete_cuts(axes, cuts)
    values, kept = _density_of_particles(group, axes, cuts, choices)
    note = (describe_cuts(axes, cuts) + _describe_sample(group)).strip()
    return Layer(quantity, values, coordinates_of(kept), quantity.label, "density", note)
