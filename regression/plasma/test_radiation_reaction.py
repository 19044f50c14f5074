"""Radiation reaction against the exact solutions of Landau and Lifshitz's equation."""

import numpy as np
import pytest

from decks import M_E, Q_E, C, Grid, applied_field, deck, gamma, listed, momenta, output, species
from harness import generator, run
from processes import NO_FIELDS, collision

RADIUS, FIELD = 2.8179403205e-15, 1e5  # m, T


def final_u(u, *parts, steps=400, **keys):
    """After a time in which 1 / gamma grows by 1e-3."""
    time = 1e-3 / (2 / 3 * RADIUS / C * (Q_E * FIELD / M_E) ** 2)
    one = species("one", listed([0, 0, 0], u), do_classical_radiation_reaction=1, **keys)
    text = deck(Grid((8,)).setup(steps, time / steps), NO_FIELDS, one, output(steps, "none"), *parts)
    return momenta(run(text).last_dump().species["one"])[0]


@pytest.mark.parametrize(
    "more", [{}, {"algo.particle_pusher": "vay"}, collision("one")], ids=["boris", "vay", "halves"]
)
@pytest.mark.parametrize("kind", ["electron", "positron"])
def test_synchrotron_loss_in_a_uniform_field(kind, more):
    """Across the field gamma = coth(K t + arcoth gamma0). The speed along it stays, and slows that clock."""
    u = np.array([300.0, 400, 500])
    along = u[2] / gamma(u)
    boost = 1 / np.sqrt(1 - along**2)
    found = final_u(u, applied_field("B", [0, 0, FIELD]), more, kind=kind)
    assert gamma(found) == pytest.approx(
        boost / np.tanh(1e-3 / boost + np.arctanh(boost / gamma(u))), rel=1e-3
    )
    assert found[2] / gamma(found) == pytest.approx(along, rel=1e-3)


def test_a_field_along_the_motion_makes_no_drag():
    fields = applied_field("E", [0, 0, -FIELD * C]), applied_field("B", [0, 0, FIELD])
    assert final_u([0, 0, 1000], *fields) == pytest.approx(
        final_u([0, 0, 1000], *fields, {"one.do_classical_radiation_reaction": 0}), rel=1e-9
    )


LINE = Grid((8,))
UNIT = M_E / (Q_E * LINE.dt)  # T; it turns a slow electron by a radian in a step


def history(u, steps, *parts):
    """[step][particle][component]"""
    some = species("some", listed([0, 0, 0], u), do_classical_radiation_reaction=1)
    text = deck(LINE.setup(steps), NO_FIELDS, some, output(1, "none"), *parts)
    return np.array([momenta(dump.species["some"]) for dump in run(text).dumps()])


def from_slow_to_fast(count=200):
    return generator().normal(size=(count, 3)) * np.geomspace(1e-3, 1e7, count)[:, None]


@pytest.mark.parametrize("more", [{}, collision("some", CoulombLog=1e-300)], ids=["whole", "halves"])
@pytest.mark.parametrize("field", [1e6, 1e8, 1e12])
def test_no_magnetic_field_is_so_strong_that_it_adds_energy(field, more):
    u = history([300, 400, 2000] if more else from_slow_to_fast(), 6, applied_field("B", [0, field, 0]), more)
    sizes = np.linalg.norm(u, axis=2)
    assert np.all(sizes[1:] <= sizes[:-1] * (1 + 1e-12))
    assert np.all(sizes[-1] < sizes[0])


@pytest.mark.parametrize("pusher", ["boris", "vay", "higuera"])
@pytest.mark.parametrize("electric", [[0.5, 0, 0], [1, 0, 0], [2, 1, 0]], ids=["crossed", "null", "skew"])
def test_a_particle_gains_no_more_than_the_electric_field_gives(electric, pusher):
    electric, field = np.array(electric), 1e8
    fields = applied_field("E", electric * field * C), applied_field("B", [0, field, 0])
    energies = gamma(history(from_slow_to_fast(), 6, *fields, {"algo.particle_pusher": pusher}))
    assert np.diff(energies, axis=0).max() <= np.linalg.norm(electric) * field / UNIT * (1 + 1e-9)


def test_a_step_that_takes_most_of_the_energy_follows_the_exact_solution():
    """The first step takes nine tenths."""
    start, growth = 1e5, 9e-5  # of 1 / gamma in a step
    field = np.sqrt(growth / LINE.dt / (2 / 3 * RADIUS / C)) * M_E / Q_E
    found = gamma(history([0, 0, start], 20, applied_field("B", [0, field, 0])))[:, 0]
    exact = 1 / np.tanh(growth * np.arange(21) + np.arctanh(1 / start))
    # The half step back at the start cannot be undone, so the loss leads by up to half a step.
    assert np.all(found[1:-1] < exact[1:-1])
    assert np.all(found[1:-1] > exact[2:])
    np.testing.assert_allclose(np.diff(1 / found[1:]), growth, rtol=1e-4)


def test_a_weak_loss_has_the_bits_of_warpxs_scheme():
    fields = applied_field("E", [UNIT * C, 0, UNIT * C]), applied_field("B", [0, 3 * UNIT, UNIT])
    u = from_slow_to_fast()[100:120]
    limited, explicit = (history(u, 4, *fields, {"rapidity.limit_radiation_reaction": on}) for on in (1, 0))
    assert np.array_equal(limited, explicit)
    assert not np.array_equal(limited, history(u, 4, *fields, {"some.do_classical_radiation_reaction": 0}))


def test_a_weak_force_does_not_speed_up_a_particle_that_is_slower_than_the_drift():
    fields = applied_field("E", [0.09 * UNIT * C, 0, 0]), applied_field("B", [0, 0.1 * UNIT, 0])
    free, explicit, limited = (
        np.linalg.norm(history([0, 0, 0.1], 1, *fields, keys)[-1])
        for keys in (
            {"some.do_classical_radiation_reaction": 0},
            {"rapidity.limit_radiation_reaction": 0},
            {},
        )
    )
    assert limited <= free < explicit
