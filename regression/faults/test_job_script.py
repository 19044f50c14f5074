"""tools/job.sbatch, with stand-ins for Slurm's commands."""

import os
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

    def job(*arguments, srun=RUN, left="1-02:08:09"):
        for name, text in {"srun": srun, "squeue": f"echo {left}", "scontrol": 'echo "scontrol $*"'}.items():
            (tmp_path / name).write_text(f"#!/bin/bash\n{text}\n")
            (tmp_path / name).chmod(0o755)
        slurm = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "RAPIDITY_MARGIN": "0"}
        result = subprocess.run(
            [ROOT / "tools/job.sbatch", "deck", *arguments],
            cwd=tmp_path,
            env=MPI_ENVIRONMENT
            | dict(os.environ)
            | slurm
            | {"RAPIDITY": str(PROGRAM), "OMP_NUM_THREADS": "1"},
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
    assert submit(srun=f"{saving}; kill $PPID; exit 137", left="0:01")[:2] == (0, True), "at the time limit"
