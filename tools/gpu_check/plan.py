"""The checks, the most valuable first."""

import itertools
import runpy
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from gpu_check.check import Check, State
from gpu_check.machine import ROOT, RefusalError, cores, find_tool

PARTS = ("wakefield", "parity", "bench", "sanitizer", "sweep", "nsight")
TESTS = ROOT / "regression/gpu"
WAKEFIELD = TESTS / "test_parity_wakefield.py"
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--rootdir={ROOT}")
MAIN_CASES = ("warm_order1", "wake_3d", "z4c_order4", "calorimeter_0T", "dense", "vacuum")
SWEEPS = {"rapidity.gpu_block_size=32,64,128,256": ("warm_order1", "wake_3d", "vacuum")}
# The slower the tool, the fewer its tests. initcheck is left out: lists are copied with their spare places.
SANITIZED = {
    "memcheck": "(variant and galerkin) or 3-4-staggered or collapses or tiny",
    "racecheck": "variant and (3-1-galerkin or 3-3-galerkin or 2-2-nodal or 1-4-staggered)",
    "synccheck": "variant and (3-4-staggered or 2-1-galerkin)",
}


def in_turn(groups: Sequence[Sequence[Check]]) -> list[Check]:
    """One of each group, then a second of each, so that a short time still reaches all of them."""
    return [check for row in itertools.zip_longest(*groups) for check in row if check]


def collect(part: str, files: Sequence[Path], selection: str = "", **variables: str) -> list[Check]:
    command = [*PYTEST, "--collect-only", "-k", selection, *map(str, files)]
    listing = subprocess.run(command, capture_output=True, text=True, check=False)
    if listing.returncode != 0:
        advice = f"The tests need: {sys.executable} -m pip install h5py numpy pytest"
        raise RefusalError(f"{listing.stdout}{listing.stderr}{advice}")
    return [
        Check(
            part,
            test.removeprefix("regression/gpu/"),
            [*PYTEST, "--tb=short", "-srs", f"{ROOT}/{test}"],
            variables,
        )
        for test in listing.stdout.splitlines()
        if "::" in test
    ]


def wakefield() -> list[Check]:
    checks = collect("wakefield", [WAKEFIELD], RAPIDITY_FULL_SIZE="1")
    for check in checks:
        check.is_timed = True
    return checks


def parity() -> list[Check]:
    checks = collect("parity", sorted(set(TESTS.glob("test_parity*.py")) - {WAKEFIELD}))
    by_file = itertools.groupby(checks, key=lambda check: check.name.partition("::")[0])
    return in_turn([list(group) for _, group in by_file])


def missing(part: str, tool: str) -> list[Check]:
    return [Check(part, tool, [], state=State.UNAVAILABLE, reason="it is not installed")]


def sanitizer(program: Path, scratch: Path) -> list[Check]:
    if not (command := find_tool("compute-sanitizer")):
        return missing("sanitizer", "compute-sanitizer")
    groups = []
    for tool, selection in SANITIZED.items():
        wrapper = scratch / tool
        words = [command, "--tool", tool, "--target-processes", "all", "--error-exitcode", "66", str(program)]
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        wrapper.chmod(0o755)
        groups.append(
            collect("sanitizer", [TESTS / "test_parity.py"], selection, RAPIDITY_GPU_PROGRAM=str(wrapper))
        )
        for check in groups[-1]:
            check.name = f"{tool} {check.name}"
    return in_turn(groups)


class Benchmarks:
    """Runs of tools/bench, one case each. `words` are the user's cases and options for it."""

    def __init__(self, program: Path, words: list[str]) -> None:
        bench = runpy.run_path(str(ROOT / "tools/bench"))
        args = bench["parse_arguments"](words)
        self.cases: list[str] = bench["chosen_cases"](args)
        self.plasmas = [name for name in self.cases if bench["CASES"][name].mode == "plasma"]
        self.are_named = bool(args.cases)
        self.command = [sys.executable, "-u", str(ROOT / "tools/bench"), "--program", str(program)]
        self.command += ["--backend", "cuda", "--repeats", "1", "--threads", str(max(1, cores() // 2))]
        self.command += [word for word in words if word not in args.cases]

    def among(self, usual: Sequence[str]) -> list[str]:
        return self.cases if self.are_named else [name for name in usual if name in self.cases]

    def check(self, part: str, case: str, *options: str) -> Check:
        return Check(part, " ".join([case, *options[1:]]), [*self.command, *options, case], is_timed=True)

    def tuned(self, cases: Sequence[str]) -> list[Check]:
        return [self.check("bench", case) for case in cases]

    def plain(self) -> list[Check]:
        return [
            self.check("bench", case, "--set", "rapidity.particle_kernels=plain") for case in self.plasmas
        ]

    def sweeps(self) -> list[Check]:
        return in_turn(
            [
                [self.check("sweep", case, "--sweep", key) for case in self.among(usual)]
                for key, usual in SWEEPS.items()
            ]
        )

    def profiles(self) -> list[Check]:
        if not (ncu := find_tool("ncu")):
            return missing("nsight", "Nsight Compute")
        command = [sys.executable, str(ROOT / "tools/nsight.py"), ncu, *self.command]
        return [Check("nsight", case, [*command, case], is_timed=True) for case in self.among(MAIN_CASES)]


def plan(parts: Sequence[str], program: Path, benchmarks: Benchmarks, scratch: Path) -> Iterator[Check]:
    main = benchmarks.among(MAIN_CASES)
    others = [name for name in benchmarks.cases if name not in main]
    stages = (
        ("wakefield", wakefield),
        ("parity", parity),
        ("bench", lambda: benchmarks.tuned(main)),
        ("sanitizer", lambda: sanitizer(program, scratch)),
        ("nsight", benchmarks.profiles),
        ("sweep", benchmarks.sweeps),
        ("bench", lambda: benchmarks.tuned(others) + benchmarks.plain()),
    )
    for part, checks in stages:
        if part in parts:
            yield from checks()
