"""Short runs of black holes: symmetries, ranks, restarts, and the readers of their files."""

import functools
import sys

import numpy as np
import pytest
from kuibit.simdir import SimDir
from matplotlib.figure import Figure
from openpmd_viewer import OpenPMDTimeSeries

from decks import deck
from harness import ROOT, run
from restarts import assert_same, checkpoints, results
from spacetimes import (
    ALL_FIELDS,
    LOPSIDED,
    QC0,
    QUICK_SOLVE,
    around_holes,
    centres,
    fields,
    horizon,
    psi4,
    puncture,
)

sys.path.insert(0, str(ROOT / "tools"))
from plotting.__main__ import main as plot
from plotting.black_holes import find_readers
from plotting.dumps import open_dump
from plotting.layers import Choices
from plotting.levels import level_layer
from plotting.limits import Limits
from plotting.panel import Style, draw_panel

WAVES = {"waves.radii": [3, 4], "waves.l_max": 3, "horizons.l_max": 6, "constraints.intervals": 3}
ORBIT = deck(*QC0, QUICK_SOLVE, around_holes(1 / 10, 10, 10), WAVES, fields(ALL_FIELDS, 5))


@functools.cache
def orbit(*overrides, **options):
    return run(ORBIT, "rapidity.backend=cpu", *overrides, **options)  # the reference for bits


@pytest.mark.parametrize(
    ("ranks", "threads", "overrides"), [(2, 1, ()), (5, 1, ()), (1, 2, ("rapidity.patch_size=10",))]
)
def test_ranks_threads_and_patches_change_no_bit(ranks, threads, overrides):
    assert_same(results(orbit(*overrides, ranks=ranks, threads=threads).folder), results(orbit().folder))


@pytest.mark.cpu
def test_a_restart_on_other_ranks_across_a_regrid_changes_no_bit(tmp_path):
    text = ORBIT + deck(checkpoints(0)).replace(
        "diagnostics.diags_names = chk", "diagnostics.diags_names = diag chk"
    )
    ending = ("diag.dump_last_timestep=0", "constraints.intervals=3", "max_step=6")
    run(text, *ending, folder=tmp_path, ranks=3)
    resumed = run(text, "--resume", ending[0], folder=tmp_path, ranks=2)
    assert resumed.status()["first_step"] == 6
    finest = [centres(path, "chi_lvl3")[1].size for path in resumed.dump_paths()]
    assert finest[1] != finest[2], "the boxes have not moved"
    assert_same(results(tmp_path), results(orbit().folder))


@pytest.mark.parametrize(
    ("holes", "symmetry"),
    [
        (QC0, "mirror_z half_turn"),
        ([puncture("a", bare_mass=0.5, position=[0, 0, 1], momentum=[0, 0, -0.2])], "mirror_x mirror_y"),
    ],
)
def test_symmetries_change_only_the_round_off(holes, symmetry):
    text = deck(
        *holes, QUICK_SOLVE, around_holes(1 / 10, 6, 4), WAVES, fields("chi A shift"), {"waves.radii": 3.1}
    )
    part, whole = run(text), run(text, "relativity.symmetry=none", threads=2)
    assert f"symmetry: {symmetry}" in part.output
    for name, values in part.last_dump().fields.items():
        if "_lvl" not in name:
            assert values == pytest.approx(
                whole.last_dump().fields[name][tuple(slice(-n, None) for n in values.shape)], abs=1e-9
            )
    for mode in (2, 0), (2, 2), (3, 2), (2, 1):
        assert psi4(part, *mode, 3.1)[1] == pytest.approx(psi4(whole, *mode, 3.1)[1], abs=1e-9)
    assert horizon(part, 1)["mass"] == pytest.approx(horizon(whole, 1)["mass"], rel=1e-6)
    assert part.table("constraints")["H"] == pytest.approx(whole.table("constraints")["H"], rel=1e-6)
    with open_dump(part.dump_paths()[-1]) as ours, open_dump(whole.dump_paths()[-1]) as theirs:
        for name in "shift_x", "A_xz":
            unfolded, direct = (
                level_layer(dump, name, {"z": -0.33}, Choices({"x": (-4, 4.001), "y": (-4, 4.001)})).values
                for dump in (ours, theirs)
            )
            assert unfolded == pytest.approx(direct, abs=1e-9)


def test_punctures_move_along_their_momenta_and_keep_their_horizons():
    result = run(
        deck(
            *LOPSIDED,
            QUICK_SOLVE,
            around_holes(1 / 24, 6, 6),
            {"relativity.box_radius": 1, "horizons.l_max": 6},
        ),
        threads=2,
    )
    tracks = result.table("punctures")
    for number, (name, hole) in enumerate(zip("ab", LOPSIDED, strict=True), 1):
        move, momentum = (
            np.array([tracks[f"{name}_{axis}"][-1] - tracks[f"{name}_{axis}"][0] for axis in "xyz"]),
            hole[f"{name}.momentum"],
        )
        assert move @ momentum > 0.95 * np.linalg.norm(move) * np.linalg.norm(momentum)
        mass = horizon(result, number)["mass"]
        assert len(mass) == 4
        assert np.ptp(mass) < 0.01 * mass[0]


def test_kuibit_reads_the_waves_and_the_horizons():
    result = orbit()
    simulation = SimDir(str(result.folder / "diags/reducedfiles"), max_depth=1)
    assert simulation.gws.radii == [3, 4]
    assert np.array_equal(simulation.gws[4][(2, 2)].y, psi4(result, 2, 2, 4)[1])
    found = simulation.horizons.get_apparent_horizon(2).ah
    assert np.array_equal(found.m_irreducible.y, horizon(result, 2)["m_irreducible"])
    assert found.centroid_x.y[0] == pytest.approx(-1.1686, abs=0.01)


def test_openpmd_viewer_reads_a_fine_level():
    chi, info = OpenPMDTimeSeries(str(orbit().folder / "diags/diag"), backend="h5py").get_field(
        "chi_lvl3", iteration=0
    )
    lowest = np.unravel_index(chi.argmin(), chi.shape)
    assert [abs(info.x[lowest[2]]), info.y[lowest[1]], info.z[lowest[0]]] == pytest.approx(
        [1.1686, 0, 0], abs=0.051
    )


def test_plots_are_drawn(tmp_path, capsys):
    subjects = [
        "lapse",
        "shift_y@y=0,z=0",
        "tracks",
        "strain",
        "psi4:3,2",
        "horizons:spin_z",
        "radiated:Jz",
        "constraints:H",
        "horizons",
    ]
    assert plot([str(orbit().folder), *subjects, "-o", str(tmp_path / "all.png"), "--dpi", "40"]) == 0
    assert plot([str(orbit().folder), "strain:9,0"]) == 2
    assert "waves.l_max" in capsys.readouterr().err


def test_the_constraints_norms_are_drawn_on_a_logarithmic_axis():
    layers = find_readers(orbit().folder / "diags/reducedfiles")["constraints"]([], Choices())
    axes = Figure().add_subplot()
    draw_panel(axes, [(layer, Limits.of(layer)) for layer in layers], Style(), Choices())
    assert axes.get_yscale() == "log"
    table, (lo, hi) = orbit().table("constraints"), axes.get_ylim()
    assert all(lo < table[name][-1] < hi < 1e8 * lo for name in ("H", "M", "Z", "Theta"))
