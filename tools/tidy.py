"""Runs clang-tidy on sources in parallel, each with one of its compile commands. Part of tools/lint.

Given the build's whole database, clang-tidy would check a CPU kernel once for every dimension and order, and
would try the commands of nvcc, whose headers it cannot parse. CUDA is checked as plain C++.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Entry = dict[str, str]

ROOT = Path(__file__).resolve().parents[1]
HEADERS = (".h", ".cuh")  # checked through the sources that include them
GCC_SWITCHES = re.compile(r" -fno-\S+")  # they only turn off passes, some of which clang refuses to hear of
# A borrowed command may lack the project's headers.
EXTRA_ARGUMENTS = [
    "--extra-arg=-Wno-unknown-warning-option",
    f"--extra-arg=-I{ROOT}/include",
]
PREFERRED_VARIANT = {"-DRP_DIMS=3", "-DRP_ORDER=3"}


def as_plain_cpp(entry: Entry) -> str:
    """The command of nvcc, as one of a C++ compiler."""
    words = shlex.split(entry["command"].replace("-isystem=", "-isystem").replace("-isystem ", "-isystem"))
    toolkit = Path(words[0]).resolve().parents[1]
    kept = [word for word in words if word.startswith(("-I", "-D", "-isystem", "-std="))]
    prelude = Path(__file__).resolve().with_name("tidy_cuda.h")
    own = [
        "-x",
        "c++",
        "-fopenmp",
        "-Wall",
        "-Wextra",
        f"-isystem{toolkit}/include",
        "-include",
        str(prelude),
    ]
    return shlex.join(["c++", *own, *kept, "-c", entry["file"]])


def host_commands(build: Path) -> dict[Path, Entry]:
    entries: list[Entry] = json.loads((build / "compile_commands.json").read_text())
    entries.sort(key=lambda entry: len(PREFERRED_VARIANT.intersection(shlex.split(entry["command"]))))
    for entry in entries:
        is_cuda = entry["file"].endswith(".cu")
        entry["command"] = as_plain_cpp(entry) if is_cuda else GCC_SWITCHES.sub("", entry["command"])
    return {Path(entry["file"]).resolve(): entry for entry in entries}


def findings(program: str, database: str, source: Path) -> list[str]:
    """Each error with its notes."""
    command = [program, "--quiet", "-p", database, *EXTRA_ARGUMENTS, str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return []
    errors = re.split(r"(?m)^(?=\S+:\d+:\d+: error: )", done.stdout or done.stderr)
    return [error for error in errors if error] or [f"{source}: exit code {done.returncode}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="clang-tidy")
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    args = parser.parse_args()

    commands = host_commands(args.build)
    sources = [file.resolve() for file in args.files if file.suffix not in HEADERS]
    # C that this build leaves out takes a command of the library, which has the headers of MPI. For C++,
    # clang-tidy borrows the command of a similar file.
    library = commands[ROOT / "src/simulation/job.c"]
    for source in sources:
        if source.suffix == ".c" and source not in commands:
            command = library["command"].replace(library["file"], str(source))
            commands[source] = library | {"file": str(source), "command": command}
    checked = [source for source in sources if source in commands or source.suffix != ".cu"]
    problems = {
        f"{source}: can be checked only in a build with -DRAPIDITY_CUDA=ON"
        for source in {*sources} - {*checked}
    }
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps([*commands.values()]))
        problems.update(*pool.map(lambda source: findings(args.program, database, source), checked))
    for problem in sorted(problems):  # a set, since a header's problems show in every source that includes it
        print(problem.rstrip())
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
