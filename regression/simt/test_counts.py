"""What a steady step asks of the CUDA run-time, as the shim counts it."""

import re

import numpy as np
import pytest

from decks import Grid, deck, drifting, faces, initial_field, lattice, species
from harness import run


def per_step(text, *keys):
    """Allocations, waits and launches."""
    outputs = (
        run(
            text, "rapidity.backend=cuda", f"max_step={steps}", *keys, environment={"SIMT_COUNTS": "1"}
        ).output
        for steps in (10, 20)
    )
    short, long = (
        np.array(re.search(r"(\d+) allocations, (\d+) waits, (\d+) launches", each).groups(), int)
        for each in outputs
    )
    return (long - short) / 10


@pytest.mark.parametrize(
    ("parts", "waits"),
    [([faces(["pml", "pec"])], 0), ([species("stream", lattice([2, 2], 1), drifting([0, 0, 0.3]))], 1)],
    ids=["fields", "particles"],
)
def test_a_step_allocates_nothing_and_its_launches_do_not_grow_with_the_patches(parts, waits):
    """With particles the host waits once, for the counts of those that go to other ranks."""
    text = deck(Grid((32, 32)).setup(1, filtered=True), initial_field("E", ["0", "sin(1e6*x)", "0"]), *parts)
    few, many = (per_step(text, f"rapidity.patch_size={size}") for size in (32, 16))
    assert list(few[:2]) == list(many[:2]) == [0, waits]
    assert 0 < many[2] <= few[2]


def test_stages_are_timed_though_the_host_does_not_wait_for_them():
    """The run has more stages than the GPU has events."""
    text = deck(Grid((16,)).setup(100), species("stream", lattice([2], 1), drifting([0, 0, 0.3])))
    on_gpu, on_cpu = (run(text, f"rapidity.backend={name}").status()["seconds"] for name in ("cuda", "cpu"))
    assert on_gpu.keys() == on_cpu.keys()
    assert min(on_gpu.values()) > 0
