"""A restart changes no bit of the output, judges its deck, and destroys no result."""

import json
import shutil

import h5py
import numpy as np
import pytest

from harness import DATA, SEED, read_dump, run
from restarts import STEPS, assert_same, busy_deck, checkpoints, results, saved_steps, unbroken
from table_decks import read_probe

DECK = busy_deck(checkpoints(10))
FORMAT_1 = DATA / "checkpoint_format_1"


@pytest.fixture(scope="module")
def first_run():
    return run(DECK, "rapidity.backend=cpu", ranks=2)


@pytest.fixture
def finished(first_run, tmp_path):
    """A folder in which the deck has run to its end."""
    return shutil.copytree(first_run.folder, tmp_path / "run")


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def pretend_killed(folder):
    """After step 28's output, in the middle of a row and of a dump."""
    shutil.rmtree(folder / "diags/chk000030")
    status = json.loads((folder / "diags/status.json").read_text())
    status |= {"state": "running", "step": 20, "checkpoint": "diags/chk000020", "checkpoint_step": 20}
    (folder / "diags/status.json").write_text(json.dumps(status, indent=2))
    (folder / "diags/diag/openpmd_000030.h5").rename(folder / "diags/diag/openpmd_000030.h5.part")
    with (folder / "diags/reducedfiles/field.txt").open("a") as table:
        table.write("3")


@pytest.mark.cpu
def test_checkpoints_change_nothing(first_run):
    assert saved_steps(first_run.folder) == [0, 10, 20, 30]
    assert_same(results(first_run.folder), unbroken())


@pytest.mark.cpu
def test_a_restart_of_a_restart_before_during_and_after_the_motion(tmp_path):
    deck = busy_deck(checkpoints("3:3,17:17,27:27", dump_last_timestep=0))
    first = run(deck, folder=tmp_path).status()
    for step, ranks, threads in [(3, 3, 1), (17, 1, 2), (27, 2, 1)]:
        last = run(deck, f"amr.restart=diags/chk{step:06d}/", folder=tmp_path, ranks=ranks, threads=threads)
        assert_same(results(tmp_path), unbroken())
    assert last.status()["first_step"] == 27
    for count in ("particles", "initial", "injected", "absorbed", "time"):
        assert last.status()[count] == first[count]


@pytest.mark.cpu
def test_a_killed_runs_later_output_is_replaced(finished):
    pretend_killed(finished)
    assert "from diags/chk000020" in run(DECK, "--resume", folder=finished).output
    assert_same(results(finished), unbroken())
    assert not list(finished.rglob("earlier-*"))


@pytest.mark.parametrize("killed", [False, True])
def test_an_older_checkpoint_moves_later_results_aside(finished, killed):
    if killed:
        pretend_killed(finished)
    before = files(finished / "diags")
    result = run(DECK, "amr.restart=diags/chk000010", "max_step=14", folder=finished)
    assert "Moved earlier results to diags/earlier-1\n" in result.output
    assert saved_steps(finished) == [0, 10, 14]
    assert list(result.table("field")["step"]) == list(range(15))
    assert [dump.step for dump in result.dumps()] == [0, 7, 14]
    kept = set(files(finished / "diags").values())
    assert [name for name, data in before.items() if data not in kept and name.suffix != ".part"] == []


def test_a_fresh_run_moves_the_checkpoints_aside(finished):
    before = files(finished / "diags/chk000020")
    run(busy_deck(), "max_step=2", folder=finished)
    assert saved_steps(finished) == []
    assert files(finished / "diags/earlier-1/chk000020") == before


def test_another_simulations_results_are_not_continued(first_run, tmp_path):
    run(DECK, "my_constants.n0=1e20", folder=tmp_path)
    result = run(DECK, f"amr.restart={first_run.folder}/diags/chk000020", folder=tmp_path)
    assert [dump.step for dump in result.dumps()] == [21, 28, 30]
    assert list(result.table("field")["step"]) == list(range(21, 31))
    assert saved_steps(tmp_path) == [30]
    assert "field.txt starts anew" in result.output


@pytest.mark.cpu
def test_a_finished_run_stays_finished_until_it_is_extended(finished):
    before = files(finished)
    assert "finished already" in run(DECK, "--resume", folder=finished).output
    assert files(finished) == before
    longer = run(
        DECK, "--resume", "max_step=35", "amr.max_grid_size=4", "rapidity.patch_size=5", folder=finished
    )
    assert "rapidity.patch_size has no effect" in longer.output
    ours, theirs = results(finished), unbroken("max_step=35")
    for name in ("diag/openpmd_000035.h5", "reducedfiles/field.txt", "reducedfiles/fluence.txt"):
        assert ours[f"diags/{name}"] == theirs[f"diags/{name}"]


def test_output_may_change(finished):
    changes = ["bins.bin_number=4", "fluence.x_probe=0", "diag.fields_to_plot=Ez", "diag.intervals=5"]
    changes += ["field.intervals=2", "warpx.write_diagnostics_on_restart=1"]
    result = run(DECK, "amr.restart=diags/chk000020", *changes, folder=finished)
    assert list(result.table("field")["step"]) == [*range(21), *range(22, 31, 2)]
    assert list(result.table("bins")["step"]) == [20, 25, 30]
    assert len(result.table("bins")) == 2 + 4
    assert not read_probe(result, "fluence", 20)[:, 3:].any(), "the old probe's sums were kept"
    assert read_probe(result, "fluence", 24)[:, 3:].any()
    assert [dump.step for dump in result.dumps()] == [0, 7, 14, 20, 25, 30]
    assert list(result.dumps()[3].fields) == ["E/z"]


def test_a_reformatted_deck_is_the_same_deck(finished):
    lines = DECK.replace("n0", "base").replace("*(1 + 0.3*", " * (1.0+(0.1*3)*").splitlines()
    reformatted = "# again\n" + "\n".join(reversed(lines)) + "\nalgo.particle_pusher = Boris\n"
    run(reformatted, "amr.restart=diags/chk000020", "warpx.use_filter=true", "--check", folder=finished)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("my_constants.n0=1e20", "electrons.density_function(x,y,z): differs"),
        ("amr.n_cell=10 20", "command line: amr.n_cell: is 10 20, but was 10 21"),
        ("algo.particle_pusher=vay", "algo.particle_pusher: is vay, but was boris"),
        ("electrons.zmin=0", "electrons.zmin: "),
        ('lasers.names=""', "laser.e_max: acted in the run that wrote diags/chk000020"),
        ("max_step=19", "max_step ends the run at step 19, before the checkpoint diags/chk000020"),
        ("amr.restart=diags/chk000021", "amr.restart: cannot use the checkpoint diags/chk000021: No such"),
        ("warpx.break_signals=HUO", "did you mean HUP"),
        ("rapidity.mpi_io_hints=cb_nodes", "is not NAME:VALUE"),
    ],
)
def test_a_contradiction_is_refused_by_key(first_run, change, message):
    arguments = ["--check", "amr.restart=diags/chk000020", change]
    assert message in run(DECK, *arguments, folder=first_run.folder, code=2).output


def test_a_refused_restart_touches_nothing(finished):
    before = files(finished)
    result = run(DECK, "--resume", f"warpx.random_seed={SEED + 1}", folder=finished, code=2)
    assert result.output.count("warpx.random_seed: ") == 1
    assert files(finished) == before


def test_paths_pruning_and_alignment():
    deck = busy_deck(checkpoints(2, "often", file_prefix="saved/a", file_min_digits=0), checkpoints(5))
    deck += "rapidity.keep_checkpoints = 2\nrapidity.file_alignment = 131072\n"
    deck += "amr.n_cell = 64 64\nwarpx.const_dt = 3e-16\n"
    result = run(deck, "max_step=11", "rapidity.mpi_io_hints=cb_nodes:1 striping_unit:131072")
    assert sorted(path.name for path in (result.folder / "saved").iterdir()) == ["a10", "a11"]
    assert saved_steps(result.folder) == [10, 11]
    with h5py.File(result.folder / "saved/a11/state.h5") as file:
        large = [rows.id.get_offset() for rows in file["rows"].values() if rows.nbytes >= 131072]
        assert b"\nmax_step = 11\n" in b"\n" + file["deck"][()]
    assert large
    assert not np.remainder(large, 131072).any()


def test_format_1_still_restarts(tmp_path):
    """It holds step 10 of a coarse busy deck. The limit leaves room for the round-off of another build."""
    with h5py.File(FORMAT_1 / "state.h5") as file:
        deck = file["deck"][()].decode()
    ours = run(deck, f"amr.restart={FORMAT_1}", folder=tmp_path)
    fresh = run(deck, "rapidity.defaults=warpx")
    end, expected = ours.last_dump(), read_dump(fresh.dump_paths()[-1])
    assert end.step == STEPS
    pairs = [(end.fields[name], values) for name, values in expected.fields.items()]
    pairs += [
        (end.species["electrons"][name], values) for name, values in expected.species["electrons"].items()
    ]
    pairs += [(ours.table("flux")[name][-1], values[-1]) for name, values in fresh.table("flux").items()]
    for values, reference in pairs:
        np.testing.assert_allclose(values, reference, rtol=0, atol=1e-11 * np.abs(reference).max())
