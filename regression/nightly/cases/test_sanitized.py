"""The random decks pass in a CPU build with AddressSanitizer and UndefinedBehaviorSanitizer."""

import pytest

from nightly.common.builds import build
from nightly.common.properties import check_random_decks
from nightly.trial import Trial

# MPI leaks thousands of blocks by itself. The fuzzers look for leaks in the code that runs without it.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "print_stacktrace=1"}


@pytest.mark.case("sanitized", "large", minutes=180)
@pytest.mark.developer
def test_sanitized(trial: Trial) -> None:
    program = build("sanitized", "rapidity", "") / "rapidity"
    check_random_decks(trial, program=program, backend="cpu", environment=ENVIRONMENT)
