"""A file that a run reads or writes goes bad: all ranks end, and one names the file and the cause."""

import json
import os
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from test_full_disk import KIB, small_disk  # noqa: F401 (a fixture)

import harness
import probe
from decks import AT_REST, CELL, Grid, deck, drifting, lattice, output, scraping, species, window
from lasers import PEAK, laser, lasy_file
from openpmd_files import profile, write_mesh
from table_decks import line, phase_space

GRID = Grid((12, 20), walls=True)
ENDLESS = 10**9
LEAVING = species("e", lattice([4, 4], 1), drifting([0, 0, 0.02]), do_not_deposit=1)  # for 1500 steps
OUTPUTS = {
    "dump": (output(1), "diags/diag"),
    "table": (line("t", GRID, 0.1, 0.9), "diags/reducedfiles"),
    "histogram": (phase_space("h", "e", GRID), "diags/reducedfiles/h"),
    "scraped": (scraping(GRID, "e", 1), "diags/lost/particles_at_zhi"),
}


def disturb(folder, parts, action):
    """Calls `action` once a run on two ranks has begun. Returns its one error."""
    (folder / "deck").write_text(deck(*parts))
    status = folder / "diags/status.json"
    with harness.launch(["deck"], folder=folder, ranks=2, environment=probe.NO_GRACE) as process:
        try:
            while not status.exists() and process.poll() is None:
                time.sleep(0.005)
            action()
            printed = process.communicate(timeout=60)[0]
        finally:
            process.terminate()
    assert (process.returncode, printed.count("rapidity: error:")) == (1, 1), printed
    ending = json.loads(status.read_text())
    assert ending["state"] == "failed"
    assert ending["error"] in printed
    return ending["error"]


@pytest.mark.parametrize("kind", ["table", "histogram", "scraped"])
def test_disk_fills(small_disk, kind):  # noqa: F811
    keys, path = OUTPUTS[kind]
    disk = small_disk(400 * KIB)
    text = deck(GRID.setup(ENDLESS), LEAVING, keys)
    result = harness.run(text, folder=disk.parent, ranks=2, code=1, environment=probe.NO_GRACE)
    assert result.output.count(f"cannot write {path}/") == 1, result.output
    assert result.status()["error"].endswith("No space left on device.")
    for left in (disk.parent / path).glob("openpmd_*"):
        with h5py.File(left) as file:
            assert len(file["data"]) == 1


@pytest.mark.parametrize("kind", OUTPUTS)
def test_folder_becomes_unwritable(tmp_path, kind):
    """It turns into a link to a file, which stops root too."""
    keys, path = OUTPUTS[kind]
    top = Path(*Path(path).parts[:2])
    (tmp_path / "scratch").mkdir()
    (tmp_path / "diags").mkdir()
    (tmp_path / top).symlink_to(tmp_path / "scratch")
    (tmp_path / "other").symlink_to(tmp_path / "deck")
    arriving = species("e", lattice([1, 1], 1), AT_REST, do_continuous_injection=1)
    parts = (GRID.setup(ENDLESS), arriving, window(GRID, 1, -1), keys, {"e.save_particles_at_xlo": 0})
    error = disturb(tmp_path, parts, lambda: (tmp_path / "other").replace(tmp_path / top))
    assert f"cannot write {path}" in error


def test_a_table_that_is_removed_starts_anew_with_a_note(tmp_path):
    (tmp_path / "deck").write_text(deck(GRID.setup(ENDLESS), OUTPUTS["table"][0]))
    table = tmp_path / "diags/reducedfiles/t.txt"
    with harness.launch(["deck"], folder=tmp_path) as process:
        try:
            for removes in (True, False):
                while process.poll() is None and not (table.exists() and table.stat().st_size > 50000):
                    time.sleep(0.005)
                if removes:
                    table.unlink()
        finally:
            process.terminate()
        printed = process.communicate(timeout=60)[0]
    assert printed.count("Note: diags/reducedfiles/t.txt starts anew at step") == 1, printed


def cut_short(path):
    os.truncate(path, path.stat().st_size // 4)


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(bytes(256))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(Path.unlink, "No such file"), (cut_short, "cannot read"), (overwrite, "has changed")],
)
def test_lasy_file_goes_bad(tmp_path, damage, cause):
    path, across = tmp_path / "pulse.h5", np.array([-1.0, 1.0])
    times = 20 * GRID.dt * np.arange(50000)
    pulse = lasy_file(path, np.full((len(times), 2, 2), PEAK, dtype=complex), times, across, across)
    antenna = laser("l", [0, 0, GRID.hi[1] - 2 * CELL], [0, 0, 1], [0, 1, 0], pulse, time_chunk_size=100)
    error = disturb(tmp_path, (GRID.setup(ENDLESS), antenna), lambda: damage(path))
    assert f"l.lasy_file_name: cannot read {path}" in error
    assert cause in error


@pytest.mark.parametrize("damage", [cut_short, overwrite])
def test_density_file_goes_bad(tmp_path, damage):
    """HDF5 itself reads zeros past the end of a file that it has open."""
    path, lines = tmp_path / "n.h5", [CELL * np.array([-9.0, 9.0]), 10 * CELL * np.arange(50000)]
    write_mesh(path, "density", {"": 1 + np.random.default_rng(1).random((2, 50000))}, lines, "xz")
    plasma = species("e", lattice([1, 1], 0), profile(path), AT_REST, do_continuous_injection=1)
    error = disturb(tmp_path, (GRID.setup(ENDLESS), plasma, window(GRID, 1, 1)), lambda: damage(path))
    assert f"e.read_density_from_path: cannot read {path}: it has changed" in error
