"""Patches move between ranks when that pays, and change no bit of the result."""

import pytest

from eventful import DECKS, FORCED, differing, move_count, results
from harness import run

CPU = "rapidity.backend=cpu"


@pytest.mark.parametrize("name", DECKS)
def test_moving_patches_changes_no_bit(name):
    text = DECKS[name]
    moved = run(text, CPU, *FORCED, ranks=3 if name == "layers" else 2)
    assert move_count(moved) >= 1
    assert differing(results(moved), results(run(text, CPU))) == []
    status = moved.status()
    assert status["particles"] + status["absorbed"] == status["initial"] + status["injected"]
