"""The spectral and electrostatic solvers and boosted frames on the CUDA back end, against the CPU's."""

import pytest
from test_parity import GPU_PROGRAM, assert_close

from decks import deck
from harness import run
from solvers import solver_decks

DECKS = solver_decks(14)


@pytest.mark.parametrize("name", DECKS)
def test_a_solver_agrees(name):
    text = deck(*DECKS[name])
    ours = run(
        text, "rapidity.backend=cuda", program=GPU_PROGRAM, ranks=2 if name in ("global", "walls") else 1
    )
    theirs = run(text, "rapidity.backend=cpu")
    for series in ("diag", "lab") if "lab.diag_type" in text else ("diag",):
        for found, expected in zip(ours.dumps(series), theirs.dumps(series), strict=True):
            assert_close(series, found.fields, expected.fields)
            for kind, particles in expected.species.items():
                assert_close(kind, found.species[kind], particles)
