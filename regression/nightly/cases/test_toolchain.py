"""Another toolchain builds without a warning, and its short runs give this build's numbers."""

import pytest

import harness
from nightly import ROOT
from nightly.results import Plot
from nightly.trial import Trial
from toolchains.building import build, verify
from toolchains.matrix import MATRIX
from toolchains.runs import DECKS, Program, built_program, compare


@pytest.mark.case("toolchain.{name}", "large", minutes=60)
@pytest.mark.developer
@pytest.mark.local
@pytest.mark.parametrize("name", MATRIX)
def test_toolchain(name: str, trial: Trial) -> None:
    assert (ROOT / "CMakeLists.txt").exists(), "this case builds the source, which an installed copy lacks"
    folder = build(name)
    print(verify(name, folder))
    for deck_name, deck in DECKS.items():
        found = compare(built_program(name, folder), Program(harness.PROGRAM), deck_name, trial.folder)
        print(deck_name, found)
        differences = [difference for difference, _ in found.values()]
        plot = Plot("; ".join(f"{number}: {way}" for number, way in enumerate(found)), "relative difference")
        plot.add(deck_name, range(len(found)), differences, "points")
        trial.below(f"The {deck_name} deck", differences, deck.tolerance, plot)
