"""Hits and pulse heights: what each event leaves in a detector, where and when."""

import numpy as np
import pytest

from decks import C, deck
from harness import refused, run
from showers import REST_ENERGY, beam, hits, report, score, slab, spectrum, stack, table, volume


def test_the_hits_of_each_layer_add_up_to_its_energy_and_lie_in_it():
    layers = stack("Pb liquid_argon", [2e-3, 6e-3], 4, width=0.05, magnetic_field=[0, 1, 0])
    behind = volume("behind", "sphere", material="Fe", center=[0, 0, 0.06], radius=0.02)
    done = run(deck(beam("positron", 200, 60), layers, behind, score("det", "Hits", volumes="behind target")))
    found, energies = hits(done), table(done, "target_layers")
    expected = [report(done)["volumes"]["behind"]["MeV"], *energies["energy"]]
    assert np.bincount(found["channel"], found["energy"]) / 60 == pytest.approx(expected, rel=1e-8)
    assert len(set(zip(found["primary"], found["channel"], strict=True))) == len(found["primary"])
    layer, z = found["channel"][found["channel"] > 0] - 1, found["position"][found["channel"] > 0, 2]
    assert np.all((z > energies["depth_lo"][layer] - 1e-7) & (z < energies["depth_hi"][layer] + 1e-7))
    # No deposit is sooner than light.
    assert np.all(found["time"][found["channel"] > 0] * C > (energies["depth_lo"][layer] + 1e-3) * (1 - 1e-5))


@pytest.mark.statistical
@pytest.mark.parametrize("field", [0, 1e-3])
def test_an_electron_arrives_after_its_time_of_flight(field):
    """It crosses a metre of vacuum, on an arc if there is a field, and then the whole of a thin sensor."""
    hall = volume(
        "hall", "box", material="vacuum", lo=[-1, -1, -1.1], hi=[1, 1, 0], magnetic_field=[0, field, 0]
    )
    parts = (beam("electron", 2, 1000, position=[0, 0, -1]), hall, slab("Si", 2e-5, width=1))
    found = hits(run(deck(*parts, score("det", "Hits", volumes="target"))))
    momentum = np.sqrt(2 * (2 + 2 * REST_ENERGY))
    radius = 1e6 * momentum / (C * field) if field else np.inf
    path = radius * np.arcsin(1 / radius) if field else 1
    assert len(found["primary"]) > 900
    assert found["time"] == pytest.approx(path * (2 + REST_ENERGY) / (momentum * C), rel=1e-4, abs=0)
    assert np.median(found["position"][:, 2]) == pytest.approx(1e-5, rel=0.1)


@pytest.mark.statistical
def test_a_thin_scintillator_shows_the_compton_edge_and_its_efficiency():
    """XCOM gives carbon 0.0636 cm^2/g at 1 MeV, nearly all of it Compton's."""
    parts = (
        beam("photon", 1, 200000),
        volume("target", "tube", material="carbon", center=[0, 0, 0.01], radius=4e-3, length=0.02),
        {
            "materials.names": "carbon",
            "carbon.components": "C",
            "carbon.mass_fractions": 1,
            "carbon.density": 1000,
        },
        score("pulses", "PulseHeight", volumes="target", bin_number=100, bin_max=1),
        score("det", "Hits", volumes="target"),
    )
    done = run(deck(*parts))
    pulses, edge = table(done, "pulses"), 2 / (2 + REST_ENERGY)
    assert pulses["events"].sum() == pytest.approx(1 - np.exp(-0.0636 * 2), rel=0.04)
    below, above = (
        pulses["events"][(pulses["energy_lo"] > start) & (pulses["energy_hi"] < start + 0.07)].mean()
        for start in (edge - 0.07, edge)
    )
    assert above < 0.2 * below
    counts, _ = np.histogram(hits(done)["energy"], 100, (0, 1))
    assert pulses["events"][:-1] * 200000 == pytest.approx(counts[:-1], abs=1e-3)


def test_a_threshold_drops_small_hits():
    scores = score("det", "Hits", volumes="target") | {"diagnostics.diags_names": "det large"}
    large = {"large.diag_type": "Hits", "large.volumes": "target", "large.min_energy_MeV": 0.3}
    done = run(deck(beam("photon", 1, 500), slab("Ge", 0.02), scores | large))
    energies = hits(done)["energy"]
    assert 0 < len(hits(done, "large")["energy"]) == np.sum(energies >= 0.3) < len(energies)


@pytest.mark.parametrize(("thickness", "note"), [(0.3, "sp got no event in 100"), (0.05, "sp got ")])
def test_a_score_with_too_few_events_says_so(thickness, note):
    parts = (slab("Pb", thickness, width=1), spectrum("sp", face="z_hi", bin_number=1))
    assert note in run(deck(beam("photon", 1, 100), *parts)).output
    assert "sp got" not in run(deck(beam("photon", 1, 2000), slab("Pb", 1e-3), spectrum("sp"))).output


def test_an_unknown_sensitive_volume_is_refused():
    text = deck(beam("photon", 1, 5), slab("Ge", 0.02), score("det", "Hits", volumes="targte"))
    assert "did you mean target" in refused(text).replace("'", "")


def test_a_pulse_height_is_the_histogram_of_each_event_s_hits():
    """Alone it has one tally for all layers, and beside the hits one for each."""
    parts = beam("electron", 20, 200), stack("Pb water", [2e-3, 6e-3], 4)
    pulses = score("pulses", "PulseHeight", volumes="target", bin_number=10, bin_max=25)
    alone, both = run(deck(*parts, pulses)), run(deck(*parts, pulses, score("det", "Hits", volumes="target")))
    sums = np.bincount(hits(both)["primary"], hits(both)["energy"])
    expected = np.histogram(sums[sums > 0], np.linspace(0, 25, 11) + 1e-9)[0] / 200
    assert expected[:7].sum() > 0.02
    for done in alone, both:
        assert table(done, "pulses")["events"][:7] == pytest.approx(expected[:7])
