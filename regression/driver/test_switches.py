"""RAPIDITY_OPTIONS, rapidity.defaults and rapidity.health, also across a restart."""

import re
import shlex
import shutil

import h5py
import numpy as np
import pytest

from decks import PARTICLE_ENERGY, Grid, deck, scattered, species
from harness import DATA, ROOT, refused, run
from restarts import checkpoints

GRID = Grid((16,))
VACUUM = deck(GRID.setup(2))
KEY = "rapidity.juttner_gaussian_below"


def juttner(theta):
    momenta = {"momentum_distribution_type": "maxwell_juttner", "theta": theta}
    return deck(GRID.setup(4), species("e", scattered(8, 1), momenta), PARTICLE_ENERGY, checkpoints(2))


def with_options(text):
    return {"environment": {"RAPIDITY_OPTIONS": text}}


def settings_of(checkpoint):
    with h5py.File(checkpoint / "state.h5") as file:
        return file["settings"][()].decode()


def test_the_variable_overrides_the_deck_and_the_command_line_overrides_both():
    options = with_options(shlex.join(["max_step=5", "amr.n_cell=2*(3+1)"]))
    result = run(VACUUM, **options)
    assert (result.status()["step"], result.status()["cells"]) == (5, 8)
    assert "max_step=5" in re.search("Options:.*RAPIDITY_OPTIONS", result.output)[0]
    assert run(VACUUM, "max_step=3", **options).status()["step"] == 3
    assert "Steps:     5 of" in run(VACUUM, "--check", **options).output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_stp=1", "RAPIDITY_OPTIONS: max_stp: unknown key; did you mean max_step?"),
        ("'max_step=1", "RAPIDITY_OPTIONS: a quote is never closed"),
        ("max_step=(1)", "RAPIDITY_OPTIONS: put single quotes"),
        ("max_step=$(touch${IFS}made)", "RAPIDITY_OPTIONS: put single quotes"),
        ("rapidity.defaults=warp", "did you mean warpx?"),
    ],
)
def test_a_bad_variable_is_refused_and_runs_no_command(tmp_path, text, message):
    assert message in refused(VACUUM, folder=tmp_path, **with_options(text))
    assert not (tmp_path / "made").exists()


def test_with_the_defaults_of_warpx_an_unknown_key_is_a_note():
    assert "did you mean max_step?" in refused(VACUUM, "max_stp=1")
    log = run(VACUUM, "max_stp=1", "rapidity.defaults=warpx").output
    assert "Note: command line: max_stp: unknown key; did you mean max_step?" in log
    assert "not implemented" in refused(VACUUM, "geometry.dims=RZ", "rapidity.defaults=warpx")


def test_a_default_that_is_not_warpxs_is_logged_where_it_acts_with_the_key_that_undoes_it():
    safe, warpx = run(juttner(0.05)), run(juttner(0.05), "rapidity.defaults=warpx")
    undone = run(juttner(0.05), re.search(r"Default: .* To undo it, set (.*)\.\n", safe.output)[1])
    energies = [each.table("kinetic")["total"][0] for each in (safe, warpx, undone)]
    assert energies[0] != energies[1] == energies[2]
    for silent in (warpx, undone, run(juttner(0.5))):
        assert "Default:" not in silent.output


@pytest.mark.parametrize(("first", "second"), [("safe", "warpx"), ("warpx", "safe")])
def test_a_restart_keeps_the_defaults_of_its_checkpoint(tmp_path, first, second):
    whole = run(juttner(0.05), f"rapidity.defaults={first}")
    run(juttner(0.05), f"rapidity.defaults={first}", "max_step=2", folder=tmp_path)
    resumed = run(juttner(0.05), "--resume", f"rapidity.defaults={second}", folder=tmp_path, ranks=2)
    np.testing.assert_equal(resumed.table("kinetic"), whole.table("kinetic"))
    kept = [
        re.findall(rf"default (?:{KEY}|rapidity.health) .*", settings_of(each.folder / "diags/chk000004"))
        for each in (resumed, whole)
    ]
    assert len(kept[0]) == 2
    assert kept[0] == kept[1]


def test_a_checkpoint_of_the_release_goes_on_with_its_defaults_and_warns(tmp_path):
    saved = shutil.copytree(DATA / "checkpoint_format_1", tmp_path / "saved")
    with h5py.File(saved / "state.h5") as file:
        text = file["deck"][()].decode()
    keys = [f"{key}={value}" for key, value in checkpoints(0, "new").items()]
    result = run(text, f"amr.restart={saved}", *keys, folder=tmp_path)
    assert "Default:" not in result.output
    assert "rapidity.health warn" in settings_of(tmp_path / result.status()["checkpoint"])


def test_the_manual_lists_every_default_that_is_not_warpxs():
    rows = re.findall(r"(?m)^\| `(\S+)` .*(?:WarpX's is|where needed)", run(None, "--keys").output)
    assert KEY in rows
    page = (ROOT / "docs/defaults.md").read_text()
    assert [key for key in rows if f"`{key}`" not in page] == []
