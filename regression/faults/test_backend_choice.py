"""rapidity.backend, with pretend GPUs."""

import re

import probe
import pytest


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
