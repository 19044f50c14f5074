"""A checkpoint of either back end goes on with the other."""

import os

import numpy as np
import pytest

from harness import PROGRAM, run
from restarts import busy_deck, checkpoints

GPU_PROGRAM = os.environ.get("RAPIDITY_GPU_PROGRAM", PROGRAM)
TOLERANCE = 1e-11  # as in test_parity.py


@pytest.mark.parametrize(("first", "second"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_the_back_end_may_change(tmp_path, first, second):
    deck = busy_deck(checkpoints(0), {"max_step": 12})
    run(deck, "max_step=8", f"rapidity.backend={first}", folder=tmp_path, program=GPU_PROGRAM)
    resumed = run(deck, "--resume", f"rapidity.backend={second}", folder=tmp_path, program=GPU_PROGRAM)
    assert (resumed.status()["first_step"], resumed.status()["backend"]) == (8, second)
    ours, theirs = resumed.last_dump(), run(deck, "rapidity.backend=cpu").last_dump()
    ours, theirs = (dump.fields | dump.species["electrons"] for dump in (ours, theirs))
    for name, expected in theirs.items():
        np.testing.assert_allclose(ours[name], expected, rtol=0, atol=TOLERANCE * np.abs(expected).max())
