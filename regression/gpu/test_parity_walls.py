"""Walls for particles on the CUDA back end, against the CPU's."""

import pytest
from test_parity import CELLS, assert_close, assert_parity, run_on_gpu, setup

from decks import Grid, deck, particle_walls, scraping, warm_plasma
from harness import run


@pytest.mark.parametrize(("dims", "order", "kind", "ranks"), [(1, 3, "reflecting", 1), (3, 2, "thermal", 2)])
def test_walls_that_keep_particles(dims, order, kind, ranks):
    grid = Grid(CELLS[dims], walls=True)
    walls = particle_walls(grid, kind, electrons=0.3, positrons=0.6)
    first, last = assert_parity(setup(grid, 6, order), walls, *warm_plasma(grid, 1, 2), ranks=ranks)
    assert len(last.species["electrons"]["id"]) == len(first.species["electrons"]["id"])


@pytest.mark.parametrize("is_scraped", [False, True])
def test_absorbed_particles_are_counted_and_written(is_scraped):
    grid = Grid(CELLS[2], walls=True)
    text = deck(
        setup(grid, 6, 2), *warm_plasma(grid, 1, 2), scraping(grid, "electrons", 6) if is_scraped else {}
    )
    cpu, gpu = run(text, "rapidity.backend=cpu"), run_on_gpu(text, "tuned")
    assert gpu.status()["absorbed"] == cpu.status()["absorbed"] > 0
    for face in ("xlo", "zhi") if is_scraped else ():
        found, expected = (result.last_dump(f"lost/particles_at_{face}") for result in (gpu, cpu))
        assert_close(face, found.species["electrons"], expected.species["electrons"])
