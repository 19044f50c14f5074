"""A small deck with every kind of state, and the comparison of all that two runs have written."""

import functools

import numpy as np

from decks import (
    FIELD_ENERGY,
    Grid,
    deck,
    density_for,
    faces,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import read_dump, run
from table_decks import histogram, line, table

GRID = Grid((10, 21))
STEPS = 30


def checkpoints(intervals, name="chk", **keys):
    keys = {"diag_type": "Full", "format": "checkpoint", "intervals": intervals} | keys
    return {"diagnostics.diags_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def busy_deck(*parts):
    """Warm plasma and a laser in a window that starts late and stops, between absorbing layers."""
    density = f"n0*(1 + 0.3*sin(z/{GRID.length[1]}))"
    laser = {
        "position": [0, 0, GRID.lo[1] + 0.8 * GRID.length[1]],
        "direction": [0, 0, 1],
        "polarization": [0, 1, 0],
        "e_max": 1e11,
        "wavelength": 8 * GRID.spacing[1],
        "profile": "Gaussian",
        "profile_waist": 3 * GRID.spacing[0],
        "profile_duration": 8 * GRID.dt,
        "profile_t_peak": 10 * GRID.dt,
        "profile_focal_distance": 0,
    }
    return deck(
        GRID.setup(STEPS, order=2, filtered=True),
        window(GRID, 1, 1) | faces(["pml", "pec"]),
        {"warpx.start_moving_window_step": 5, "warpx.end_moving_window_step": 25, "warpx.pml_ncell": 3},
        {"my_constants.n0": density_for(0.2 / GRID.dt), "lasers.names": "laser"},
        {f"laser.{key}": value for key, value in laser.items()},
        species("electrons", scattered(1, density), thermal(0.3), do_continuous_injection=1),
        {"electrons.save_particles_at_xlo": 1, "electrons.save_particles_at_zlo": 1},
        {"diagnostics.diags_names": "lost", "lost.diag_type": "BoundaryScraping", "lost.intervals": 13},
        output(7, "Ex Ey Bz jz rho"),
        FIELD_ENERGY,
        table("flux", "FieldPoyntingFlux", intervals=3),
        line("fluence", GRID, [0.9, 0.1], [0.1, 0.9], resolution=3, integrate=1, intervals=4),
        histogram("bins", "electrons", intervals=5),
        *parts,
    )


def _contents(path):
    if path.suffix != ".h5":
        return path.read_bytes()
    dump = read_dump(path)
    arrays = dump.fields | {
        (name, key): data for name in dump.species for key, data in dump.species[name].items()
    }
    return dump.time, {name: data.tobytes() for name, data in arrays.items()}


def results(folder):
    """{path: contents} of every file in diags/ but the status, the checkpoints and what was moved aside."""
    paths = (path.relative_to(folder) for path in (folder / "diags").glob("*/**/*") if path.is_file())
    wanted = (
        p
        for p in paths
        if not any(
            part.startswith(("chk", "auto-chk", ".auto-chk", "earlier", ".rapidity-lock")) for part in p.parts
        )
    )
    return {str(path): _contents(folder / path) for path in wanted}


def assert_same(ours, theirs):
    differing = sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
    assert not differing, differing


@functools.cache
def unbroken(*overrides):
    """The results of the busy deck, without any checkpoint."""
    result = run(busy_deck(), "rapidity.backend=cpu", *overrides)
    status = result.status()
    assert status["injected"] > 0
    assert status["absorbed"] > 0
    assert np.any(result.last_dump().fields["E/y"])
    return results(result.folder)


def saved_steps(folder, name="chk"):
    return sorted(int(path.name[len(name) :]) for path in (folder / "diags").glob(f"{name}[0-9]*"))
