"""Patches that move between GPUs, against one CPU rank."""

import pytest
from test_parity import GPU_PROGRAM, assert_close

from eventful import DECKS, FORCED, move_count
from harness import run
from table_decks import read_table


@pytest.mark.parametrize(("name", "moves"), [("mirrors", 1), ("layers", 0)])
def test_moving_patches_keeps_the_state(name, moves):
    cpu = run(DECKS[name], "rapidity.backend=cpu")
    every_third = (*FORCED, "algo.load_balance_intervals=3")
    gpu = run(DECKS[name], "rapidity.backend=cuda", *every_third, program=GPU_PROGRAM, ranks=2, timeout=300)
    assert move_count(gpu) >= moves
    found, expected = gpu.last_dump(), cpu.last_dump()
    assert_close("fields", found.fields, expected.fields)
    for species, particles in expected.species.items():
        assert_close(species, found.species[species], particles)
    for table in ("fixed", "riding", "flux"):
        assert_close(table, read_table(gpu, table), read_table(cpu, table))
    assert gpu.status()["absorbed"] == cpu.status()["absorbed"] > 0
