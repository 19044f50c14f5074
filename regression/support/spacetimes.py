"""Decks of the relativity mode, and readers of its output."""

import json
import re

import h5py
import numpy as np

from harness import ROOT, seeded

EXAMPLES = ROOT / "inputs/relativity"
RELATIVITY = {"rapidity.mode": "relativity"}
ALL_FIELDS = "chi metric Khat A Theta Gamma lapse shift H M Z"


def puncture(name, **keys):
    return RELATIVITY | {"punctures.names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def pair(half_separation, momentum, **keys):
    return (
        puncture("a", position=[half_separation, 0, 0], momentum=[0, momentum, 0], **keys),
        puncture("b", position=[-half_separation, 0, 0], momentum=[0, -momentum, 0], **keys),
    )


QC0 = pair(1.168642873, 0.3331917498, bare_mass=0.453)
# They move and spin every which way.
LOPSIDED = (
    puncture(
        "a", bare_mass=0.55, position=[1.1, 0.2, -0.1], momentum=[-0.1, 0.3, 0.05], spin=[0.05, -0.08, 0.1]
    ),
    puncture(
        "b", bare_mass=0.3, position=[-1.9, -0.3, 0.2], momentum=[0.1, -0.3, -0.05], spin=[0.02, 0.03, 0]
    ),
)
QUICK_SOLVE = {"punctures.resolution": [24, 24, 12]}


def around_holes(spacing, radius, steps):
    """Most tests can afford only grids that are too coarse to keep a horizon's area."""
    return {
        "rapidity.health": "warn",
        "relativity.finest_spacing": spacing,
        "relativity.outer_radius": radius,
        "relativity.cfl": 0.4,
        "max_step": steps,
    }


def box(cells, lo, hi, faces="periodic"):
    faces = [faces] * 3 if isinstance(faces, str) else faces
    return RELATIVITY | {
        "amr.n_cell": cells,
        "geometry.prob_lo": lo,
        "geometry.prob_hi": hi,
        "boundary.field_lo": faces,
        "boundary.field_hi": faces,
    }


def refined(lo, hi, levels=1):
    return {"amr.max_level": levels, "warpx.fine_tag_lo": lo, "warpx.fine_tag_hi": hi}


def problem(kind, amplitude, **keys):
    keys = (seeded("seed") if kind == "noise" else {}) | keys
    return {"relativity.initial_data": kind, "relativity.amplitude": amplitude} | {
        f"relativity.{key}": value for key, value in keys.items()
    }


def fields(names, intervals=0):
    return {
        "diagnostics.diags_names": "diag",
        "diag.diag_type": "Full",
        "diag.intervals": intervals,
        "diag.fields_to_plot": names,
    }


def report(run):
    return json.loads((run.folder / "diags/initial_data.json").read_text())


def centres(path, record):
    """x, y and z of a scalar record's cells, shaped to broadcast against it."""
    with h5py.File(path) as file:
        (iteration,) = file["data"].values()
        data = iteration["fields"][record]
        lines = [
            lo + step * (np.arange(n) + 0.5)
            for lo, step, n in zip(
                data.attrs["gridGlobalOffset"], data.attrs["gridSpacing"], data.shape, strict=True
            )
        ]
    return np.ix_(*lines)[::-1]


def horizon(run, number):
    """{column: values}, or None if it was never found."""
    path = run.folder / f"diags/reducedfiles/BH_diagnostics.ah{number}.gp"
    if not path.exists():
        return None
    return dict(
        zip(re.findall(r"# column +\d+ = (.*)", path.read_text()), np.loadtxt(path, ndmin=2).T, strict=True)
    )


def psi4(run, degree, order, radius):
    time, real, imaginary = np.loadtxt(
        run.folder / f"diags/reducedfiles/mp_Psi4_l{degree}_m{order}_r{radius:.2f}.asc", ndmin=2
    ).T
    return time, real + 1j * imaginary


def radiated(run):
    return dict(
        zip(
            ["time", "energy", "px", "py", "pz", "Jx", "Jy", "Jz", "recoil"],
            np.loadtxt(run.folder / "diags/reducedfiles/radiated.txt").T,
            strict=True,
        )
    )


def kerr_frequency(mass, spin):
    """Of the mode (2, 2, 0): the fit of gr-qc/0512160, moved to meet Leaver's method at 0.68646."""

    def fit(a):
        return 1.5251 - 1.1568 * (1 - a) ** 0.1292

    return fit(spin) * 0.5267029 / fit(0.68646) / mass


def ringdown(time, wave, start, end):
    """The complex frequency from `start` to `end` after the peak."""
    late = time - time[abs(wave).argmax()]
    chosen = (late > start) & (late < end)
    phase, level = np.unwrap(np.angle(wave[chosen])), np.log(abs(wave[chosen]))
    return -np.polyfit(time[chosen], phase, 1)[0] + 1j * np.polyfit(time[chosen], level, 1)[0]


def strain(run):
    """The retarded times, and {(l, m): r h}."""
    time, *parts = np.loadtxt(run.folder / "diags/reducedfiles/strain.txt").T
    modes = ((degree, order) for degree in range(2, 17) for order in range(-degree, degree + 1))
    return time, {
        mode: real + 1j * imaginary
        for real, imaginary, mode in zip(parts[::2], parts[1::2], modes, strict=False)
    }


def strain_errors(run):
    """{(l, m): {column: value}}"""
    rows = np.loadtxt(run.folder / "diags/reducedfiles/strain_errors.txt")
    names = "peak", "energy", "radius_error", "cutoff_error"
    return {(int(row[0]), int(row[1])): dict(zip(names, row[2:], strict=True)) for row in rows}
