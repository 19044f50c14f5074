"""The command line of tools/nightly."""

import argparse
import os
import shlex
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

from nightly import ROOT, SIZES
from nightly.settings import Settings

DESCRIPTION = """Runs Rapidity's regression suite, and writes junit.xml and index.html.
The exit code is 0 if all cases passed, 1 if not, and 2 for a wrong command line."""

# What a single case needs to be rerun as it was.
REPEATED = (
    "program",
    "backend",
    "launcher",
    "ranks",
    "threads",
    "seed",
    "decks",
    "history",
    "time_factor",
    "warpx",
)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def factor(text: str) -> float:
    if not 0 < float(text) <= 1000:
        raise argparse.ArgumentTypeError(f"'{text}' is not above 0 and at most 1000")
    return float(text)


def path(text: str) -> Path:
    return Path(text).absolute()


def folder(text: str) -> Path:
    if not [*Path(text).glob("test_*.py"), *Path(text).glob("*/case.py")]:
        raise argparse.ArgumentTypeError(f"'{text}' holds no test_NAME.py or NAME/case.py")
    return path(text)


def launcher(text: str) -> str:
    if text and "{ranks}" not in text:
        raise argparse.ArgumentTypeError("it needs {ranks}, as in 'srun -n {ranks}'")
    try:
        shlex.split(text.format(ranks=1, threads=1))
    except (LookupError, ValueError) as error:
        raise argparse.ArgumentTypeError(f"it may hold only {{ranks}} and {{threads}}: {error}") from error
    return text


def make_parser() -> argparse.ArgumentParser:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    parser = argparse.ArgumentParser("tools/nightly", description=DESCRIPTION)

    add = parser.add_argument_group("which cases").add_argument
    add("names", nargs="*", metavar="CASE", help="a name, a folder's name or a pattern; default: all")
    add("--list", action="store_true", help="print the cases with their sizes and time limits")
    add("--skip", action="append", default=[], metavar="CASE", help="leave these out")
    add("--size", choices=SIZES, default="large", help="leave out larger cases")
    add("--developer", action="store_true", help="add the sanitizer build and the fuzzers")
    add(
        "--cases",
        type=folder,
        action="append",
        default=[],
        metavar="DIR",
        help="more cases: DIR/test_NAME.py or DIR/NAME/case.py",
    )

    add = parser.add_argument_group("how they run").add_argument
    add("--program", type=path, default=ROOT / "build/rapidity", metavar="FILE", help="default: this copy's")
    add("--backend", choices=("auto", "cpu", "cuda"), default="auto", help="default: a GPU if there is one")
    add(
        "--launcher",
        type=launcher,
        default="",
        metavar="COMMAND",
        help="such as 'srun -n {ranks} -c {threads}'",
    )
    add("--ranks", type=positive, default=1, metavar="N", help="for examples and benchmarks; default: 1")
    add("--threads", type=positive, default=1, metavar="N", help="for each of those ranks; default: 1")
    add("--time-factor", type=factor, default=1.0, metavar="F", help="multiplies every time limit")
    add(
        "--seed",
        type=positive,
        default=int(time.strftime("%Y%m%d000")),
        metavar="N",
        help="default: by the date",
    )
    add(
        "--decks",
        type=positive,
        default=200,
        metavar="N",
        help="random decks, from that seed on; default: 200",
    )
    add("--warpx", type=path, metavar="DIR", help="holds warpx.1d, .2d and .3d; default: from conda-forge")
    add("--fuzz-seconds", type=positive, default=300, metavar="N", help="for each fuzzer; default: 300")

    add = parser.add_argument_group("results").add_argument
    output = path(time.strftime("nightly-%Y%m%d-%H%M%S"))
    add("--output", type=path, default=output, metavar="DIR", help="new or empty; default: nightly-DATE-TIME")
    history = state / "rapidity/history"
    add(
        "--history",
        type=path,
        default=history,
        metavar="DIR",
        help="default: ~/.local/state/rapidity/history",
    )
    add("--restart-history", action="store_true", help="judge later benchmarks by this run's and newer times")
    return parser


def settings_from(args: argparse.Namespace) -> Settings:
    values: dict[str, Any] = vars(args) | {
        "program": str(args.program.resolve()),
        "history": str(args.history),
        "warpx": str(args.warpx or ""),
    }
    return Settings(
        **{member.name: values[member.name] for member in fields(Settings) if member.name in values}
    )


def rerun_command(args: argparse.Namespace, name: str) -> str:
    parser = make_parser()
    words = [str(ROOT / "tools/nightly"), name, *["--developer"] * args.developer]
    words += [f"--cases={folder}" for folder in args.cases]
    for option in REPEATED:
        value = getattr(args, option)
        if option == "seed" or value != parser.get_default(option):
            words.append(f"--{option.replace('_', '-')}={value}")
    return shlex.join(words)
