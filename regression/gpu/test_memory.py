"""The device memory that --check foretells, against the interpreter's allocations."""

import pytest
from interpreter import counted

from decks import AT_REST, Grid, deck, faces, lattice, output, scattered, species, thermal, window
from forecasts import amount, check

PLANE, BOX = Grid((64, 64)), Grid((20, 20, 20))
CASES = {
    "warm": (PLANE.setup(10), species("e", scattered(8, 1), thermal(0.3)), output(10, "rho")),
    "window": (
        PLANE.setup(10),
        species("e", lattice([2, 2], 1), AT_REST, do_continuous_injection=1),
        window(PLANE, 1, 1),
    ),
    "layers": (BOX.setup(1), faces(["pml"] * 3), {"warpx.pml_ncell": 4}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_peak_is_under_the_estimate(case):
    text = deck(*CASES[case]).replace("rapidity.patch_size = 8\n", "")
    peak = counted(text)["peak_bytes"]
    assert peak < amount(check(text), "cuda:") < 1.5 * peak
