"""The history in a run's status.json: a plasma's energy balance, or what another mode watches."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from .black_holes import Reader
from .errors import PlotError, unknown
from .layers import Array, Choices, Coordinate, Layer, Quantity, extremes, plain, widened

PURE_NUMBERS = ("error", "omega_p_dt", "violation", "level")


def _history(path: Path) -> dict[str, Array]:
    """With the latest figures as its last row. Empty if the file has none."""
    try:
        status = json.loads(path.read_bytes())
        history, latest = status["history"], status["balance"]
        is_later = latest["step"] not in history["step"]
        return {name: np.array(rows + [latest[name]] * is_later, float) for name, rows in history.items()}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _layers(columns: dict[str, Array], keys: list[str], choices: Choices) -> list[Layer]:
    valid = [name for name in columns if name not in ("step", "time")]
    for key in keys:
        if key not in valid:
            raise unknown(key, "a part of the balance", valid)
    is_plasma = "fields" in columns
    across = Quantity("time", "$t$", "s") if is_plasma else Quantity("time", "step")
    points = columns["time" if is_plasma else "step"]
    energies = [
        name
        for name in valid
        if name not in (*PURE_NUMBERS, "initial") and np.nan_to_num(columns[name]).any()
    ]
    coordinate = Coordinate(across, choices.narrow("time", widened(extremes(points))))
    layers = []
    for name in keys or energies or valid[:1]:
        known = np.isfinite(columns[name])
        if not known.any():
            raise PlotError(f"This run has not measured {name}.")
        unit, scale = ("", 1.0) if name in PURE_NUMBERS else ("J", 1.0) if is_plasma else ("eV", 1e6)
        quantity, values = Quantity(name, plain(name), unit), scale * columns[name][known]
        layers.append(
            Layer(quantity, values, (coordinate,), plain(name), "history", "balance", points[known])
        )
    return layers


def find_balance(folder: Path) -> dict[str, Reader]:
    columns = _history(folder / "status.json")
    return {"balance": partial(_layers, columns)} if columns else {}
