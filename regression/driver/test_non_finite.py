"""A value that is not finite stops all ranks, with its name, place and step, before any result shows it."""

import re

import numpy as np
import pytest

import harness
import probe
from decks import AT_REST, FIELD_ENERGY, PARTICLE_ENERGY, deck, lattice, output, species
from non_finite import (
    BAD_STEP,
    GRID,
    assert_stopped,
    current_that_overflows,
    field_from_a_window,
    momentum_in_output,
)
from table_decks import histogram, line, table


def fail(*parts, ranks=1):
    return harness.run(deck(*parts), code=1, ranks=ranks, environment=probe.NO_GRACE)


@pytest.mark.parametrize(
    ("value", "problem", "ranks"),
    [("sqrt(-1 - z)", "not a number", 3), ("exp(1e9*z)", "infinite", 1), ("1e200", "about to overflow", 1)],
)
def test_a_run_without_output_does_not_finish(value, problem, ranks):
    parts, place = field_from_a_window(BAD_STEP, value)
    assert_stopped(fail(*parts, ranks=ranks), BAD_STEP, "Ez", place, problem)


def test_a_long_run_stops_soon():
    result = fail(*field_from_a_window(10**9)[0])
    assert re.search(r"step 100: [EB][xyz] at .* is not a number", result.output), result.output


def test_no_dump_shows_a_field():
    parts, place = field_from_a_window(50)
    result = fail(*parts, output(2), ranks=2)
    assert_stopped(result, BAD_STEP, "Ez", place, "not a number")
    assert [dump.step for dump in result.dumps()] == [0, 2, 4]


@pytest.mark.parametrize("shown", [FIELD_ENERGY, line("field", GRID, [0.75, 0.9], [0.75, 1.04], 9)])
def test_no_row_shows_a_field(shown):
    parts, place = field_from_a_window(50)
    result = fail(*parts, shown, {"field.intervals": 1}, ranks=2)
    assert_stopped(result, BAD_STEP, "Ez", place, "not a number")
    rows = np.loadtxt(result.folder / "diags/reducedfiles/field.txt", skiprows=1)
    assert np.isfinite(rows).all()
    assert rows[-1, 0] == BAD_STEP - 1


@pytest.mark.parametrize(
    "shown",
    [output(1, "none"), PARTICLE_ENERGY, table("t", "ParticleExtrema", species="e"), histogram("t", "e")],
    ids=["dump", "energy", "extrema", "histogram"],
)
def test_no_result_shows_or_hides_a_momentum(shown):
    parts, place = momentum_in_output(50)
    assert_stopped(fail(*parts, shown), BAD_STEP, "the ux of a particle of 'e'", place, "not a number")


def test_a_current_is_named_before_the_field_that_it_spoils():
    parts, place = current_that_overflows(1)
    assert_stopped(fail(*parts), 1, "jy", place, "about to overflow")


def test_an_attribute_that_is_not_finite_is_refused():
    attribute = {"addRealAttributes": "a", "attribute.a(x,y,z,ux,uy,uz,t)": "log(x)"}
    text = deck(GRID.setup(1), species("e", lattice([1, 1], 1), AT_REST, attribute))
    assert re.search(r"deck:\d+: e.attribute.a.*the value -?nan for the particle at", harness.refused(text))
