"""Transport results have the same bits however the work is shared out or interrupted."""

import functools

import numpy as np
import pytest

from harness import SEED, run
from showers import busy_deck, everything


@functools.cache
def expected():
    return everything(run(busy_deck(), "rapidity.backend=cpu"))


def assert_same(result):
    np.testing.assert_equal(everything(result), expected())


@pytest.mark.parametrize(
    ("ranks", "threads", "lanes"), [(2, 1, 0), (5, 1, 0), (1, 3, 0), (2, 2, 7), (1, 1, 1)]
)
def test_any_layout_gives_the_same_bits(ranks, threads, lanes):
    assert_same(
        run(busy_deck(), "rapidity.backend=cpu", f"transport.lanes={lanes}", ranks=ranks, threads=threads)
    )


@pytest.mark.parametrize(("before", "after"), [(1, 1), (2, 5), (3, 1)])
def test_a_restart_gives_the_same_bits(before, after, tmp_path):
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=80", folder=tmp_path, ranks=before)
    assert_same(run(busy_deck(), "rapidity.backend=cpu", "--resume", folder=tmp_path, ranks=after))


@pytest.mark.cpu
def test_a_run_that_is_extended_within_a_batch_gives_the_same_bits(tmp_path):
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=50", folder=tmp_path, ranks=2)
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=131", "--resume", folder=tmp_path)
    assert_same(run(busy_deck(), "rapidity.backend=cpu", "--resume", folder=tmp_path, ranks=3))


@pytest.mark.cpu
def test_another_seed_gives_other_results():
    assert everything(run(busy_deck(), f"transport.seed={SEED + 1}"))["report"] != expected()["report"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_batches_that_are_followed_together_change_no_bit(ranks, tmp_path):
    """The first job ends within a batch, and so does the second."""
    together = "transport.batches_at_once=3"
    run(busy_deck(), "transport.primaries=70", together, folder=tmp_path, ranks=ranks)
    resumed = run(busy_deck(), "transport.primaries=250", together, "--resume", folder=tmp_path, ranks=ranks)
    np.testing.assert_equal(everything(resumed), everything(run(busy_deck(), "transport.primaries=250")))
