"""Laws that hold for any deck."""

from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

import harness
from decks import EPSILON0
from nightly.trial import Run

# A step rounds the sum of some hundred contributions to a cell, each at most the largest of its terms.
GAUSS_ROUND_OFF_PER_STEP = 100 * float(np.finfo(float).eps)


def geometry(path: Path) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The low corner of a dump's grid, and the sides of a cell."""
    with h5py.File(path) as file:
        (iteration,) = file["data"].values()
        attributes = iteration["fields/rho"].attrs
        return attributes["gridGlobalOffset"], attributes["gridSpacing"]


def gauss_errors(paths: list[Path], margins: list[int], hidden_charge: float = 0) -> dict[int, float]:
    """By step, the largest change of epsilon0 div E - rho since the first dump, over the largest term of all.

    No Poisson solve precedes a run, so what is conserved is the residual that it starts with. The terms are
    the charge densities, E over a cell, and `hidden_charge`. `margins` are the cells to leave out at both
    ends of each grid axis. With a window, only the cells that both dumps hold count.
    """
    dumps = [harness.read_dump(path) for path in paths]
    corner, spacing = geometry(paths[0])
    units = {"rho": 1, "E/": EPSILON0 / spacing.min()}
    fields = [(name, abs(data).max()) for dump in dumps for name, data in dump.fields.items()]
    scale = max(
        hidden_charge,
        *(unit * size for name, size in fields for start, unit in units.items() if name.startswith(start)),
    )
    residuals = [EPSILON0 * dump.fields["divE"] - dump.fields["rho"] for dump in dumps]
    errors = {}
    for path, dump, residual in zip(paths[1:], dumps[1:], residuals[1:], strict=True):
        shifts = np.rint((geometry(path)[0] - corner) / spacing).astype(int)
        cells = [
            np.arange(margin + max(shift, 0), count - margin + min(shift, 0))
            for margin, shift, count in zip(margins[::-1], shifts, residual.shape, strict=True)
        ]
        moved = [indices - shift for indices, shift in zip(cells, shifts, strict=True)]
        change = residual[np.ix_(*moved)] - residuals[0][np.ix_(*cells)]
        if change.size and scale != 0:
            errors[dump.step] = float(abs(change).max() / scale)
    return errors


def unaccounted_particles(run: Run) -> int:
    status = run.status()
    return int(status["initial"] + status["injected"] - status["absorbed"] - status["particles"])
