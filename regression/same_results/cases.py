"""The decks to compare on: a quick set with every plasma feature, the examples cut down, and random decks."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import eventful
from decks import DUMP_FILTERS, Grid, deck, drifting, output, scattered, species, thermal, warm_plasma, window
from nightly.common.examples import DECKS
from nightly.common.random_decks import draw
from processes import collision, eventful_decks
from restarts import checkpoints
from solvers import solver_decks
from sources import mixture
from table_decks import every_table, mixed_plasma, waves

RANDOM_DECKS = 24


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    checkpoint: int  # the step of the series "chk" from which the run is resumed
    arguments: tuple[str, ...] = ()
    ranks: int = 1
    files: tuple[Path, ...] = ()  # copied beside the deck
    source: "Case | None" = None  # a run whose output the deck reads from the folder "wakefield"


_HOLES = "'punctures.resolution=24 24 12' relativity.order=4 relativity.outer_radius=8 horizons.intervals=2"
_ONE_HOLE = f"{_HOLES} relativity.finest_spacing=0.25"
_TWO_HOLES = f"{_HOLES} relativity.finest_spacing=0.11 waves.radii=5"
_BINARY = (
    f"{_TWO_HOLES} relativity.outer_radius=20 relativity.wave_spacing=2 "
    "relativity.wave_radius=10 waves.radii=10"
)
_SMALL_CUBE = "'amr.n_cell=10 8 12'"

# The steps of each example, and the overrides that make them cheap.
_SHORTENED = {
    "plasma.boosted_wakefield": (24, "'amr.n_cell=16 320' beam.npart=300 warpx.compute_max_step_from_btd=0"),
    "plasma.bump_on_tail": (6, _SMALL_CUBE),
    "plasma.cavity": (12, _SMALL_CUBE),
    "plasma.charged_sphere": (6, _SMALL_CUBE),
    "plasma.collisional_foil": (40, "diag.write_species=1"),
    "plasma.foil_2d": (60, "my_constants.wavelength=3.2e-6 my_constants.cell=0.16e-6"),
    "plasma.ionisation_injection": (160, "my_constants.wavelength=4e-6 my_constants.ramp=1e-6"),
    "plasma.landau_strong": (6, _SMALL_CUBE),
    "plasma.landau_weak": (6, _SMALL_CUBE),
    "plasma.langmuir": (12, _SMALL_CUBE),
    "plasma.penning_trap": (6, f"{_SMALL_CUBE} electrons.npart=2000"),
    "plasma.two_stream": (20, ""),
    "plasma.two_stream_warm": (6, _SMALL_CUBE),
    "plasma.wakefield_2d": (80, "my_constants.wavelength=4e-6 beam.npart=300"),
    "plasma.wakefield_3d": (30, "my_constants.wavelength=3.2e-6 my_constants.across=12 beam.npart=300"),
    "plasma.weibel": (12, "'amr.n_cell=24 24'"),
    "relativity.gauge_wave": (6, "my_constants.cells=16"),
    "relativity.gw150914": (2, _BINARY),
    "relativity.head_on": (2, _TWO_HOLES),
    "relativity.inspiral": (2, _BINARY),
    "relativity.linear_wave": (4, "my_constants.cells=16"),
    "relativity.qc0": (2, _TWO_HOLES),
    "relativity.robust_stability": (6, ""),
    "relativity.single_puncture": (2, _ONE_HOLE),
    "relativity.spinning_puncture": (2, _ONE_HOLE),
}
_PRIMARIES = {
    "transport.calorimeter": 4,
    "transport.detector": 8,
    "transport.shield": 200,
}  # others have 1000


def _built(name: str, steps: int, *parts: object) -> Case:
    return Case(name, deck(*parts, checkpoints(steps // 2)), steps // 2)


def _dumps(grid: Grid) -> dict[str, object]:
    options = {
        "diag_lo": grid.lo + 1.5 * grid.spacing,
        "coarsening_ratio": (3, 1),
        **DUMP_FILTERS,
    }
    fields = output(4, "Ez rho rho_electrons divB T_electrons part_per_cell part_per_cell_positrons")
    return {**fields, **{f"diag.{key}": value for key, value in options.items()}}


def _single(case: Case) -> Case:
    return replace(case, name=f"{case.name}.single", arguments=(*case.arguments, "rapidity.precision=single"))


def _features() -> Iterator[Case]:
    half = eventful.STEPS // 2
    for name, text in eventful.DECKS.items():
        yield Case(f"boundaries.{name}", text, half, (f"chk.intervals={half}", "diag.intervals=24"))
    for name, parts in eventful_decks(8).items():
        yield _built(f"processes.{name}", 8, *parts)
    for name, parts in solver_decks(12).items():
        yield _built(f"solvers.{name}", 12, *parts)
    cube, plane = Grid((9, 6, 10)), Grid((18, 13))
    tables = *every_table(cube), {"reduced_diags.intervals": 2}
    yield _built("output.tables", 4, cube.setup(4, order=3), waves(cube), *mixed_plasma(cube), *tables)
    light = species("light", scattered(2, 1e20), thermal(0.1), kind="photon")
    warm = *warm_plasma(plane), collision("electrons", "positrons")
    dumps = _dumps(plane), output(4, "Ex jz rho", "plot") | {"plot.format": "plotfile"}
    yield _built("output.dumps", 4, plane.setup(4, order=1), waves(plane), *warm, light, *dumps)
    wind = species("wind", scattered(2, 1e22), drifting([-0.2, 0.1, 0.3]), do_continuous_injection=1)
    sources = mixture(plane), {"e.bunch.npart": 400}, wind, window(plane, 1, 1)
    yield _built("injection", 8, plane.setup(8, order=2), *sources, output(8))


def _example(name: str) -> Case:
    path = DECKS[name]
    text = path.read_text()
    if name.startswith("transport."):
        primaries = _PRIMARIES.get(name, 1000)
        steps, overrides = 4, f"transport.primaries={primaries} transport.batch_size={primaries // 4}"
    else:
        steps, overrides = _SHORTENED[name]
        overrides += f" max_step={steps} rapidity.health=warn"
    source = None
    if name == "transport.wakefield_converter":
        source, overrides = _example("plasma.wakefield_3d"), "source.reuse=1 transport.batch_size=75"
    listed = re.search(r"^diagnostics.diags_names *=([^#\n]*)", text, re.MULTILINE)
    series = {
        "diagnostics.diags_names": " ".join(dict.fromkeys([*(listed[1].split() if listed else ()), "chk"]))
    }
    saving = (f"{key}={value}" for key, value in (checkpoints(steps // 2) | series).items())
    files = tuple(file for file in path.parent.glob("*.*") if file.name in text)
    return Case(name, text, steps // 2, (*shlex.split(overrides), *saving), files=files, source=source)


def _random(seed: int) -> Case:
    drawn = draw(seed)
    return Case(f"random.{seed}", drawn.text, drawn.checkpoint)


def quick_cases() -> list[Case]:
    features = {case.name: case for case in _features()}
    singles = [_single(features[name]) for name in ("processes.periodic", "solvers.boosted")]
    similar = ("boundaries.mirrors", "solvers.boxes", "solvers.self_fields")
    return [case for name, case in features.items() if name not in similar] + singles


def all_cases() -> list[Case]:
    """Random decks draw their own precision."""
    plasma = [*_features(), *(_example(name) for name in DECKS if name.startswith("plasma."))]
    others = [_example(name) for name in DECKS if name.startswith(("relativity.", "transport."))]
    cases = [*plasma, *map(_single, plasma), *map(_random, range(1, RANDOM_DECKS + 1)), *others]
    return cases + [replace(case, name=f"{case.name}.ranks3", ranks=3) for case in cases]
