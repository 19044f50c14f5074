"""Turns the command line of tools/nightly into a session of pytest."""

import argparse
import contextlib
import os
import shutil
import signal
import sys

import pytest

from nightly import ROOT
from nightly.arguments import make_parser
from nightly.processes import adopt_orphans, end_descendants
from nightly.selection import file_entries, is_chosen

OPTIONS = "-qq -s --no-summary --tb=short --color=no -o enable_assertion_pass_hook=true"


def interrupt(*_: object) -> None:
    end_descendants()
    raise KeyboardInterrupt


def check_paths(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    if not (args.program.is_file() and os.access(args.program, os.X_OK)):
        parser.error(f"there is no program at {args.program}; build it, or give --program")
    if args.output.is_dir() and any(args.output.iterdir()):
        parser.error(f"{args.output} is not empty; give another --output")


def pytest_arguments(args: argparse.Namespace) -> list[str]:
    """Of the files that are one case each, only those that will run need be imported."""
    files = [file for file, entry in file_entries().items() if is_chosen(entry, args) and not args.list]
    files += [file for folder in args.cases for file in sorted(folder.glob("test_*.py"))]
    places = [f"--config-file={ROOT}/regression/pytest.ini", f"--basetemp={args.output}/.tmp"]
    return [*OPTIONS.split(), *places, str(ROOT / "regression/nightly/cases"), *map(str, files)]


def main() -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args()
    if not args.list:
        check_paths(parser, args)
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ |= {
        "RAPIDITY_PROGRAM": str(args.program.resolve()),
        "RAPIDITY_LAUNCHER": args.launcher,
        "RAPIDITY_BACKEND": "",
        "RAPIDITY_KILLS": "1000",
    }
    # These import the harness, which reads the environment as it is imported.
    from nightly.page import tally
    from nightly.plugin import Suite

    adopt_orphans()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    suite = Suite(args)
    with contextlib.redirect_stdout(sys.stderr if args.list else sys.stdout):
        pytest.main(pytest_arguments(args), [suite, suite.margins])
    if suite.error:
        parser.error(suite.error)
    for entry in suite.listed:
        print(f"{entry.name:36} {entry.size:7}{entry.minutes:4g} min  {entry.summary}")
    if not suite.reports:
        return 0 if suite.listed else 1
    shutil.rmtree(args.output / ".tmp", ignore_errors=True)
    results = list(suite.reports.results.values())
    print(f"{tally(results)}: {args.output / 'index.html'}")
    states = {result.state for result in results}
    return 0 if "passed" in states and "failed" not in states else 1


if __name__ == "__main__":
    sys.exit(main())
