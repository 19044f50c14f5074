"""The energy balance on the CUDA back end, against the CPU's."""

import pytest
from test_parity import run_on_gpu

from balances import EVERY_STEP, GRID, UNIT, pulse, warm
from decks import applied_field, deck, drifting, faces, initial_field, lattice, species, window
from harness import run
from solvers import LAB_FRAME


def test_every_way_that_a_kernel_measures():
    text = (
        deck(
            GRID.setup(4, order=2, filtered=True),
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


def test_the_terms_of_an_electrostatic_run():
    drive = initial_field("E", ["0", "0", f"{0.01 * UNIT}*z/{GRID.length[0]}"]) | {
        "boundary.potential_hi_z": 1e4
    }
    parts = LAB_FRAME | faces(["pec"]), drive, warm(num_particles_per_cell=2), {"rapidity.patch_size": 64}
    text = deck(GRID.setup(3, order=2, filtered=True), *parts) + EVERY_STEP
    cpu, gpu = (
        each.status()["balance"] for each in (run(text, "rapidity.backend=cpu"), run_on_gpu(text, "tuned"))
    )
    assert all(cpu[way] for way in ("potentials", "applied_fields", "filter"))
    assert gpu == pytest.approx(cpu, rel=1e-9, abs=1e-13 * cpu["particles"])
