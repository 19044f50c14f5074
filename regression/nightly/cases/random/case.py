"""Random decks keep Gauss's law and their particles, and their bits on any ranks and across a restart."""

from nightly.case import Case
from nightly.common.properties import check_random_decks
from nightly.trial import Trial


def check(trial: Trial) -> None:
    check_random_decks(trial)


CASES = [Case(check, "medium", minutes=90)]
