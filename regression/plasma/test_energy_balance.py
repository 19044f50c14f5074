"""The energy balance in status.json: each of its ways, its samples, and that it leaves the run alone."""

import numpy as np
import pytest

import lasers
from balances import DENSITY, EVERY_STEP, GRID, UNIT, WAVELENGTH, pulse, warm, ways
from decks import (
    CELL,
    EPSILON0,
    FIELD_ENERGY,
    M_E,
    PARTICLE_ENERGY,
    Q_E,
    C,
    Grid,
    deck,
    faces,
    initial_field,
    scattered,
    species,
    thermal,
    window,
)
from harness import run
from restarts import assert_same, busy_deck, results, unbroken
from solvers import LAB_FRAME, boost

WAYS = ways()


@pytest.mark.parametrize("case", WAYS)
def test_each_way_closes_the_balance(case):
    way, parts = WAYS[case]
    history = run(deck(GRID.setup(160, order=2, filtered=True), *parts), EVERY_STEP).status()["history"]
    assert np.abs(history["unexplained"]).max() < 0.04 * np.abs(history[way]).max()


@pytest.mark.parametrize("gamma", [2, 10])
def test_samples_find_the_work_of_a_boosted_antenna(gamma):
    """The grid resolves only the forward pulse, so the filter's gain at the backward one must not count."""
    grid = Grid((1024,))
    profile = lasers.gaussian(1, 4 * WAVELENGTH / C, 14 * WAVELENGTH / C)
    antenna = lasers.laser("pulse", [0, 0, -16 * CELL], [0, 0, 1], [1, 0, 0], profile, wavelength=WAVELENGTH)
    box = {"geometry.prob_lo": -grid.length[0], "geometry.prob_hi": 0}
    parts = box, window(grid, 0, 1), faces(["pml"]), boost(gamma), antenna
    setup = grid.setup(640, order=3, filtered=True)
    del setup["warpx.const_dt"]
    balance = run(deck(setup, *parts)).status()["balance"]
    assert balance["lasers"] == pytest.approx(balance["fields"], rel=0.05)


def sheaths():
    volts = {"boundary.potential_hi_z": f'"{0.3 * M_E * C**2 / Q_E}*sin(t*{0.04 / GRID.dt})"'}
    partners = species("positrons", scattered(16, DENSITY), thermal(0.15), kind="positron")
    return faces(["pec"]) | LAB_FRAME | volts, warm(), partners


def wave_in_a_window():
    phase = f"2*pi*(z - ({GRID.lo[0]}))/{GRID.length[0]}"
    wave = initial_field(
        "E", [f"{0.05 * UNIT}*(z < {GRID.hi[0]})*(1 - cos({phase}))*sin(2*{phase})", "0", "0"]
    )
    return window(GRID, 0, 1), wave, warm(do_continuous_injection=1)


def pulse_between_layers():
    return faces(["pml"]), pulse() | {"pulse.profile_duration": 0.5 * WAVELENGTH / C}


def strong_pulse():
    return pulse() | {"pulse.e_max": 0.4 * UNIT}, warm()


@pytest.mark.parametrize(
    ("parts", "limit"),
    [(sheaths, 0.012), (wave_in_a_window, 0.004), (strong_pulse, 0.003), (pulse_between_layers, 0.009)],
)
def test_no_term_of_first_order_in_the_cell_is_missing(parts, limit):
    """They are the shapes' charge on a wall, half a cell at a window's ends, an antenna's kink, and half a
    step of the flux. Each is about 1% or more."""
    text = deck(GRID.setup(160, order=3, filtered=True), *parts())
    assert np.abs(run(text, EVERY_STEP).status()["history"]["error"]).max() < limit


def test_the_filter_does_no_work_beside_a_wall_at_a_steady_potential():
    gap = faces(["pec"]) | LAB_FRAME | {"boundary.potential_hi_z": 1e5}
    thin = species("electrons", scattered(4, 1e-6 * DENSITY), thermal(0.15))
    balance = run(deck(GRID.setup(160, order=1, filtered=True), gap, thin), EVERY_STEP).status()["balance"]
    assert abs(balance["filter"]) < 1e-5 * abs(balance["walls"])


def test_its_energies_are_those_of_the_tables_and_omega_p_dt_is_the_plasmas():
    result = run(deck(GRID.setup(20, order=3), warm(), FIELD_ENERGY, PARTICLE_ENERGY))
    balance = result.status()["balance"]
    assert balance["fields"] == pytest.approx(result.table("field")["total_lev0"][-1], rel=1e-9)
    assert balance["particles"] == pytest.approx(result.table("kinetic")["total"][-1], rel=1e-9)
    assert balance["initial"] == pytest.approx(result.table("kinetic")["total"][0], rel=1e-9)
    assert 0.079 < balance["omega_p_dt"] < 0.1


def test_the_default_samples_find_the_energy_of_a_pulse():
    duration = 4 * WAVELENGTH / C
    slow = {"pulse.profile_duration": duration, "pulse.profile_t_peak": 3 * duration}
    balance = run(deck(GRID.setup(1000), faces(["pml"]), pulse(), slow)).status()["balance"]
    both_sides = EPSILON0 * C * lasers.PEAK**2 * duration * np.sqrt(np.pi / 2)
    assert balance["lasers"] == pytest.approx(both_sides, rel=0.02)
    assert balance["open_faces"] == pytest.approx(-both_sides, rel=0.02)


@pytest.mark.parametrize("period", [1, 32])
def test_it_changes_no_bit_and_has_the_same_bits_on_any_ranks_and_across_a_restart(tmp_path, period):
    common = ("rapidity.backend=cpu", f"rapidity.energy_balance_period={period}")
    whole = run(busy_deck(), *common)
    assert_same(results(whole.folder), unbroken())
    saves = (
        "diagnostics.diags_names=lost diag chk",
        "chk.diag_type=Full",
        "chk.format=checkpoint",
        "chk.intervals=0",
    )
    moves = ("algo.load_balance_intervals=3", "algo.load_balance_efficiency_ratio_threshold=0.5")
    run(busy_deck(), *common, *saves, *moves, "max_step=13", folder=tmp_path, ranks=3)
    resumed = run(busy_deck(), *common, *saves, "--resume", folder=tmp_path, ranks=2, threads=2)
    for part in ("balance", "history"):
        assert resumed.status()[part] == whole.status()[part]
    assert all(
        whole.status()["balance"][way] for way in ("lasers", "open_faces", "window", "injection", "walls")
    )


def test_the_history_spans_a_long_run_in_a_bounded_space():
    steps = run(deck(GRID.setup(1000)), "rapidity.energy_balance_period=4").status()["history"]["step"]
    assert steps == list(range(0, 1000, 32))
