"""Plasma that is thinner than a cell is loaded with its charge or refused, and --check counts it."""

import re

import numpy as np
import pytest

from decks import AT_REST, CELL, Grid, deck, lattice, output, scattered, species, window
from harness import refused, run
from solvers import boost

DENSITY, KEY = 1e20, "rapidity.load_thin_layers"
LINE, PLANE = Grid((16,)), Grid((12, 16))


def at(grid, cells, axis=-1):
    return grid.lo[axis] + cells * grid.spacing[axis]


def foil(grid, start, thickness):
    return f"{DENSITY}*(z > {at(grid, start)})*(z < {at(grid, start + thickness)})"


def text_of(grid, loading, *parts, steps=0):
    return deck(
        grid.setup(steps), species("e", loading, AT_REST, do_not_deposit=1), output(1000, "none"), *parts
    )


def load(text, *keys, **options):
    """The weights and the log, once --check has been seen to count the same."""
    result = run(text, *keys, **options)
    weights = result.last_dump().species["e"]["weighting"]
    assert int(re.search(r"Particles: e: (\d+)", run(text, "--check", *keys).output)[1]) == len(weights)
    return weights, result.output


@pytest.mark.parametrize(("start", "thickness"), [(5.1, 0.3), (7.9, 0.25), (5.52, 1e-4), (15.8, 0.2)])
@pytest.mark.parametrize(
    ("grid", "loading"),
    [(LINE, lattice([1], DENSITY)), (PLANE, lattice([2, 3], DENSITY)), (PLANE, scattered(2, DENSITY))],
    ids=["one site", "lattice", "random"],
)
def test_bounds_load_any_thickness_exactly(grid, loading, start, thickness):
    bounds = {"zmin": at(grid, start), "zmax": at(grid, start + thickness)}
    weights, log = load(text_of(grid, loading | bounds))
    assert weights.sum() == pytest.approx(DENSITY * grid.length.prod() * thickness / 16, rel=1e-9)
    assert f"set {KEY} = 0" in log


def test_a_layer_that_the_lattice_fits_keeps_its_sites():
    weights, log = load(text_of(LINE, lattice([4], DENSITY) | {"zmin": at(LINE, 5), "zmax": at(LINE, 5.5)}))
    assert weights == pytest.approx([DENSITY * CELL / 4] * 2)
    assert KEY not in log


@pytest.mark.parametrize(("loading", "noise"), [(lattice([1000], "n"), 1e-9), (scattered(20000, "n"), 0.06)])
@pytest.mark.statistical
def test_a_foil_between_the_probes_of_warpx_is_loaded(loading, noise):
    text = text_of(LINE, loading | {"density_function(x,y,z)": f'"{foil(LINE, 5.1, 0.3)}"'})
    assert load(text, ranks=2)[0].sum() == pytest.approx(0.3 * DENSITY * CELL, rel=noise)
    for undone in (f"{KEY}=0", "rapidity.defaults=warpx"):
        assert len(load(text, undone)[0]) == 0


@pytest.mark.statistical
def test_a_tilted_foil_and_a_wire_keep_their_charge():
    x, z = (f"(({name}) - ({PLANE.lo[i]}))/{PLANE.spacing[i]}" for i, name in enumerate("xz"))
    for inside, area in (
        (f"abs({z} - 2 - 0.7071*{x}) < 0.05", 1.2),
        (f"({x} - 4.25)^2 + ({z} - 9.25)^2 < 0.04", 0.04 * np.pi),
    ):
        weights = load(text_of(PLANE, lattice([40, 40], f"{DENSITY}*({inside})")))[0]
        assert weights.sum() == pytest.approx(DENSITY * PLANE.cell_volume * area, rel=0.04)


@pytest.mark.parametrize(
    ("loading", "message"),
    [
        (lattice([1, 1], foil(PLANE, 5.1, 0.3)), "0.3 cells thick, so it would get 0% of its charge"),
        (lattice([1, 2], foil(PLANE, 5.1, 0.3)), "167% of its charge"),
        (lattice([1, 2], foil(PLANE, 5.1, 1e-5)), "1e-05 cells thick"),
        (lattice([1, 2], f"{DENSITY}/10 + {foil(PLANE, 5.3, 0.3)}"), "0% of its charge"),
        (lattice([1, 1], f"{DENSITY}*exp(-((z - {at(PLANE, 5.1)})/{0.1 * CELL})^2)"), "of its charge"),
        (scattered(5, foil(PLANE, 5.1, 0.3)), "only about 18 particles"),
    ],
    ids=["missed", "overloaded", "minute", "on a background", "smooth", "random"],
)
def test_a_foil_with_too_few_sites_is_refused(loading, message):
    text = text_of(PLANE, loading)
    assert message in refused(text)
    assert message in run(text, "--check", "rapidity.health=warn").output


def tilted_foil(grid, slopes, thickness):
    """It passes through a node in the middle of the grid. Slopes and thickness are in cells along z."""
    names = "xz" if len(slopes) == 1 else "xyz"
    *across, z = (
        f"({name} - ({grid.lo[i] + grid.length[i] / 2}))/{grid.spacing[i]}" for i, name in enumerate(names)
    )
    rise = " + ".join(f"({slope})*{x}" for slope, x in zip(slopes, across, strict=True))
    return f"{DENSITY}*(abs({z} - 0.13 - ({rise})) < {thickness / 2})"


@pytest.mark.parametrize(
    ("cells", "slopes", "thickness", "percent"),
    [
        ((16, 24), [1], 0.1, 0),
        ((16, 24), [-1], 0.3, 167),
        ((16, 24), [1], 0.7, 71),
        ((12, 12, 24), [0, 1], 0.3, 167),
        ((12, 12, 28), [1, 1], 0.3, 167),
    ],
)
def test_a_tilted_foil_in_step_with_the_lattice_is_refused(cells, slopes, thickness, percent):
    grid = Grid(cells)
    text = text_of(grid, lattice([2] * len(cells), tilted_foil(grid, slopes, thickness)))
    told = re.search(r"the tilted layer .* would get ([\d.]+)% of its charge", refused(text))[1]
    assert float(told) == pytest.approx(percent, abs=1)
    weights = load(text, "rapidity.health=warn")[0]
    charge = DENSITY * grid.cell_volume * thickness * np.prod(cells[:-1])
    assert 100 * weights.sum() / charge == pytest.approx(percent, abs=1)


def test_a_tilted_foil_that_meets_the_sites_by_turns_runs():
    grid = Grid((64, 48))
    weights = load(text_of(grid, lattice([2, 2], tilted_foil(grid, [3**-0.5], 0.3))))[0]
    assert weights.sum() == pytest.approx(DENSITY * grid.cell_volume * 0.3 * 64, rel=0.03)


def test_a_thin_shell_is_not_judged_by_the_place_where_it_runs_along_an_axis():
    grid, radius, thickness = Grid((72, 56)), 30 * CELL, 0.45 * CELL
    distance = f"sqrt((x - {at(grid, 36, 0)})^2 + (z - {at(grid, 28)})^2)"
    shell = f"{DENSITY}*(abs({distance} - {radius}) < {thickness / 2})"
    weights = load(text_of(grid, lattice([2, 2], shell)))[0]
    assert weights.sum() == pytest.approx(DENSITY * 2 * np.pi * radius * thickness, rel=0.1)


def test_a_round_target_is_no_thin_layer():
    disc = f"{DENSITY}*((x - {at(PLANE, 6.1, 0)})^2 + (z - {at(PLANE, 8.2)})^2 < {(4 * CELL) ** 2})"
    assert KEY not in load(text_of(PLANE, lattice([2, 2], disc)))[1]


@pytest.mark.parametrize("frame", [{}, boost(2)], ids=["lab", "boosted"])
def test_a_window_injects_a_thin_layer(frame):
    bounds = {"zmin": at(LINE, 20.1), "zmax": at(LINE, 20.4), "do_continuous_injection": 1}
    text = text_of(LINE, lattice([1], DENSITY) | bounds, window(LINE, 0, 1), frame, steps=8 if frame else 12)
    assert run(text).last_dump().species["e"]["weighting"].sum() == pytest.approx(
        0.3 * DENSITY * CELL, rel=1e-9
    )


def test_a_foil_far_ahead_of_a_window_is_refused():
    loading = lattice([1], foil(LINE, 1e5 + 0.1, 0.3)) | {"do_continuous_injection": 1}
    assert "0.3 cells thick" in refused(text_of(LINE, loading, window(LINE, 0, 1), steps=2 * 10**5))
