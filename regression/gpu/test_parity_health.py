"""The energy balance on the CUDA back end, against the CPU's."""

import pytest
from test_parity import run_on_gpu

from balances import EVERY_STEP, GRID, UNIT, pulse, warm
from decks import applied_field, deck, drifting, faces, lattice, species, window
from harness import run


def test_every_way_that_a_kernel_measures():
    text = (
        deck(
            GRID.setup(4, order=2),
            window(GRID, 0, 1) | faces(["pml"]),
            pulse() | {"pulse.profile_t_peak": 0},
            warm(do_continuous_injection=1, num_particles_per_cell=2, do_classical_radiation_reaction=1),
            species("current", lattice([1], 1e23), drifting([0.1, 0, 0]), do_not_gather=1),
            applied_field("E", [0.1 * UNIT, 0, 0]),
            {"rapidity.patch_size": 64},
        )
        + EVERY_STEP
    )
    cpu, gpu = (
        each.status()["balance"] for each in (run(text, "rapidity.backend=cpu"), run_on_gpu(text, "tuned"))
    )
    assert all(
        cpu[way] for way in ("lasers", "window", "walls", "applied_fields", "prescribed_motion", "radiation")
    )
    assert gpu == pytest.approx(cpu, rel=1e-9, abs=1e-13 * cpu["particles"])  # radiation is a difference
