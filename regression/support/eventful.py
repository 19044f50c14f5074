"""Small decks in which every part of the plasma mode's state matters, and in which the work shifts about."""

import numpy as np

from decks import (
    FIELD_ENERGY,
    PARTICLE_ENERGY,
    Grid,
    deck,
    density_for,
    drifting,
    faces,
    output,
    particle_walls,
    scattered,
    scraping,
    species,
    thermal,
    uniform_field,
)
from lasers import PEAK, laser, parsed
from table_decks import line, table

STEPS = 24
WINDOW_STARTS, WINDOW_ENDS = 5, 18
FORCED = ("algo.load_balance_intervals=1", "algo.load_balance_efficiency_ratio_threshold=0.5")
BALANCE_TABLES = table("costs", "LoadBalanceCosts"), table("efficiency", "LoadBalanceEfficiency")
CHECKPOINTS = {  # none, until a test sets the intervals
    "diagnostics.diags_names": "chk",
    "chk.diag_type": "Full",
    "chk.format": "checkpoint",
    "chk.intervals": 0,
    "chk.dump_last_timestep": 0,
}


def _window(grid, axis, speed):
    """It starts late and stops early, meets an antenna on its way, and carries a probe."""
    keys = {
        "warpx.do_moving_window": 1,
        "warpx.moving_window_dir": grid.axes[axis],
        "warpx.moving_window_v": speed,
        "warpx.start_moving_window_step": WINDOW_STARTS,
        "warpx.end_moving_window_step": WINDOW_ENDS,
        "electrons.do_continuous_injection": 1,
    }
    ahead = grid.lo + grid.length / 2
    ahead[axis] += np.sign(speed) * (grid.length[axis] / 2 + 2.3 * grid.spacing[axis])
    riding = line("riding", grid, 0.02, 0.97, resolution=5, integrate=1, do_moving_window_FP=1)
    return keys, _antenna("late", grid, ahead, axis, do_continuous_injection=1), riding


def _antenna(name, grid, position, axis, **keys):
    direction = grid.vector(np.eye(grid.dims)[axis])
    pulse = parsed(f"{PEAK / 10}*sin(t/{3 * grid.dt})")
    return laser(name, grid.vector(position), direction, np.roll(direction, 1), pulse, **keys)


def _eventful(cells, order, *parts, window=None):
    grid = Grid(cells)
    density = density_for(0.2 / grid.dt)
    drift = {"ux_m": 0.1, "uz_m": -0.2}
    electrons = species("electrons", scattered(4, density), thermal(0.3), drift, addRealAttributes="born")
    slab = {"zmin": grid.lo[-1] + 0.1 * grid.length[-1], "zmax": grid.lo[-1] + 0.35 * grid.length[-1]}
    return deck(
        grid.setup(STEPS, order=order, filtered=True),
        electrons | {"electrons.attribute.born(x,y,z,ux,uy,uz,t)": "t"},
        species("bunch", scattered(20, density / 10), drifting([0, 0, 3]), slab, kind="positron"),
        species("frozen", scattered(1, density), thermal(0.1), slab, do_not_push=1),
        uniform_field("B", [30, 20, 10]),
        _antenna("early", grid, grid.lo + 0.6 * grid.length, grid.dims - 1),
        output(8, "Ex Ey Ez Bx By Bz jx jy jz rho divE"),
        CHECKPOINTS,
        FIELD_ENERGY,
        PARTICLE_ENERGY,
        *BALANCE_TABLES,
        table("flux", "FieldPoyntingFlux"),
        line("fixed", grid, 0.01, 0.99, resolution=7, integrate=1),
        *(_window(grid, *window) if window else ()),
        *(part(grid) if callable(part) else part for part in parts),
    )


def _lost(grid):
    return scraping(grid, "electrons", 10)


def _hot_walls(grid):
    return particle_walls(grid, "thermal", electrons=0.3, bunch=0.5, frozen=0.1)


def _layers(cells, inside=False):
    return {"warpx.pml_ncell": cells, "warpx.pml_delta": cells, "warpx.do_pml_in_domain": int(inside)}


DECKS = {
    "mirrors": _eventful(
        (130,), 4, faces("pec", "pmc"), _lost, {"rapidity.patch_size": 20}, window=(0, -2.5)
    ),
    "layers": _eventful(
        (19, 40), 3, faces("pml pml"), _layers(4), _lost, {"algo.maxwell_solver": "ckc"}, window=(1, 1)
    ),
    "open": _eventful(
        (26, 19),
        2,
        faces("absorbing_silver_mueller pec", "none pmc"),
        {"algo.field_gathering": "momentum-conserving"},
        _lost,
        window=(0, -0.9),
    ),
    "walls": _eventful((11, 34), 1, faces("pec pec"), _hot_walls),
    "cube": _eventful(
        (9, 6, 20),
        2,
        faces("pml periodic pec", "pml periodic pec"),
        _layers(2, inside=True) | {"warpx.pml_has_particles": 1},
        window=(2, -1),
    ),
}


def results(run):
    """Every array that a run wrote, by name, except the tables on its load balance."""
    found = {}
    diags = run.folder / "diags"
    for series in sorted({path.parent.relative_to(diags) for path in diags.glob("**/openpmd_*.h5")}):
        for dump in run.dumps(series) if "earlier" not in str(series) else ():
            records = {f"{name}/{k}": v for name, group in dump.species.items() for k, v in group.items()}
            found |= {f"{series} {dump.step} {k}": v for k, v in (dump.fields | records).items()}
    for path in diags.glob("reducedfiles/*.txt"):
        if path.stem not in ("costs", "efficiency"):
            found[path.stem] = np.loadtxt(path, ndmin=2, skiprows=1)
    status = run.status()
    return found | {name: np.array(status[name]) for name in ("particles", "injected", "absorbed")}


def differing(ours, theirs):
    assert ours.keys() == theirs.keys()
    return [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()]


def owners(run):
    """[row][patch] the rank, from the table "costs"."""
    return np.transpose([column for name, column in run.table("costs").items() if name.startswith("proc_")])


def move_count(run):
    return np.diff(owners(run), axis=0).any(axis=1).sum()
