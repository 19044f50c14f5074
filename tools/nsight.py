"""Profiles a case of tools/bench with Nsight Compute, and sums up by kernel. Part of tools/gpu-check.

Usage: nsight.py NCU BENCH_COMMAND ...
"""

import csv
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

TIME = "gpu__time_duration.sum"
THROUGHPUTS = {
    "compute": "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "memory": "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
    "DRAM": "dram__throughput.avg.pct_of_peak_sustained_elapsed",
}
KERNELS = "regex:push_|deposit_|relocate|list_places|apply_|transfer_|_rates|take_"
Launch = dict[str, float]


def launches_by_kernel(lines: Iterable[str]) -> dict[str, list[Launch]]:
    """The table's lines are quoted, and the profiler's remarks are not. Times are in ns."""
    launches: dict[str, dict[str, Launch]] = defaultdict(lambda: defaultdict(dict))
    for row in csv.DictReader(line for line in lines if line.startswith('"')):
        value = row["Metric Value"].replace(",", "")
        name = row["Kernel Name"].removeprefix("void ").replace("<unnamed>::", "").rpartition("(")[0]
        launches[name][row["ID"]][row["Metric Name"]] = float("nan" if value == "n/a" else value)
    return {name: list(each.values()) for name, each in launches.items()}


def profile(ncu: str, bench: list[str]) -> dict[str, list[Launch]]:
    """The profiler runs each launch several times, so it gets few, and none of those that load particles."""
    with tempfile.NamedTemporaryFile() as log:
        launcher = ["env", "LC_ALL=C", ncu, "--csv", "--print-units", "base", "--log-file", log.name]
        launcher += ["--target-processes", "all", "--metrics", ",".join([TIME, *THROUGHPUTS.values()])]
        launcher += ["--kernel-name", KERNELS, "--launch-count", "200"]
        run = subprocess.run(
            [*bench, "--launcher", shlex.join(launcher)], stdout=subprocess.PIPE, text=True, check=False
        )
        lines = Path(log.name).read_text().splitlines()
    if ": skipped: " in run.stdout:
        print(run.stdout)
        sys.exit(0)
    kernels = launches_by_kernel(lines)
    if run.returncode != 0 or not kernels:
        sys.exit(
            "\n".join([*(line for line in lines if line.startswith("==")), "Nsight Compute gave no profile."])
        )
    return kernels


def main() -> None:
    kernels = profile(sys.argv[1], sys.argv[2:])
    times = {name: sum(launch[TIME] for launch in launches) for name, launches in kernels.items()}
    heading = f"  {'throughput in % of the peak':<48}{'launches':>9}{'us each':>10}{'share':>7}"
    print(heading, *(f"{name:>8}" for name in THROUGHPUTS))
    for name in sorted(times, key=lambda each: -times[each]):
        launches, total = kernels[name], times[name]
        means = (
            sum(each[metric] * each[TIME] for each in launches) / total for metric in THROUGHPUTS.values()
        )
        share = total / sum(times.values())
        print(
            f"  {name:<48}{len(launches):9}{1e-3 * total / len(launches):10.1f}{share:7.0%}",
            *(f"{mean:8.0f}" for mean in means),
        )


if __name__ == "__main__":
    main()
