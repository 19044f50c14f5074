"""Damaged checkpoints, full disks, signals and the wall clock."""

import json
import shutil
import signal
import time

import numpy as np
import pytest
from test_full_disk import KIB, small_disk, without_fallocate  # noqa: F401 (a fixture)

import probe
from harness import launch, run
from restarts import assert_same, busy_deck, checkpoints, results, saved_steps, unbroken

DECK = busy_deck(checkpoints(10, dump_last_timestep=0))
ENDLESS = ["max_step=1000000000", "diag.intervals=0", "lost.intervals=0", "rapidity.checkpoint_cost=0"]


@pytest.fixture(scope="module")
def first_run():
    return run(DECK, "max_step=21", "lost.dump_last_timestep=0")


@pytest.fixture
def folder(first_run, tmp_path):
    return shutil.copytree(first_run.folder, tmp_path / "run")


def flip(path, bit):
    data = bytearray(path.read_bytes())
    data[bit // 8] ^= 1 << bit % 8
    path.write_bytes(data)


def parts_of(checkpoint):
    """(name, first byte, bytes) of each part of state.h5."""
    lines = [line.split() for line in (checkpoint / "manifest").read_text().splitlines()]
    sizes = [(line[3], int(line[1])) for line in lines if line[0] == "part"]
    return [(name, sum(size for _, size in sizes[:i]), size) for i, (name, size) in enumerate(sizes)]


def assert_refused(folder, reason, *arguments):
    result = run(DECK, "amr.restart=diags/chk000020", *arguments, folder=folder, code=2)
    assert "cannot use the checkpoint diags/chk000020: " in result.output
    assert reason in result.output
    assert "HDF5" not in result.output


def test_a_flipped_bit_is_refused(folder):
    checkpoint, random = folder / "diags/chk000020", np.random.default_rng(1)
    parts = parts_of(checkpoint)
    metadata = [part for part in parts if part[0] == "metadata"]
    rows = [part for part in parts if part[0] != "metadata"]
    for name, first, size in [("metadata", 0, 8), *metadata, rows[0], rows[-1]]:
        bit = 8 * first + random.integers(8 * size)
        flip(checkpoint / "state.h5", bit)
        assert_refused(folder, f"the checksum of its {name} is wrong", *["--check"] * (name == "metadata"))
        flip(checkpoint / "state.h5", bit)
    for bit in random.integers(8 * (checkpoint / "manifest").stat().st_size, size=5):
        flip(checkpoint / "manifest", bit)
        assert_refused(folder, "its manifest is damaged", "--check")
        flip(checkpoint / "manifest", bit)


@pytest.mark.parametrize("name", ["state.h5", "manifest"])
def test_a_short_or_missing_file_is_refused(folder, name):
    path = folder / "diags/chk000020" / name
    for data in (path.read_bytes()[:-1], b""):
        path.write_bytes(data)
        assert_refused(folder, "damaged", "--check")
    path.unlink()
    assert_refused(folder, "No such file", "--check")


def test_resume_passes_over_damage_and_never_starts_again(folder):
    flip(folder / "diags/chk000020/state.h5", 8 * parts_of(folder / "diags/chk000020")[1][1])
    output = run(DECK, "--resume", folder=folder).output
    assert "cannot use the checkpoint diags/chk000020: it is damaged" in output
    assert "from diags/chk000010" in output
    assert_same(results(folder), unbroken())
    assert (folder / "diags/earlier-1/chk000020/state.h5").exists()
    for step in saved_steps(folder):
        shutil.rmtree(folder / f"diags/chk{step:06d}")
    before = probe.contents(folder)
    assert "none of them can be used" in run(DECK, "--resume", "max_step=40", folder=folder, code=2).output
    assert probe.contents(folder) == before


@pytest.mark.parametrize("has_fallocate", [True, False])
def test_a_full_disk_leaves_the_last_checkpoint(small_disk, tmp_path, has_fallocate):  # noqa: F811
    """Its first checkpoint fits, and the second does not, though only one is to be kept."""
    disk = small_disk(2000 * KIB)
    grown = [
        "amr.n_cell=96 96",
        "warpx.const_dt=3e-16",
        "max_step=3",
        "diag.file_prefix=dumps",
        "lost.file_prefix=lost",
    ]
    deck = busy_deck(checkpoints("1:2", dump_last_timestep=0)) + "rapidity.keep_checkpoints = 1\n"

    def fill():
        return run(deck, *grown, folder=tmp_path, ranks=4, code=1, environment=probe.NO_GRACE)

    result = fill() if has_fallocate else without_fallocate(fill)
    assert result.output.count("cannot write diags/chk000002: No space left on device.") == 1
    assert (result.status()["state"], result.status()["checkpoint"]) == ("failed", "diags/chk000001")
    assert probe.names_in(disk) == ["chk000001", "reducedfiles", "status.json"]
    resumed = run(deck, *grown, "--resume", "chk.intervals=0", folder=tmp_path)
    assert list(resumed.table("field")["step"]) == [0, 1, 2, 3]


def status_when(folder, process, condition):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        path = folder / "diags/status.json"
        if path.exists() and condition(status := json.loads(path.read_text())):
            return status
        time.sleep(0.005)
    process.kill()
    raise AssertionError(process.communicate()[0])


@pytest.mark.parametrize(
    ("number", "ranks", "keys"),
    [(signal.SIGUSR1, 2, []), (signal.SIGTERM, 1, []), (signal.SIGHUP, 1, ["warpx.break_signals=sighup 12"])],
)
def test_a_signal_stops_the_run_without_a_trace_in_its_output(tmp_path, number, ranks, keys):
    (tmp_path / "deck").write_text(busy_deck())
    with launch(["deck", *ENDLESS, *keys], folder=tmp_path, ranks=ranks) as process:
        status_when(tmp_path, process, lambda status: True)
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
    status = json.loads((tmp_path / "diags/status.json").read_text())
    assert (process.returncode, status["state"], status["reason"]) == (0, "stopped", number.name), output
    assert saved_steps(tmp_path) == [status["step"]]
    shorter = [*ENDLESS, f"max_step={max(status['step'] + 5, 30)}"]
    run(busy_deck(), "--resume", *shorter, folder=tmp_path)
    assert_same(results(tmp_path), unbroken(*shorter))


def test_a_checkpoint_signal_does_not_stop_the_run(tmp_path):
    (tmp_path / "deck").write_text(busy_deck())
    with launch(["deck", *ENDLESS, "warpx.checkpoint_signals=USR1"], folder=tmp_path) as process:
        status_when(tmp_path, process, lambda status: True)
        process.send_signal(signal.SIGUSR1)
        saved = status_when(tmp_path, process, lambda status: "checkpoint" in status)
        process.terminate()
        output = process.communicate(timeout=60)[0]
    assert "Stopped by SIGTERM" in output
    assert saved_steps(tmp_path)[0] == saved["checkpoint_step"] < saved_steps(tmp_path)[1]


def test_the_wall_clock_saves_and_stops(tmp_path):
    """Any step outlasts a nanosecond."""
    for step in (1, 2):
        status = run(busy_deck(), "--resume", "rapidity.max_wall_time=1e-9", folder=tmp_path).status()
        assert (status["state"], status["reason"], status["step"]) == (
            "stopped",
            "rapidity.max_wall_time",
            step,
        )
    often = ["rapidity.checkpoint_wall_interval=1e-9", "rapidity.max_wall_time=1e6", "max_step=6"]
    assert run(busy_deck(), "--resume", *often, folder=tmp_path).status()["state"] == "finished"
    assert saved_steps(tmp_path)[:3] == [1, 2, 3]
    assert_same(results(tmp_path), unbroken("max_step=6"))
