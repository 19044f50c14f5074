"""Checks the CUDA back end on this machine's GPU, from a build or from a bundle. The parts are

  wakefield  inputs/plasma/wakefield_3d on two ranks, stopped and resumed, against the CPU's run
  parity     small runs against the CPU: all three modes, tuned and plain kernels, several ranks, restarts
  bench      tools/bench with tuned and with plain kernels
  sanitizer  some of the small runs under compute-sanitizer, if that is installed
  nsight     the main kernels' compute and memory throughput, if Nsight Compute is installed
  sweep      the main cases with each block size

Arguments after -- are cases and options for tools/bench.
Exit codes: 0 passed, 1 a check failed, 2 nothing could be checked, 3 incomplete.
"""

import argparse
import itertools
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gpu_check import machine
from gpu_check.plan import PARTS, Benchmarks, plan
from gpu_check.report import EXIT_CODES, Report
from gpu_check.runner import run_checks


def parse_arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/gpu-check", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, metavar="FILE", help="default: the build's or the bundle's")
    parser.add_argument("--only", default=",".join(PARTS), metavar="PART,...", help="default: all")
    parser.add_argument(
        "--minutes", type=float, default=9.0, metavar="M", help="default: 9; inf for no limit"
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="default: a new folder gpu-check-N")
    parser.add_argument("--jobs", type=int, metavar="N", help="tests at a time; default: one for each core")
    end = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:end])
    args.parts = args.only.split(",")
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"no part is called '{min(unknown)}'; there are {', '.join(PARTS)}")
    if math.isnan(args.minutes) or args.minutes <= 0 or (args.jobs is not None and args.jobs < 1):
        parser.error("--minutes and --jobs must be above 0")
    if not (args.program.is_file() and os.access(args.program, os.X_OK)):
        parser.error(f"there is no program at {args.program}")
    if args.output and (args.output / "summary.txt").exists():
        parser.error(f"{args.output} holds the results of another check; give another --output")
    args.program = args.program.absolute()
    args.benchmarks = Benchmarks(args.program, words[end + 1 :])
    folders = (Path(f"gpu-check-{number}") for number in itertools.count(1))
    args.output = args.output or next(folder for folder in folders if not folder.exists())
    try:
        args.output.mkdir(parents=True, exist_ok=True)
        Report(args.output).write_summary()
    except OSError as error:
        parser.error(f"cannot write to {args.output}: {error.strerror}; give another --output")
    return args


def check_gpu(args: argparse.Namespace, report: Report, scratch: Path, deadline: float) -> None:
    os.environ |= {"RAPIDITY_PROGRAM": str(args.program), "TMPDIR": str(scratch)}
    gpu, driver = machine.describe_gpu(args.program), machine.query_driver()
    jobs = args.jobs or machine.default_jobs(driver)
    report.facts += [gpu + (f", driver {driver[0]}" if driver else "")]
    if machine.INTERPRETER in gpu:
        report.facts += ["This is no real GPU, and none of the times here is a GPU's."]
    if options := os.environ.get("RAPIDITY_OPTIONS"):
        report.facts += [f"Every run has RAPIDITY_OPTIONS: {options}"]
    report.facts += [
        machine.provide_cufft(args.program, scratch),
        f"Cores: {machine.cores()}; tests at a time: {jobs}",
    ]
    print(*report.facts, f"Results go to {report.folder}", sep="\n")
    report.checks = list(plan(args.parts, args.program, args.benchmarks, scratch))
    report.write_summary()
    run_checks(report, scratch, deadline, jobs)


def interrupt(*_: object) -> None:
    """A second signal must not interrupt the ending of the checks."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> int:
    began = time.monotonic()
    args = parse_arguments(sys.argv[1:])
    report, code = Report(args.output), None
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    with tempfile.TemporaryDirectory(prefix="gpu-check-", ignore_cleanup_errors=True) as scratch:
        try:
            check_gpu(args, report, Path(scratch), began + 60 * args.minutes)
        except KeyboardInterrupt:
            report.facts.append("A signal ended the check.")
        except (machine.RefusalError, subprocess.TimeoutExpired) as refusal:
            report.facts.append(str(refusal))
            code = 2
    report.write_summary()
    print("\n== summary", *report.overview(), sep="\n", file=sys.stderr if code else sys.stdout)
    return code or EXIT_CODES[report.verdict()[0]]


sys.exit(main())
