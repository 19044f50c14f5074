"""How the ranks are started and choose their back end, with pretend GPUs and launchers."""

import re

import pytest

import probe


@pytest.mark.parametrize(
    "grant", ["CUDA_VISIBLE_DEVICES=0", "SLURM_JOB_GPUS=0", "SLURM_STEP_GPUS=1,2", "SLURM_GPUS_ON_NODE=4"]
)
def test_granted_gpu_must_work(grant):
    result = probe.run(environment=dict([grant.split("=")]), code=2)
    assert f"granted a GPU ({grant}), but rank 0 cannot use it: the probe has none" in result.output
    assert probe.contents(result.folder) == {}


@pytest.mark.parametrize(
    "none", ["CUDA_VISIBLE_DEVICES=-1", "CUDA_VISIBLE_DEVICES=NoDevFiles", "SLURM_GPUS_ON_NODE=0"]
)
def test_cpu_where_none_is_granted(none):
    assert probe.run(environment=dict([none.split("=")])).status()["backend"] == "cpu"


def test_cpu_on_request():
    result = probe.run("rapidity.backend=cpu", environment={"CUDA_VISIBLE_DEVICES": "0", "PROBE_GPUS": "1"})
    assert result.status()["backend"] == "cpu"


def test_gpus_are_used_and_mapped():
    result = probe.run(environment={"PROBE_GPUS": "2"}, ranks=2)
    assert result.status()["backend"] == "cuda"
    start = r"Rapidity \S+\nBack end: +cuda\nRanks: +2, with 1 thread each\n"
    assert re.match(
        start + r"  rank 0 on \S+: pretend GPU 0\n  rank 1 on \S+: pretend GPU 1\n", result.output
    )


def test_map_of_many_ranks_is_short():
    output = probe.run("fault=refuse", code=2, environment={"PROBE_GPUS": "17"}, ranks=17).output
    assert re.findall(r"pretend GPU (\d+)|(\d+) more", output)[-3:] == [("14", ""), ("", "1"), ("16", "")]


def test_all_ranks_use_the_same_kind():
    result = probe.run(environment={"PROBE_GPUS": "1"}, ranks=2)
    assert result.status()["backend"] == "cpu"
    assert "All ranks use the CPU, because rank 1 has no GPU" in result.output
    refusal = probe.run("rapidity.backend=cuda", environment={"PROBE_GPUS": "1"}, ranks=2, code=2).output
    assert refusal.count("rank 1 cannot use a GPU") == 1


PRETEND_MPI = {"LD_PRELOAD": str(probe.PROGRAM.with_name("libpretend_mpi.so"))}
CRAY = {"PRETEND_LIBRARY": "MPI VERSION    : CRAY MPICH version 8.1.28.29 (ANL base 3.4a2)"}


def variables(text):
    return dict(word.split("=") for word in text.split())


@pytest.mark.parametrize(
    "launch",
    ["SLURM_STEP_NUM_TASKS=3", "PMI_SIZE=3", "OMPI_COMM_WORLD_SIZE=3", "PMIX_RANK=1", "PMI_RANK=2"],
)
def test_a_launch_that_falls_apart_is_refused(launch):
    result = probe.run(environment=variables(launch), code=2)
    assert f"several tasks ({launch}), but MPI sees each alone" in result.output
    assert probe.contents(result.folder) == {}


@pytest.mark.parametrize(
    "place",
    [
        pytest.param("SLURM_NTASKS=3 SLURM_PROCID=0 SLURM_LOCALID=0", id="batch script"),
        pytest.param("SLURM_NTASKS=3 SLURM_STEP_NUM_TASKS=1", id="srun -n 1"),
        pytest.param("SLURM_STEP_NUM_TASKS=3 OMPI_COMM_WORLD_SIZE=1", id="mpirun -n 1 in a step"),
        pytest.param(
            "SLURM_STEP_NUM_TASKS=3 PMI_SIZE=3 SLURM_PROCID=0 SLURM_PTY_PORT=9 SLURM_TASK_PID=1",
            id="srun --pty bash",
        ),
    ],
)
def test_one_rank_in_a_larger_allocation_runs(place):
    assert probe.run(environment=variables(place)).status()["state"] == "finished"


def test_independent_tasks_take_their_own_gpus():
    task = variables("SLURM_STEP_NUM_TASKS=3 SLURM_LOCALID=2 PROBE_GPUS=3")
    assert "pretend GPU 2" in probe.run("rapidity.independent_tasks=1", environment=task).output


def test_independent_tasks_must_not_be_joined():
    result = probe.run("rapidity.independent_tasks=1", ranks=2, code=2)
    assert result.output.count("MPI has joined the 2 tasks") == 1


def test_threads_need_an_mpi_that_allows_them():
    environment = PRETEND_MPI | {"PRETEND_SINGLE_THREAD": "1"}
    assert (
        "does not grant MPI_THREAD_FUNNELED" in probe.run(environment=environment, threads=2, code=2).output
    )
    assert probe.run(environment=environment, threads=1).status()["state"] == "finished"


@pytest.mark.parametrize(("backend", "selected"), [("auto", ["0", "1"]), ("cpu", [])])
def test_the_gpu_is_selected_before_mpi_starts(backend, selected):
    environment = PRETEND_MPI | variables("PROBE_GPUS=2 SLURM_STEP_NUM_TASKS=1 SLURM_LOCALID=0")
    output = probe.run(f"rapidity.backend={backend}", environment=environment, ranks=2).output
    assert sorted(re.findall(r"MPI starts on GPU (\d)", output)) == selected
    assert "share a GPU" not in output


@pytest.mark.parametrize(
    ("choice", "site", "route"),
    [
        ("auto", {"PRETEND_GPU_AWARE": "2"}, "straight from GPU memory;"),
        ("auto", {"PRETEND_GPU_AWARE": "1"}, "through host memory, since MPI does not report"),
        ("auto", {"MPICH_GPU_SUPPORT_ENABLED": "1"}, "through host memory"),
        ("auto", CRAY | {"MPICH_GPU_SUPPORT_ENABLED": "1"}, "straight from GPU memory;"),
        ("auto", CRAY | {"MPICH_GPU_SUPPORT_ENABLED": "0", "PRETEND_GPU_AWARE": "2"}, "through host memory"),
        ("0", {"PRETEND_GPU_AWARE": "2"}, "through host memory, since rapidity.gpu_aware_mpi = 0"),
        ("1", {}, "straight from GPU memory, though MPI does not report"),
    ],
)
def test_the_route_of_messages(choice, site, route):
    environment = PRETEND_MPI | site | variables("PROBE_GPUS=2 SLURM_GPUS_PER_TASK=1")
    output = probe.run(f"rapidity.gpu_aware_mpi={choice}", environment=environment, ranks=2).output
    assert f"\nMessages:  {route}" in output
    assert ("Slurm binds GPUs to tasks (SLURM_GPUS_PER_TASK)" in output) == route.startswith("straight")
