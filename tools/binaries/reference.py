"""Reads a multipole of a reference waveform, and aligns it with a run's own."""

import json
from dataclasses import dataclass
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np

from . import lvc, sxs_layout
from .run import Array, InputError, Mode, Strain, Wave

FORMS = "a run's folder or strain.txt, an LVC or SXS file, or three columns of text"


def _read_text(path: Path, mode: Mode) -> tuple[Array, Wave] | None:
    with path.open(errors="replace") as file:
        if "[1]re_l" in file.readline() + file.readline():
            strain = Strain.read(path)
            return (strain.time, strain.modes[mode]) if mode in strain.modes else None
    try:
        time, real, imaginary = np.loadtxt(path, ndmin=2).T
    except ValueError:
        raise InputError(f"{path} is not {FORMS}.") from None
    return time, real + 1j * imaginary


def total_mass(diags: Path) -> float:
    """Returns the sum of a run's ADM masses, or 0 if its folder does not tell."""
    path = diags / "initial_data.json"
    holes = json.loads(path.read_text()).get("punctures", {}) if path.is_file() else {}
    return float(sum(hole["adm_mass"] for hole in holes.values()))


def read_reference(path: Path, mode: Mode, mass: float) -> tuple[Array, Wave]:
    """Reads a multipole, and scales that of a catalogue's file or of a run to the total mass `mass`."""
    for inner in "diags", "reducedfiles", "strain.txt":
        path = path / inner if (path / inner).exists() else path
    if not path.is_file():
        raise InputError(f"{path} is not {FORMS}.")
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            found = lvc.read_mode(file, mode) or sxs_layout.read_mode(file, mode)
        scale = mass
    else:
        found, scale = _read_text(path, mode), mass / (total_mass(path.parent.parent) or mass)
    if found is None:
        raise InputError(f"{path} lacks the multipole {mode[0]},{mode[1]}. A reference is {FORMS}.")
    if len(found[0]) < 2 or not (np.diff(found[0]) > 0).all():
        raise InputError(f"The times in {path} must rise from row to row.")
    return scale * found[0], scale * found[1]


@dataclass(frozen=True)
class Alignment:
    time: Array  # those of the run's times that the reference covers
    wave: Wave
    mismatch: float


def _align_at(time: Array, wave: Wave, reference: tuple[Array, Wave], shift: float) -> Alignment:
    shared = (time >= reference[0][0] + shift) & (time <= reference[0][-1] + shift)
    moved = np.interp(time[shared] - shift, *reference)
    overlap = np.vdot(moved, wave[shared])
    norms = np.linalg.norm(moved) * np.linalg.norm(wave[shared])
    mismatch = max(0.0, float(1 - abs(overlap) / norms)) if norms > 0 else 1.0
    return Alignment(time[shared], moved * np.exp(1j * np.angle(overlap)), mismatch)


def align(time: Array, wave: Wave, reference: tuple[Array, Wave], mass: float) -> Alignment:
    """Shifts the reference in time and phase for the best overlap, within 10 M of aligning the peaks."""
    peaks = time[abs(wave).argmax()] - reference[0][abs(reference[1]).argmax()]
    tried = (_align_at(time, wave, reference, peaks + mass * shift) for shift in np.linspace(-10, 10, 401))
    return min((each for each in tried if len(each.time)), key=lambda each: each.mismatch)
