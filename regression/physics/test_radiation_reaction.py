"""Radiation reaction against the exact solutions of Landau and Lifshitz's equation."""

import numpy as np
import pytest

from decks import M_E, Q_E, C, Grid, applied_field, deck, gamma, listed, momenta, output, species
from harness import run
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
