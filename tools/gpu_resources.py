"""What ptxas gives each kernel, and how many of its blocks then fit on a multiprocessor of an H100."""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ENTRY = re.compile(
    r"Compiling entry function '(\w+)'.*?"
    r"(\d+) bytes stack frame, (\d+) bytes spill stores.*?Used (\d+) registers([^\n]*)",
    re.S,
)

# Of one multiprocessor.
REGISTERS, WARPS, BLOCKS, SHARED_BYTES, RESERVED_PER_BLOCK = 65536, 64, 32, 228 << 10, 1 << 10
WARP, REGISTER_GRAIN = 32, 8


@dataclass(frozen=True)
class Kernel:
    symbol: str
    name: str
    registers: int
    stack: int  # bytes
    spills: int
    shared: int
    threads: int = 128  # of a block

    @property
    def warps(self) -> int:
        return -(-self.threads // WARP)

    @property
    def resident_blocks(self) -> int:
        granted = -(-self.registers // REGISTER_GRAIN) * REGISTER_GRAIN * WARP * self.warps
        by_memory = SHARED_BYTES // (self.shared + RESERVED_PER_BLOCK)
        return min(REGISTERS // granted, by_memory, WARPS // self.warps, BLOCKS)

    @property
    def occupancy(self) -> float:
        return self.resident_blocks * self.warps / WARPS


def output_of(*command: str, given: str = "") -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{done.stderr}{command[0]} failed.")
    return done.stdout + done.stderr


def kernels_in(log: str) -> list[Kernel]:
    """From what `ptxas -v` has printed. It knows only of static shared memory."""
    entries = ENTRY.findall(log)
    names = output_of("c++filt", "-p", given="".join(f"{entry[0]}\n" for entry in entries)).splitlines()
    kernels = []
    for name, (symbol, stack, spills, registers, rest) in zip(names, entries, strict=True):
        shared = sum(map(int, re.findall(r"(\d+) bytes smem", rest)))
        kernels.append(Kernel(symbol, name, int(registers), int(stack), int(spills), shared))
    return kernels


def assembled(ptx: Path, symbols: list[str], ptxas: str = "ptxas") -> list[Kernel]:
    """Those of the symbols that a file of PTX defines, as ptxas makes them for an H100."""
    defined = sorted(set(symbols).intersection(re.findall(r"\.entry (\w+)", ptx.read_text())))
    options = ["-v", "-arch=sm_90", f"--entry={','.join(defined)}", "-o", str(ptx.with_suffix(".cubin"))]
    return kernels_in(output_of(ptxas, *options, str(ptx))) if defined else []
