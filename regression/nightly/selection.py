"""Which tests make up which case, and which cases the command line asks for."""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pytest

from nightly import ROOT, SIZES

mark = pytest.mark

# The files that need only the program and the installed tools, and so can run on any machine.
PHYSICS_TESTS = (
    *(f"{mode}/test_*.py" for mode in ("plasma", "relativity", "transport")),
    *(f"tools/test_{name}.py" for name in ("binary_tools", "plot", "shower_plots", "strain")),
    "driver/test_options.py",
)


def _whole_files() -> Iterator[tuple[Path, list[pytest.MarkDecorator]]]:
    def named(pattern: str) -> list[tuple[Path, str]]:
        return [(file, file.stem.removeprefix("test_")) for file in sorted(ROOT.glob(pattern))]

    summary = "The GPU agrees with the CPU to round-off: a file of the parity tests."
    for file, name in named("regression/gpu/test_parity*.py"):
        yield file, [mark.case(f"backends.{name}", "small", 20, summary=summary), mark.gpu]
    summary = "A file of the physics tests: the program and its analysis tools against theory."
    for file, name in (each for pattern in PHYSICS_TESTS for each in named(f"regression/{pattern}")):
        yield file, [mark.case(f"physics.{name}", "small", 10, summary=summary)]
    summary = "A run that is killed at 1,000 random moments finishes under --resume with unchanged output."
    kills = mark.case("kills", "medium", 180, summary=summary)
    yield ROOT / "regression/driver/test_kills.py", [kills, mark.cpu, mark.local]


# Files of the other tests that are one case each, and the marks that their tests get.
WHOLE_FILES = dict(_whole_files())


@dataclass
class Entry:
    """A case: the tests whose marker `case` has its name."""

    name: str
    size: str
    minutes: float
    summary: str = ""
    marks: tuple[str, ...] = ()
    tests: list[pytest.Item] = field(default_factory=list)
    report: pytest.CollectReport | None = None  # of a file that could not be imported, or skips itself


def describe(marks: Iterable[pytest.Mark | pytest.MarkDecorator], **parameters: Any) -> Entry | None:
    marks = list(marks)
    case = next((each for each in marks if each.name == "case"), None)
    if not case:
        return None
    entry = Entry(*case.args, **case.kwargs)
    if entry.size not in SIZES or not entry.minutes > 0:
        raise ValueError(f"{entry.name} needs one of the sizes {', '.join(SIZES)}, and minutes above 0")
    entry.name, entry.marks = entry.name.format(**parameters), tuple(each.name for each in marks)
    return entry


def file_entries() -> dict[Path, Entry]:
    return {file: entry for file, marks in WHOLE_FILES.items() if (entry := describe(marks))}


def group(tests: list[Any], unloaded: dict[Path, pytest.CollectReport]) -> list[Entry]:
    """All cases, the small ones first, so that a night that is cut short has still tried much."""
    files = file_entries()
    entries = {entry.name: entry for entry in files.values()}
    owners = {entry.name: file for file, entry in files.items()}
    for test in tests:
        for each in WHOLE_FILES.get(test.path, []):
            test.add_marker(each, append=False)
        parameters = test.callspec.params if hasattr(test, "callspec") else {}
        entry = files.get(test.path) or describe(test.iter_markers(), **parameters)
        if not entry:
            if test.name.startswith("test_site["):  # there is no --cases
                continue
            raise LookupError(f"{test.nodeid} lacks the marker `case`")
        if owners.setdefault(entry.name, test.path) != test.path:
            raise LookupError(f"two cases are called '{entry.name}'")
        entry.summary = (entry.summary or test.module.__doc__ or "").partition("\n")[0]
        entries.setdefault(entry.name, entry).tests.append(test)
    for file, report in unloaded.items():
        entry = files.get(file) or Entry(file.stem.removeprefix("test_"), "small", 1, "Cannot be loaded.")
        entries.setdefault(entry.name, entry).report = report
    return sorted(entries.values(), key=lambda entry: (SIZES.index(entry.size), entry.name.split(".")[0]))


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")


def is_chosen(entry: Entry, args: argparse.Namespace) -> bool:
    return (
        any(matches(entry.name, pattern) for pattern in args.names or ["*"])
        and not any(matches(entry.name, pattern) for pattern in args.skip)
        and SIZES.index(entry.size) <= SIZES.index(args.size)
        and (args.developer or "developer" not in entry.marks)
    )


def select(entries: list[Entry], args: argparse.Namespace) -> list[Entry]:
    for pattern in args.names + args.skip:
        if not any(matches(entry.name, pattern) for entry in entries):
            raise LookupError(f"no case is called '{pattern}'; see --list")
    chosen = [entry for entry in entries if is_chosen(entry, args)]
    if not chosen:
        raise LookupError("no case is left to run; see --size, --skip and --developer")
    return chosen
