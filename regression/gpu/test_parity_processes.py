"""Ionisation, collisions and radiation reaction on the CUDA back end, against the CPU's."""

import pytest
from test_parity import GPU_PROGRAM, assert_close

from decks import deck
from harness import run
from processes import eventful_decks

DECKS = eventful_decks(4)


@pytest.mark.parametrize(("name", "ranks"), [("periodic", 2), ("window", 3), ("walls", 1)])
def test_the_processes_agree(name, ranks):
    text = deck(*DECKS[name])
    ours = run(text, "rapidity.backend=cuda", program=GPU_PROGRAM, ranks=ranks).last_dump()
    theirs = run(text, "rapidity.backend=cpu").last_dump()
    assert_close("fields", ours.fields, theirs.fields)
    for kind, particles in theirs.species.items():
        assert_close(kind, ours.species[kind], particles)
