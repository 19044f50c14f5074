"""Builds with a named toolchain and warnings as errors, and compares short runs with the usual build's.

Each deck runs on 1 rank, on 3, and on 3 from the first run's checkpoint. The exit code is 0 if all agree.
See docs/building.md.
"""

import argparse
import shutil
import sys
from pathlib import Path

from toolchains.building import ROOT, ToolchainError, build, verify
from toolchains.matrix import MATRIX
from toolchains.runs import DECKS, Program, built_program, compare


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/toolchain", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"one of {', '.join(MATRIX)}")
    add("--all", action="store_true", help="try every toolchain")
    add("--list", action="store_true", help="list the toolchains")
    add("--only-cuda", action="store_true", help="only compile the CUDA sources")
    add("--reference", type=Path, metavar="FILE", help="the program to compare with (build/rapidity)")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in MATRIX]:
        parser.error(f"no toolchain is called '{unknown[0]}'; see --list")
    if args.all:
        args.names = [name for name in MATRIX if MATRIX[name].nvcc or not args.only_cuda]
    if not args.names and not args.list:
        parser.error("name a toolchain, or give --all or --list")
    if args.only_cuda and not all(MATRIX[name].nvcc for name in args.names):
        parser.error("--only-cuda needs toolchains with nvcc; see --list")
    args.reference = (args.reference or ROOT / "build/rapidity").absolute()
    if not (args.list or args.only_cuda or args.reference.is_file()):
        parser.error(f"there is no program {args.reference} to compare with; tools/run builds it")
    return args


def runs_agree(name: str, folder: Path, reference: Path) -> bool:
    work, agree = folder / "runs", True
    shutil.rmtree(work, ignore_errors=True)
    print(f"The largest relative differences from {reference}:")
    for deck_name, deck in DECKS.items():
        found = compare(built_program(name, folder), Program(reference), deck_name, work)
        figures = ", ".join(f"{way} {difference:.0e}" for way, (difference, _) in found.items())
        worst, record = max(found.values())
        verdict = "" if worst <= deck.tolerance else f"  FAILED: {record}, in {work / deck_name}"
        print(f"  {deck_name:16}{figures}; limit {deck.tolerance:.0e}{verdict}", flush=True)
        agree = agree and not verdict
    return agree


def passes(name: str, args: argparse.Namespace) -> bool:
    print(f"== {name}: {MATRIX[name].summary}", flush=True)
    try:
        folder = build(name, only_cuda=args.only_cuda)
        if args.only_cuda:
            return True
        print(verify(name, folder), end="")
        return runs_agree(name, folder, args.reference)
    except (ToolchainError, OSError) as error:
        print(error, file=sys.stderr)
        return False


def main() -> int:
    args = parse_arguments()
    if args.list:
        for name, toolchain in MATRIX.items():
            print(f"{name:11}{toolchain.summary}")
        return 0
    failed = [name for name in args.names if not passes(name, args)]
    print(f"Failed: {' '.join(failed)}" if failed else f"Passed: {' '.join(args.names)}")
    return 1 if failed else 0


sys.exit(main())
