"""Checks the structure of the product's source, as docs/architecture.md describes it. Part of tools/lint.

Includes point one way, no mode includes another, no feature includes another's private header, and no
name has two definitions.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

FOLDERS = ("include", "src", "io", "parallel", "cuda")
SOURCES, HEADERS = (".c", ".cu"), (".h", ".cuh", ".inc")

# A file may include those of its own layer and of the layers before it. A name that ends in / is a folder,
# and one without a folder before it is a header of include/rapidity/.
LAYERS = {
    "base and math": """src/base/ include/rapidity/math/ base.h constants.h dying.h floating_point.h
        forecast.h pool.h random.h strict_math.h text.h threads.h timers.h""",
    "particles, mesh and deck": """src/particles/ src/mesh/ src/deck/ boxes.h deck.h device.h grid.h halo.h
        device_copies.h level_transfer.h mesh.h particles.h settings.h spectral.h state.h""",
    "io, parallel and the back ends": """io/ parallel/ src/cpu/ cuda/ include/rapidity/physics/ access.h
        checkpoint.h checksum.h comm.h fftw.h files.h health.h hierarchy.h lasy.h launcher.h levels.h
        libraries.h lookup.h mode.h mpi_comm.h op_launch.h openpmd.h openpmd_histogram.h
        openpmd_input.h parallel.h petsc_session.h pic.h pic_sizes.h pic_storage.h relativity.h relocation.h
        routes.h series_keys.h slabs.h spool.h table.h transport.h world.h xml.h""",
    "the modes": "src/plasma/ src/relativity/ src/transport/",
    "the library": "src/simulation/ include/rapidity.h",
    "the clients": "src/driver/",
}

# Only a mode itself and the files that serve all modes may include its headers.
MODES = {
    "plasma": "src/plasma/ include/rapidity/physics/pic/ op_launch.h pic.h pic_sizes.h pic_storage.h",
    "relativity": "src/relativity/ include/rapidity/physics/relativity/ relativity.h",
    "transport": "src/transport/ include/rapidity/physics/transport/ hierarchy.h transport.h",
}
SERVE_ALL_MODES = "src/cpu/ cuda/ src/simulation/"

# In each folder below this one, only FOLDER/FOLDER.h may be included from outside.
FEATURES = "src/plasma/"

# Each pair fills one interface in two ways, and no source includes from both.
ALTERNATIVES = (
    ("src/cpu/", "cuda/"),
    ("cuda/absent.c", "cuda/"),
    ("src/relativity/initial/no_petsc.c", "src/relativity/initial/"),
)

# Macros that ctags would otherwise misread. A + also skips their arguments.
ATTRIBUTES = """RP_HD=static RP_HD_OUTLINED=static STAGE=static RP_MUST_CHECK RP_PRINTF+ RP_BEGIN_C RP_END_C
    __attribute__+ __global__ __device__ __host__ __launch_bounds__+ __align__+ alignas+"""


def is_in(file: str, places: str) -> bool:
    paths = (place if "/" in place else f"include/rapidity/{place}" for place in places.split())
    return any(file == path or (path.endswith("/") and file.startswith(path)) for path in paths)


def group_of(file: str, groups: dict[str, str]) -> str | None:
    return next((name for name, places in groups.items() if is_in(file, places)), None)


def includes(root: Path, file: str) -> Iterator[tuple[int, str]]:
    """The line and the path of each of the product's files that `file` includes."""
    for number, line in enumerate((root / file).read_text().splitlines(), 1):
        if found := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            folders = (Path(file).parent, Path("include"), Path("src"))
            paths = (os.path.normpath(folder / found[1]) for folder in folders)
            if header := next((path for path in paths if (root / path).is_file()), None):
                yield number, header


def include_fault(file: str, header: str) -> str | None:
    order = list(LAYERS)
    lower, upper = group_of(file, LAYERS), group_of(header, LAYERS)
    if lower and upper and order.index(upper) > order.index(lower):
        return f"{lower} may not include {upper}"
    if lower == "the clients" and header.startswith("src/simulation/"):
        return "a client uses the library through rapidity.h"
    mode = group_of(header, MODES)
    if mode and mode != group_of(file, MODES) and not is_in(file, SERVE_ALL_MODES):
        return f"it belongs to the {mode} mode"
    folder = Path(header).parent
    is_private = str(folder).startswith(FEATURES) and Path(header).name != f"{folder.name}.h"
    if is_private and not Path(file).is_relative_to(folder):
        return f"it is private to {folder}/, whose public header is {folder.name}.h"
    return None


def include_faults(root: Path, files: list[str]) -> Iterator[str]:
    for file in files:
        if not group_of(file, LAYERS):
            yield f"{file}: has no layer; add it to LAYERS in tools/structure.py"
        for line, header in includes(root, file):
            if fault := include_fault(file, header):
                yield f"{file}:{line}: includes {header}, but {fault}"


@dataclass(frozen=True)
class Definition:
    name: str
    file: str
    line: int


def is_shared(tag: dict[str, str]) -> bool:
    """Whether a definition that ctags found takes its name in the whole product.

    A source keeps to itself all but its external symbols and the names with the project's prefix.
    """
    name, kind = tag["name"], tag["kind"]
    if "anonymous" in tag.get("extras", "") or ("scope" in tag and kind != "enumerator"):
        return False
    if kind == "typedef" and tag.get("typeref", "").partition(":")[2] == name:  # typedef struct NAME NAME;
        return False
    is_external = kind in ("function", "variable") and not tag.get("file")
    if name == "RP_VECTORISED":  # a switch that a source sets before it includes real.h
        return False
    if kind == "function" and name.isupper():  # a list macro that stands outside a function
        return False
    return tag["path"].endswith(HEADERS) or is_external or name.lower().startswith("rp_")


def definitions(root: Path, files: list[str]) -> Iterator[Definition]:
    """ctags reads every branch of an #if. It takes CUDA as C++."""
    command = [
        *("ctags-universal", "--quiet", "--options=NONE", "--output-format=json", "--fields=+nE", "-f", "-"),
        *("--langmap=C++:+.cu.cuh", "--languages=C,C++", "--kinds-C=defgstuv", "--kinds-C++=cdefgstuv"),
        *("-I", ",".join(ATTRIBUTES.split())),
    ]
    found = subprocess.run([*command, *files], cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout
    tags = map(json.loads, found.splitlines())
    return (Definition(tag["name"], tag["path"], tag["line"]) for tag in tags if is_shared(tag))


@cache
def reach(root: Path, file: str) -> set[str]:
    """A file and all that it includes, directly or not."""
    found, waiting = {file}, [file]
    while waiting:
        headers = {header for _, header in includes(root, waiting.pop())} - found
        found |= headers
        waiting += headers
    return found


def clash(root: Path, first: Definition, second: Definition) -> bool:
    """Where one file includes the other the compiler judges, and an #if may choose between the two."""
    if first.file in reach(root, second.file) or second.file in reach(root, first.file):
        return False
    pairs = (*ALTERNATIVES, *(pair[::-1] for pair in ALTERNATIVES))
    return not any(is_in(first.file, one) and is_in(second.file, other) for one, other in pairs)


def name_faults(root: Path, files: list[str]) -> Iterator[str]:
    seen: dict[str, list[Definition]] = defaultdict(list)
    for this in definitions(root, files):
        if other := next((other for other in seen[this.name] if clash(root, other, this)), None):
            yield f"{this.file}:{this.line}: {this.name} is also defined at {other.file}:{other.line}"
        seen[this.name].append(this)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    root = parser.parse_args().root
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("*"))
    files = sorted(str(path.relative_to(root)) for path in paths if path.suffix in SOURCES + HEADERS)
    if not files:
        parser.error(f"{root} holds no sources")
    faults = [*include_faults(root, files), *name_faults(root, files)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
