"""Checkpoints that nobody has asked for: they save a killed run, and are never in the way."""

import fcntl
import json
import signal
import time
from pathlib import Path

import pytest
from test_checkpoints import status_when
from test_full_disk import KIB, small_disk, without_fallocate  # noqa: F401 (a fixture)

import probe
import showers
from decks import Grid, deck, listed, output, species
from harness import launch, run
from restarts import assert_same, busy_deck, checkpoints, results, saved_steps, unbroken

ENDLESS = ["max_step=1000000000", "diag.intervals=0", "lost.intervals=0"]
ALWAYS = "rapidity.checkpoint_cost=1e9"
STOP = "rapidity.max_wall_time=1e-9"


def automatic(folder):
    return saved_steps(folder, "auto-chk")


def killed(folder, *arguments):
    """Returns the step of the newest automatic checkpoint."""
    (folder / "deck").write_text(busy_deck())
    with launch(["deck", *ENDLESS, *arguments], folder=folder) as process:
        status_when(folder, process, lambda status: "auto-chk" in status.get("checkpoint", ""))
        process.kill()
    return automatic(folder)[-1]


def test_a_run_with_default_settings_survives_a_kill(tmp_path):
    step = killed(tmp_path)
    shorter = [*ENDLESS, f"max_step={max(step + 5, 30)}"]
    resumed = run(busy_deck(), "--resume", *shorter, folder=tmp_path)
    assert resumed.status()["first_step"] == step > 0
    assert_same(results(tmp_path), unbroken(*shorter))
    assert "checkpoint" not in resumed.status()
    assert not automatic(tmp_path)
    assert not list(tmp_path.rglob(probe.LOCK))


@pytest.mark.parametrize("ranks", [1, 2])
def test_only_automatic_ones_are_pruned(tmp_path, ranks):
    text = busy_deck(checkpoints("7:7", dump_last_timestep=0))
    run(text, STOP, folder=tmp_path)
    status = run(text, "--resume", ALWAYS, folder=tmp_path, ranks=ranks).status()
    assert (saved_steps(tmp_path), automatic(tmp_path)) == ([1, 7], [])
    assert status["checkpoint"] == "diags/chk000007"
    assert_same(results(tmp_path), unbroken())


def test_one_that_the_deck_names_stays(tmp_path):
    step = killed(tmp_path, ALWAYS)
    assert len(automatic(tmp_path)) <= 2
    further = [f"amr.restart=diags/auto-chk{step:06d}", f"max_step={step + 5}", ALWAYS]
    run(busy_deck(), *ENDLESS, *further, folder=tmp_path)
    assert automatic(tmp_path) == [step]


@pytest.mark.parametrize("has_fallocate", [True, False])
@pytest.mark.parametrize(
    ("room", "fields", "reason"),
    [(1000, "Ex", "and the disk has"), (4200, "Ex Ey Ez Bx By Bz", "output needs the room")],
)
def test_a_full_disk_does_no_harm(small_disk, tmp_path, has_fallocate, room, fields, reason):  # noqa: F811
    """A checkpoint takes 0.8 MB. It does not fit at all, or not beside the four dumps of that size."""
    small_disk(room * KIB)
    text = deck(Grid((128, 128)).setup(6), output(2, fields)).replace("patch_size = 8", "patch_size = 128")

    def fill():
        return run(text, ALWAYS, folder=tmp_path)

    result = fill() if has_fallocate else without_fallocate(fill)
    assert result.output.count("goes on without an automatic checkpoint") == 1
    assert reason in result.output
    assert len(result.dump_paths()) == 4


def test_one_that_cannot_be_written_is_a_note(tmp_path):
    run(busy_deck(), STOP, folder=tmp_path)
    (tmp_path / "diags/.auto-chk000002.part/state.h5.part/in_the_way").mkdir(parents=True)
    result = run(busy_deck(), "--resume", ALWAYS, folder=tmp_path)
    assert "without an automatic checkpoint at step 2: cannot write diags/auto-chk000002" in result.output
    assert_same(results(tmp_path), unbroken())


def catches(process, number):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return int(next(line for line in lines if line.startswith("SigCgt")).split()[1], 16) >> (number - 1) & 1


@pytest.mark.parametrize("text", [busy_deck(), showers.busy_deck()], ids=["plasma", "transport"])
def test_a_signal_before_the_first_step_leaves_a_checkpoint(tmp_path, text):
    """The run waits for the lock file of its folder until it has had the signal."""
    (tmp_path / "deck").write_text(text)
    (tmp_path / "diags").mkdir()
    with (tmp_path / "diags" / probe.LOCK).open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        process = launch(["deck"], folder=tmp_path)
        while process.poll() is None and not catches(process, signal.SIGTERM):
            time.sleep(0.005)
        process.terminate()
    with process:
        printed = process.communicate(timeout=60)[0]
    status = json.loads((tmp_path / "diags/status.json").read_text())
    assert (status["state"], status["step"], saved_steps(tmp_path)) == ("stopped", 0, [0]), printed
    assert "from diags/chk000000" in run(text, "--resume", folder=tmp_path).output
    whole = run(text)
    assert_same(results(tmp_path), results(whole.folder))


def test_a_run_whose_time_is_spent_saves_before_its_first_step(tmp_path):
    """That step fails here, as if the job were killed in it."""
    grid = Grid((16,))
    field = {f"particles.E{a}_external_particle_function(x,y,z,t)": "1/(t - t)" for a in "xyz"}
    field["particles.E_ext_particle_init_style"] = "parse_E_ext_particle_function"
    text = deck(grid.setup(5), species("e", listed([0, 0, 0], [0, 0, 0])), field)
    run(text, STOP, folder=tmp_path, code=1)
    assert automatic(tmp_path) == [0]
