"""The histories in a reduced diagnostic's table."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .errors import PlotError, unknown
from .layers import Array, Choices, Coordinate, Layer, Quantity, extremes, plain, position, widened
from .units import ELEMENTARY_CHARGE

HEADING = re.compile(r"\[\d+\](.*?)-?\(([^()]*)\)")
UNITS = {"kg*m/s": "kg m/s", "C/m^3": "C/m³", "W/m^2": "W/m²", "J/m^2": "J/m²"}
TIME = Quantity("time", "$t$", "s")
MOST_CURVES = 10


@dataclass(frozen=True)
class Table:
    path: Path
    units: dict[str, str]  # by column, after the step and the time
    separator: str
    time_unit: str

    @staticmethod
    def find(path: Path) -> "Table | None":
        """None if the file is no table."""
        with path.open(errors="replace") as file:
            start = re.match(r"#?\[0\]step\(\)(.+?)\[1\]time\(([sM])\)", file.read(100))
            file.seek(0)
            headings = HEADING.findall(file.readline())[2:] if start else []
        units = {re.sub("^part_|_lev0$", "", name): UNITS.get(unit, unit) for name, unit in headings}
        return Table(path, units, start[1], start[2]) if start and units else None

    @property
    def is_histogram(self) -> bool:
        return all(re.match(r"bin\d+=", name) for name in self.units)

    def read(self) -> Array:
        """A run may be writing the last line."""
        lines = self.path.read_text(errors="replace").split("\n")[1:-1]
        if not lines:
            raise PlotError(f"{self.path} has no rows yet.")
        try:
            rows = np.loadtxt([line.replace(self.separator, " ") for line in lines], ndmin=2)
            return rows[:, range(2 + len(self.units))]
        except (ValueError, IndexError) as error:
            raise PlotError(f"{self.path} is not a table of numbers: {error}") from None

    def usual_columns(self) -> list[str]:
        """Those like the first; for a probe, the electric field."""
        names = [name for name in self.units if not name.endswith("_mean")] or list(self.units)
        first = "Ex" if "Ex" in names else names[0]
        return [name for name in names if self.units[name] == self.units[first]][:MOST_CURVES]


def _centred(quantity: Quantity, points: Array) -> Coordinate:
    lo, hi = widened(extremes(points))
    half = (hi - lo) / (len(points) - 1) / 2 if len(points) > 1 else 0.0
    return Coordinate(quantity, (lo - half, hi + half))


def _over_time(times: Array, values: Array) -> tuple[Coordinate, Array]:
    """A map needs equal cells, so each takes the nearest row in time."""
    count = len(times) if np.allclose(np.diff(times, 2) / (times[-1] or 1), 0) else 1000
    even = np.linspace(times[0], times[-1], count)
    return _centred(TIME, even), values[np.rint(np.interp(even, times, np.arange(len(times)))).astype(int)]


def _histogram(table: Table, rows: Array) -> Layer:
    name = plain(table.path.stem)
    bins = _centred(
        Quantity("bin", f"{name}: binned value"), np.array([float(n.partition("=")[2]) for n in table.units])
    )
    time, values = _over_time(rows[:, 1], rows[:, 2:])
    return Layer(Quantity("sum", "sum per bin"), values, (time, bins), name, "distribution", name)


def _line_of_probes(table: Table, columns: dict[str, Array], name: str, times: Array) -> Layer:
    """Time runs across and the line up. With a moving window, places are those of the first row."""
    starts = np.unique(times)
    if len(times) % len(starts) or not {"x", "y", "z"} <= columns.keys():
        raise PlotError(f"{table.path} has a varying number of rows per step, which cannot be drawn.")
    places = {axis: columns[axis].reshape(len(starts), -1)[0] for axis in "xyz"}
    along = max(places, key=lambda axis: np.ptp(places[axis]))
    order = np.argsort(places[along])
    if len(np.unique(places[along])) < len(order):
        raise PlotError(f"{table.path} holds a plane of probes; only points and lines can be drawn.")
    time, values = _over_time(starts, columns[name].reshape(len(starts), -1)[:, order])
    coordinates = (time, _centred(position(along), places[along]))
    return Layer(
        Quantity(name, plain(name), table.units[name]),
        values,
        coordinates,
        name,
        "field",
        plain(table.path.stem),
    )


def _history(table: Table, name: str, times: Array, values: Array) -> Layer:
    unit = table.units[name]
    if unit == "J" and name.endswith("_mean"):  # the energy of one particle
        unit, values = "eV", values / ELEMENTARY_CHARGE
    time = Coordinate(replace(TIME, unit=table.time_unit), widened(extremes(times)))
    return Layer(
        Quantity(name, plain(name), unit),
        values,
        (time,),
        plain(name),
        "history",
        plain(table.path.stem),
        times,
    )


def table_layers(table: Table, names: list[str], choices: Choices) -> list[Layer]:
    for name in names:
        if name not in table.units:
            raise unknown(name, f"a column of {table.path.stem}", table.units)
    rows = table.read()
    lo, hi = choices.ranges.get("time", (-np.inf, np.inf))
    rows = rows[(rows[:, 1] >= lo) & (rows[:, 1] <= hi)]
    if not len(rows):
        raise PlotError(f"{table.path} has no rows in the range of times.")
    if table.is_histogram and not names:
        return [_histogram(table, rows)]
    times, columns = rows[:, 1], dict(zip(table.units, rows[:, 2:].T, strict=True))
    chosen = names or table.usual_columns()
    if len(np.unique(rows[:, 0])) < len(rows):
        return [
            _line_of_probes(table, columns, max(chosen, key=lambda name: abs(columns[name]).max()), times)
        ]
    return [_history(table, name, times, columns[name]) for name in chosen]
