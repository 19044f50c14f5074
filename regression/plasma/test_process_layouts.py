"""Ionisation, collisions and radiation reaction give the same bits on any ranks, and across a restart."""

import pytest

from decks import deck
from harness import run
from processes import eventful_decks
from restarts import assert_same, checkpoints, results

DECKS = eventful_decks(12)


@pytest.mark.parametrize("name", DECKS)
def test_ranks_threads_and_a_restart_change_no_bit(name, tmp_path):
    unbroken = run(deck(*DECKS[name]), "rapidity.backend=cpu")
    assert unbroken.last_dump().species["ions"]["ionizationLevel"].max() > 2
    text = deck(*DECKS[name], checkpoints(0), {"diag.dump_last_timestep": 0, "rapidity.backend": "cpu"})
    run(text, "max_step=5", folder=tmp_path, ranks=5)
    run(text, "--resume", folder=tmp_path, ranks=2, threads=2)
    assert_same(results(tmp_path), results(unbroken.folder))
