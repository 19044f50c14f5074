"""A restart brings back every part of the plasma mode's state, on any number of ranks."""

import numpy as np
import pytest

from decks import AT_REST, Grid, deck, output, species, warm_plasma
from eventful import CHECKPOINTS, DECKS, differing, results
from harness import read_dump, refused, run
from restarts import busy_deck, checkpoints

CPU = "rapidity.backend=cpu"
SAVING = "chk.intervals=4:4,16:16,21:21"  # before, during and after the window's motion


@pytest.mark.parametrize("name", ["mirrors", "layers"])
def test_restarts_of_restarts_give_the_same_bits(tmp_path, name):
    """Step 16 has a dump, which the restart writes again from what it has restored."""
    expected = results(run(DECKS[name], CPU))
    run(DECKS[name], CPU, SAVING, folder=tmp_path)
    for step, ranks in ((4, 2), (16, 1), (21, 1)):
        keys = SAVING, f"amr.restart=diags/chk{step:06}", "warpx.write_diagnostics_on_restart=1"
        if step == 16:
            (tmp_path / "diags/diag/openpmd_000016.h5").unlink()
        assert differing(results(run(DECKS[name], CPU, *keys, folder=tmp_path, ranks=ranks)), expected) == []


def test_a_new_probe_may_widen_the_ghosts(tmp_path):
    text = DECKS["open"]
    expected = results(run(text, CPU, SAVING, folder=tmp_path))
    wider = run(text, CPU, SAVING, "amr.restart=diags/chk000016", "fixed.interp_order=4", folder=tmp_path)
    assert differing(results(wider), expected) == ["fixed"]


def test_a_restart_needs_no_file_that_only_step_0_reads(tmp_path):
    grid, source = Grid((16,)), tmp_path / "source"
    source.mkdir()
    made = run(deck(grid.setup(0), warm_plasma(grid)[0], output(1, "rho")), folder=source).dump_paths()[0]
    beam = species("beam", injection_style="external_file", injection_file=f'"{made}"')
    profile = {"profile": "read_from_file", "read_density_from_path": f'"{made}"', "density_mesh_name": "rho"}
    plasma = species("plasma", AT_REST, profile, injection_style="NRandomPerCell", num_particles_per_cell=2)
    text = deck(grid.setup(6), beam, plasma, output(6), CHECKPOINTS)
    expected = results(run(text, CPU, SAVING, folder=tmp_path))
    made.unlink()
    restarted = run(text, CPU, SAVING, "amr.restart=diags/chk000004", folder=tmp_path)
    assert differing(results(restarted), expected) == []
    assert made.name in refused(text, "--resume")


def test_ids_are_never_used_again(tmp_path):
    run(busy_deck(checkpoints(14)), CPU, "max_step=14", folder=tmp_path)
    result = run(busy_deck(checkpoints(14)), CPU, "--resume", folder=tmp_path)
    lost = [read_dump(path).species["electrons"]["id"] for path in tmp_path.glob("diags/lost/*/*.h5")]
    ids = np.concatenate([result.last_dump().species["electrons"]["id"], *lost])
    assert len(np.unique(ids)) == len(ids) > result.status()["initial"]
