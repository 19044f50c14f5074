"""A fresh run neither overwrites earlier results nor mixes with them, and touches nothing else."""

import fcntl
import json
import os
from pathlib import Path

import pytest

import harness
import probe

TABLE = "#[0]step() [1]time(s)\n0 0.0\n"


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def files_in(folder):
    return {name: data for name, data in probe.contents(folder).items() if data is not None}


def moved(name, number):
    return str(Path(name).parent / f"earlier-{number}" / Path(name).name)


def test_each_run_moves_the_one_before(tmp_path):
    assert "earlier" not in probe.run("max_step=6", folder=tmp_path).output
    first = files_in(tmp_path)
    assert len(first) == 7
    second = probe.run("max_step=1", folder=tmp_path, ranks=2)
    for folder in ("diags", "diags/diag", "diags/reducedfiles"):
        assert second.output.count(f"Moved earlier results to {folder}/earlier-1\n") == 1
    assert [dump.step for dump in second.dumps()] == list(second.table("table")["step"]) == [0, 1]
    probe.run(folder=tmp_path)
    assert {moved(name, 1): data for name, data in first.items()}.items() <= files_in(tmp_path).items()
    assert json.loads((tmp_path / "diags/earlier-2/status.json").read_text())["step"] == 1


def test_only_results_move_from_the_working_folder(tmp_path):
    results = {
        "openpmd_000040.h5": "a",
        "openpmd_7.h5.part": "b",
        "openpmd_01.bp": "c",
        "energy.txt": TABLE,
    }
    others = {"openpmd_000040.png": "d", "openpmd_notes.h5": "e", "other.txt": TABLE, "earlier-1": "f"}
    others |= {"diags/plot.py": "g", "diags/reducedfiles/notes.txt": "h", "diags/kept/openpmd_0.h5": "i"}
    write_files(tmp_path, results | others)
    probe.run("folder=.", "table=energy.txt", folder=tmp_path)
    expected = others | {moved(name, 2): text for name, text in results.items()}
    assert {name: (tmp_path / name).read_text() for name in expected} == expected
    assert probe.names_in(tmp_path / "earlier-2") == sorted(results)


def test_dropped_diagnostics_do_not_pass_for_the_new_run(tmp_path):
    probe.run(folder=tmp_path)
    probe.run("folder=diags/scan1", "table=scan1.txt", folder=tmp_path)
    assert (
        probe.names_in(tmp_path / "diags/diag")
        == probe.names_in(tmp_path / "diags/reducedfiles")
        == ["earlier-1"]
    )
    assert len(probe.run("folder=diags/scan2", "table=scan2.txt", folder=tmp_path).dump_paths("scan1")) == 3


def test_links_to_scratch_storage_stay_links(tmp_path):
    work, scratch = tmp_path / "work", tmp_path / "scratch"
    write_files(scratch, {"dumps/openpmd_000002.h5": "old dump", "old.txt": TABLE})
    (work / "diags/reducedfiles").mkdir(parents=True)
    (work / "diags/diag").symlink_to(scratch / "dumps")
    (work / "diags/reducedfiles/table.txt").symlink_to("../../../scratch/old.txt")
    probe.run(folder=work)
    assert (scratch / "dumps/earlier-1/openpmd_000002.h5").read_text() == "old dump"
    assert harness.read_dump(scratch / "dumps/openpmd_000002.h5").step == 2
    assert (work / "diags/reducedfiles/earlier-1/table.txt").read_text() == TABLE
    assert (scratch / "old.txt").read_text() == TABLE


def test_table_is_written_through_a_link_made_for_it(tmp_path):
    (tmp_path / "link.txt").symlink_to("target.txt")
    probe.run("table=link.txt", folder=tmp_path)
    assert len((tmp_path / "target.txt").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (["max_stp=3"], "max_step"),
        (["fault=refuse"], "planted fault"),
        (["rapidity.backend=cuda"], "the probe has none"),
        (["folder=notes.txt/dumps"], "notes.txt/dumps: Not a directory"),
        (["folder=" + "a" * 181], "longer than 180 bytes"),
        (["folder=notes.txt"], "it is not a folder"),
        (["folder=unmounted/dumps"], "unmounted: it is a link to nothing"),
        (["folder=new/dumps", "table=/proc/rapidity/table.txt"], "cannot write table to /proc/rapidity"),
        (["table=unmounted"], "cannot write table to unmounted: No such file or directory"),
        (["table=notes.txt"], "something that is not a table has that name"),
        (["folder=new", "table=diags/../new/."], "diag and table would both write to new"),
        (["table=./diags/status.json"], "table and the run's status would both write"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, overrides, reason):
    write_files(tmp_path, {"diags/diag/openpmd_000000.h5": "old", "notes.txt": "mine"})
    (tmp_path / "unmounted").symlink_to("scratch/nowhere")
    before = probe.contents(tmp_path)
    assert reason in probe.run(*overrides, folder=tmp_path, code=2).output
    assert probe.contents(tmp_path) == before


def test_folder_of_a_live_run_is_refused(tmp_path):
    write_files(tmp_path, {"diags/diag/openpmd_000000.h5": "live"})
    before = probe.contents(tmp_path)
    lock = os.open(tmp_path / "diags", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    assert "another run is writing to diags/" in probe.run(folder=tmp_path, ranks=2, code=2).output
    os.close(lock)
    assert probe.contents(tmp_path) == before
