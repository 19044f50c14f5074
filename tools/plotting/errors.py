"""Errors that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class PlotError(Exception):
    """Its text is printed as it is."""


def unknown(word: str, noun: str, valid: Iterable[str]) -> PlotError:
    """Names the valid words, and the nearest of them."""
    words = list(valid)
    by_lower = {other.lower(): other for other in words}
    nearest = get_close_matches(word.lower(), by_lower, n=1)
    hint = f"; did you mean {by_lower[nearest[0]]}?" if nearest else "."
    listed = " ".join(words[:60]) + (" ..." if len(words) > 60 else "")
    return PlotError(f"'{word}' is not {noun}{hint}\nAvailable: {listed or 'none'}")
