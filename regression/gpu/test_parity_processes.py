"""Ionisation, collisions and radiation reaction on the CUDA back end, against the CPU's."""

import pytest
from test_parity import GPU_PROGRAM, assert_close

from decks import Grid, applied_field, deck, output, scattered, species, thermal
from harness import run
from processes import NO_FIELDS, collision, eventful_decks, ions

# Radiation takes most of the energy in a step, and no cell has a pair to restore what collisions lose.
STRONG = (
    Grid((16,)).setup(1) | NO_FIELDS | {"rapidity.collide_at_ionization_level": 0},
    applied_field("B", [0, 1e6, 0]),
    species("fast", scattered(2, 1e20), thermal(3e3), do_classical_radiation_reaction=1),
    species("electrons", scattered(1, 1e20), thermal(0.1)),
    ions("N", scattered(1, 2e20), thermal(1e-3), ionization_initial_level=7),
    collision("electrons", "ions", CoulombLog=1e10),
    output(1, "none"),
)
DECKS = eventful_decks(4) | {"strong": STRONG}


@pytest.mark.parametrize(("name", "ranks"), [("periodic", 2), ("window", 3), ("walls", 1), ("strong", 1)])
def test_the_processes_agree(name, ranks):
    text = deck(*DECKS[name])
    ours = run(text, "rapidity.backend=cuda", program=GPU_PROGRAM, ranks=ranks).last_dump()
    theirs = run(text, "rapidity.backend=cpu").last_dump()
    assert_close("fields", ours.fields, theirs.fields)
    for kind, particles in theirs.species.items():
        assert_close(kind, ours.species[kind], particles)
