"""A set-up that is mirrored, or has its axes swapped, gives the same result, mirrored or swapped.

One lopsided set-up uses every key that comes once per axis or per face, so a key that acts on the wrong one
shows too. The turned runs have other ranks, and their short last patches lie at other faces.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from decks import (
    CELL,
    EPS,
    M_E,
    Q_E,
    C,
    deck,
    density_for,
    faces,
    flowing,
    initial_field,
    lattice,
    momenta,
    output,
    species,
    vector_field,
)
from harness import run
from lasers import gaussian, laser
from theory import relative_error

STEPS = 14
CELLS, SPACING = np.array([11, 9, 13]), CELL * np.array([1.0, 1.25, 1.5])
LO = SPACING * [-5, 3, -2]
HI = LO + CELLS * SPACING
DT = 0.5 * CELL / C
E_UNIT = 0.02 * M_E * C / (Q_E * DT)  # changes u by 0.02 in a step
# Sums are taken in another order: a few hundred terms a point, and as many roundings a step in a particle.
LIMIT = 300 * STEPS * EPS


@dataclass(frozen=True)
class Turn:
    """New axis i is old axis order[i], times signs[i]."""

    dims: int
    order: tuple = (0, 1, 2)
    signs: tuple = (1, 1, 1)

    @property
    def axes(self):
        return ([2], [0, 2], [0, 1, 2])[self.dims - 1]

    @property
    def handedness(self):
        return round(np.linalg.det(self.vector(np.eye(3))))

    def vector(self, old):
        return np.array([sign * np.asarray(old[a]) for a, sign in zip(self.order, self.signs, strict=True)])

    def per_axis(self, old):
        return [old[self.order[i]] for i in self.axes]

    def ends(self, low, high):
        """The new low and high ends, of each of x, y and z."""
        return [
            [(low, high)[(side == 1) == (self.signs[i] > 0)][self.order[i]] for i in range(3)]
            for side in (0, 1)
        ]

    def bounds(self, low, high):
        return np.array(self.ends(low, high)) * self.signs

    def text(self, function):
        """From an expression of the old {x}, {y} and {z}, in units of CELL."""
        return function.format(
            **{"xyz"[a]: f"({self.signs[i]}*{'xyz'[i]}/{CELL})" for i, a in enumerate(self.order)}
        )

    def functions(self, old, unit=1.0):
        return [f"{unit * self.signs[i]}*({self.text(old[a])})" for i, a in enumerate(self.order)]

    def face(self, old):
        i = self.order.index("xyz".index(old[0]))
        return "xyz"[i] + ("hi" if (old[1:] == "hi") == (self.signs[i] > 0) else "lo")

    def scalar_field(self, old):
        """Dumps run over the axes in reverse."""
        new = np.transpose(old.T, [self.axes.index(self.order[i]) for i in self.axes])
        return np.flip(new, [n for n, i in enumerate(self.axes) if self.signs[i] < 0]).T


def grid(turn, low, high):
    lo, hi = turn.bounds(LO, HI)[:, turn.axes]
    return {
        "max_step": STEPS,
        "warpx.const_dt": DT,
        "geometry.dims": turn.dims,
        "geometry.prob_lo": lo,
        "geometry.prob_hi": hi,
        "amr.n_cell": turn.per_axis(CELLS),
        "rapidity.patch_size": 8,
        "warpx.filter_npass_each_dir": turn.per_axis([1, 0, 2]),
    } | faces(*([ends[i] for i in turn.axes] for ends in turn.ends(low, high)))


def plasma(turn, bounded=True, **keys):
    """No two particles have the same weight, which is how they are matched."""
    density = f"{density_for(0.2 / DT)}*exp(0.0171*{{x}} - 0.02345*{{y}} + 0.0311713*{{z}})"
    u = [
        "0.5*sin({z} + 0.3*{x}) + 0.2",
        "0.6*cos(0.7*{x} + {y} - {z})",
        "0.9*sin({y} + 0.13*{z} + {x}) - 0.2",
    ]
    least, most = turn.bounds(LO + 0.3 * SPACING, HI - 1.1 * SPACING)
    for i in turn.axes if bounded else []:
        keys |= {f"{'xyz'[i]}min": least[i], f"{'xyz'[i]}max": most[i]}
    return species(
        "e", lattice(turn.per_axis([2, 2, 4]), turn.text(density)), flowing(turn.functions(u)), keys
    )


def stirring(turn):
    x, y, z = (f"{2 * np.pi * CELL / length}*{{{axis}}}" for axis, length in zip("xyz", HI - LO, strict=True))
    waves = [f"sin({z} + 2*{y} + 1)", f"cos({x} - 2*{z})", f"sin(2*{x} + {y} - {z})"]
    keys = {"warpx.do_initial_div_cleaning": 0}
    for name, unit in (("E", E_UNIT), ("B", turn.handedness * E_UNIT / C)):
        keys |= initial_field(name, turn.functions(waves, unit))
        keys[f"particles.{name}_ext_particle_init_style"] = f"parse_{name}_ext_particle_function"
        for axis, function in zip("xyz", turn.functions(waves[::-1], unit), strict=True):
            keys[f"particles.{name}{axis}_external_particle_function(x,y,z,t)"] = f'"{function}"'
    return keys


def periodic(turn):
    schemes = {"algo.particle_shape": 3, "algo.maxwell_solver": "ckc"}
    schemes |= {"algo.field_gathering": "momentum-conserving"}
    return grid(turn, ["periodic"] * 3, ["periodic"] * 3), plasma(turn), stirring(turn), schemes


def walled(turn):
    low, high = turn.ends(["reflecting", "absorbing", "absorbing"], ["absorbing", "absorbing", "reflecting"])
    keys = {
        "boundary.particle_lo": [low[i] for i in turn.axes],
        "boundary.particle_hi": [high[i] for i in turn.axes],
    }
    keys |= {
        "algo.particle_shape": 2,
        "diagnostics.diags_names": "lost",
        "lost.diag_type": "BoundaryScraping",
    }
    chances = {f"reflection_model_{turn.face(face)}(E)": 1 for face in ("xhi", "ylo")[: turn.dims - 1]}
    electrons = plasma(turn, **chances, **{f"save_particles_at_{turn.face('zlo')}": 1})
    return grid(turn, ["pec", "pmc", "pec"], ["pmc", "pec", "pmc"]), electrons, stirring(turn), keys


def absorbing(turn):
    direction, polarisation = (
        ([0, 0, 1], [0.6, 0.8, 0]) if turn.dims == 1 else ([0.6, 0, 0.8], [0.48, 0.8, -0.36])
    )
    centre = np.where(np.isin(range(3), turn.axes), LO + SPACING * [5.3, 4.1, 6.2], 0)
    pulse = gaussian(3 * CELL, 6 * DT, 7 * DT, 2 * CELL)
    antenna = laser("l", *map(turn.vector, (centre, direction, polarisation)), pulse, e_max=E_UNIT)
    keys = {
        "algo.particle_shape": 1,
        "warpx.pml_ncell": 3,
        "warpx.pml_delta": 3,
        "algo.particle_pusher": "vay",
    }
    return grid(turn, ["pml", "pml", "pml"], ["pml", "pec", "pml"]), plasma(turn), antenna, keys


def radiating(turn):
    """The ghosts beyond an edge of the domain, which only a gather reads, take their two faces in order."""
    sides = ["absorbing_silver_mueller"] * 3
    keys = {"algo.particle_shape": 4, "algo.current_deposition": "direct"}
    return grid(turn, sides, sides), plasma(turn, do_not_gather=1), stirring(turn), keys


def moving(turn):
    along = turn.order.index(2)
    keys = {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "xyz"[along]}
    keys |= {"warpx.moving_window_v": 0.83 * turn.signs[along], "algo.particle_shape": 3}
    sides = ["periodic", "periodic", "pec"]
    electrons = plasma(turn, bounded=False, do_continuous_injection=1)
    at_rest = {"e.momentum_distribution_type": "at_rest"}
    kick = {"particles.E_ext_particle_init_style": "constant"}
    kick |= {"particles.E_external_particle": turn.vector(E_UNIT * np.array([1, 2, -1.5]))}
    return grid(turn, sides, sides), electrons, at_rest, kick, keys


@cache
def outcome(setup, turn, ranks):
    return run(deck(*setup(turn), output(STEPS)), ranks=ranks)


def assert_turned_particles(turn, got, old):
    order, old_order = np.argsort(got["weighting"]), np.argsort(old["weighting"])
    assert len(order) == len(old_order) > 0
    zeros = np.zeros(len(order))
    new_place, old_place = (np.array([p.get(f"position/{a}", zeros) for a in "xyz"]) for p in (got, old))
    assert relative_error(new_place[:, order], turn.vector(old_place[:, old_order])) < LIMIT
    assert relative_error(momenta(got).T[:, order], turn.vector(momenta(old).T[:, old_order])) < LIMIT


@pytest.mark.parametrize("setup", [periodic, walled, absorbing, radiating, moving])
@pytest.mark.parametrize(
    ("turn", "ranks"),
    [
        (Turn(1, (1, 0, 2), (1, -1, -1)), 1),
        (Turn(2, (2, 1, 0), (1, 1, -1)), 1),
        (Turn(2, signs=(1, -1, -1)), 1),
        (Turn(3, (1, 2, 0)), 1),
        (Turn(3, (2, 0, 1), (-1, -1, -1)), 3),
    ],
)
def test_turned_setups_agree(setup, turn, ranks):
    runs = outcome(setup, turn, ranks), outcome(setup, Turn(turn.dims), 1)
    got, old = (result.last_dump() for result in runs)
    for name, sign in (("E", 1), ("B", turn.handedness), ("j", 1)):
        expected = sign * turn.vector([turn.scalar_field(part) for part in vector_field(old, name)])
        assert relative_error(vector_field(got, name), expected) < LIMIT, name
    assert relative_error(got.fields["rho"], turn.scalar_field(old.fields["rho"])) < LIMIT
    assert_turned_particles(turn, got.species["e"], old.species["e"])
    if setup is walled:
        lost = [
            r.last_dump(f"lost/particles_at_{f}")
            for r, f in zip(runs, (turn.face("zlo"), "zlo"), strict=True)
        ]
        assert_turned_particles(turn, lost[0].species["e"], lost[1].species["e"])
