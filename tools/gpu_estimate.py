"""Estimates a deck's step on an H100, from what the PTX interpreter counts. Part of tools/kernels.

The clock, the rate of DRAM and those of shared memory, atomics and the tensor cores were measured on an H100
SXM. The others are from its data sheet, and the latencies are assumptions.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_resources import WARP, Kernel, assembled

MULTIPROCESSORS, CLOCK, SCHEDULERS = 132, 1.98e9, 4
DRAM_RATE, PEAK_DRAM_RATE, L2_RATE = 3.0e12, 3.35e12, 5.5e12  # bytes per second
FP64_RATE = 16.7e12  # instructions of one lane per second
SECTOR = 32  # bytes
FIXED_SECONDS = {
    "launches": 4e-6,
    "transforms": 4e-6,
    "waits": 10e-6,
    "allocations": 100e-6,
    "releases": 100e-6,
}

# The least that a plasma's step needs: each particle and field read and written once, and in 3D these
# multiplications per particle at each shape order.
PARTICLE_BYTES, CELL_BYTES = 104, 170
MULTIPLICATIONS = {1: 106, 2: 356, 3: 755}

CHECKPOINT = [
    "diagnostics.diags_names=start",
    "start.diag_type=Full",
    "start.format=checkpoint",
    "start.intervals=0",
]
OUTPUT = re.compile(r"(?m)^(?:Output:)? +(\S+) in (.+?), ")  # as --check lists them
COLUMNS = (
    "ns",
    "bound by",
    "launches",
    "instr.",
    "FP64",
    "DRAM B",
    "sectors",
    "conflicts",
    "lanes",
    "occupancy",
)


@dataclass
class Work:
    """What some steps ask of the GPU."""

    steps: int
    units: float  # particles or cells, times the steps; or primaries
    cells: float  # times the steps
    calls: Counter[str]
    kernels: dict[str, Counter[str]]

    def __sub__(self, other: "Work") -> "Work":
        kernels = {name: counts - other.kernels.get(name, Counter()) for name, counts in self.kernels.items()}
        busy = {name: counts for name, counts in kernels.items() if counts["launches"]}
        return Work(
            self.steps - other.steps,
            self.units - other.units,
            self.cells - other.cells,
            self.calls - other.calls,
            busy,
        )


class Runner:
    """Runs a deck in a temporary folder, and remembers each kernel's name and size of block."""

    def __init__(self, program: Path, deck: Path, keys: list[str], scratch: Path) -> None:
        self.command = [str(program), str(deck), *keys]
        self.scratch, self.folder = scratch, scratch / "run"
        self.folder.mkdir()
        # The links let the deck find the files that it names relative to the working folder.
        for entry in Path.cwd().iterdir():
            if entry.name != "diags":
                (self.folder / entry.name).symlink_to(entry)
        self.launched: dict[str, tuple[str, int, int]] = {}

    def run(self, *words: str, **variables: str) -> str:
        environment = os.environ | variables
        done = subprocess.run(
            [*self.command, *words],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            sys.exit(done.stderr or done.stdout)
        return done.stdout

    def refuse_outside_output(self, *keys: str) -> None:
        """A run would move aside the results that it finds there."""
        for name, path in OUTPUT.findall(self.run("--check", *keys)):
            if not (self.folder / path).resolve().is_relative_to(self.folder.resolve()):
                sys.exit(f"The estimate would write {name} to {path}. Override its path with one in diags/.")

    def count(self, *keys: str) -> Work:
        path = self.scratch / "counts.json"
        path.unlink(missing_ok=True)
        self.run("rapidity.backend=cuda", *keys, PTX_COUNTS=str(path), PTX_EXPORT=str(self.scratch))
        if not path.exists():
            sys.exit(f"{self.command[0]} counts nothing. It must be the interpreter's program, rapidity-ptx.")
        calls, status = (
            json.loads(path.read_text()),
            json.loads((self.folder / "diags/status.json").read_text()),
        )
        kernels = calls.pop("kernels")
        for symbol, counts in kernels.items():
            self.launched[symbol] = counts.pop("name"), counts.pop("threads"), counts.pop("shared_bytes")
        steps = status["step"] - status["first_step"]
        counted = {symbol: Counter(counts) for symbol, counts in kernels.items()}
        return Work(steps, status["particle_steps"], steps * status["cells"], Counter(calls), counted)

    def resources(self, symbols: list[str]) -> list[Kernel]:
        found = []
        for ptx in self.scratch.glob("*.ptx"):
            for kernel in assembled(ptx, symbols):
                name, threads, shared = self.launched[kernel.symbol]
                found.append(replace(kernel, name=name, threads=threads, shared=shared))
        return found


def steady_work(runner: Runner, first_step: int, steps: int) -> Work:
    """The CPU runs up to the first step. A long run less a short one leaves out the start and the end."""
    runner.refuse_outside_output(*CHECKPOINT)
    runner.run("rapidity.backend=cpu", *CHECKPOINT, f"max_step={first_step}")
    (start,) = runner.folder.glob("diags/start*")
    restart = [*CHECKPOINT, f"amr.restart={start.rename(runner.scratch / start.name)}"]
    short = runner.count(*restart, f"max_step={first_step + 1}")
    return runner.count(*restart, f"max_step={first_step + 1 + steps}") - short


def whole_work(runner: Runner) -> Work:
    runner.refuse_outside_output()
    return runner.count()


def bounds(counts: Counter[str], kernel: Kernel) -> dict[str, float]:
    """The seconds that each part of a GPU would need if the others were infinitely fast."""
    cycles = MULTIPROCESSORS * CLOCK
    return {
        "DRAM": counts["dram_sectors"] * SECTOR / DRAM_RATE,
        "L2": counts["l2_sectors"] * SECTOR / L2_RATE,
        "L1": (counts["shared_wavefronts"] + counts["global_lines"] + counts["local_requests"]) / cycles,
        "FP64": counts["fp64_instructions"] * WARP / FP64_RATE,
        "issue": counts["instructions"] / SCHEDULERS / cycles,
        "latency": counts["block_cycles"] / kernel.resident_blocks / cycles,
    }


def floor_of(work: Work, model: str) -> tuple[float, str]:
    """In seconds, with its basis."""
    if not model.startswith("plasma"):
        arithmetic = sum(counts["fp64_lane_instructions"] for counts in work.kernels.values())
        return arithmetic / FP64_RATE, "the FP64 instructions, with every lane busy"
    order = re.search(r"3D.*shape order (\d)", model)
    multiplications = work.units * MULTIPLICATIONS.get(int(order[1]), 0) if order else 0
    return max(
        (
            (work.units * PARTICLE_BYTES + work.cells * CELL_BYTES) / PEAK_DRAM_RATE,
            "particles and fields read and written once",
        ),
        (multiplications / FP64_RATE, "the multiplications of gather, push and deposit"),
    )


def row_of(kernel: Kernel, work: Work, units: float) -> tuple[float, str, list[str]]:
    counts = work.kernels[kernel.symbol]
    seconds, bound = max((seconds, name) for name, seconds in bounds(counts, kernel).items())
    per_unit = (
        counts["instructions"] * WARP,
        counts["fp64_instructions"] * WARP,
        counts["dram_sectors"] * SECTOR,
        counts["global_sectors"],
        counts["bank_conflicts"],
    )
    cells = [bound, f"{counts['launches'] / work.steps:.3g}", *(f"{count / units:.1f}" for count in per_unit)]
    busy = counts["lane_instructions"] / max(1, counts["instructions"] * WARP)
    return seconds, kernel.name, [*cells, f"{busy:.0%}", f"{kernel.occupancy:.0%}"]


def print_estimate(work: Work, kernels: list[Kernel], model: str) -> None:
    units = work.units or work.cells
    unit = (
        "primary" if model.startswith("transport") else "particle and step" if work.units else "cell and step"
    )
    rows = [row_of(kernel, work, units) for kernel in kernels]
    streamed = work.calls["cleared_bytes"] + 2 * work.calls["copied_bytes"] + work.calls["transformed_bytes"]
    rows.append(
        (streamed / DRAM_RATE, "clearing, copies and cuFFT", ["DRAM", "", "", "", f"{streamed / units:.1f}"])
    )
    print(f"{model}\nEstimates for a full H100, per {unit}. Nothing here was measured on a GPU.\n")
    width = max(len(name) for _, name, _ in rows)
    print("kernel".ljust(width), *(f"{column:>9}" for column in COLUMNS))
    for seconds, name, cells in sorted(rows, reverse=True):
        print(name.ljust(width), f"{1e9 * seconds / units:9.4f}", *(f"{cell:>9}" for cell in cells))
    total, (floor, basis) = sum(row[0] for row in rows), floor_of(work, model)
    print(f"\nEstimate: {1e9 * total / units:.3g} ns per {unit}, {total / floor:.2g} times the floor.")
    print(f"Floor:    {1e9 * floor / units:.3g} ns, for {basis}.")
    fixed = sum(seconds * work.calls[name] for name, seconds in FIXED_SECONDS.items()) / work.steps
    calls = ", ".join(f"{name} {work.calls[name] / work.steps:.3g}" for name in FIXED_SECONDS)
    print(f"Besides:  an estimated {1e3 * fixed:.2g} ms in each step, whatever its size ({calls}).")


def estimate(program: Path, deck: Path, keys: list[str], first_step: int, steps: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(program.absolute(), deck.absolute(), keys, Path(folder))
        model = runner.run("--check").partition("Model:")[2].partition("\n")[0].strip()
        is_transport = model.startswith("transport")
        work = whole_work(runner) if is_transport else steady_work(runner, first_step, steps)
        if work.steps == 0:
            sys.exit(f"The deck ends before step {first_step + 2}. Give an earlier --from-step.")
        print_estimate(work, runner.resources(list(work.kernels)), model)
