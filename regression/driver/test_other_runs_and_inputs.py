"""A run leaves alone what others write and what it reads, and --resume does not pass over a change."""

import contextlib
import json
import os
import shutil

import pytest
from test_checkpoints import status_when

import probe
import showers
from decks import FIELD_ENERGY, Grid, deck, drifting, lattice, output, species
from fault_runs import DECKS
from harness import launch, run
from openpmd_files import from_file
from restarts import checkpoints

GRID = Grid((4, 4, 4))
SMALL = deck(GRID.setup(2), output(2, "Ex"), FIELD_ENERGY)
BEAM = deck(GRID.setup(1), species("e", lattice([1, 1, 1], 1), drifting([0, 0, 20])), output(1, "Ex"))
SHOWER = deck(showers.beam("photon", 1, 32), showers.slab("water", 0.01))
SOURCE = {"rapidity.mode": "transport", "source.file": "diags/diag", "source.species": "e"}
FROM_DUMP = deck(SOURCE, showers.slab("water", 0.01))
STOP = "rapidity.max_wall_time=1e-9"
SAVING = deck(GRID.setup(2), output(2, "Ex"), FIELD_ENERGY, checkpoints(2))


@contextlib.contextmanager
def live_run(folder, *overrides):
    folder.mkdir()
    (folder / "deck").write_text(SAVING)
    endless = ["max_step=1000000000", "diag.intervals=0:0", "chk.intervals=0:0"]
    with launch(["deck", *endless, *overrides], folder=folder) as process:
        try:
            status_when(folder, process, lambda status: "checkpoint" in status)
            yield
        finally:
            process.kill()


def test_a_shared_path_is_refused_and_a_shared_folder_is_not(tmp_path):
    shared = ["diag.file_prefix=../scratch", "reduced_diags.path=../scratch/", "chk.file_prefix=../scratch/a"]
    (tmp_path / "b").mkdir()
    with live_run(tmp_path / "a", *shared):
        names = probe.names_in(tmp_path / "scratch")
        for override in shared:
            refusal = run(SAVING, override, folder=tmp_path / "b", code=2).output
            assert "another run is writing there" in refusal
            assert probe.names_in(tmp_path / "b") == ["deck"]
        beside = [shared[1], "reduced_diags.extension=csv", "chk.file_prefix=../scratch/b"]
        run(SAVING, *beside, folder=tmp_path / "b")
        assert set(names) < set(probe.names_in(tmp_path / "scratch"))
        run(SAVING, shared[0], folder=tmp_path / "b", code=2)  # the other's leaving has not lifted the lock
    run(SAVING, *shared, folder=tmp_path / "b")


def test_the_files_of_a_live_run_are_not_taken_for_earlier_results(tmp_path):
    run(SMALL, folder=tmp_path)
    with live_run(
        tmp_path / "a", "diag.file_prefix=../diags/diag", "reduced_diags.path=../diags/reducedfiles/"
    ):
        before = [probe.names_in(tmp_path / "diags" / name) for name in ("diag", "reducedfiles")]
        run(deck(GRID.setup(1)), folder=tmp_path)
        assert [probe.names_in(tmp_path / "diags" / name) for name in ("diag", "reducedfiles")] == before


def test_a_source_stays_and_must_stay_the_same(tmp_path):
    run(BEAM, folder=tmp_path)
    dumps = probe.contents(tmp_path / "diags/diag")
    run(FROM_DUMP, "--resume", STOP, folder=tmp_path)
    assert probe.contents(tmp_path / "diags/diag") == dumps
    last, later = (tmp_path / f"diags/diag/openpmd_00000{step}.h5" for step in (1, 2))
    shutil.copy(last, later)
    assert "source.file: its file has changed" in run(FROM_DUMP, "--resume", folder=tmp_path, code=2).output
    later.replace(last)  # the same bytes under another date
    assert run(FROM_DUMP, "--resume", folder=tmp_path, ranks=2).status()["first_step"] == 1
    shutil.copy(last, later)
    assert "source.file: its file has changed" in run(FROM_DUMP, "--resume", folder=tmp_path, code=2).output
    for path in (tmp_path / "diags/diag").glob("*.h5"):
        path.unlink()
    refusal = run(FROM_DUMP, folder=tmp_path, code=2).output
    assert "holds no dump" in refusal
    assert "nan" not in refusal


@pytest.mark.parametrize("path", ["diags/diag/openpmd_000001.h5", "link.h5"])
def test_an_input_among_the_runs_own_dumps_is_refused(tmp_path, path):
    run(BEAM, folder=tmp_path)
    (tmp_path / "link.h5").symlink_to("diags/diag/openpmd_000001.h5")
    before, text = probe.contents(tmp_path), deck(GRID.setup(1), from_file("e", path), output(1, "Ex"))
    for arguments in ([], ["--check"]):
        assert "e.injection_file: its file is one of" in run(text, *arguments, folder=tmp_path, code=2).output
    assert probe.contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "key"), [("n.h5", "ions.read_density_from_path"), ("pulse.h5", "read.lasy_file_name")]
)
def test_a_restart_refuses_a_changed_file(tmp_path, name, key):
    text = DECKS["plasma"](tmp_path)
    run(text, STOP, folder=tmp_path)
    os.utime(tmp_path / name, (0, 0))
    run(text, "--resume", "--check", folder=tmp_path)
    with (tmp_path / name).open("ab") as file:
        file.write(b"\0")
    assert f"{key}: its file has changed" in run(text, "--resume", folder=tmp_path, code=2).output


@pytest.mark.parametrize(
    ("text", "overrides"),
    [
        (SHOWER, ["transport.primaries=30"]),
        (SHOWER + "transport.batch_size = 20\n", ["transport.primaries=31"]),
        (SHOWER, ["source.particles_per_shot=1e12"]),
        (SMALL, ["diag.fields_to_plot=Ey"]),
        (SAVING, ["diag.intervals=1"]),
    ],
)
def test_resume_does_not_call_another_request_finished(tmp_path, text, overrides):
    run(text, folder=tmp_path)
    before = probe.contents(tmp_path)
    refusal = run(text, "--resume", *overrides, folder=tmp_path, code=2).output
    assert f"{overrides[0].partition('=')[0]}: differs" in refusal
    harmless = ["rapidity.max_wall_time=99", "warpx.verbose=0", "rapidity.keep_checkpoints=1"]
    assert "finished already" in run(text, "--resume", *harmless, folder=tmp_path).output
    assert probe.contents(tmp_path) == before


def test_more_primaries_are_more_steps(tmp_path):
    run(SHOWER, folder=tmp_path)
    more = run(SHOWER, "--resume", "transport.primaries=33", folder=tmp_path)
    assert (more.status()["state"], more.status()["time"]) == ("finished", 33)


def test_the_status_may_have_any_layout(tmp_path):
    arguments = ["diag.file_prefix=d\u00fcmps", "--resume"]
    (tmp_path / "diags/status.json").write_text(json.dumps(run(SMALL, *arguments, folder=tmp_path).status()))
    assert "finished already" in run(SMALL, *arguments, folder=tmp_path).output
    (tmp_path / "diags/status.json").write_text('{"state": "finished", "st')
    assert "from scratch" in run(SMALL, *arguments, folder=tmp_path).output


OLD_DECK = """
max_step = 2
geometry.dims = 1
amr.n_cell = 16
geometry.prob_lo = 0
geometry.prob_hi = 16e-6
boundary.field_lo = pml
boundary.field_hi = pml
algo.particle_shape = 1
particles.species_names = e
e.species_type = electron
e.injection_style = NUniformPerCell
e.num_particles_per_cell_each_dim = 1
e.profile = constant
e.density = 1e20
e.momentum_distribution_type = at_rest
"""
# What version 0.1.0 wrote for that deck, as far as it is read.
OLD_STATUS = {
    "state": "finished",
    "step": 2,
    "steps": 2,
    "time": 6.664610622059078e-15,
    "lineage": "bf13ccd2ffec1a6a",
    "outputs": {},
}


def test_a_finished_run_of_the_first_version(tmp_path):
    (tmp_path / "diags").mkdir()
    (tmp_path / "diags/status.json").write_text(json.dumps(OLD_STATUS))
    assert "finished already" in run(OLD_DECK, "--resume", folder=tmp_path).output
    table = ["warpx.reduced_diags_names=energy", "energy.type=FieldEnergy"]
    assert "did not write energy" in run(OLD_DECK, "--resume", *table, folder=tmp_path, code=2).output
    assert "from scratch" in run(OLD_DECK, "--resume", "e.density=2e20", folder=tmp_path).output
