"""The 3D wakefield example with the tuned CUDA kernels on two ranks: stopped, resumed, and held to the CPU.

The interpreter gets a coarse grid and a short plasma. RAPIDITY_FULL_SIZE=1 runs the example as it is.
"""

import os
import time

from test_parity import GPU_PROGRAM, TOLERANCE, assert_close, differences

from harness import ROOT, run

DECK = ROOT / "inputs/plasma/wakefield_3d"
IS_FULL_SIZE = os.environ.get("RAPIDITY_FULL_SIZE") == "1"
REDUCED = (
    "my_constants.across=8",
    "my_constants.wavelength=3.2*um",
    "my_constants.distance=20*um",
    "beam.npart=300",
    "reduced_diags.intervals=5",
    "diag.electrons.random_fraction=1",
)
KEYS = (
    *(() if IS_FULL_SIZE else REDUCED),
    "diag.fields_to_plot=Ex Ey Ez Bx By Bz jx jy jz rho_electrons",
    "diagnostics.diags_names=diag chk",
    "chk.diag_type=Full",
    "chk.format=checkpoint",
    "chk.intervals=0",
)
STOP = 500 if IS_FULL_SIZE else 35


def results(finished):
    dump = finished.last_dump()
    tables = {name: finished.table(name) for name in ("field_energy", "particle_energy")}
    return {"fields": dump.fields} | dump.species | tables


def on_cpu(*keys):
    return results(
        run(DECK, *KEYS, "rapidity.backend=cpu", *keys, threads=None if IS_FULL_SIZE else 1, timeout=900)
    )


def largest_difference(found, expected):
    return max(max(differences(found[name], expected[name]).values()) for name in expected)


def test_the_example_is_stopped_and_resumed_on_two_ranks(tmp_path):
    keys = (*KEYS, "rapidity.backend=cuda", "rapidity.particle_kernels=tuned")
    options = {"folder": tmp_path, "ranks": 2, "program": GPU_PROGRAM, "timeout": 900}
    started = time.monotonic()
    run(DECK, *keys, f"max_step={STOP}", **options)
    resumed = run(DECK, "--resume", *keys, **options)
    seconds, status = time.monotonic() - started, resumed.status()
    assert [status[name] for name in ("backend", "ranks", "first_step", "state")] == [
        "cuda",
        2,
        STOP,
        "finished",
    ]

    found, expected = results(resumed), on_cpu()
    assert len(expected["electrons"]["id"]) > 1000
    assert expected["field_energy"]["total_lev0"][-1] > 0
    # Over a thousand steps the bubble amplifies round-off. Other patches on the CPU show by how much.
    tolerance = TOLERANCE
    if IS_FULL_SIZE:
        tolerance += 100 * largest_difference(on_cpu("rapidity.patch_size=24"), expected)
    print(f"{status['step']} steps in {seconds:.1f} s, with both starts and the checkpoint.")
    print(
        f"The largest difference is {largest_difference(found, expected):.2g}; the limit is {tolerance:.2g}."
    )
    for name, values in expected.items():
        assert_close(name, found[name], values, tolerance)
