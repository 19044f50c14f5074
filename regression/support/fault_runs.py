"""The runs in which faults are injected: for each mode, a start over earlier results and a restart."""

import json
import shutil
from pathlib import Path

import numpy as np

import harness
import restarts
import showers
import spacetimes
from decks import AT_REST, deck, lattice, species
from fault_sweep import LIBRARY, RANKS, Sweep
from lasers import PEAK, laser, lasy_file
from openpmd_files import profile, write_mesh
from table_decks import phase_space


def _plasma(folder: Path) -> str:
    """It also reads a density and a laser from files as it goes, and moves patches between the ranks."""
    grid, across = restarts.GRID, np.array([-1.0, 1.0])
    write_mesh(folder / "n.h5", "density", {"": np.ones((2, 2))}, [across, across], "xz")
    times = grid.dt * np.arange(12)
    pulse = lasy_file(
        folder / "pulse.h5", np.full((12, 2, 2), PEAK / 100, dtype=complex), times, across, across
    )
    place = [0, 0, grid.lo[1] + grid.length[1] / 2]
    return restarts.busy_deck(
        laser("read", place, [0, 0, 1], [0, 1, 0], pulse, lasy_file_name="pulse.h5", time_chunk_size=6),
        species("ions", lattice([1, 1], 0), profile("n.h5"), AT_REST, do_continuous_injection=1),
        phase_space("phase", "electrons", grid, {"intervals": 8}),
        restarts.checkpoints(4),
        {"max_step": 8, "diag.intervals": 6, "diag.fields_to_plot": "Ey rho", "diag.species": "electrons"},
        {"algo.load_balance_intervals": 7, "algo.load_balance_efficiency_ratio_threshold": 0.5},
    )


def _relativity(_folder: Path) -> str:
    return deck(
        spacetimes.puncture("hole", bare_mass=1, position=[0, 0, 0]),
        spacetimes.around_holes(1 / 4, 6, 8),
        {"waves.radii": 3, "waves.l_max": 2, "horizons.l_max": 2, "constraints.intervals": 4},
        spacetimes.fields("chi", 6),
        restarts.checkpoints(4),
    )


def _transport(_folder: Path) -> str:
    return showers.busy_deck() + deck(
        {"transport.primaries": 24, "transport.batch_size": 3, "chk.intervals": 4}
    )


DECKS = {"plasma": _plasma, "relativity": _relativity, "transport": _transport}
STARTS = ("fresh", "restart")


def prepare(mode: str, start: str, folder: Path, library: Path = LIBRARY) -> Sweep:
    """The folder gets the results of all 8 steps, or those of a run killed before its last checkpoint."""
    text = DECKS[mode](folder) + "rapidity.backend = cpu\nrapidity.keep_checkpoints = 2\n"
    text += "rapidity.checkpoint_cost = 0\n"  # the clock must not decide which calls are made
    harness.run(text, folder=folder, ranks=RANKS)
    if start == "restart":
        shutil.rmtree(folder / "diags/chk000008")
        status = folder / "diags/status.json"
        killed = json.loads(status.read_text())
        killed |= {"state": "running", "checkpoint": "diags/chk000004", "checkpoint_step": 4}
        status.write_text(json.dumps(killed, indent=2))
    return Sweep(folder, library, *(["--resume"] if start == "restart" else []))
