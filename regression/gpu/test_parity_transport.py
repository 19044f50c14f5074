"""The transport mode on the CUDA back end, against the CPU's.

Rounding differs, and now and then sends a track another way. So most showers agree, and not all."""

import itertools
import os

import numpy as np
import pytest

from decks import Q_E, deck
from gdml import placements, zoo_deck
from harness import DATA, PROGRAM, run
from showers import beam, busy_deck, escaping, everything, hits, particles, report, score, slab

GPU_PROGRAM = os.environ.get("RAPIDITY_GPU_PROGRAM", PROGRAM)
FEW = "transport.primaries=80"


def on_gpu(*keys, **options):
    return run(busy_deck(), FEW, "rapidity.backend=cuda", *keys, program=GPU_PROGRAM, timeout=300, **options)


def test_showers_agree():
    ours, theirs = on_gpu("transport.lanes=256"), run(busy_deck(), FEW, "rapidity.backend=cpu")
    escaped = [
        np.bincount(out["primary"].astype(int), out["energy"], 80)
        for out in (particles(each, "photon") for each in (ours, theirs))
    ]
    assert np.mean(np.isclose(*escaped, rtol=1e-4)) > 0.9
    times = [np.bincount(found["primary"], found["time"], 80) for found in map(hits, (ours, theirs))]
    assert np.mean(np.isclose(*times, rtol=1e-4, atol=0)) > 0.9
    assert report(ours)["deposited"]["MeV"] == pytest.approx(report(theirs)["deposited"]["MeV"], rel=0.01)
    assert abs(report(ours)["imbalance"]) < 1e-11


def test_showers_in_logical_volumes_agree():
    keys = "transport.primaries=200", "transport.lanes=256"
    ours, theirs = (
        placements(run(zoo_deck(), *keys, f"rapidity.backend={backend}", program=program, timeout=300))[
            "energy"
        ]
        for backend, program in (("cuda", GPU_PROGRAM), ("cpu", PROGRAM))
    )
    assert (theirs > 0).sum() > 10
    assert np.mean(np.isclose(ours, theirs, rtol=1e-3)[theirs > 0]) > 0.7
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.05)


def test_the_recorded_tracks_are_the_cpus():
    text = zoo_deck(score("paths", "Tracks", events=20))
    ours, theirs = (
        run(text, "transport.primaries=20", f"rapidity.backend={backend}", program=GPU_PROGRAM, timeout=300)
        .last_dump("paths")
        .species["tracks"]
        for backend in ("cuda", "cpu")
    )
    assert theirs["primary"].max() == 19
    np.testing.assert_equal(ours, theirs)


def test_a_full_queue_and_a_restart_change_no_bit(tmp_path):
    tight = "transport.lanes=64", "transport.queue_room=8"
    on_gpu(*tight, "transport.primaries=40", folder=tmp_path)
    np.testing.assert_equal(
        everything(on_gpu(*tight, "--resume", folder=tmp_path, ranks=2)),
        everything(on_gpu("transport.lanes=512")),
    )


@pytest.mark.parametrize(("kind", "energy"), [("photon", 0.1), ("electron", 0.5), ("electron", 1e5)])
def test_x_rays_and_suppressed_photons_agree(kind, energy):
    cuts = {"electron_cut_MeV": 5e-3, "photon_cut_MeV": 2e-3}
    text = deck(beam(kind, energy, 300), slab("W", 2e-5, **cuts), escaping())
    runs = (
        run(text, "rapidity.backend=cuda", program=GPU_PROGRAM, timeout=300),
        run(text, "rapidity.backend=cpu"),
    )
    ours, theirs = (particles(each, "photon")["energy"] for each in runs)
    assert np.mean(np.isclose(ours[:, None], theirs, rtol=1e-6).any(axis=1)) > 0.9
    assert len(ours) == pytest.approx(len(theirs), rel=0.1)
    assert abs(report(runs[0])["imbalance"]) < 1e-11


def test_a_field_that_is_not_finite_is_named():
    keys = (
        "rapidity.backend=cuda",
        "transport.primaries=8",
        "transport.lanes=64",
        "pipe.Bx_function(x,y,z)=sqrt(-z)",
    )
    output = run(busy_deck(), *keys, program=GPU_PROGRAM, timeout=300, code=1).output
    assert "pipe.Bx_function(x,y,z) is not a number" in output


def test_events_of_several_particles_agree():
    source = {
        "rapidity.mode": "transport",
        "source.file": str(DATA / "events.hepmc3"),
        "source.reuse": 40,
    }
    text = deck(source, slab("Cu", 0.03), {"transport.lanes": 32, "transport.queue_room": 8})
    ours = report(run(text, "rapidity.backend=cuda", program=GPU_PROGRAM, timeout=300))
    theirs = report(run(text, "rapidity.backend=cpu"))
    assert ours["incident"] == theirs["incident"]
    assert ours["deposited"]["MeV"] == pytest.approx(theirs["deposited"]["MeV"], rel=0.03)
    assert abs(ours["imbalance"]) < 1e-11


@pytest.mark.parametrize(("kind", "energy"), [("proton", 120), ("muon", 25), ("antimuon", 20000)])
def test_protons_and_muons_agree(kind, energy):
    keys = f"source.particle={kind}", f"source.energy_MeV={energy}", "transport.primaries=16"
    ours, theirs = (
        report(on_gpu("transport.lanes=64", *keys)),
        report(run(busy_deck(), "rapidity.backend=cpu", *keys)),
    )
    assert ours["deposited"]["MeV"] == pytest.approx(theirs["deposited"]["MeV"], rel=0.03)
    assert abs(ours["imbalance"]) < 1e-11


def test_split_photons_and_a_field_map_agree(tmp_path):
    corners = itertools.product([-0.05, 0.05], [-0.05, 0.05], [0, 0.01])
    np.savetxt(tmp_path / "map.txt", [[x, y, z, 0, 1 + 50 * z, 5 * x] for x, y, z in corners])
    text = deck(
        beam("electron", 10, 16),
        slab("Fe", 0.01, field_file=str(tmp_path / "map.txt"), field_file_unit="m"),
        {"transport.importance(x,y,z)": "exp(200*z)", "transport.bremsstrahlung_splitting": 3},
        score("map", "Fluence", lo=[-0.05, -0.05, 0], hi=[0.05, 0.05, 0.02], n_cell=[2, 2, 4]),
    )
    runs = (
        run(text, "rapidity.backend=cuda", program=GPU_PROGRAM, timeout=300),
        run(text, "rapidity.backend=cpu"),
    )
    ours, theirs = (each.last_dump("map").fields["kerma"] for each in runs)
    assert theirs.min() > 0
    assert ours.sum(axis=(1, 2)) == pytest.approx(theirs.sum(axis=(1, 2)), rel=0.15, abs=0)
    assert abs(report(runs[0])["imbalance"]) < 1e-11


def test_a_large_mesh_gets_all_the_energy():
    """The host reads only the blocks that the kernels have marked."""
    mesh = score("map", "Dose", volume="target", n_cell=[64] * 3)
    text = deck(beam("electron", 0.3, 16), slab("water", 0.1), mesh, {"transport.lanes": 64})
    ours, theirs = (
        run(text, f"rapidity.backend={backend}", program=program, timeout=300)
        for backend, program in (("cuda", GPU_PROGRAM), ("cpu", PROGRAM))
    )
    energies = [each.last_dump("map").fields["energy"] for each in (ours, theirs)]
    assert energies[0].sum() / (16e6 * Q_E) == pytest.approx(report(ours)["deposited"]["MeV"], rel=1e-9)
    assert np.abs(energies[0] - energies[1]).sum() < 0.2 * energies[1].sum()


def test_the_tail_changes_no_bit():
    """A run that times its actions reads the queues in every round."""
    lanes = "transport.lanes=512"
    np.testing.assert_equal(everything(on_gpu(lanes)), everything(on_gpu(lanes, "transport.profile=1")))
