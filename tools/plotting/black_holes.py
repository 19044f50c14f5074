"""Tracks, horizons and waves, from the files that a relativity run has beside its tables."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from binaries.reference import align, read_reference, total_mass
from binaries.run import InputError

from .errors import PlotError, unknown
from .layers import Array, Choices, Coordinate, Layer, Quantity, extremes, plain, widened
from .tables import HEADING

Reader = Callable[[list[str], Choices], list[Layer]]
TIME = Quantity("time", "$t$", "M")
RETARDED = Quantity("time", "$t - r_*$", "M")
HORIZON_UNITS = {
    "mass": "M",
    "m_irreducible": "M",
    "area": "M²",
    "spin_x": "M²",
    "spin_y": "M²",
    "spin_z": "M²",
}


def _columns(path: Path, choices: Choices, time: int = 0) -> Array:
    """A run may be writing the last line."""
    lines = [line for line in path.read_text().split("\n")[:-1] if not line.startswith("#")]
    rows = np.loadtxt(lines, ndmin=2) if lines else np.empty((0, 2))
    lo, hi = choices.ranges.get("time", (-np.inf, np.inf))
    rows = rows[(rows[:, time] >= lo) & (rows[:, time] <= hi)]
    if not len(rows):
        raise PlotError(f"{path} has no rows in the range of times.")
    return rows.T


def _headings(path: Path) -> dict[str, str]:
    with path.open() as file:
        return dict(HEADING.findall(file.readline() + file.readline()))


def _curve(quantity: Quantity, name: str, across: Quantity, points: Array, values: Array, note: str) -> Layer:
    return Layer(
        quantity, values, (Coordinate(across, widened(extremes(points))),), name, "history", note, points
    )


def _multipole(keys: list[str]) -> str:
    if keys and not re.fullmatch(r"\d+,-?\d+", ",".join(keys)):
        raise PlotError(f"A multipole is written l,m, as in strain:2,2, and not '{','.join(keys)}'.")
    degree, order = keys or ["2", "2"]
    return f"l{degree}_m{order}"


def _tracks(path: Path, keys: list[str], choices: Choices) -> list[Layer]:
    """In the plane in which they move the most, unless two axes are named."""
    columns = dict(zip(_headings(path), _columns(path, choices, time=1), strict=True))
    holes = [name[:-2] for name in columns if name.endswith("_x")]
    moves = {axis: np.ptp([columns[f"{hole}_{axis}"] for hole in holes]) for axis in "xyz"}
    keys = keys or sorted(sorted(moves, key=lambda axis: -moves[axis])[:2])
    if len(keys) != 2 or not set(keys) <= moves.keys():
        raise PlotError("Tracks are drawn along two of x, y and z, as in tracks:x,z.")
    across, up = (Quantity(axis, f"${axis}$", "M") for axis in keys)
    return [
        _curve(
            up, plain(hole), across, columns[f"{hole}_{across.key}"], columns[f"{hole}_{up.key}"], "punctures"
        )
        for hole in holes
    ]


def _horizons(paths: list[Path], keys: list[str], choices: Choices) -> list[Layer]:
    names = [name.replace(" ", "_") for name in re.findall(r"# column +\d+ = (.*)", paths[0].read_text())]
    keys, layers = keys or ["mass", "dimensionless_spin"], []
    for key in keys:
        if key not in names:
            raise unknown(key, "a column of the horizons", names[2:])
        words = plain(key).replace("dimensionless_", "dimensionless ")
        quantity = Quantity(
            key, words, HORIZON_UNITS.get(key, "M" if re.search("radius|centroid", key) else "")
        )
        for path in paths:
            columns = _columns(path, choices, time=1)
            label = {"1": "first", "2": "second", "3": "common"}[path.stem[-1]] + f", {words}" * (
                len(keys) > 1
            )
            layers.append(_curve(quantity, label, TIME, columns[1], columns[names.index(key)], "horizons"))
    return layers


def _constraints(path: Path, keys: list[str], choices: Choices) -> list[Layer]:
    """They share one axis, in powers of 1 / M. Some start at round-off, which would squeeze the rest."""
    units, columns = _headings(path), _columns(path, choices, time=1)
    layers = []
    for key in keys or ["H", "M", "Z", "Theta"]:
        if key not in units:
            raise unknown(key, "a column of constraints", list(units)[2:])
        values, label = columns[list(units).index(key)], f"{plain(key)} ({units[key].replace('^2', '²')})"
        shown = np.where(values < 1e-9 * np.nanmax(values), np.nan, values)
        curve = _curve(Quantity(key, label), label, TIME, columns[1], shown, "constraints")
        layers.append(replace(curve, is_logarithmic=key != "volume"))
    return layers


def _parts(symbol: str, unit: str, time: Quantity, columns: Array, note: str) -> list[Layer]:
    times, real, imaginary = columns
    curves = {"real": real, "imaginary": imaginary, "magnitude": np.hypot(real, imaginary)}
    return [
        _curve(Quantity(note, symbol, unit), name, time, times, values, note)
        for name, values in curves.items()
    ]


def _psi4(paths: list[Path], keys: list[str], choices: Choices) -> list[Layer]:
    """On the outermost sphere."""
    mode = _multipole(keys)
    spheres = {float(path.stem.rpartition("_r")[2]): path for path in paths if f"_{mode}_" in path.name}
    if not spheres:
        raise PlotError(f"The multipole {','.join(keys)} was not written: see waves.l_max.")
    radius = max(spheres)
    columns = _columns(spheres[radius], choices) * np.array([[1], [radius], [radius]])
    return _parts(r"$r\,\Psi_4$", "1/M", TIME, columns, f"{mode.replace('_', ' ')}, $r$ = {radius:g} M")


def _strain(path: Path, keys: list[str], choices: Choices) -> list[Layer]:
    mode, names = _multipole(keys), list(_headings(path))
    if f"re_{mode}" not in names:
        raise PlotError(f"The multipole {','.join(keys)} was not written: see waves.l_max.")
    place = names.index(f"re_{mode}")
    columns, note = _columns(path, choices)[[0, place, place + 1]], f"strain, {mode.replace('_', ' ')}"
    if choices.reference is None:
        return _parts(r"$r\,h$", "M", RETARDED, columns, note)
    degree, order = map(int, keys or ["2", "2"])
    mass, time, wave = total_mass(path.parent.parent) or 1.0, columns[0], columns[1] + 1j * columns[2]
    try:
        other = align(time, wave, read_reference(choices.reference, (degree, order), mass), mass)
    except InputError as error:
        raise PlotError(str(error)) from None
    note += f"; mismatch {other.mismatch:.2g}"
    return [
        _curve(Quantity("strain", r"$r\,h$", "M"), f"{owner}, {part}", RETARDED, times, values, note)
        for owner, times, signal in (("run", time, wave), ("reference", other.time, other.wave))
        for part, values in (("real", signal.real), ("magnitude", np.hypot(signal.real, signal.imag)))
    ]


def _radiated(path: Path, keys: list[str], choices: Choices) -> list[Layer]:
    units, columns = _headings(path), _columns(path, choices)
    for key in keys:
        if key not in units:
            raise unknown(key, "a column of radiated", units)
    return [
        _curve(
            Quantity(key, key, units[key]),
            key,
            RETARDED,
            columns[0],
            columns[list(units).index(key)],
            "radiated",
        )
        for key in keys or ["energy"]
    ]


def find_readers(folder: Path) -> dict[str, Reader]:
    readers: dict[str, Reader] = {}
    for name, file, reader in (
        ("tracks", "punctures", _tracks),
        ("constraints", "constraints", _constraints),
        ("strain", "strain", _strain),
        ("radiated", "radiated", _radiated),
    ):
        path = folder / f"{file}.txt"
        if path.is_file() and _headings(path).get("time") == "M":
            readers[name] = partial(reader, path)
    for name, pattern, of_many in (
        ("horizons", "BH_diagnostics.ah[123].gp", _horizons),
        ("psi4", "mp_Psi4_*.asc", _psi4),
    ):
        if paths := sorted(folder.glob(pattern)):
            readers[name] = partial(of_many, paths)
    return readers
