"""Whatever goes wrong, and on whichever rank, all ranks end, one says why, and the status tells scripts."""

import json
import os
import subprocess

import pytest

import harness
import probe


def launch_ranks(folder, *commands):
    """One rank for each (subfolder, overrides). Returns the exit code of each, the output and the errors."""
    line = ["mpirun", "--timeout", "50", "--oversubscribe", "--bind-to", "none"]
    for rank, (subfolder, *overrides) in enumerate(commands):
        script = f'"$@"; echo $? > "{folder}/code{rank}"'
        line += ["-n", "1", "--wdir", folder / subfolder, "sh", "-c", script, "sh", probe.PROGRAM, "deck"]
        line += [*overrides, ":"]
    environment = harness.MPI_ENVIRONMENT | os.environ | probe.NO_GPU_GRANT
    done = subprocess.run(line[:-1], env=environment, capture_output=True, text=True, timeout=60, check=True)
    return (
        [int((folder / f"code{rank}").read_text()) for rank in range(len(commands))],
        done.stdout,
        done.stderr,
    )


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "deck").write_text("patch = 8\n")
    (tmp_path / "other").mkdir()
    return tmp_path


def test_failed_step(folder):
    codes, output, errors = launch_ranks(folder, *[(".", "fault=fail", "rank=1", "step=2")] * 3)
    assert codes == [1, 1, 1]
    assert errors == "rapidity: error: planted fault near diags/diag\n"
    assert "planted" not in output
    status = json.loads((folder / "diags/status.json").read_text())
    assert (status["state"], status["step"], status["time"]) == ("failed", 2, 0.5)
    assert status["error"] == "planted fault near diags/diag"


def test_refusal_after_the_first_step_is_a_failure():
    assert probe.run("fault=refuse", "step=1", code=1).status()["state"] == "failed"


def test_bad_deck_is_reported_once(folder):
    codes, output, errors = launch_ranks(folder, *[(".", "max_stp=1")] * 3)
    assert (codes, output, errors.count("max_stp")) == ([2, 2, 2], "", 1)


def test_one_rank_cannot_read_the_deck(folder):
    codes, _, errors = launch_ranks(folder, (".",), ("other",))
    assert codes == [2, 2]
    assert "rank 0 accepts the deck, but rank 1 does not" in errors


def test_ranks_read_different_decks(folder):
    codes, _, errors = launch_ranks(folder, (".",), (".", "period=3"))
    assert (codes, errors) == ([2, 2], "rapidity: error: rank 1 and rank 0 read different decks from deck.\n")


def test_ranks_do_not_share_the_folder(folder):
    (folder / "other/deck").write_text("patch = 8\n")
    codes, _, errors = launch_ranks(folder, (".",), ("other",))
    assert codes == [2, 2]
    assert "rank 1 cannot write diag to diags/diag" in errors
    assert not (folder / "diags").exists()


@pytest.mark.parametrize(("ranks", "rank"), [(1, 0), (3, 2)])
def test_rank_dies(ranks, rank):
    result = probe.run("fault=die", f"rank={rank}", "step=2", ranks=ranks, code=1)
    assert "rapidity: error: planted death" in result.output
    status = result.status()
    assert (status["state"], status["step"]) == ("failed", 2)
    assert (status["error"], status["reporting_rank"]) == ("planted death", rank)
    assert probe.names_in(result.folder / "diags") == ["diag", "reducedfiles", "status.json"]


@pytest.mark.parametrize(
    ("fault", "reason"), [("starve", "out of memory"), ("crash", "has crashed"), ("exit", "has ended a rank")]
)
def test_rank_ends_the_others_without_the_launcher(folder, fault, reason):
    """The shell outlives its rank, so that the launcher sees no exit. Plain srun ignores one."""
    words = ["-c", '"$@"; exec sleep 100', "sh", probe.PROGRAM, "deck", f"fault={fault}", "rank=1", "step=2"]
    environment = probe.NO_GPU_GRANT | probe.NO_GRACE
    result = harness.run(None, *words, program="sh", folder=folder, ranks=3, environment=environment, code=1)
    assert result.status()["state"] == "failed"
    assert reason in result.status()["error"]


def test_of_many_ranks_that_die_one_speaks():
    result = probe.run("fault=die", "rank=-1", "step=2", ranks=4, code=1)
    assert result.output.count("planted death") == 1
    assert result.status()["state"] == "failed"


@pytest.mark.parametrize(("fault", "reason"), [("starve", "out of memory"), ("fail", "planted fault")])
def test_failure_while_building_does_not_leave_finished(tmp_path, fault, reason):
    probe.run(folder=tmp_path)
    result = probe.run(f"fault={fault}", "rank=-1", folder=tmp_path, ranks=3, code=1)
    assert reason in result.output
    assert result.status()["state"] == "failed"
    assert json.loads((tmp_path / "diags/earlier-1/status.json").read_text())["state"] == "finished"
    assert len(result.dump_paths("diag/earlier-1")) == 3


def test_any_text_survives_in_the_status():
    name = 'back\\slash\t<b>\u00e9\U0001f680\x01{"}'
    result = probe.run(b'folder="""' + name.encode() + b'\xff"""', "fault=fail", "step=0", code=1)
    assert result.status()["error"] == f"planted fault near {name}\ufffd"
