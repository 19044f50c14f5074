"""Fluence and kerma by track length, and splitting and roulette."""

import numpy as np
import pytest

from decks import Q_E, deck
from harness import generator, refused, run
from showers import beam, report, score, slab, spectrum, table, volume

MEV = 1e6 * Q_E


def fluence(lo, hi, cells):
    return score("map", "Fluence", lo=lo, hi=hi, n_cell=cells)


def fields(done):
    return done.last_dump("map").fields


@pytest.mark.parametrize("along_axis", [False, True])
def test_a_ray_leaves_its_length_in_each_cell(along_axis):
    """It starts in a vacuum, and goes on through the mesh without an end."""
    random = generator()
    start = random.uniform(-0.3, -0.2, 3) * [not along_axis, not along_axis, 1] + [0.011, 0.012, 0]
    direction = np.array([0, 0, 1.0]) if along_axis else random.uniform(-0.03, 0.03, 3) - start
    direction /= np.linalg.norm(direction)
    aside = volume("aside", "sphere", material="Fe", center=[5, 0, 0], radius=0.1)
    source = beam("photon", 1, 16, position=start.tolist(), direction=direction.tolist())
    found = fields(run(deck(source, aside, fluence([-0.1] * 3, [0.1] * 3, [4, 5, 8]))))
    points = start + direction * np.linspace(0, 1, 200001)[:, None]
    counts, _ = np.histogramdd(points[:, ::-1], [8, 5, 4], [(-0.1, 0.1)] * 3)
    assert counts.sum() > 1e4
    assert found["fluence_per_particle"] * 0.2**3 / 160 == pytest.approx(counts * 5e-6, abs=1e-5)
    assert found["fluence"] == pytest.approx(16 * found["fluence_per_particle"])


@pytest.mark.parametrize(
    ("energy", "absorption", "radiated"),
    [(0.01, 4.742, 0), (0.03, 0.1537, 0), (0.1, 0.02325, 0), (1.25, 0.02666, 0.003), (10, 0.0145, 0.036)],
)
def test_the_kerma_of_a_fluence_is_that_of_the_tables(energy, absorption, radiated):
    """NIST's coefficients of energy absorption in cm^2/g leave out the share that the electrons radiate."""
    parts = beam("photon", energy, 16), slab("vacuum", 0.1), fluence([-1, -1, 0], [1, 1, 1], [1, 1, 1])
    found = fields(run(deck(*parts)))
    expected = MEV * energy * 0.1 * absorption / (1 - radiated)
    assert (found["kerma"] / found["fluence"]).item() == pytest.approx(expected, rel=0.015, abs=0)


@pytest.mark.statistical
def test_splitting_reaches_the_build_up_of_a_deep_shield():
    """A point source of 1 MeV in water. ANS-6.4.3 gives the kerma over that of the uncollided photons."""
    path, reach = 1 / 7.066, 11.25
    source = beam("photon", 1, 8000, position=[0, 0, 0], cone_angle=np.pi)
    water = volume("target", "sphere", material="water", center=[0, 0, 0], radius=20 * path)
    importance = {"transport.importance(x,y,z)": f"exp(0.6*min(sqrt(x*x + y*y + z*z)/{path}, 11))"}
    done = run(deck(source, water, importance, fluence([-reach * path] * 3, [reach * path] * 3, [45] * 3)))
    centres = np.linspace(-11, 11, 45)
    radii = np.sqrt(centres[:, None, None] ** 2 + centres[:, None] ** 2 + centres**2)
    uncollided = MEV * 0.002797 * np.exp(-radii) / (4 * np.pi * np.maximum(radii * path, 1e-3) ** 2)
    build_up = fields(done)["kerma_per_particle"] / uncollided
    found = [build_up[abs(radii - depth) < 0.5].mean() for depth in (4, 7, 10)]
    assert found == pytest.approx([7.58, 15.8, 26.4], rel=0.15)
    assert abs(report(done)["imbalance"]) < 1e-9


@pytest.mark.statistical
def test_roulette_and_splitting_keep_the_means_of_an_analogue_run():
    parts = slab("Fe", 0.06, width=1), spectrum("out", face="z_hi", bin_number=1)
    plain = run(deck(beam("photon", 0.662, 200000), *parts))
    split = run(deck(beam("photon", 0.662, 20000), *parts, {"transport.importance(x,y,z)": "exp(50*z)"}))
    ours, theirs = table(split, "out"), table(plain, "out")
    error = np.hypot(ours["photon_error"], theirs["photon_error"])
    assert abs(ours["photon"] - theirs["photon"]) < 5 * error < 0.15 * theirs["photon"]
    assert report(split)["deposited"]["MeV"] == pytest.approx(report(plain)["deposited"]["MeV"], rel=0.02)
    assert 0 < abs(report(split)["discarded"]["MeV"]) < 5 * report(split)["discarded"]["error"]


@pytest.mark.statistical
def test_split_bremsstrahlung_has_the_same_spectrum_with_less_noise():
    parts = slab("Cu", 1e-3), spectrum("out", bin_number=3, bin_min=0.02, bin_max=0.32)
    plain = table(run(deck(beam("electron", 0.5, 40000), *parts)), "out")
    done = run(deck(beam("electron", 0.5, 10000), *parts, {"transport.bremsstrahlung_splitting": 100}))
    split = table(done, "out")
    assert np.all(
        abs(split["photon"] - plain["photon"]) < 5 * np.hypot(split["photon_error"], plain["photon_error"])
    )
    assert np.all(split["photon_error"] < plain["photon_error"])
    assert abs(report(done)["imbalance"]) < 1e-9


@pytest.mark.parametrize("key", ["transport.importance(x,y,z)", "transport.bremsstrahlung_splitting"])
def test_scores_of_events_refuse_weights_that_change(key):
    text = deck(beam("photon", 1, 10), slab("Fe", 0.01), score("det", "Hits", volumes="target"), {key: 4})
    assert "cannot be used with Hits" in refused(text)


def test_a_biased_run_has_the_same_bits_on_two_ranks_and_across_a_restart(tmp_path):
    biasing = {"transport.importance(x,y,z)": "exp(200*z)", "transport.bremsstrahlung_splitting": 3}
    text = deck(
        beam("electron", 20, 120),
        {"transport.batch_size": 20},
        slab("Pb", 0.02),
        biasing,
        fluence([-0.05, -0.05, 0], [0.05, 0.05, 0.04], [3, 2, 4]),
        score("chk", "Full", format="checkpoint", intervals=2),
    )
    run(text, "transport.primaries=40", folder=tmp_path)
    broken, whole = run(text, "--resume", folder=tmp_path, ranks=2), run(text)
    assert np.all(fields(whole)["kerma"] > 0)
    np.testing.assert_equal((fields(broken), report(broken)), (fields(whole), report(whole)))


def test_cells_without_tracks_are_noted_and_claim_no_accuracy():
    """The photons start in the third cell of eight, and fly away from the first two."""
    parts = beam("photon", 1, 16, position=[0, 0, 0.25]), slab("vacuum", 0.1)
    done = run(deck(*parts, fluence([-1, -1, 0], [1, 1, 0.8], [1, 1, 8])), ranks=2)
    assert "2 of the 8 cells of map have no track" in done.output
    assert "at (0, 0, 0.15) m" in done.output
    for record in ("fluence_relative_error", "kerma_relative_error"):
        assert fields(done)[record].ravel() == pytest.approx([1, 1, 0, 0, 0, 0, 0, 0], abs=1e-6)
    assert not fields(done)["kerma"][:2].any()
    assert "Note" not in run(deck(*parts, fluence([-1, -1, 0.2], [1, 1, 0.8], [1, 1, 6]))).output


@pytest.mark.parametrize(
    ("particle", "material", "is_noted"),
    [("photon", "Pb", True), ("photon", "water", False), ("electron", "Pb", False)],
)
def test_a_dose_is_noted_behind_a_shield_but_not_beside_a_beam_or_beyond_a_range(
    particle, material, is_noted
):
    mesh = score("map", "Dose", volume="target", n_cell=[9, 9, 5])
    output = run(deck(beam(particle, 0.3, 4000), slab(material, 0.1, width=0.5), mesh)).output
    assert ("of the 5 planes of map, from z = 0.0" in output) == is_noted
