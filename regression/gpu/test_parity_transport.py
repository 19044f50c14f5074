"""The transport mode on the CUDA back end, against the CPU's.

Rounding differs, and now and then sends a track another way. So most showers agree, and not all."""

import os

import numpy as np
import pytest

from harness import PROGRAM, run
from showers import busy_deck, everything, hits, particles, report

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


def test_a_full_queue_and_a_restart_change_no_bit(tmp_path):
    tight = "transport.lanes=64", "transport.queue_room=8"
    on_gpu(*tight, "transport.primaries=40", folder=tmp_path)
    np.testing.assert_equal(
        everything(on_gpu(*tight, "--resume", folder=tmp_path, ranks=2)),
        everything(on_gpu("transport.lanes=512")),
    )
