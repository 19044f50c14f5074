"""Random decks keep Gauss's law and their particles, and their bits on any ranks and across a restart."""

import pytest

from nightly.common.properties import check_random_decks
from nightly.trial import Trial


@pytest.mark.case("random", "medium", minutes=90)
def test_random_decks(trial: Trial) -> None:
    check_random_decks(trial)
