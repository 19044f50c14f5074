"""Runs the chosen cases one after another, and keeps the reports current."""

import argparse
import os
import signal
import sys
import time
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from nightly.arguments import make_parser, rerun_command
from nightly.case import OWN_CASES, Entry, discover, select
from nightly.junit import junit
from nightly.machine import StartError, probe
from nightly.page import Page, tally
from nightly.results import Result
from nightly.settings import Settings
from nightly.supervisor import run_case
from nightly.text import printable


class Reports:
    """A case counts as failed until it has run, so that a suite that is killed never looks like a pass."""

    def __init__(self, folder: Path, results: list[Result]) -> None:
        self.folder, self.results = folder, {result.name: result for result in results}
        self.facts = {"Started": time.strftime("%Y-%m-%d %H:%M:%S %Z")}
        self.page = Page()

    def add(self, result: Result) -> None:
        self.results[result.name] = result
        print(printable(f"{result.state:8}{result.name:37}{result.seconds:8.1f} s  {result.reason}".rstrip()))
        if result.state == "failed":
            print(printable(f"        see {self.folder / result.name}\n        rerun: {result.rerun}"))
        sys.stdout.flush()
        self.write()

    def write(self) -> None:
        results = list(self.results.values())
        for name, render in (("junit.xml", junit), ("index.html", self.page.html)):
            draft = self.folder / f".{name}"
            draft.write_text(render(results, self.facts), encoding="utf-8")
            draft.replace(self.folder / name)


def settings_from(args: argparse.Namespace) -> Settings:
    values: dict[str, Any] = vars(args) | {
        "program": str(args.program.resolve()),
        "history": str(args.history),
    }
    return Settings(
        **{member.name: values[member.name] for member in fields(Settings) if member.name in values}
    )


def run_suite(args: argparse.Namespace, entries: list[Entry], reports: Reports) -> None:
    settings = settings_from(args)
    try:
        machine = probe(settings, args.output / "start-up")
    except StartError as error:
        reason, _, log = str(error).partition("\n")
        rerun = rerun_command(args, entries[0].name)
        reports.add(
            Result("start-up", "small", "The program starts.", "failed", reason, log=log, rerun=rerun)
        )
        print(printable(log))
        return
    settings = replace(
        settings, backend=machine.backend, node_type=machine.node_type, version=machine.version
    )
    reports.facts |= {
        "Program": f"{settings.program}\n{machine.version}",
        "Node": machine.node_type,
        "Back end": f"{machine.backend}; ranks: {settings.ranks}, threads: {settings.threads}",
        "Launcher": settings.launcher or "mpirun",
        "Seed": str(settings.seed),
    }
    print(f"{machine.node_type}; back end {machine.backend}; seed {settings.seed}", flush=True)
    for entry in entries:
        result = run_case(entry, settings, args.output / entry.name, args.time_factor)
        reports.add(replace(result, rerun=rerun_command(args, entry.name)))


def main() -> int:
    parser = make_parser()
    args = parser.parse_intermixed_args()
    try:
        entries = select(discover([OWN_CASES, *args.cases]), args.names, args.skip, args.size, args.developer)
    except LookupError as error:
        parser.error(str(error))
    if args.list:
        for entry in entries:
            print(f"{entry.name:37}{entry.case.size:7}{entry.case.minutes:4g} min  {entry.summary}")
        return 0
    if not (args.program.is_file() and os.access(args.program, os.X_OK)):
        parser.error(f"there is no program at {args.program}; build it, or give --program")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
        if any(args.output.iterdir()):
            parser.error(f"{args.output} is not empty; give another --output")
        reports = Reports(
            args.output, [Result(e.name, e.case.size, e.summary, "failed", "not run") for e in entries]
        )
        reports.write()
    except OSError as error:
        parser.error(f"cannot write to {args.output}: {error.strerror}; give another --output")

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)
    try:
        run_suite(args, entries, reports)
    except KeyboardInterrupt:
        print("Interrupted; the cases that have not run count as failed.")
    results = list(reports.results.values())
    print(f"{tally(results)}: {args.output / 'index.html'}")
    states = {result.state for result in results}
    return 0 if "passed" in states and "failed" not in states else 1


if __name__ == "__main__":
    sys.exit(main())
