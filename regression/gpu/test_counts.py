"""What a steady step asks of the CUDA run-time, as the interpreter counts it."""

import pytest
from interpreter import counted

from decks import Grid, deck, drifting, faces, initial_field, lattice, species, window
from harness import run


def per_step(text, *keys):
    """Allocations, waits and launches."""
    short, long = (counted(text, f"max_step={steps}", *keys) for steps in (4, 8))
    return [(long[name] - short[name]) / 4 for name in ("allocations", "waits", "launches")]


@pytest.mark.parametrize(
    ("parts", "waits"),
    [([faces(["pml", "pec"])], 0), ([species("stream", lattice([2, 2], 1), drifting([0, 0, 0.3]))], 1)],
    ids=["fields", "particles"],
)
def test_a_step_allocates_nothing_and_its_launches_do_not_grow_with_the_patches(parts, waits):
    """With particles the host waits once, for the counts of those that go to other ranks."""
    text = deck(Grid((32, 32)).setup(1, filtered=True), initial_field("E", ["0", "sin(1e6*x)", "0"]), *parts)
    few, many = (per_step(text, f"rapidity.patch_size={size}") for size in (32, 16))
    assert few[:2] == many[:2] == [0, waits]
    assert 0 < many[2] <= few[2]


def test_a_window_that_injects_plasma_allocates_nothing():
    """The host waits for the counts, and to send the new layer. The columns soon reach their size."""
    grid = Grid((16, 32))
    plasma = species("e", lattice([2, 2], 1), drifting([0, 0, 0]), do_continuous_injection=1)
    text = deck(grid.setup(1), plasma, window(grid, 1, 1))
    short, long = (counted(text, f"max_step={steps}") for steps in (20, 40))
    assert long["allocations"] == short["allocations"]
    assert long["waits"] - short["waits"] <= 2 * 20


def test_stages_are_timed_though_the_host_does_not_wait_for_them():
    """The run has more stages than the GPU has events."""
    text = deck(Grid((16,)).setup(100), species("stream", lattice([2], 1), drifting([0, 0, 0.3])))
    on_gpu, on_cpu = (run(text, f"rapidity.backend={name}").status()["seconds"] for name in ("cuda", "cpu"))
    assert on_gpu.keys() == on_cpu.keys()
    assert min(on_gpu.values()) > 0
