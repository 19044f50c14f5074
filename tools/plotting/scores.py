"""The tables of a transport run: energy in layers, spectra, and the properties of a material."""

from functools import partial
from pathlib import Path

import numpy as np

from .black_holes import Reader
from .errors import PlotError, unknown
from .layers import Array, Choices, Coordinate, Layer, Quantity, extremes, plain, widened
from .tables import HEADING

KINDS = ("photon", "electron", "positron", "proton", "muon", "antimuon")
ACROSS = {
    "depth_lo": (Quantity("z", "depth", "m"), 1.0),
    "energy_lo": (Quantity("energy", "kinetic energy", "eV"), 1e6),
    "angle_lo": (Quantity("angle", "angle", "rad"), 1.0),
    "energy": (Quantity("energy", "$\\log_{10}$ (kinetic energy / MeV)"), 1.0),
}
DEPOSITED = Quantity("energy", "deposited energy", "eV")


def _headings(path: Path) -> dict[str, str]:
    with path.open(errors="replace") as file:
        is_own = file.readline(200).startswith("# Rapidity")
        return dict(HEADING.findall(file.readline(2000))) if is_own else {}


def _curves(
    columns: dict[str, Array], units: dict[str, str], names: list[str]
) -> tuple[Array, dict[str, tuple[Quantity, Array]]]:
    """The abscissae, and the named curves over them. Bins are drawn as steps."""
    first, second, *_ = columns
    if first == "energy":
        return np.log10(columns[first]), {
            name: (Quantity(name, plain(name), units[name]), columns[name]) for name in names
        }
    edges = ACROSS[first][1] * np.column_stack([columns[first], columns[second]]).ravel()
    if first == "depth_lo":
        return edges, {
            name: (Quantity(name, "per layer and particle", "eV"), np.repeat(1e6 * columns[name], 2))
            for name in names
        }
    quantity = Quantity("yield", f"per incident particle and {units[first]}")
    return edges, {
        name: (quantity, np.repeat(columns[name] / (columns[second] - columns[first]), 2)) for name in names
    }


def _layers(path: Path, keys: list[str], choices: Choices) -> list[Layer]:
    units = _headings(path)
    try:
        columns = dict(zip(units, np.loadtxt(path, ndmin=2).T, strict=True))
    except ValueError as error:
        raise PlotError(f"{path} is not a table of numbers: {error}") from None
    first = next(iter(units))
    valid = list(units)[1 if first == "energy" else 2 :]
    for key in keys:
        if key not in valid:
            raise unknown(key, f"a column of {path.stem}", valid)
    usual = (
        valid[:4] if first == "energy" else [name for name in KINDS if name in units and columns[name].any()]
    )
    points, curves = _curves(columns, units, keys or usual or valid[:1])
    axis = DEPOSITED if "events" in units else ACROSS[first][0]
    across = Coordinate(axis, choices.narrow(axis.key, widened(extremes(points))))
    return [
        Layer(quantity, values, (across,), plain(name), "history", plain(path.stem), points)
        for name, (quantity, values) in curves.items()
    ]


def find_scores(folder: Path) -> dict[str, Reader]:
    return {
        path.stem: partial(_layers, path)
        for path in sorted(folder.glob("*.txt"))
        if path.is_file() and next(iter(_headings(path)), "") in ACROSS
    }
