"""Every kind of table, on the CUDA back end against the CPU's."""

import numpy as np
import pytest
from test_parity import TOLERANCE, run_on_gpu

from decks import Grid, deck
from harness import run
from table_decks import (
    absorbing_layers,
    every_table,
    mixed_plasma,
    read_histogram,
    read_table,
    table_names,
    waves,
)


def assert_close(label, found, expected):
    """Infinities and NaNs must match too."""
    scale = abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE * scale, err_msg=label)


@pytest.mark.parametrize(
    ("cells", "order", "kernels", "of", "ranks"),
    [
        ((40,), 4, "tuned", "absent", 3),
        ((21, 6), 2, "plain", "electrons", 1),
        ((9, 4, 3), 1, "tuned", "electrons", 1),
    ],
)
def test_every_table(cells, order, kernels, of, ranks):
    """In the first case a rank has no patch. In the second a warp has particles of different patches."""
    grid = Grid(cells, walls=len(cells) == 2)
    setup = grid.setup(1, order=order) | {"rapidity.patch_size": (20, 12, 8)[grid.dims - 1]}
    setup |= absorbing_layers(grid, 2) if grid.walls else {}
    text = deck(setup, waves(grid), *mixed_plasma(grid), *every_table(grid, of))
    cpu, gpu = run(text, "rapidity.backend=cpu"), run_on_gpu(text, kernels, ranks=ranks)
    assert table_names(gpu) == table_names(cpu)
    for name in table_names(cpu):
        found = read_table(gpu, name)
        for heading, expected in read_table(cpu, name).items():
            assert_close(f"{name}: {heading}", found[heading], expected)
    for name in ("weights", "flow"):
        assert_close(name, read_histogram(gpu, name, 1)[0], read_histogram(cpu, name, 1)[0])
