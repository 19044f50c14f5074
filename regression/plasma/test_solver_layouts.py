"""Every solver gives the same bits on any ranks and threads, and across a restart."""

import pytest

from decks import deck
from harness import run
from restarts import assert_same, checkpoints, results
from solvers import solver_decks

STEPS = 24
DECKS = solver_decks(STEPS)
FORCED_MOVES = {"algo.load_balance_intervals": 5, "algo.load_balance_efficiency_ratio_threshold": 0.5}


@pytest.mark.cpu
@pytest.mark.parametrize("name", DECKS)
def test_ranks_threads_and_a_restart_change_no_bit(name, tmp_path):
    """The restart falls in the middle of the boosted decks' snapshots."""
    unbroken = run(deck(*DECKS[name]))
    text = deck(*DECKS[name], FORCED_MOVES, checkpoints(0), {"diag.dump_last_timestep": 0})
    run(text, "max_step=11", folder=tmp_path, ranks=3)
    assert run(text, "--resume", folder=tmp_path, ranks=2, threads=2).status()["first_step"] == 11
    assert_same(results(tmp_path), results(unbroken.folder))
