"""tools/job.sbatch and the launch of ranks, under a real Slurm of one node."""

import json
import re
import signal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import harness
from nightly.common.slurm import Cluster, cluster, obstacle, wait_until
from restarts import assert_same, busy_deck, results

pytestmark = [pytest.mark.case("slurm", "medium", minutes=15), pytest.mark.cpu, pytest.mark.local]

SCRIPT = harness.ROOT / "tools/job.sbatch"
ENDLESS = (
    harness.ROOT / "inputs/plasma/langmuir",
    "stop_time=1",
    "max_step=2000000000",
    "rapidity.backend=cpu",
)
QUIET = ("diag.intervals=0", "reduced_diags.intervals=100000")
BRIEF = ("deck", "max_step=2", "rapidity.backend=cpu")
ONE_STEP_PER_JOB = "rapidity.max_wall_time=1e-9"


@pytest.fixture
def slurm(tmp_path: Path) -> Iterator[Cluster]:
    if reason := obstacle():
        pytest.skip(reason)
    (tmp_path / "deck").write_text(busy_deck())
    variables = harness.MPI_ENVIRONMENT | {"RAPIDITY": str(harness.PROGRAM), "OMP_NUM_THREADS": "1"}
    with cluster(variables) as made:
        yield made


def submit(slurm: Cluster, folder: Path, *words: object, **variables: str) -> str:
    return slurm.run("sbatch", "--parsable", "--output=log", *words, folder=folder, code=0, **variables)


def status(folder: Path) -> dict[str, Any]:
    path = folder / "diags/status.json"
    return json.loads(path.read_text()) if path.exists() else {}


def wait_for_steps(folder: Path, first_step: int = 0) -> None:
    def is_stepping() -> bool:
        log = "".join(path.read_text() for path in folder.glob("log"))
        assert "giving up" not in log, log
        now = status(folder)
        return now.get("state") == "running" and now["first_step"] >= first_step

    wait_until(is_stepping, f"a run goes on from step {first_step} or later", seconds=300)


def test_requeued_jobs_give_the_results_of_an_unbroken_run(slurm: Cluster, tmp_path: Path) -> None:
    words = ("max_step=3", "rapidity.backend=cpu")
    job = slurm.wait_for_end(submit(slurm, tmp_path, "-n2", "-t10", SCRIPT, "deck", *words, ONE_STEP_PER_JOB))
    log = (tmp_path / "log").read_text()
    assert (job["JobState"], job["Restarts"], status(tmp_path)["ranks"]) == ("COMPLETED", "2", 2), log
    assert re.findall(r"requeueing at step (\d+)", log) == ["1", "2"]
    assert_same(results(tmp_path), results((whole := harness.run(busy_deck(), *words)).folder))
    assert whole.status()["step"] == 3


def test_scancel_leaves_a_checkpoint_and_no_job(slurm: Cluster, tmp_path: Path) -> None:
    name = submit(slurm, tmp_path, "-n2", "-t10", SCRIPT, *ENDLESS, *QUIET)
    wait_for_steps(tmp_path)
    slurm.run("scancel", name)
    job, ended = slurm.wait_for_end(name), status(tmp_path)
    assert (job["JobState"], job["Restarts"]) == ("CANCELLED", "0")
    assert (ended["state"], ended["reason"], ended["checkpoint_step"]) == (
        "stopped",
        "SIGTERM",
        ended["step"],
    )
    assert "the job was cancelled" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [((), "rapidity.max_wall_time"), (("rapidity.max_wall_time=1e6",), "SIGTERM")],
    ids=["ahead of the limit", "by Slurm at the limit"],
)
def test_a_run_that_the_time_limit_stops_goes_on(
    slurm: Cluster, tmp_path: Path, overrides: tuple[str, ...], cause: str
) -> None:
    name = submit(slurm, tmp_path, "-t1", SCRIPT, *ENDLESS, *QUIET, *overrides, RAPIDITY_MARGIN="45")
    wait_for_steps(tmp_path, first_step=1)
    assert slurm.job(name)["Restarts"] == "1"
    assert f"Stopped by {cause} at step {status(tmp_path)['first_step']}," in (tmp_path / "log").read_text()


def test_a_task_of_an_array_is_requeued_alone(slurm: Cluster, tmp_path: Path) -> None:
    """The last task has the job number of the whole array. It alone gets a margin that stops it soon."""
    (tmp_path / "array").write_text(
        "#!/bin/bash\n"
        'mkdir -p "run$SLURM_ARRAY_TASK_ID" && cd "run$SLURM_ARRAY_TASK_ID" || exit\n'
        "((SLURM_ARRAY_TASK_ID == 1)) || export RAPIDITY_MARGIN=585\n"
        f'exec "{SCRIPT}" "$@"\n'
    )
    options = ("--array=1-2", "-t10", "--requeue", "--open-mode=append")
    name = submit(slurm, tmp_path, *options, "array", *ENDLESS, *QUIET)
    wait_for_steps(tmp_path / "run2", first_step=1)
    first, last = slurm.job(f"{name}_1"), slurm.job(f"{name}_2")
    assert (last["JobId"], last["Restarts"]) == (name, "1")
    assert (first["JobState"], first["Restarts"]) == ("RUNNING", "0")


def test_srun_passes_on_the_signal_to_stop(slurm: Cluster, tmp_path: Path) -> None:
    with slurm.start("srun", "--mpi=pmix", "-n2", harness.PROGRAM, *ENDLESS, *QUIET, folder=tmp_path) as srun:
        try:
            wait_for_steps(tmp_path)
            srun.send_signal(signal.SIGUSR1)
            output = srun.communicate(timeout=60)[0]
        finally:
            srun.kill()
    assert (srun.returncode, status(tmp_path)["reason"]) == (0, "SIGUSR1"), output


def test_single_ranks_are_refused_unless_they_are_meant(slurm: Cluster, tmp_path: Path) -> None:
    """Without the step's number, Open MPI 4 starts each task alone, as others do with a wrong plugin."""
    task = 'unset SLURM_STEP_ID; mkdir -p "run$SLURM_PROCID" && cd "run$SLURM_PROCID" && exec "$@"'
    srun = (
        "srun",
        "--mpi=none",
        "-n3",
        "sh",
        "-c",
        task,
        "sh",
        harness.PROGRAM,
        tmp_path / "deck",
        *BRIEF[1:],
    )
    assert "several tasks (SLURM_STEP_NUM_TASKS=3)" in slurm.run(*srun, folder=tmp_path, code=2)
    assert not list(tmp_path.glob("run*/*"))
    slurm.run(*srun, "rapidity.independent_tasks=1", folder=tmp_path)
    assert [status(folder)["state"] for folder in tmp_path.glob("run*")] == ["finished"] * 3


@pytest.mark.parametrize(
    "words",
    [
        ("sbatch", "--wait", "-n3", "--wrap={run}"),
        ("salloc", "-n3", "sh", "-c", "{run}"),
        ("salloc", "-n3", "sh", "-c", "srun --mpi=pmix -n1 {run}"),
        (
            "script",
            "-qec",
            "srun -n3 --pty sh -c 'unset SLURM_STEP_ID; test -t 0 || exit 0; {run}; exit'",
            "/dev/null",
        ),
    ],
    ids=["sbatch", "salloc", "srun -n1", "srun --pty"],
)
def test_one_rank_in_an_allocation_of_three(slurm: Cluster, tmp_path: Path, words: tuple[str, ...]) -> None:
    """As with an interactive shell, only the task that has the terminal of --pty runs a command."""
    run = " ".join((str(harness.PROGRAM), *BRIEF))
    slurm.run(*(word.format(run=run) for word in words), folder=tmp_path)
    assert (status(tmp_path)["state"], status(tmp_path)["ranks"]) == ("finished", 1)
