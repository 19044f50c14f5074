"""The files of a relativity run, as arrays. Lengths and times keep the deck's unit."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Wave = NDArray[np.complex128]
Mode = tuple[int, int]


class InputError(Exception):
    """A fault in the input, with a message for the user."""


def read_columns(path: Path) -> dict[str, Array]:
    """Reads a table's columns by heading. An unfinished last line, which a run may be writing, is skipped."""
    if not path.is_file():
        raise InputError(f"There is no {path}.")
    lines = path.read_text(errors="replace").split("\n")[:-1]
    header = "\n".join(line for line in lines if line.startswith("#"))
    names = re.findall(r"# column +\d+ = (.*)", header) or re.findall(r"\[\d+\](.*?)\(", header)
    rows = [line for line in lines if not line.startswith("#")]
    if not rows:
        raise InputError(f"{path} has no rows yet.")
    try:
        return dict(zip(names, np.loadtxt(rows, ndmin=2).T, strict=True))
    except ValueError:
        raise InputError(f"{path} is not a table with a heading for each column of numbers.") from None


def sample(times: Array, vectors: Array, at: float | Array) -> Array:
    return np.transpose([np.interp(at, times, component) for component in vectors.T])


@dataclass(frozen=True)
class Strain:
    """The multipoles of r (h+ - i hx)."""

    time: Array
    modes: dict[Mode, Wave]

    @staticmethod
    def read(path: Path) -> "Strain":
        columns = read_columns(path)
        found = filter(None, (re.fullmatch(r"re(_l(\d+)_m(-?\d+))", name) for name in columns))
        modes = {(int(m[2]), int(m[3])): columns[m[0]] + 1j * columns[f"im{m[1]}"] for m in found}
        if not modes:
            raise InputError(f"{path} holds no multipoles of the strain.")
        return Strain(columns["time"], modes)

    def in_units_of(self, mass: float) -> "Strain":
        return Strain(self.time / mass, {mode: wave / mass for mode, wave in self.modes.items()})

    def peak_time(self) -> float:
        """Returns when the sum of |h_lm|^2 peaks, from a parabola through the three rows at its maximum."""
        power = np.sum([abs(wave) ** 2 for wave in self.modes.values()], axis=0)
        top = int(power.argmax())
        if top in (0, len(power) - 1):
            return float(self.time[top])
        bend, slope, _ = np.polyfit(
            self.time[top - 1 : top + 2] - self.time[top], power[top - 1 : top + 2], 2
        )
        return float(self.time[top] - 0.5 * slope / bend)


@dataclass(frozen=True)
class Orbit:
    time: Array
    positions: Array  # [hole, time, axis]
    velocity: Array  # [time, axis] the first hole's relative to the second

    @property
    def separation(self) -> Array:
        return np.asarray(self.positions[0] - self.positions[1])

    def angular_velocity(self) -> Array:
        squared = np.maximum((self.separation**2).sum(axis=1, keepdims=True), np.finfo(float).tiny)
        return np.asarray(np.cross(self.separation, self.velocity) / squared)


@dataclass(frozen=True)
class Horizon:
    time: Array
    irreducible_mass: Array
    mass: Array
    centre: Array  # [time, axis]
    spin: Array  # [time, axis] not divided by the squared mass


@dataclass(frozen=True)
class Binary:
    tables: Path
    report: dict[str, Any]  # initial_data.json
    names: list[str]  # the holes' names, the heavier first

    @staticmethod
    def find(folder: Path) -> "Binary":
        """Opens the run in `folder`, which is the run's folder or its diags/."""
        diags = folder / "diags" if (folder / "diags").is_dir() else folder
        path = diags / "initial_data.json"
        if not path.is_file():
            raise InputError(f"There is no {path}. Give the folder of a relativity run, or its diags/.")
        try:
            report = json.loads(path.read_text())
        except ValueError as error:
            raise InputError(f"{path} is damaged: {error}.") from None
        holes = report.get("punctures", {})
        if len(holes) != 2:
            raise InputError(f"The run in {folder} is not one of two black holes.")
        # Masses that are meant to be equal may differ by the solve's round-off.
        names = sorted(holes, key=lambda name: -float(f"{holes[name]['adm_mass']:.8g}"))
        return Binary(diags / "reducedfiles", report, names)

    def initial(self, quantity: str) -> Array:
        """Returns a quantity of the initial data, indexed by the hole first."""
        return np.array([self.report["punctures"][name][quantity] for name in self.names], dtype=float)

    def strain(self) -> Strain:
        return Strain.read(self.tables / "strain.txt")

    def orbit(self) -> Orbit:
        columns = read_columns(self.tables / "punctures.txt")
        positions, velocities = (
            np.array([np.transpose([columns[f"{name}_{v}{axis}"] for axis in "xyz"]) for name in self.names])
            for v in ("", "v")
        )
        return Orbit(columns["time"], positions, velocities[0] - velocities[1])

    def horizon(self, hole: int) -> Horizon | None:
        """Returns the horizon of the heavier hole (0), the lighter (1) or the remnant (2), or None."""
        number = 3 if hole == 2 else 1 + list(self.report["punctures"]).index(self.names[hole])
        path = self.tables / f"BH_diagnostics.ah{number}.gp"
        if not path.is_file():
            return None
        columns = read_columns(path)
        centre, spin = (
            np.transpose([columns[f"{name}_{axis}"] for axis in "xyz"]) for name in ("centroid", "spin")
        )
        return Horizon(columns["cctk_time"], columns["m_irreducible"], columns["mass"], centre, spin)
