"""A full disk ends the run on every rank, with the reason, and leaves only whole results."""

import ctypes
import errno
import os
import platform
import re
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import harness
import probe

KIB = 1024
GRID = ["nx=64", "ny=48", "nz=8", "particles=3000", "period=1", "max_step=9"]  # 850 KiB a dump


@pytest.fixture
def small_disk(tmp_path):
    """Mounts a disk of a given size as diags/."""
    folder = tmp_path / "diags"
    folder.mkdir()

    def mount(size):
        command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode:
            pytest.skip("mounting is not allowed here")
        return folder

    yield mount
    subprocess.run(["umount", folder], capture_output=True, check=False)


def without_fallocate(function):
    """Calls it in a thread whose child processes find that no file system has fallocate."""
    number = {"x86_64": 285, "aarch64": 47}.get(platform.machine()) or pytest.skip("unknown system calls")
    load_number, jump_if_equal, answer, with_errno, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    program = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, number),
        (answer, 0, 0, with_errno | errno.EOPNOTSUPP),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2

    def filtered():
        prctl = ctypes.CDLL(None).prctl
        description = struct.pack("HP", len(program), ctypes.addressof(code))
        if prctl(set_no_new_privileges, 1, 0, 0, 0) or prctl(set_seccomp, filter_mode, description, 0, 0):
            pytest.skip("system calls cannot be filtered here")
        return function()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(filtered).result()


def assert_failed_cleanly(result, whole_dumps):
    message = f"cannot write diags/diag/openpmd_{whole_dumps:06d}.h5: No space left on device."
    assert result.output.count(message) == 1, result.output
    assert "HDF5" not in result.output
    status = result.status()
    assert (status["state"], status["step"], status["error"]) == ("failed", whole_dumps, message)
    left = set(probe.contents(result.folder / "diags/diag")) - {"paraview.pmd"}
    assert left - {probe.LOCK} == {f"openpmd_{step:06d}.h5" for step in range(whole_dumps)}
    for dump in result.dumps() if whole_dumps else []:
        np.testing.assert_array_equal(dump.fields["j/z"], probe.expected_field(64, 48, 8))
        np.testing.assert_array_equal(dump.species["some"]["weighting"], np.arange(3000) + 0.75)


@pytest.mark.parametrize(
    ("kib", "ranks", "whole_dumps"),
    [
        pytest.param(48, 2, 0, id="before the header"),
        pytest.param(500, 1, 0, id="in a field"),
        pytest.param(1300, 4, 1, id="in a later dump"),
        pytest.param(1700, 4, 1, id="in the particles"),
    ],
)
def test_disk_fills_during_a_dump(small_disk, kib, ranks, whole_dumps):
    disk = small_disk(kib * KIB)
    assert_failed_cleanly(probe.run(*GRID, folder=disk.parent, ranks=ranks, code=1), whole_dumps)


def test_disk_without_fallocate(small_disk):
    disk = small_disk(1300 * KIB)
    assert_failed_cleanly(without_fallocate(lambda: probe.run(*GRID, folder=disk.parent, ranks=4, code=1)), 1)


def test_no_block_is_written_in_place_of_fallocate(tmp_path):
    """A shell's count of writes includes those of the children that it has waited for."""
    (tmp_path / "deck").write_text("nx = 128\nny = 128\nnz = 64\npatch = 64\nmax_step = 0\n")
    words = ["-c", '"$@" && cat /proc/$$/io', "sh", probe.PROGRAM, "deck"]
    options = {"program": "sh", "folder": tmp_path, "environment": probe.NO_GPU_GRANT}
    result = without_fallocate(lambda: harness.run(None, *words, **options))
    blocks = result.dump_paths()[0].stat().st_size / (4 * KIB)
    assert int(re.search(r"syscw: (\d+)", result.output)[1]) < blocks / 10


def test_disk_fills_during_a_row(small_disk):
    disk = small_disk(44 * KIB)
    result = probe.run("folder=elsewhere", "period=1000", "max_step=900", folder=disk.parent, ranks=2, code=1)
    assert result.output.count("cannot write diags/reducedfiles/table.txt: No space left on device.") == 1
    assert result.status()["state"] == "failed"
    table = result.table("table")
    assert list(table["step"]) == list(range(result.status()["step"]))
    np.testing.assert_allclose(table["third"], table["time"] / 3, rtol=1e-14)
    assert (disk / "reducedfiles/table.txt").read_text().endswith("\n")


def test_disk_is_full_from_the_start(small_disk):
    disk = small_disk(16 * KIB)
    (disk / "ballast").write_bytes(os.urandom(16 * KIB))
    result = probe.run(folder=disk.parent, ranks=2, code=1)
    assert result.output.count("cannot write diags/status.json: No space left on device.") == 1
    assert {path.name for path in disk.rglob("*") if path.is_file()} == {"ballast"}
