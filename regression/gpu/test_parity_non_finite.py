"""The GPU finds the same value that is not finite as the CPU does."""

import pytest
from test_parity import run_on_gpu

from decks import deck, output
from non_finite import (
    BAD_STEP,
    assert_stopped,
    current_that_overflows,
    field_from_a_window,
    momentum_in_output,
)


@pytest.mark.parametrize(
    ("case", "step", "quantity", "problem"),
    [
        (field_from_a_window, BAD_STEP, "Ez", "not a number"),
        (momentum_in_output, BAD_STEP, "the ux of a particle of 'e'", "not a number"),
        (current_that_overflows, 1, "jy", "about to overflow"),
    ],
)
def test_the_quantity_and_its_place_are_named(case, step, quantity, problem):
    parts, place = case(step)
    result = run_on_gpu(deck(*parts, output(step, "Ex")), "tuned", code=1)
    assert_stopped(result, step, quantity, place, problem)
