"""The decks under inputs/."""

from nightly import ROOT

INPUTS = ROOT / "inputs"
DECKS = {
    ".".join(path.relative_to(INPUTS).parts): path
    for path in sorted(INPUTS.glob("*/*"))
    if path.is_file() and not path.suffix
}
EXAMPLES = {name.removeprefix("plasma."): path for name, path in DECKS.items() if name.startswith("plasma.")}

# Enough for each laser to reach its plasma, and for each window to inject.
_STEPS = {"foil_2d": 600, "wakefield_2d": 900, "wakefield_3d": 240}


def steps_for_invariance(name: str) -> int:
    return _STEPS.get(name, 75)
