"""Coulomb collisions against the rates of kinetic theory, and what they conserve."""

import numpy as np
import pytest

from decks import (
    EPSILON0,
    FIELD_ENERGY,
    M_E,
    ORDERS,
    PARTICLE_ENERGY,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    drifting,
    gamma,
    listed,
    momenta,
    output,
    scattered,
    species,
    thermal,
)
from harness import generator, refused, run
from processes import NO_FIELDS, collision, collision_frequency, ions, products
from theory import SIGMAS

DENSITY, LOG = 1e24, 10
SPREAD = 0.02  # of u, for electrons
TEMPERATURE = M_E * C**2 * SPREAD**2
LINE = Grid((64,))


def ends(steps, time, *parts, grid=LINE, order=1, ranks=1):
    """Each species' u and weights, at the start and at the end."""
    text = deck(grid.setup(steps, time / steps, order), NO_FIELDS, *parts, output(steps, "none"))
    return [
        {name: (momenta(each), each["weighting"]) for name, each in dump.species.items()}
        for dump in run(text, ranks=ranks).dumps()
    ]


def spreads(state):
    u, weights = state
    return np.average((u - np.average(u, 0, weights)) ** 2, 0, weights)


def depth(speed, reduced_mass, dt):
    """Rutherford's mean of 1 - cos theta in a step, for a pair with this relative speed."""
    impact = Q_E**2 / (4 * np.pi * EPSILON0 * reduced_mass * speed**2)
    return 4 * np.pi * impact**2 * LOG * DENSITY * speed * dt


SPEEDS = (np.arange(600) + 0.5) / 100  # relative ones, over their spread


def spitzer_rate(hot, cold):
    """At which the difference of these temperatures falls, for a mass ratio of 5."""
    frequency = collision_frequency(DENSITY, 1, LOG, 1)
    return 8 / 3 * 2**0.5 * frequency * (5 * M_E**2) ** 0.5 / (5 * M_E * hot + M_E * cold) ** 1.5


def temperatures(steps, dt, counts, keys):
    """Of the hot and of the cold species, at the start and at the end."""
    parts = hot(counts[0]), cold(counts[1]), collision("hot", "cold", CoulombLog=LOG, **keys), PARTICLE_ENERGY
    table = run(deck(LINE.setup(steps, dt), NO_FIELDS, *parts, {"kinetic.intervals": steps})).table("kinetic")
    return 2 / 3 * np.array([table["hot_mean"], table["cold_mean"]]).T


def hot(per_cell):
    return species("hot", scattered(per_cell, DENSITY), thermal(SPREAD))


def cold(per_cell):
    return species("cold", scattered(per_cell, DENSITY), thermal(SPREAD / 5), charge=Q_E, mass=5 * M_E)


METHODS = [
    ((2, 2), {}),
    ((5, 2), {"cumulative_scattering_angle_model": "nanbu"}),
    ((3, 4), {"correct_energy_momentum": 1}),
]


@pytest.mark.statistical
@pytest.mark.parametrize(("counts", "keys"), METHODS)
def test_temperatures_equilibrate_at_spitzers_rate(counts, keys):
    """For one step, in which both species are still Maxwellian. Theory allows for that step's length, in
    which the deflection of slow pairs saturates. The noise is 0.4%."""
    dt = 0.1 / spitzer_rate(TEMPERATURE, TEMPERATURE / 5)
    (first, second), last = temperatures(1, dt, 5000 * np.array(counts), keys)
    s = depth(SPEEDS * np.sqrt((first + second / 5) / M_E), 5 / 6 * M_E, dt)
    turn = -np.expm1(-s) if "nanbu" in keys.values() else np.minimum(s, 2)
    weights = SPEEDS**4 * np.exp(-(SPEEDS**2) / 2)
    expected = spitzer_rate(first, second) * dt * (weights @ turn) / (weights @ s)
    assert (1 - (last[0] - last[1]) / (first - second)) / expected == pytest.approx(1, abs=0.05)


@pytest.mark.statistical
@pytest.mark.parametrize(("counts", "keys"), METHODS)
def test_temperatures_end_equal(counts, keys):
    dt = 0.5 / spitzer_rate(TEMPERATURE, TEMPERATURE / 5)
    first, last = temperatures(50, dt, 100 * np.array(counts), keys)
    # Unequal weights keep the energy only on average, so the total takes a random walk.
    assert last.sum() == pytest.approx(first.sum(), rel=0.05)
    assert last[0] / last[1] == pytest.approx(1, abs=SIGMAS * np.sqrt(2 * 2 / 3 / (200 * 64)))


@pytest.mark.statistical
@pytest.mark.parametrize(("cells", "per_cell", "order"), [((64,), 6000, 1), ((384, 352), 3, 2)])
def test_a_plasma_becomes_isotropic_at_trubnikovs_rate(cells, per_cell, order):
    """In the second case the lists of a cell are short, and often odd. Theory allows for the finite step."""
    keys, passes = thermal(SPREAD) | {"ux_th": 0.5 * SPREAD}, 20

    def trubnikov(along, across):
        a = across / along - 1
        return (
            3 * collision_frequency(DENSITY, along, LOG) * ((a + 3) * np.arctan(a**0.5) / a**0.5 - 3) / a**2
        )

    def saturation(along, across, dt):
        """A deflection by theta keeps the share P2(cos theta) of a pair's anisotropy."""
        speeds, cosines = np.meshgrid(SPEEDS, (np.arange(50) + 0.5) / 50)
        gaussian = np.exp(-(speeds**2) * (cosines**2 * across / along + 1 - cosines**2) / 2)
        weights = speeds**4 * (cosines**2 - 1 / 3) * gaussian
        s = depth(speeds * np.sqrt(2 * across / M_E), M_E / 2, dt)
        turn = np.minimum(s, 2)
        return np.sum(weights * turn * (1 - turn / 2)) / np.sum(weights * s)

    dt = 0.25 / trubnikov(TEMPERATURE / 4, TEMPERATURE) / passes
    states = ends(
        2 * passes,
        passes * dt,
        species("hot", scattered(per_cell, DENSITY), keys),
        collision("hot", CoulombLog=LOG, ndt_supercycle=2),
        {"rapidity.patch_size": 32},
        grid=Grid(cells),
        order=order,
    )
    (along, *rest), final = (M_E * C**2 * spreads(state["hot"]) for state in states)
    start, across = np.mean(rest) - along, np.mean(rest)
    # At first each particle has per_cell - 1 partners. Once the counts are Poisson's, it has per_cell.
    for time in dt * np.array([1 - 1 / per_cell, *[1] * (passes - 1)]):
        flow = trubnikov(along, across) * saturation(along, across, time) * (across - along) * time / 3
        along, across = along + 2 * flow, across - flow
    ratio = np.log((final[1:].mean() - final[0]) / start) / np.log((across - along) / start)
    assert ratio == pytest.approx(1, abs=0.05)


def deflection_over_theory(u, coulomb_log, *parts, charge=1, per_cell=100):
    """On heavy targets at rest, 1 - cos theta grows by 4 pi n v t (r_e q c^2 / (gamma v^2))^2 ln Lambda."""
    speed = u / np.hypot(1, u)
    rate = 4 * np.pi * DENSITY * C * speed * (2.8179403e-15 * charge / (u * speed)) ** 2 * coulomb_log
    beam = species("beam", scattered(per_cell, 1e-6 * DENSITY), drifting([u, 0, 0]))
    final = ends(1, 0.01 / rate, beam, *parts)[-1]["beam"][0]
    return np.mean(1 - final[:, 0] / np.linalg.norm(final, axis=1)) / 0.01


@pytest.mark.statistical
def test_subcycles_share_out_the_step():
    """Four deflections by a fixed angle make a random walk, whose square scatters by 87% of its mean."""
    targets = species("ions", scattered(100, DENSITY), drifting([0, 0, 0]), charge=Q_E, mass=1)
    parts = targets, collision("beam", "ions", CoulombLog=LOG, ndt_subcycle=4)
    assert deflection_over_theory(0.1, LOG, *parts, per_cell=1000) == pytest.approx(
        (1 - (1 - 0.01 / 4) ** 4) / 0.01, abs=SIGMAS * 0.87 / np.sqrt(64000)
    )


@pytest.mark.parametrize("u", [0.1, 20])
def test_a_beam_scatters_as_rutherford_says(u):
    targets = ions("N", scattered(100, DENSITY), drifting([0, 0, 0]), mass=1, ionization_initial_level=3)
    assert deflection_over_theory(
        u, LOG, targets, products(), collision("beam", "ions", CoulombLog=LOG), charge=3
    ) == pytest.approx(1, rel=1e-4)


@pytest.mark.statistical
@pytest.mark.parametrize("by_all", [0, 1])
def test_the_coulomb_logarithm_follows_the_debye_length(by_all):
    """The targets' own screening length is 10 times that of the electrons, which take no part.

    The beam outnumbers the targets, so that each of its particles is deflected once, by a fixed angle.
    """
    targets = species("ions", scattered(400, DENSITY), thermal(SPREAD * 1e-4), charge=Q_E, mass=1e10 * M_E)
    warm = species("beam", thermal(SPREAD), ux_m=3)
    debye = np.sqrt(EPSILON0 * TEMPERATURE / (DENSITY * Q_E**2 * (0.01 + by_all)))
    parts = targets, hot(400), collision("beam", "ions", use_global_debye_length=by_all)
    coulomb_log = np.log(debye / (3.8615927e-13 / (2 * 3)))
    spread = 2 * SPREAD**2 / 3**2 / 2 / 0.01
    del warm["particles.species_names"]
    assert deflection_over_theory(3, coulomb_log, *parts, warm, per_cell=800) - spread == pytest.approx(
        1, rel=0.02
    )


def totals(state, masses):
    energy = sum(
        masses[name] * weights @ (np.sum(u**2, 1) / (1 + gamma(u))) for name, (u, weights) in state.items()
    )
    momentum = sum(masses[name] * weights @ u for name, (u, weights) in state.items())
    return energy, momentum, sum(masses[name] * weights @ abs(u) for name, (u, weights) in state.items())


@pytest.mark.parametrize("spread", [1e-4, 3])
@pytest.mark.parametrize(
    ("densities", "keys"),
    [((7, 4), {}), ((3, "20*(2 + sin(1e7*z))"), {"correct_energy_momentum": 1})],
    ids=["equal", "corrected"],
)
def test_energy_and_momentum_are_conserved(spread, densities, keys):
    keys = keys | {"CoulombLog": 1e10 * (spread > 1)}
    light = species("light", scattered(7, f"1e20*{densities[0]}"), thermal(spread), uz_m=spread)
    heavy = species(
        "heavy", scattered(4, f"1e20*{densities[1]}"), thermal(spread / 3), charge=2 * Q_E, mass=7 * M_E
    )
    kinds = (
        collision("light", "heavy", cumulative_scattering_angle_model="nanbu", **keys),
        collision("heavy", **keys),
    )
    states = ends(10, 1e-11, light, heavy, *kinds, grid=Grid((9, 10)), order=2, ranks=2)
    (energy, momentum, scale), after = (totals(state, {"light": 1, "heavy": 7}) for state in states)
    assert np.median(abs(states[1]["light"][0] - states[0]["light"][0])) > 0.05 * spread
    assert after[0] == pytest.approx(energy, rel=1e-13)
    assert np.all(abs(after[1] - momentum) < 1e-14 * scale)


CORRECTION = "collisions.correct_energy_momentum"


@pytest.mark.parametrize("spread", [1e-3, 3])
@pytest.mark.parametrize("counts", [(1, 1), (1, 2), (4, 40)], ids=str)
def test_unequal_weights_conserve_by_default_and_collide_in_every_cell(counts, spread):
    """The collisions are so strong that pairs alone cannot restore the energy."""
    light = species("light", scattered(counts[0], 1e20), thermal(spread))
    heavy = species(
        "heavy", scattered(counts[1], 2e20 * counts[1] / counts[0]), thermal(spread / 10), mass=7 * M_E
    )
    states = ends(1, 1e-15, light, heavy, collision("light", "heavy", CoulombLog=1e30))
    (energy, momentum, scale), after = (totals(state, {"light": 1, "heavy": 7}) for state in states)
    assert np.all(np.linalg.norm(states[1]["light"][0] - states[0]["light"][0], axis=1) > 1e-8 * spread)
    assert after[0] == pytest.approx(energy, rel=1e-13)
    assert np.all(abs(after[1] - momentum) < 1e-14 * scale)


def test_without_rescaling_a_cell_that_cannot_be_corrected_stays_as_it_was():
    light = species("light", scattered(1, 1e20), thermal(1e-3))
    heavy = species("heavy", scattered(1, 2e20), thermal(1e-4), mass=7 * M_E)
    parts = collision("light", "heavy", CoulombLog=1e30), {"rapidity.rescale_small_cells": 0}
    before, after = (state["light"][0] for state in ends(1, 1e-15, light, heavy, *parts))
    assert np.mean(np.all(after == before, axis=1)) > 0.25


@pytest.mark.parametrize(
    ("parts", "is_corrected"),
    [
        ((hot(4),), False),
        ((hot(4), cold(40)), False),
        ((hot(4), cold(40), collision("hot", "cold")), True),
        ((species("hot", scattered(4, f"{DENSITY}*(2 + sin(1e6*z))"), thermal(SPREAD)),), True),
        ((hot(4), ions("N", scattered(4, DENSITY), thermal(0), product="hot")), False),
        ((hot(4), ions("N", scattered(8, DENSITY), thermal(0), product="hot")), True),
    ],
    ids=["equal", "bystander", "partner", "profile", "equal products", "unequal products"],
)
def test_the_correction_is_the_default_where_weights_may_differ(parts, is_corrected):
    text = deck(LINE.setup(1), NO_FIELDS, *parts, collision("hot"))
    assert (f"set {CORRECTION} = 0" in run(text, "--check").output) == is_corrected


def test_the_defaults_of_warpx_leave_unequal_weights_uncorrected():
    parts = hot(4), cold(40), collision("hot", "cold", CoulombLog=1e8), {"rapidity.defaults": "warpx"}
    before, after = (totals(state, {"hot": 1, "cold": 5})[0] for state in ends(1, 1e-15, *parts))
    assert after != pytest.approx(before, rel=1e-8)


def test_with_the_defaults_of_warpx_ions_collide_with_one_charge():
    targets = ions("N", scattered(100, DENSITY), drifting([0, 0, 0]), mass=1, ionization_initial_level=3)
    parts = targets, products(), collision("beam", "ions", CoulombLog=LOG)
    assert deflection_over_theory(1, LOG, *parts, {"rapidity.defaults": "warpx"}) == pytest.approx(
        1, rel=1e-4
    )
    text = deck(LINE.setup(1), targets, products(), collision("ions"))
    assert "set rapidity.collide_at_ionization_level = 0" in run(text, "--check").output


def test_a_collision_that_is_not_listed_is_idle():
    text = deck(LINE.setup(1), hot(1), cold(1), collision("hot", name="ee"), {"ei.species": "hot cold"})
    assert "ei.species" in run(text, "--check").output
    assert "did you mean ee.CoulombLog" in refused(text, "ef.CoulombLog=5")


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("ranks", [1, 3])
def test_only_particles_of_one_cell_collide(order, ranks):
    """In each cell of the diagonal two sit at opposite corners. Each is near one of the next cell."""
    grid = Grid((17, 17, 17))
    places = grid.lo + grid.spacing * (np.repeat(np.arange(17), 2) + np.tile([0.01, 0.99], 17))[:, None]
    u = generator().normal(0, 1e-3, (34, 3))
    pairs = species("pairs", listed(places, u, 1e6), do_not_push=1)
    before, after = (
        state["pairs"][0]
        for state in ends(1, 1e-12, pairs, collision("pairs"), grid=grid, order=order, ranks=ranks)
    )
    assert np.all(np.linalg.norm(after - before, axis=1) > 1e-6)
    assert after.reshape(17, 2, 3).sum(axis=1) == pytest.approx(
        before.reshape(17, 2, 3).sum(axis=1), abs=1e-16
    )


@pytest.mark.parametrize("pusher", ["boris", "vay", "higuera"])
def test_the_halves_of_a_push_make_the_whole(pusher):
    unit = M_E / (Q_E * LINE.dt)
    parts = (
        LINE.setup(20),
        NO_FIELDS,
        {"algo.particle_pusher": pusher},
        species("one", listed([0, 0, 0], [1, -2, 0.5])),
        output(20, "none"),
    )
    fields = (
        applied_field("E", [0.1 * unit * C, 0, -0.2 * unit * C]),
        applied_field("B", [unit, 0.5 * unit, -unit]),
    )
    whole, halves = (
        momenta(run(deck(*parts, *fields, more)).last_dump().species["one"])
        for more in ({}, collision("one"))
    )
    assert halves == pytest.approx(whole, abs=1e-13)


@pytest.mark.statistical
def test_collisions_between_the_halves_do_not_heat():
    grid = Grid((64,))
    dt = 0.5 * grid.spacing[0] / C
    plasma = species("hot", scattered(30, density_for(0.4 / dt)), thermal(0.3))
    protons = species("ions", scattered(30, density_for(0.4 / dt)), thermal(0.03), charge=Q_E, mass=100 * M_E)
    text = deck(
        grid.setup(1500, dt, order=3),
        plasma,
        protons,
        collision("hot", "ions", CoulombLog=3e6),
        FIELD_ENERGY,
        PARTICLE_ENERGY,
        {"reduced_diags.intervals": 10, "rapidity.patch_size": 64},
    )

    def heating(split):
        result = run(text, f"collisions.split_momentum_push={split}")
        total = result.table("field")["total_lev0"] + result.table("kinetic")["total"]
        return np.polyfit(np.arange(len(total)), total / total[0], 1)[0]

    assert abs(heating(1)) < 0.1 * heating(0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["hot.charge=0"], "has no charge"),
        (["pair.species=hot hot hot"], "one or two"),
        (["pair.species=hot hott"], "did you mean hot"),
        (["pair.ndt_subcycle=2", "pair.ndt_supercycle=2"], "only one"),
        (["pair.type=nuclearfusion"], "not implemented"),
    ],
)
def test_bad_keys_are_refused(keys, message):
    assert message in refused(deck(LINE.setup(1), hot(1), collision("hot", name="pair")), *keys)
