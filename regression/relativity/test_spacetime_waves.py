"""Z4c on waves and noise: the order of convergence, refinement, outer boundaries and Psi4."""

import numpy as np
import pytest

from decks import deck
from harness import run
from spacetimes import box, centres, fields, problem, psi4, refined

# The mean error of g_xx or g_yy after one crossing with 16, 32 and 64 cells, at cfl = 0.25 and sigma = 0.5.
ATHENAK = {
    ("gauge_wave", 4): [2.9e-5, 1.9e-6, 1.2e-7],
    ("gauge_wave", 6): [1.0e-6, 1.5e-8, 1.8e-10],
    ("linear_wave", 4): [6.0e-12, 3.4e-13],
    ("linear_wave", 6): [1.9e-13, 1.7e-14],
}
AMPLITUDES = {"gauge_wave": 0.01, "linear_wave": 1e-8}


def channel(cells, kind, faces="periodic", **keys):
    grid = box([cells, 1, 1], [0, 0, 0], [1, 1 / cells, 1 / cells], [faces, "periodic", "periodic"])
    return grid | problem(kind, AMPLITUDES[kind], **keys) | fields("chi metric") | {"stop_time": 1}


def metric_error(result, kind, level="", periods=(1, 0, 0)):
    """The physical metric less the exact one: along the gauge wave, or along z for the linear wave."""
    dump = result.last_dump()
    k = 2 * np.pi * np.array(periods)
    phase = (
        sum(k[i] * x for i, x in enumerate(centres(result.dump_paths()[-1], f"chi{level}")))
        - np.linalg.norm(k) * dump.time
    )
    component, share = ("xx", k[0] ** 2 / (k @ k)) if kind == "gauge_wave" else ("zz", 1)
    return (
        dump.fields[f"metric{level}/{component}"] / dump.fields[f"chi{level}"]
        - 1
        + share * AMPLITUDES[kind] * np.sin(phase)
    )


@pytest.mark.parametrize(("kind", "order"), list(ATHENAK))
def test_errors_are_no_larger_than_those_of_athenak(kind, order):
    keys = {"order": order, "dissipation": 0.5, "kappa1": 0.02 * (kind == "linear_wave")}
    errors = [
        np.mean(abs(metric_error(run(deck(channel(16 << n, kind, **keys))), kind)))
        for n in range(len(ATHENAK[kind, order]))
    ]
    print(errors)
    assert max(np.divide(errors, ATHENAK[kind, order])) < 1.5


@pytest.mark.parametrize("order", [4, 6])
@pytest.mark.parametrize("kind", list(AMPLITUDES))
def test_an_oblique_wave_converges_at_the_design_order(kind, order):
    """The step falls so fast that the time's error keeps pace."""

    def error(cells):
        periods = (1, 1, 1) if kind == "gauge_wave" else (1, -1, 0)
        keys = {"order": order, "wave_periods": list(periods), "cfl": 0.25 * (10 / cells) ** (order / 4 - 1)}
        grid = box([cells, cells + cells // 5, cells if periods[2] else 1], [0, 0, 0], [1, 1, 1])
        result = run(
            deck(
                grid,
                problem(kind, AMPLITUDES[kind], **keys),
                fields("chi metric"),
                {"max_step": round(6 * (cells / 10) ** (order / 4))},
            )
        )
        return np.mean(abs(metric_error(result, kind, periods=periods))) / result.last_dump().time

    rate = np.log2(error(10) / error(20))
    print(rate)
    assert order - 0.3 < rate < order + 1.1  # the dissipation's error is one order higher


@pytest.mark.parametrize(
    ("kind", "order", "levels", "least"),
    [("gauge_wave", 4, 2, 32), ("linear_wave", 4, 1, 16), ("gauge_wave", 6, 1, 16)],
)
def test_a_wave_crosses_refinement_boundaries_at_fourth_order(kind, order, levels, least):
    def errors(cells):
        result = run(deck(channel(cells, kind, order=order), refined([0.25, 0, 0], [0.5, 1, 1], levels)))
        return np.array([abs(metric_error(result, kind, level)).max() for level in ("", f"_lvl{levels}")])

    rates = np.log2(errors(least) / errors(2 * least))
    print(rates)
    assert min(rates) > 3.8


def test_an_oblique_wave_crosses_the_corners_of_a_box_at_fourth_order():
    def error(cells):
        parts = (
            box([cells, cells, 1], [0, 0, 0], [1, 1, 1 / cells]),
            refined([0, 0.25, 0], [0.5, 0.75, 1]),
            fields("chi metric"),
        )
        result = run(deck(*parts, problem("gauge_wave", 0.01, wave_periods=[1, 1, 0]), {"stop_time": 0.5}))
        return abs(metric_error(result, "gauge_wave", "_lvl1", (1, 1, 0))).max()

    assert np.log2(error(16) / error(32)) > 3.8


@pytest.mark.parametrize(("region", "fewest"), [({}, 128), (refined([0.96, 0, 0], [1, 1, 1], 2), 64)])
def test_a_wave_leaves_through_the_outer_boundary(region, fewest):
    """The low face, through which nothing comes in, affects only x < t. Finer cells show only round-off."""

    def error(cells):
        result = run(deck(channel(cells, "linear_wave", "outgoing"), region, {"stop_time": 0.125}))
        return abs(metric_error(result, "linear_wave")[..., 5 * cells // 8 :]).max() / 1e-8

    coarse, fine = error(fewest), error(2 * fewest)
    assert fine < min(coarse / 3.4, 2e-4)


@pytest.mark.statistical
@pytest.mark.parametrize(
    ("gauge", "parts"),
    [
        ("moving_puncture", [box([50, 2, 2], [0, 0, 0], [1, 0.04, 0.04]), {"stop_time": 30}]),
        (
            "harmonic",
            [
                box([16, 2, 2], [0, 0, 0], [1, 1 / 8, 1 / 8]),
                refined([0.25, 0, 0], [0.5, 1, 1]),
                {"stop_time": 12},
            ],
        ),
        (
            "moving_puncture",
            [
                box([12] * 3, [-6] * 3, [6] * 3, "outgoing"),
                refined([1, 1, -2], [6, 6, 2]),
                {"stop_time": 120},
            ],
        ),
    ],
)
def test_noise_does_not_grow(gauge, parts):
    table = run(deck(problem("noise", 1e-10, gauge=gauge, cfl=0.4), *parts)).table("constraints")
    early, late = np.array_split(table["H"], 2)
    assert late.max() < 0.05 * early[0]
    assert late[len(late) // 2 :].max() < 1.2 * late[: len(late) // 2].max()


def test_psi4_of_a_plane_wave_has_the_multipoles_of_theory():
    """For a wave along z, it is the second derivative of h+ times cos(theta / 2)^4 exp(2 i phi)."""
    amplitude, k, radius = 1e-6, 2 * np.pi, 0.4
    parts = (
        box([1, 1, 48], [0, 0, -0.5], [1, 1, 0.5]),
        problem("linear_wave", amplitude, wave_periods=[0, 0, 1], order=6),
    )
    result = run(deck(*parts, {"max_step": 9, "waves.radii": radius, "waves.l_max": 3}))
    z, weights = np.polynomial.legendre.leggauss(30)
    harmonics = {
        2: np.sqrt(5 / (64 * np.pi)) * (1 + z) ** 2,
        3: np.sqrt(7 / (64 * np.pi)) * (1 + z) ** 2 * (3 * z - 2),
    }
    for degree, harmonic in harmonics.items():
        time, found = psi4(result, degree, 2, radius)
        exact = (
            -2
            * np.pi
            * k**2
            * amplitude
            * np.sin(k * (radius * z - time[:, None]))
            @ (weights * harmonic * (1 + z) ** 2 / 4)
        )
        assert abs(found - exact).max() < 1e-4 * abs(exact).max()
        assert abs(psi4(result, degree, -2, radius)[1]).max() < 1e-4 * abs(exact).max()


def test_an_unstable_run_names_the_variable_the_place_and_the_level():
    result = run(
        deck(box([8] * 3, [0] * 3, [1] * 3), problem("noise", 0.9), {"max_step": 100}), code=1, ranks=2
    )
    assert "is not finite at (" in result.output
    assert "on level 0, by t = " in result.output
