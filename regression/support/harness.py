"""Runs the program on a deck in a temporary folder, and reads what it wrote.

The environment variable RAPIDITY_PROGRAM names the program; the default is build/rapidity. The nightly suite
also sets RAPIDITY_BACKEND, for runs that choose none, and RAPIDITY_LAUNCHER, such as "srun -n {ranks}".
RAPIDITY_TEST_SEED, by default 1, chooses the random numbers of all tests.
"""

import json
import os
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "regression/support/data"
PROGRAM = Path(os.environ.get("RAPIDITY_PROGRAM", ROOT / "build/rapidity")).absolute()
BACKEND = os.environ.get("RAPIDITY_BACKEND")
LAUNCHER = os.environ.get("RAPIDITY_LAUNCHER")
SEED = int(os.environ.get("RAPIDITY_TEST_SEED", "1"))

# Open MPI gives all isolated singletons one session folder, and the first to end removes it.
_SESSIONS = tempfile.TemporaryDirectory(prefix="rapidity-mpi-")

# One machine, shared memory only, more ranks than cores, and root allowed. It also shortens MPI's start.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_orte_tmpdir_base": _SESSIONS.name,
    "OMP_WAIT_POLICY": "passive",
    # Each process would otherwise spend half of a short run on a survey of the machine's devices.
    "HWLOC_COMPONENTS": "-x86,-pci,-linuxio,-opencl,-gl",
    "HWLOC_PLUGINS_PATH": os.devnull,
    "PMIX_MCA_gds": "hash",
}


def generator(stream=0):
    """NumPy's random numbers for the tests' seed. Streams are independent of each other."""
    return np.random.default_rng([SEED, stream])


def seeded(key):
    """The part of a deck that gives `key` the tests' seed. The program's default is 1 too."""
    return {key: SEED} if SEED != 1 else {}


def _seed_of_example(path):
    text = path.read_text()
    if "mode = relativity" in text:
        keys = seeded("relativity.seed") if "initial_data = noise" in text else {}
    else:
        keys = seeded("transport.seed" if "mode = transport" in text else "warpx.random_seed")
    return [f"{key}={value}" for key, value in keys.items()]


@dataclass
class Dump:
    """One openPMD file, in SI units.

    fields: {"E/x": array, "rho": array, ...} at cell centres, with the file's axis order (z, y, x).
    species: {name: {"position/x": array, "momentum/x": ..., "weighting": ..., "id": ...}}, in order of id.
    """

    step: int
    time: float
    fields: dict
    species: dict


def _values(component):
    if isinstance(component, h5py.Dataset):
        data = component[()]
    else:
        data = np.full(component.attrs["shape"], component.attrs["value"])
    unit = component.attrs["unitSI"]
    return data if unit == 1 else data * unit  # ids stay integers


def _records(group):
    found = {}
    for name, record in group.items():
        if isinstance(record, h5py.Dataset) or "value" in record.attrs:
            found[name] = _values(record)
        elif name != "particlePatches":
            found |= {f"{name}/{axis}": _values(component) for axis, component in record.items()}
    return found


def _particles(group):
    records = _records(group)
    for axis in "xyz":
        offset = records.pop(f"positionOffset/{axis}", 0.0)
        if f"position/{axis}" in records:
            records[f"position/{axis}"] += offset
    # A particle that a wall sends back may pass a snapshot's plane twice.
    ties = [records[name] for name in ("momentum/x", "position/z") if name in records]
    order = np.lexsort([*ties, records["id"]]) if "id" in records else slice(None)
    return {name: data[order] for name, data in records.items()}


def read_dump(path):
    with h5py.File(path) as file:
        ((step, iteration),) = file["data"].items()
        return Dump(
            int(step),
            float(iteration.attrs["time"] * iteration.attrs["timeUnitSI"]),
            _records(iteration.get("fields", {})),
            {name: _particles(group) for name, group in iteration.get("particles", {}).items()},
        )


class Run:
    """A finished run: `code`, `output` (stdout and stderr) and `folder`, which lasts as long as this."""

    def __init__(self, code, output, folder, keeper):
        self.code, self.output, self.folder, self._keeper = code, output, folder, keeper

    def dump_paths(self, name="diag"):
        return sorted((self.folder / "diags" / name).glob("openpmd_*.h5"))

    def dumps(self, name="diag"):
        paths = self.dump_paths(name)
        assert paths, f"{name} wrote no file:\n{self.output}"
        return [read_dump(path) for path in paths]

    def last_dump(self, name="diag"):
        return read_dump(self.dump_paths(name)[-1])

    def table(self, name):
        """{"step": column, "time": column, "total_lev0": column, ...} of a reduced diagnostic."""
        path = self.folder / "diags/reducedfiles" / f"{name}.txt"
        headings = path.read_text().partition("\n")[0].split()
        names = [heading.partition("]")[2].partition("(")[0] for heading in headings]
        return dict(zip(names, np.loadtxt(path, ndmin=2).T, strict=True))

    def status(self):
        return json.loads((self.folder / "diags/status.json").read_text())


def launch(arguments, *, folder, ranks=1, threads=1, program=PROGRAM, environment=None):
    """Starts the program and returns its Popen. With threads=None the program chooses their number."""
    launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)] if ranks > 1 else []
    if LAUNCHER:
        launcher = shlex.split(LAUNCHER.format(ranks=ranks, threads=threads or 1))
    defaults = {} if LAUNCHER else MPI_ENVIRONMENT
    variables = {**defaults, **os.environ, "OMP_NUM_THREADS": str(threads), **(environment or {})}
    if threads is None:
        del variables["OMP_NUM_THREADS"]
    return subprocess.Popen(
        [*launcher, program, *arguments],
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )


def run(deck, *arguments, code=0, folder=None, timeout=60, **options):
    """Runs `deck` and asserts that the exit code is `code` (None accepts any).

    deck: the text, which is written to the file "deck"; or a Path; or None to pass only the arguments.
    arguments: "key=value" overrides and flags.
    folder: the working directory, by default a temporary one.
    options: ranks, threads, program and environment, as for `launch`.
    """
    keeper = None if folder else tempfile.TemporaryDirectory(prefix="rapidity-")
    folder = Path(folder or keeper.name)
    if isinstance(deck, str):
        (folder / "deck").write_text(deck)
        deck = "deck"
    elif deck and deck.is_relative_to(ROOT / "inputs") and deck.is_file():
        arguments = (*_seed_of_example(deck), *arguments)
    if deck and BACKEND:
        arguments = (f"rapidity.backend={BACKEND}", *arguments)
    with launch([deck, *arguments] if deck else arguments, folder=folder, **options) as process:
        try:
            output = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            process.terminate()  # unlike a kill, this lets mpirun end its ranks
            try:
                output = process.communicate(timeout=10)[0]
            finally:
                process.kill()
            raise AssertionError(f"no end after {timeout} s:\n{output}") from None
    assert code in (None, process.returncode), f"exit code {process.returncode}, not {code}:\n{output}"
    return Run(process.returncode, output, folder, keeper)


def refused(deck, *arguments, **options):
    """Runs bad input: asserts exit code 2 and that nothing was written, and returns what was printed."""
    result = run(deck, *arguments, code=2, **options)
    assert not list(result.folder.glob("diags*")), f"a refused run wrote files:\n{result.output}"
    return result.output
