"""A short deck of each mode, run with two builds and compared."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import harness
from nightly.common.outputs import Arrays, arrays
from nightly.common.restarts import rewind
from nightly.trial import Run
from toolchains.building import ROOT, ToolchainError, install
from toolchains.matrix import MATRIX


@dataclass(frozen=True)
class Deck:
    example: str
    overrides: str  # quoted as in a shell
    series: str = "diag"
    tables: tuple[str, ...] = ("field_energy", "particle_energy")
    tolerance: float = 1e-10  # of a record's largest value


@dataclass(frozen=True)
class Program:
    path: Path
    launcher: str | None = None  # with {ranks} to fill in; by default the launcher of the other tests


RESTART_STEP = 2
HORIZON_AREA_COLUMN = 8
_PLASMA = "max_step=12 reduced_diags.intervals=1"
_WEIBEL = f"{_PLASMA} 'amr.n_cell=32 32' rapidity.patch_size=16"
DECKS = {
    "electromagnetic": Deck("plasma/weibel", _WEIBEL),
    "single": Deck("plasma/weibel", f"{_WEIBEL} rapidity.precision=single", tolerance=1e-4),
    "spectral": Deck("plasma/weibel", f"{_WEIBEL} algo.maxwell_solver=psatd"),
    "electrostatic": Deck("plasma/charged_sphere", "max_step=4 'amr.n_cell=24 24 24' rapidity.patch_size=12"),
    "collisional": Deck(
        "plasma/collisional_foil",
        f"{_PLASMA} diag.write_species=1 friction.CoulombLog=0 mixing.ndt_supercycle=1 "
        "mixing.cumulative_scattering_angle_model=nanbu",
    ),
    # PETSc stops at a residual of 1e-9.
    "punctures": Deck(
        "relativity/qc0",
        "max_step=3 'punctures.resolution=24 24 12' relativity.finest_spacing=0.12 relativity.outer_radius=8 "
        "relativity.order=4 waves.radii=5",
        tables=("constraints",),
        tolerance=1e-8,
    ),
    "transport": Deck("transport/depth_dose", "transport.primaries=2000 transport.batch_size=500", "map", ()),
}


def built_program(name: str, folder: Path) -> Program:
    toolchain = MATRIX[name]
    if not toolchain.launcher:
        return Program(folder / "rapidity")
    return Program(
        folder / "rapidity",
        toolchain.launcher.replace("{prefix}", shlex.quote(str(install(toolchain.packages)))),
    )


def run(program: Program, deck: Deck, folder: Path, ranks: int, *overrides: str) -> Run:
    checkpoints = [
        f"diagnostics.diags_names={deck.series} chk",
        "chk.diag_type=Full",
        "chk.format=checkpoint",
    ]
    checkpoints += [f"chk.intervals={RESTART_STEP}:{RESTART_STEP}", "chk.dump_last_timestep=0"]
    words = [str(ROOT / "inputs" / deck.example), *shlex.split(deck.overrides), *checkpoints, *overrides]
    command = [*shlex.split((program.launcher or "").format(ranks=ranks)), str(program.path), *words]
    folder.mkdir(parents=True, exist_ok=True)
    result = harness.run(
        None,
        *command[1:],
        "rapidity.backend=cpu",
        program=command[0],
        folder=folder,
        ranks=1 if program.launcher else ranks,
        threads=2 if ranks == 1 else 1,
        code=None,
        timeout=600,
    )
    (folder / "log").write_text(result.output)
    if result.code or (result.status()["state"], result.status()["ranks"]) != ("finished", ranks):
        raise ToolchainError(f"The run in {folder} did not finish on {ranks} ranks:\n{result.output}")
    return result


def numbers(result: Run, deck: Deck) -> Arrays:
    """The dumps and tables. A vector's components are one array, since one of them may be only round-off."""
    found: Arrays = {}
    for path in result.dump_paths(deck.series):
        for name, values in sorted(arrays(path).items()):
            record = f"{name[:-2] if name.endswith(('/x', '/y', '/z')) else name} of {path.name}"
            found[record] = np.concatenate([found.get(record, []), values.ravel()])
    for table in deck.tables:
        found |= {f"{name} of {table}": column for name, column in result.table(table).items()}
    for path in result.folder.glob("diags/initial_data.json"):
        found["the ADM energy"] = np.array([json.loads(path.read_text())["adm_energy"]])
    for path in result.folder.glob("diags/reducedfiles/BH_diagnostics.*.gp"):
        found[f"the area in {path.name}"] = np.loadtxt(path, usecols=HORIZON_AREA_COLUMN, ndmin=1)
    return found


def largest_difference(ours: Arrays, reference: Arrays) -> tuple[float, str]:
    """Relative to the largest value of its record, and that record. It is infinite for a NaN or a gap."""
    if not any(values.any() for values in reference.values()):
        raise ToolchainError("The reference run wrote nothing to compare.")

    def difference(name: str) -> float:
        if name not in ours or name not in reference or ours[name].shape != reference[name].shape:
            return np.inf
        gap = float(np.max(np.abs(ours[name] - reference[name]), initial=0))
        scale = float(np.max(np.abs(reference[name]), initial=0))
        if gap == 0:
            return 0.0
        return gap / scale if scale > 0 and np.isfinite(gap) else np.inf

    return max((difference(name), name) for name in ours | reference)


def trial_runs(program: Program, deck: Deck, folder: Path) -> Iterator[tuple[str, Run]]:
    first = run(program, deck, folder / "1", 1)
    yield "1 rank", first
    yield "3 ranks", run(program, deck, folder / "3", 3)
    restart = rewind(first, folder / "restart", RESTART_STEP)
    restarted = run(program, deck, folder / "restart", 3, restart)
    if restarted.status()["first_step"] != RESTART_STEP:
        raise ToolchainError(f"The run in {restarted.folder} did not start from its checkpoint.")
    yield "restart on 3", restarted


def compare(program: Program, reference: Program, name: str, folder: Path) -> dict[str, tuple[float, str]]:
    """The largest difference from the reference in each way of running the deck `name`."""
    expected = numbers(run(reference, DECKS[name], folder / name / "reference", 1), DECKS[name])
    runs = trial_runs(program, DECKS[name], folder / name)
    return {way: largest_difference(numbers(result, DECKS[name]), expected) for way, result in runs}
