"""Seeded random decks run, keep Gauss's law and their particles, and give the same bits on any ranks."""

from nightly.case import Case
from nightly.common.properties import check_random_decks
from nightly.trial import Trial


def check(trial: Trial) -> None:
    check_random_decks(trial)


CASES = [Case(check, "medium", minutes=90)]
