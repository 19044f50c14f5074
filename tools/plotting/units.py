"""Units: SI prefixes for labels, and numbers with a unit on the command line."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import PlotError

LIGHT_SPEED = 299792458.0
ELECTRON_MASS = 9.1093837139e-31
ELEMENTARY_CHARGE = 1.602176634e-19
PREFIXES = dict(zip(range(-18, 19, 3), [*"afpnµm", "", *"kMGTPE"], strict=True))
TAKES_PREFIX = (
    "m",
    "s",
    "eV",
    "J",
    "C",
    "T",
    "V",
    "W",
    "Gy",
    "rad",
    "V/m",
    "A/m²",
    "C/m³",
    "V/m²",
    "T/m",
    "W/m²",
)
BY_DIMENSION = {
    (1, 0, 0, 0): "m",
    (0, 0, 1, 0): "s",
    (1, 1, -3, -1): "V/m",
    (0, 1, -3, -1): "V/m²",
    (2, 1, -3, -1): "V",
    (0, 1, -2, -1): "T",
    (-1, 1, -2, -1): "T/m",
    (-2, 0, 0, 1): "A/m²",
    (-3, 0, 1, 1): "C/m³",
    (2, 0, -2, 0): "Gy",
    (2, 1, -2, 0): "J",
}


def superscript(power: int) -> str:
    return str(power).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def unit_of(dimension: Sequence[float]) -> str:
    """From openPMD's unitDimension."""
    length, mass, time, current = (round(power) for power in dimension[:4])
    powers = {"kg": mass, "m": length, "s": time, "A": current}
    product = " ".join(base + (superscript(n) if n != 1 else "") for base, n in powers.items() if n)
    return BY_DIMENSION.get((length, mass, time, current), product)


@dataclass(frozen=True)
class Scale:
    """A unit for display, and its size in the quantity's own."""

    size: float
    unit: str


def scale_for(unit: str, largest: float) -> Scale:
    """The unit in which `largest` lies between 1 and 1000."""
    if not 0 < largest < math.inf:
        return Scale(1.0, unit)
    power = math.floor(math.log10(largest))
    thousands = power // 3 * 3
    if unit in TAKES_PREFIX and thousands in PREFIXES:
        return Scale(10.0**thousands, PREFIXES[thousands] + unit)
    if -2 <= power <= 3 or power < -300:
        return Scale(1.0, unit)
    return Scale(10.0**power, f"10{superscript(power)} {unit}".strip())


def with_unit(value: float, unit: str, largest: float | None = None) -> str:
    scale = scale_for(unit, abs(value) if largest is None else largest)
    return f"{value / scale.size:.4g} {scale.unit}".strip()


def parse_number(text: str) -> float:
    """Such as 2e-6, 2um, 30fs or 100MeV: in m, s or eV."""
    powers = {prefix: power for power, prefix in PREFIXES.items()} | {"u": -6, "c": -2}
    match = re.fullmatch(rf"(.*?[\d.]) *(?:([{''.join(powers)}]?)(?:m|s|eV))?", text)
    try:
        value = float(match[1]) * 10.0 ** powers[match[2] or ""] if match else math.nan
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise PlotError(f"'{text}' is not a number such as 2e-6, 2um, 30fs or 100MeV.")
    return value
