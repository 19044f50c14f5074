"""Maxwell's and Vlasov's equations have no scale of their own, and neither has the program."""

import numpy as np
import pytest

from decks import EPS, Grid, deck, density_for, drifting, lattice, momenta, output, species, vector_field
from harness import run


def beams_at_scale(scale):
    grid = Grid((16, 12))
    for name in ("spacing", "length", "lo", "hi", "yee_limit"):
        setattr(grid, name, scale * getattr(grid, name))
    density = f"{density_for(0.3 / grid.dt)}*(1 + 0.2*sin({grid.phase(2 * np.pi / grid.length)}))"
    beam = species("beam", lattice([2, 2], density), drifting([0.3, 0.1, -0.5]), density_min=0)
    end = run(deck(grid.setup(20, order=2), beam, output(20))).last_dump()
    return scale * vector_field(end, "E"), scale * vector_field(end, "B"), momenta(end.species["beam"])


@pytest.mark.parametrize("scale", [1e-12, 1e12, 1e24])
def test_results_do_not_depend_on_the_unit_of_length(scale):
    for got, expected in zip(beams_at_scale(scale), beams_at_scale(1.0), strict=True):
        assert np.abs(got - expected).max() < 2000 * EPS * np.abs(expected).max()
