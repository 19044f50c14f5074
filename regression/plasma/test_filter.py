"""Each pass of the binomial filter scales a Fourier mode of J and rho by cos^2(k dx / 2)."""

import numpy as np
import pytest

from decks import EPS, UNEVEN_CELLS, Grid, deck, output, warm_plasma
from harness import run
from theory import relative_error


@pytest.mark.parametrize("passes", [(1,), (20,), (1, 1), (0, 9), (1, 1, 1), (4, 0, 2)], ids=str)
def test_transfer_function(passes):
    """The noise of a random plasma holds every mode. Some filters are wider than a patch."""
    grid = Grid(UNEVEN_CELLS[len(passes)])
    parts = *warm_plasma(grid), output(1, "jx jy jz rho")
    raw = run(deck(grid.setup(1, order=2), *parts)).last_dump()
    method = {"warpx.filter_npass_each_dir": passes}
    filtered = run(deck(grid.setup(1, order=2, filtered=True), method, *parts), ranks=2).last_dump()

    factors = [np.cos(np.pi * np.fft.fftfreq(n)) ** (2 * p) for n, p in zip(grid.cells, passes, strict=True)]
    transfer = np.prod(np.meshgrid(*factors[::-1], indexing="ij"), axis=0)
    for name in ("j/x", "j/y", "j/z", "rho"):
        expected = np.fft.ifftn(transfer * np.fft.fftn(raw.fields[name])).real
        assert relative_error(filtered.fields[name], expected) < 100 * EPS, name
