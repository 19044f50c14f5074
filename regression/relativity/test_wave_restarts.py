"""What a restart may change in a relativity run, and what becomes of its waves."""

import json
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

from decks import deck
from harness import PROGRAM, launch, run
from restarts import assert_same, checkpoints, results
from spacetimes import QUICK_SOLVE, psi4, puncture, radiated, strain

HOLE = (
    puncture("hole", adm_mass=1, spin=[0, 0, 0.6]),
    QUICK_SOLVE,
    {"relativity.finest_spacing": 1 / 4, "relativity.outer_radius": 24, "relativity.order": 4},
    {"relativity.cfl": 0.4, "relativity.wave_spacing": 1, "waves.radii": 5, "waves.l_max": 2},
    {"stop_time": 8, "horizons.intervals": 0, "constraints.intervals": 0, "rapidity.health": "warn"},
)
DECK = deck(*HOLE, checkpoints(4))
LONGER = "stop_time=16"


@pytest.fixture(scope="module")
def finished():
    return run(DECK, "rapidity.backend=cpu")


@pytest.fixture(scope="module")
def unbroken():
    return run(DECK, LONGER, "rapidity.backend=cpu")


@pytest.fixture
def resume(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path, dirs_exist_ok=True)
    return lambda *keys, **options: run(
        DECK, "--resume", "rapidity.backend=cpu", *keys, folder=tmp_path, **options
    )


def test_a_new_sphere_leaves_the_grid_and_the_other_spheres_waves_alone(resume, unbroken):
    planned = resume("--check", LONGER, "waves.radii=5 12").output
    assert re.search("Size: .*", planned)[0] == re.search("Size: .*", unbroken.output)[0]
    first = resume("stop_time=12", "waves.radii=5 12")
    assert "keeps its grid" in first.output
    assert "starts anew" not in first.output
    result = resume(LONGER, "waves.radii=5 12", ranks=2)
    assert "leaves out the sphere at r = 12 M" in result.output
    assert psi4(result, 2, 0, 12)[0][0] == pytest.approx(8.8)
    assert_same(
        {name: data for name, data in results(result.folder).items() if "r12" not in name},
        results(unbroken.folder),
    )


def test_further_multipoles_leave_the_old_ones_whole(resume, unbroken):
    result = resume(LONGER, "waves.l_max=4")
    assert "from l = 3 on" in result.output
    modes, expected = strain(result)[1], strain(unbroken)[1][2, 0]
    assert modes[2, 0] == pytest.approx(expected, abs=0.02 * abs(expected).max())
    assert not modes[3, 0].any()


def test_the_log_says_when_no_sphere_has_the_whole_history(resume):
    assert "lack the waves before t = 8.8 M" in resume(LONGER, "waves.radii=4").output


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_new_cutoff_needs_no_step_and_no_checkpoint(resume, finished, tmp_path, ranks):
    for path in (tmp_path / "diags").glob("chk*"):
        shutil.rmtree(path)
    key = "strain.cutoff_frequency=0.4"
    assert "take no step" in resume("--check", key).output
    assert_same(results(tmp_path), results(finished.folder))
    result = resume(key, ranks=ranks)
    assert radiated(result)["energy"][-1] < 0.9 * radiated(finished)["energy"][-1]
    direct = run(DECK, key, "rapidity.backend=cpu")
    assert_same(results(tmp_path), results(direct.folder))
    moved = tmp_path / "diags/reducedfiles/earlier-1/strain.txt"
    assert moved.read_bytes() == (finished.folder / "diags/reducedfiles/strain.txt").read_bytes()
    assert result.status() | {"request": ""} == finished.status() | {"request": ""}
    assert "nothing to do" in resume(key).output
    assert "waves.l_max: differs" in resume("strain.cutoff_frequency=0.3", "waves.l_max=3", code=2).output
    resume()
    assert_same(results(tmp_path), results(finished.folder))


def test_a_status_of_the_first_version_takes_a_new_cutoff_too(resume, finished, tmp_path):
    status = {key: value for key, value in finished.status().items() if key != "request"}
    (tmp_path / "diags/status.json").write_text(json.dumps(status))
    assert "nothing to do" in resume().output
    assert radiated(resume("strain.cutoff_frequency=0.4"))["energy"][-1] < radiated(finished)["energy"][-1]


def test_the_dissipation_may_change(resume, unbroken):
    assert "relativity.dissipation: differs" in resume("relativity.dissipation=0.5", code=2).output
    assert "relativity.order" in resume(LONGER, "relativity.order=6", code=2).output
    result = resume(LONGER, "relativity.dissipation=0.5")
    assert re.search("Changed: .*relativity.dissipation", result.output)
    ours, theirs = psi4(result, 2, 0, 5)[1], psi4(unbroken, 2, 0, 5)[1]
    assert np.array_equal(ours[:11], theirs[:11])
    assert 0 < abs(ours - theirs).max() < 0.2 * abs(theirs).max()


def test_the_time_step_may_change(resume, unbroken, tmp_path):
    keys = LONGER, "relativity.cfl=0.25"
    result = resume(*keys)
    assert "Steps:     26 of 0.5 M, to 16 M" in result.output
    assert result.status()["step"] == result.status()["steps"] == 26
    (times, ours), (other_times, theirs) = psi4(result, 2, 0, 5), psi4(unbroken, 2, 0, 5)
    assert np.diff(times) == pytest.approx([0.8] * 10 + [0.5] * 16)
    assert ours[np.isin(times.round(6), [12, 16])] == pytest.approx(
        theirs[np.isin(other_times.round(6), [12, 16])], abs=0.02 * abs(theirs).max()
    )
    for path in (tmp_path / "diags").glob("chk*"):
        shutil.rmtree(path)
    assert "nothing to do" in resume(*keys).output


def test_a_kill_loses_no_row_that_a_checkpoint_vouches_for(unbroken, tmp_path):
    (tmp_path / "deck").write_text(DECK)
    with launch(["deck", "stop_time=1e6", "rapidity.backend=cpu"], folder=tmp_path) as process:
        while process.poll() is None and not (tmp_path / "diags/chk000008").exists():
            time.sleep(0.005)
        process.kill()
    run(DECK, LONGER, "amr.restart=diags/chk000008", "rapidity.backend=cpu", folder=tmp_path)
    assert_same(results(tmp_path), results(unbroken.folder))


def test_the_files_of_the_multipoles_are_not_written_at_every_step():
    """The shell's count of system calls includes those of the program that it has waited for."""

    def count_writes(*keys):
        script = '"$0" "$@" > /dev/null && cat /proc/$$/io'
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "deck").write_text(deck(*HOLE))
            result = run(
                None, "-c", script, PROGRAM, "deck", "stop_time=12", *keys, program="sh", folder=folder
            )
        return int(re.search(r"syscw: (\d+)", result.output)[1])

    few, started = count_writes(), time.monotonic()
    many = count_writes("waves.l_max=8")
    assert 72 <= many - few < 72 * (4 + (time.monotonic() - started) / 10)
