"""The score Tracks, and its picture."""

import sys

import numpy as np
import pytest

from decks import Q_E, C, deck
from harness import ROOT, run
from showers import (
    EXAMPLES,
    MASSES,
    REST_ENERGY,
    beam,
    busy_deck,
    escaping,
    everything,
    particles,
    score,
    slab,
)

sys.path.insert(0, str(ROOT / "tools"))
from plotting import figure
from plotting.__main__ import main

RADIUS = np.sqrt(30 * (30 + 2 * REST_ENERGY)) * 1e6 / C  # of 30 MeV in 1 T


def tracks(result):
    """Each with rows of position and direction, and energies in MeV."""
    found = result.last_dump("paths").species["tracks"]
    assert (np.diff(found["track"]) >= 0).all()
    columns = {
        name: np.transpose([found[f"{name}/{axis}"] for axis in "xyz"]) for name in ("position", "direction")
    }
    columns["energy"] = found["energy"] / (1e6 * Q_E)
    every = []
    for rows in np.split(np.arange(len(found["track"])), np.flatnonzero(np.diff(found["track"])) + 1):
        ((kind, primary),) = set(zip(found["kind"][rows], found["primary"][rows], strict=True))
        own = {name: values[rows] for name, values in columns.items()}
        every.append(own | {"kind": list(MASSES)[int(kind)], "primary": primary})
    return every


def helix_deck(particle="electron"):
    """It circles the z axis from (0, -+0.8 RADIUS), and advances by 0.6 RADIUS for each radian."""
    start = [0, (0.8 if particle == "positron" else -0.8) * RADIUS, 0.1]
    return deck(
        beam(particle, 30, 1, position=start, direction=[0.8, 0, 0.6]),
        slab("vacuum", 1, width=1, magnetic_field=[0, 0, 1]),
        score("paths", "Tracks"),
    )


@pytest.mark.parametrize("particle", ["electron", "positron"])
def test_a_helix_in_a_vacuum(particle):
    (track,) = tracks(run(helix_deck(particle)))
    x, y, z = track["position"][:-1].T
    assert track["kind"] == particle
    assert track["energy"] == pytest.approx(30, rel=1e-12)
    assert np.hypot(x, y) == pytest.approx(0.8 * RADIUS, rel=1e-6)
    turned = np.abs(np.unwrap(np.arctan2(y, x)) - np.arctan2(y[0], x[0]))
    assert z == pytest.approx(0.1 + 0.6 * RADIUS * turned, rel=1e-6)
    assert z[-1] == pytest.approx(1)
    assert track["position"][-1] - track["position"][-2] == pytest.approx(
        0.1 * np.sqrt(3) * track["direction"][-1]
    )


def test_photons_fly_straight_and_turn_by_comptons_formula():
    result = run(deck(beam("photon", 10, 300), slab("water", 0.5), score("paths", "Tracks", events=300)))
    photons = [track for track in tracks(result) if track["kind"] == "photon"]
    assert {track["primary"] for track in photons} == set(range(300))
    collisions = 0
    for track in photons:
        moves, directions, energy = np.diff(track["position"], axis=0), track["direction"], track["energy"]
        assert moves == pytest.approx(np.linalg.norm(moves, axis=1)[:, None] * directions[:-1], abs=1e-12)
        # Below 2 MeV the electrons are bound.
        for i in np.flatnonzero((np.diff(energy) != 0) & (energy[:-1] > 2)):
            cosine = directions[i] @ directions[i + 1]
            assert 1 / energy[i + 1] - 1 / energy[i] == pytest.approx((1 - cosine) / REST_ENERGY, abs=1e-5)
            collisions += 1
    assert collisions > 80


@pytest.mark.cpu
@pytest.mark.parametrize(("particle", "energy"), [("electron", 50), ("photon", 0.1), ("antimuon", 15)])
def test_they_are_the_tracks_of_the_run(particle, energy):
    """Those that escape are the particles that the kernels kept, but for a few that rounding sends astray."""
    mesh = score("map", "Dose", volume="target", n_cell=[1, 1, 2])
    target = slab("Pb", 2e-4 if particle == "photon" else 5e-3, magnetic_field=[0, 1, 0])
    result = run(
        deck(beam(particle, energy, 200), target, mesh, escaping(), score("paths", "Tracks", events=200))
    )
    every, kept = tracks(result), particles(result, "photon")
    assert all(len(track["energy"]) > 1 and (np.diff(track["energy"]) <= 0).all() for track in every)
    escaped = [
        t for t in every if t["kind"] == "photon" and not 0 < t["position"][-1, 2] < target["target.hi"][2]
    ]
    ours = np.array([[*track["position"][-2], track["energy"][-1]] for track in escaped])
    theirs = np.column_stack([kept["position"], kept["energy"]])
    assert len(ours) > 20
    assert np.isclose(ours[:, None], theirs, rtol=1e-3, atol=1e-6).all(axis=2).any(axis=1).mean() > 0.8


def test_they_change_no_result_and_have_the_same_bits_on_any_ranks_and_across_a_restart(tmp_path):
    keys = "diagnostics.diags_names=out energies det pulses map chk paths", "paths.diag_type=Tracks"
    whole = run(busy_deck(), *keys, "paths.events=100")
    np.testing.assert_equal(everything(whole), everything(run(busy_deck())))
    first = run(busy_deck(), *keys, "paths.events=100", "transport.primaries=80", folder=tmp_path, ranks=2)
    assert tracks(first)[-1]["primary"] == 79
    resumed = run(busy_deck(), *keys, "paths.events=100", "--resume", folder=tmp_path, ranks=3)
    np.testing.assert_equal(resumed.last_dump("paths").species, whole.last_dump("paths").species)
    assert tracks(whole)[-1]["primary"] == 99


def test_the_limits_on_points_and_energy():
    text = deck(beam("electron", 500, 5), slab("Pb", 0.1), score("paths", "Tracks"))
    whole, capped = run(text), run(text, "paths.max_points=500")
    assert sum(len(track["energy"]) for track in tracks(capped)) == 500
    assert "Raise paths.max_points" in capped.output
    assert "max_points" not in whole.output
    starts = [track["energy"][0] for track in tracks(whole)]
    fast = [track["energy"][0] for track in tracks(run(text, "paths.min_energy_MeV=0.4"))]
    assert sorted(fast) == sorted(energy for energy in starts if energy >= 0.4)
    assert run(text, "paths.min_energy_MeV=600").last_dump("paths").species["tracks"]["track"].size == 0


@pytest.fixture
def figures(monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: drawn.append(self))
    monkeypatch.chdir(tmp_path)
    return drawn


def test_a_helix_is_drawn_as_a_circle(figures):
    result = run(helix_deck())
    folder = str(result.folder)
    assert main([folder, "tracks:x,y", "--range", "z=:0.9"]) == 0
    axes = figures[0].axes[0]
    (lines,) = axes.collections
    assert (axes.get_xlabel(), lines.get_label()) == ("$x$ (mm)", "electron")
    assert np.hypot(*np.concatenate(lines.get_segments()).T) == pytest.approx(800 * RADIUS, rel=0.01)
    assert main([folder, "tracks", "--range", "energy=1GeV:"]) == 0
    assert not figures[1].axes[0].collections
    assert main([folder, "tracks@y=0"]) == 2


@pytest.mark.parametrize("words", [[], ["density+tracks"]])
def test_tracks_are_drawn_over_the_cut_in_a_colour_for_each_kind(words, figures):
    result = run(EXAMPLES / "detector", "transport.primaries=3")
    assert main([str(result.folder), *words]) == 0
    axes = figures[0].axes[0]
    assert [lines.get_label() for lines in axes.collections] == ["photon", "electron", "positron"]
    assert len({tuple(lines.get_color()[0]) for lines in axes.collections}) == 3
    assert (*axes.get_xlim(), *axes.get_ylim()) == pytest.approx(axes.images[0].get_extent())
    assert axes.collections[1].get_segments()[0][0] == pytest.approx([0, 0])
