"""The files of a simulation in the SXS collaboration's catalogue (arXiv:1904.04831)."""

import json
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np

from .run import Array, Binary, Horizon, Mode, Strain, Wave
from .state import State

STRAIN, HORIZONS, METADATA = "rhOverM_Asymptotic_GeometricUnits.h5", "Horizons.h5", "metadata.json"
GROUP = "Extrapolated_N2.dir"


def _write_strain(path: Path, strain: Strain) -> None:
    with h5py.File(path, "w") as file:
        group = file.create_group(GROUP)
        # These codes stand for the inertial frame and for the strain.
        group.attrs.update(FrameType=1, DataType=1, RIsScaledOut=1, MIsScaledOut=1)
        for mode, wave in strain.modes.items():
            group["Y_l{}_m{}.dat".format(*mode)] = np.column_stack([strain.time, wave.real, wave.imag])


def _write_horizon(group: h5py.Group, horizon: Horizon) -> None:
    spin = np.linalg.norm(horizon.spin, axis=1)
    for name, values in {
        "ArealMass": horizon.irreducible_mass,
        "ChristodoulouMass": horizon.mass,
        "CoordCenterInertial": horizon.centre,
        "DimensionfulInertialSpin": horizon.spin,
        "DimensionfulInertialSpinMag": spin,
        "chiInertial": horizon.spin / horizon.mass[:, None] ** 2,
        "chiMagInertial": spin / horizon.mass**2,
    }.items():
        group[f"{name}.dat"] = np.column_stack([horizon.time, values])


def _metadata(name: str, binary: Binary, state: State, remnant: Horizon | None) -> dict[str, Any]:
    masses, positions = binary.initial("adm_mass"), binary.initial("position")
    entries: dict[str, Any] = {
        "simulation_name": name,
        "initial_data_type": "BBH_Bowen_York_punctures",
        "initial_separation": np.linalg.norm(positions[0] - positions[1]),
        "initial_ADM_energy": binary.report["adm_energy"],
        "initial_ADM_linear_momentum": binary.report["adm_momentum"],
        "initial_ADM_angular_momentum": binary.report["adm_angular_momentum"],
        "relaxation_time": state.time,
        "reference_time": state.time,
        "reference_mass_ratio": state.masses[0] / state.masses[1],
        "reference_orbital_frequency": state.angular_velocity,
    }
    for hole in 0, 1:
        entries |= {
            f"object{hole + 1}": "bh",
            f"initial_mass{hole + 1}": masses[hole],
            f"initial_dimensionless_spin{hole + 1}": binary.initial("spin")[hole] / masses[hole] ** 2,
            f"initial_position{hole + 1}": positions[hole],
            f"reference_mass{hole + 1}": state.masses[hole],
            f"reference_dimensionless_spin{hole + 1}": state.spins[hole],
        }
    if np.isfinite(state.eccentricity):
        entries |= {
            "reference_eccentricity": state.eccentricity,
            "reference_mean_anomaly": state.mean_anomaly,
        }
    if remnant:
        entries |= {
            "common_horizon_time": remnant.time[0],
            "remnant_mass": remnant.mass[-1],
            "remnant_dimensionless_spin": remnant.spin[-1] / remnant.mass[-1] ** 2,
        }
    return {key: np.asarray(value).tolist() for key, value in entries.items()}


def write(folder: Path, name: str, binary: Binary, strain: Strain, state: State) -> list[Path]:
    """`strain` is in units of the total mass. As in the catalogue, the other files keep the run's unit."""
    horizons = [binary.horizon(hole) for hole in range(3)]
    _write_strain(folder / STRAIN, strain)
    (folder / METADATA).write_text(json.dumps(_metadata(name, binary, state, horizons[2]), indent=2) + "\n")
    with h5py.File(folder / HORIZONS, "w") as file:
        for letter, horizon in zip("ABC", horizons, strict=True):
            if horizon:
                _write_horizon(file.create_group(f"Ah{letter}.dir"), horizon)
    return [folder / STRAIN, folder / HORIZONS, folder / METADATA]


def read_mode(file: h5py.File, mode: Mode) -> tuple[Array, Wave] | None:
    rows = file.get(GROUP + "/Y_l{}_m{}.dat".format(*mode))
    return None if rows is None else (rows[:, 0], rows[:, 1] + 1j * rows[:, 2])
