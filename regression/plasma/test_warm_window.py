"""A warm plasma stays uniform and at rest under a window of any speed."""

import numpy as np
import pytest

from decks import (
    Q_E,
    C,
    Grid,
    deck,
    drifting,
    faces,
    gamma,
    lattice,
    momenta,
    output,
    scattered,
    species,
    thermal,
    window,
)
from harness import refused, run
from processes import NO_FIELDS
from restarts import assert_same, checkpoints, results
from solvers import boost
from theory import SIGMAS, gauss_error

DENSITY, KEY = 1e20, "rapidity.inject_thermal_flux"
LINE = Grid((8,))
JUTTNER = {"momentum_distribution_type": "maxwell_juttner", "theta": 0.1}
PARSED = {"momentum_distribution_type": "maxwellian", "maxwellian_u_std_distribution_type": "parser"} | {
    f"u{axis}_std_function(x,y,z)": "0.2 + 1e-30*z" for axis in "xyz"
}


def text_of(grid, steps, speed, *source, axis=0, order=1, more=None):
    plasma = species("e", *source, do_continuous_injection=1)
    return deck(
        grid.setup(steps, order=order),
        NO_FIELDS,
        window(grid, axis, speed),
        plasma,
        output(steps, "none"),
        more or {},
    )


def moments(particles, lo):
    """[quarter of the window][the sums of 1, v and u^2 along z], and their noise."""
    u, weights = momenta(particles), particles["weighting"]
    terms = weights * np.array([np.ones(len(u)), u[:, 2] / gamma(u), u[:, 2] ** 2])
    quarters = np.floor(4 * (particles["position/z"] - lo) / LINE.length[0]) == np.arange(4)[:, None]
    return quarters @ terms.T, np.sqrt(quarters @ terms.T**2)


def worst_deviation(text, speed):
    """From the start, in units of the noise. Every particle of the start has left by the end."""
    first, last = run(text).dumps()
    way = np.trunc(speed * C * last.time / LINE.spacing[0]) * LINE.spacing[0]
    start = moments(first.species["e"], LINE.lo[0])[0].mean(axis=0)
    end, noise = moments(last.species["e"], LINE.lo[0] + way)
    return max(
        abs((end - start) / noise).max() / 1.12,
        abs((end - start).sum(axis=0) / noise.sum(axis=0)).max() * 2**0.5,
    )


@pytest.mark.parametrize(
    ("speed", "source", "more"),
    [
        (0.1, (scattered(4000, DENSITY), thermal(0.05)), {}),
        (0.1, (lattice([4000], DENSITY), thermal(0.3), {"quiet_start": 1}), {"algo.particle_shape": 2}),
        (0, (scattered(4000, DENSITY), JUTTNER), {}),
        (-0.33, (scattered(4000, DENSITY), PARSED), {}),
        (1, (lattice([4000], DENSITY), thermal(0.3)), {}),
        (0.21, (scattered(4000, DENSITY), thermal(0.2), {"uz_m": 0.4}), {}),
        (0.11, (lattice([4000], DENSITY), thermal(0.2), {"uz_m": -0.3}), {"warpx.const_dt": 3 * LINE.dt}),
    ],
    ids=["slow", "quiet", "still", "down", "light", "overtaken", "long steps"],
)
@pytest.mark.statistical
def test_the_distribution_stays_as_it_was(speed, source, more):
    """Nothing enters the rear of a window that outruns the plasma. After a step without a shift, the strip
    that such a window has left but the mesh still holds lacks those particles, so its run ends on a shift."""
    steps = 102 if speed == 1 else 101
    assert worst_deviation(text_of(LINE, steps, speed, *source, more=more), speed) < SIGMAS


@pytest.mark.statistical
def test_without_the_flux_it_does_not():
    text = text_of(LINE, 101, 0.1, scattered(4000, DENSITY), thermal(0.05), more={KEY: 0})
    assert worst_deviation(text, 0.1) > 3 * SIGMAS


@pytest.mark.statistical
def test_a_lattice_of_one_site_in_a_cell_is_not_biased():
    """No site is ever near enough to a wall to cross it in one step."""
    grid = Grid((4000, 8))
    text = text_of(
        grid, 150, 0.2, lattice([1, 1], DENSITY), thermal(0.1), axis=1, more={"rapidity.patch_size": 512}
    )
    u = momenta(run(text).last_dump().species["e"])[:, 2]
    assert abs(len(u) - 32000) < SIGMAS * 32000**0.5
    assert abs(u.mean()) < SIGMAS * 0.1 / 32000**0.5


@pytest.mark.statistical
def test_a_fast_window_that_waits_and_stops_has_the_flux_while_it_rests():
    pauses = {"warpx.start_moving_window_step": 300, "warpx.end_moving_window_step": 311}
    text = text_of(LINE, 900, 1, scattered(4000, DENSITY), thermal(0.01), more=pauses)
    assert worst_deviation(text, 11 / 900) < SIGMAS


@pytest.mark.parametrize(("face", "order"), [("pec", 3), ("pml", 2)])
def test_the_flux_brings_its_field_in(face, order):
    grid = Grid((9, 16))
    more = faces(["periodic", face]) | {"algo.maxwell_solver": "yee", "diag.fields_to_plot": "rho divE"}
    result = run(
        text_of(grid, 30, 0, scattered(4, DENSITY), thermal(0.3), axis=1, order=order, more=more), ranks=2
    )
    assert result.status()["injected"] > 100
    assert gauss_error(*result.dumps(), Q_E * DENSITY)[1:-1].max() < 1e-12


@pytest.mark.statistical
def test_a_boosted_frame_keeps_the_flux():
    first, last = run(
        text_of(LINE, 100, 0.5, scattered(4000, DENSITY), thermal(0.3), more=boost(1.2))
    ).dumps()
    for power in (0, 1):
        start, end = (
            each.species["e"]["weighting"] * momenta(each.species["e"])[:, 2] ** power
            for each in (first, last)
        )
        assert abs(end.sum() - start.sum()) < SIGMAS * np.sqrt(2 * start @ start)


@pytest.mark.parametrize(("speed", "spread", "acts"), [(0.1, 0.01, True), (1, 0.01, False), (0.1, 0, False)])
def test_the_log_names_the_flux_where_it_matters(speed, spread, acts):
    text = text_of(LINE, 10, speed, scattered(1, DENSITY), thermal(spread))
    assert (f"set {KEY} = 0" in run(text, "--check").output) == acts


def test_ranks_threads_and_a_restart_change_no_bit(tmp_path):
    more = {"algo.maxwell_solver": "yee", "diag.dump_last_timestep": 0, "rapidity.backend": "cpu"}
    text = text_of(
        Grid((10, 21)),
        30,
        0.3,
        lattice([2, 2], DENSITY),
        thermal(0.3),
        {"ux_m": 0.2},
        axis=1,
        order=2,
        more=more,
    )
    unbroken = run(text)
    text += deck(checkpoints(0)).replace("names = chk", "names = diag chk")
    run(text, "max_step=13", folder=tmp_path, ranks=3)
    run(text, "--resume", folder=tmp_path, ranks=2, threads=2)
    assert_same(results(tmp_path), results(unbroken.folder))


def test_a_leading_wall_that_would_double_a_drifting_plasma_is_refused():
    wall = {"boundary.particle_hi": "reflecting"}
    assert "leading wall" in refused(
        text_of(LINE, 10, 0.5, lattice([1], DENSITY), drifting([0, 0, 0.3]), more=wall)
    )
