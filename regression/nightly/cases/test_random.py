"""Random decks keep Gauss's law and their particles, and their bits on any ranks and across a restart."""

import pytest

from nightly.common.outcomes import check_outcomes
from nightly.common.properties import check_random_decks
from nightly.trial import Trial


@pytest.mark.case("random", "medium", minutes=90)
def test_random_decks(trial: Trial) -> None:
    check_random_decks(trial)


@pytest.mark.case("outcomes", "medium", minutes=30)
def test_outcomes_of_random_decks(trial: Trial) -> None:
    """With default settings a deck keeps its laws, or is refused or stopped for a real cause."""
    check_outcomes(trial)
