"""tools/job.sbatch, with stand-ins for Slurm's commands. The nightly suite tries it with a real Slurm."""

import os
import re
import subprocess

import pytest

from harness import MPI_ENVIRONMENT, PROGRAM, ROOT
from restarts import busy_deck, saved_steps

RUN = 'echo "$*" >> srun.log; while [[ $1 == --* ]]; do shift; done; exec "$@"'
STOP = "rapidity.max_wall_time=1e-9"


@pytest.fixture
def submit(tmp_path):
    """Returns the script's exit code, whether it has asked to be requeued, and its output."""
    (tmp_path / "deck").write_text(busy_deck())

    def job(*arguments, srun=RUN, squeue="echo 1-02:08:09", mpi_default="none", **variables):
        commands = {
            "srun": f"[[ $1 != --mpi=list ]] || exec echo none pmi2 pmix\n{srun}",
            "squeue": squeue,
            "scontrol": f'[[ $1 != show ]] || exec echo "MpiDefault   = {mpi_default}"\necho "scontrol $*"',
        }
        for name, text in commands.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{text}\n")
            (tmp_path / name).chmod(0o755)
        slurm = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "RAPIDITY_MARGIN": "0"}
        result = subprocess.run(
            [ROOT / "tools/job.sbatch", "deck", *arguments],
            cwd=tmp_path,
            env=MPI_ENVIRONMENT
            | dict(os.environ)
            | slurm
            | {"RAPIDITY": str(PROGRAM), "OMP_NUM_THREADS": "1"}
            | variables,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        return result.returncode, "scontrol requeue 7" in result.stdout, result.stdout + result.stderr

    return job


def test_it_requeues_until_the_run_has_finished(submit, tmp_path):
    assert submit("max_step=2", STOP)[:2] == (0, True)
    assert submit("max_step=2", STOP)[:2] == (0, False)
    assert saved_steps(tmp_path) == [1]
    assert "--resume deck rapidity.max_wall_time=94089 max_step=2" in (tmp_path / "srun.log").read_text()


def test_it_gives_up(submit):
    submit(STOP)
    saving = "sed -i 's/\"checkpoint_step\": 1/&0/' diags/status.json"
    for srun, reason in [
        ("exit 2", "exit code 2"),
        ("exit 0", "no new checkpoint"),
        (f"{saving}; kill $PPID", "cancelled"),
    ]:
        code, requeued, output = submit(srun=srun)
        assert (code, requeued) == (1, False)
        assert reason in output
    assert submit(srun=f"{saving}; kill $PPID; exit 137", squeue="echo 0:01")[:2] == (0, True), (
        "at the time limit"
    )


def test_a_task_of_an_array_names_itself(submit, tmp_path):
    squeue = '[[ $* == *" 7_2 "* ]] && echo 10:00'
    code, _, output = submit(STOP, squeue=squeue, SLURM_ARRAY_JOB_ID="7", SLURM_ARRAY_TASK_ID="2")
    assert (code, output.splitlines()[-1]) == (0, "scontrol requeue 7_2")
    assert "rapidity.max_wall_time=600 " in (tmp_path / "srun.log").read_text()


@pytest.mark.parametrize(
    ("squeue", "warns", "limit"),
    [
        ("echo UNLIMITED", False, []),
        ("exit 1", True, []),
        ("[[ -e asked ]] && echo 1:00 || ! touch asked", False, ["60"]),
    ],
)
def test_no_answer_is_told_from_no_limit(submit, tmp_path, squeue, warns, limit):
    code, _, output = submit("max_step=1", squeue=squeue)
    assert (code, "squeue does not give the time left" in output) == (0, warns)
    assert re.findall(r"max_wall_time=(\d+)", (tmp_path / "srun.log").read_text()) == limit


@pytest.mark.parametrize(
    ("library", "mpi_default", "chosen", "option"),
    [
        ("Open MPI v4.1.4", "none", "", ["pmix"]),
        ("Open MPI v5.0.8", "pmi2", "", ["pmix"]),
        ("MPICH Version: 5.0.1", "none", "", ["pmi2"]),
        ("MPICH Version: 5.0.1", "(null)", "", ["pmi2"]),
        ("CRAY MPICH version 8.1", "cray_shasta", "", []),
        ("Open MPI v4.1.4", "none", "pmi2", ["pmi2"]),
    ],
)
def test_the_plugin_fits_the_library_and_the_site(submit, tmp_path, library, mpi_default, chosen, option):
    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\necho {library}; exit 1\n")
    program.chmod(0o755)
    output = submit(mpi_default=mpi_default, RAPIDITY=str(program), RAPIDITY_MPI=chosen)[2]
    assert re.findall(r"--mpi=(\w+)", (tmp_path / "srun.log").read_text()) == option
    assert "set RAPIDITY_MPI" in output
