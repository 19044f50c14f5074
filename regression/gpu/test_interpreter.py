"""The PTX interpreter itself, on the small programs of probes/."""

import json
import os
import re
import signal
import subprocess

import pytest

from harness import PROGRAM, ROOT

FAULT = 70  # the interpreter's exit code

FINDINGS = {
    "barrier": "a race within a block in shared memory",
    "barrier_after_reads": "a race within a block in shared memory",
    "syncwarp": "a race within a warp in shared memory",
    "syncwarp_of_half": "a race within a warp in shared memory",
    "atomic_between_blocks": "a race between blocks in global memory",
    "atomic_within_block": "a race within a block in global memory",
    "load_of_unfinished_sum": "a race within a .* in global memory.*atomic operation",
    "bytes_of_a_word": "a race within a warp in global memory",
    "read_only_cache": "a race .* of the read-only load",
    "past_the_end": "a store out of bounds in global memory, by thread 127 of block 2",
    "before_the_start": "a store out of bounds in global memory, by thread 0 of block 0",
    "past_shared_memory": "a store out of bounds in shared memory, by thread 127",
    "past_local_memory": "a load out of bounds in local memory",
    "misaligned": "a misaligned store of 16 bytes",
    "barrier_of_some_warps": "not all warps reach the barrier",
    "barrier_of_some_lanes": "not all lanes of a warp reach the barrier",
    "shuffle_of_some_lanes": "not those of its mask",
    "host_address": "which is no device address",
    "nested_host_address": "which is no device address",
    "use_after_release": "a store out of bounds in global memory",
    "copy_past_the_end": "cudaMemcpy was given 3072 bytes that are not inside one allocation",
    "unknown_instruction": "sleep_a_while: the interpreter does not know the instruction nanosleep.u32",
    "not_hermitian": "the input of cufftExecZ2D is not Hermitian",
}


def probe(*words, **variables):
    command = [PROGRAM.with_name("ptx-probes"), *words]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("name", [*FINDINGS, "device_address_on_host", "arithmetic", "collectives"])
def test_a_right_program_passes(name):
    done = probe(name)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", FINDINGS)
def test_a_planted_mistake_is_reported_in_any_order_of_the_warps(name):
    for seed in range(1, 6):
        done = probe(name, "planted", RAPIDITY_TEST_SEED=str(seed))
        assert done.returncode == FAULT, done.stderr
        assert re.search(FINDINGS[name], done.stderr)


def test_the_host_cannot_read_device_memory():
    assert probe("device_address_on_host", "planted").returncode == -signal.SIGSEGV


def test_a_race_names_the_kernel_and_the_lines_of_both_accesses():
    report = probe("barrier", "planted").stderr
    source = (ROOT / "regression/gpu/probes/faults.cu").read_text().splitlines()
    lines = sorted(source[int(number) - 1].strip() for number in re.findall(r"faults\.cu:(\d+)", report))
    assert "in the kernel barrier:" in report
    assert [line.partition("[")[0] for line in lines] == ["tile", "values"]


@pytest.fixture(scope="module")
def counts(tmp_path_factory):
    path = tmp_path_factory.mktemp("counts") / "counts.json"
    assert probe("patterns", PTX_COUNTS=path).returncode == 0
    found = json.loads(path.read_text())
    return found | {kernel["name"]: kernel for kernel in found["kernels"].values()}


def test_calls_of_the_run_time_are_counted(counts):
    """The probe uploads two arrays, launches 11 kernels, waits, and releases one array."""
    assert [counts[name] for name in ("allocations", "launches", "waits", "releases")] == [2, 11, 3, 1]
    assert counts["peak_bytes"] == counts["uploaded_bytes"] == 8 * (1024 + 32)


@pytest.mark.parametrize(
    ("stride", "sectors", "lines", "fetched"), [(0, 1, 1, 2), (1, 8, 2, 8), (16, 32, 32, 64)]
)
def test_sectors_are_counted(counts, stride, sectors, lines, fetched):
    """Each kernel also stores 8 sectors in 2 lines. DRAM delivers sectors in pairs."""
    kernel = counts[f"gather<{stride}>"]
    names = "global_requests", "global_sectors", "global_lines", "dram_sectors"
    assert [kernel[name] for name in names] == [2, sectors + 8, lines + 2, fetched + 8]


@pytest.mark.parametrize(("stride", "ways"), [(1, 1), (2, 2), (32, 32), (33, 1)])
def test_bank_conflicts_are_counted(counts, stride, ways):
    """Each kernel has one store and one load."""
    kernel = counts[f"through_banks<{stride}>"]
    assert (kernel["shared_wavefronts"], kernel["bank_conflicts"]) == (2 * ways, 2 * (ways - 1))


def test_lanes_that_add_to_one_shared_address_take_turns(counts):
    """Four lanes take three more rounds of 100 cycles."""
    alone, together = (counts[f"sum_in_shared_memory<{lanes}>"]["block_cycles"] for lanes in (1, 4))
    assert together - alone == pytest.approx(300, abs=20)


@pytest.mark.parametrize("lanes", [32, 8])
def test_instructions_and_busy_lanes_are_counted(counts, lanes):
    kernel = counts[f"iterate<{lanes}>"]
    assert kernel["fp64_instructions"] == 1000
    assert kernel["lane_instructions"] / kernel["instructions"] == pytest.approx(lanes, abs=0.2)
    assert kernel["block_cycles"] > 8 * 1000  # each waits for the one before
