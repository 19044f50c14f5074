"""The grid, its faces, the schemes, and the sources of fields."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import lasers
from decks import EPSILON0, M_E, Q_E, C, Grid, applied_field, initial_field, uniform_field
from nightly.common.random_decks.dice import Dice, Keys

CELLS = {1: (1, 2, 7, 43, 64, 65, 150, 300), 2: (1, 3, 8, 17, 24, 33, 40), 3: (1, 2, 5, 8, 13, 16, 19)}
SIDES = ("lo", "hi")


@dataclass
class Domain:
    grid: Any  # decks.Grid
    steps: int
    keys: Keys

    def faces(self, kind: str, axis: int) -> set[str]:
        return {self.keys[f"boundary.{kind}_{side}"][axis] for side in SIDES}

    def is_periodic(self, axis: int) -> bool:
        return "periodic" in self.faces("field", axis)

    def point(self, dice: Dice) -> list[float]:
        """(x, y, z) inside, and often exactly on a face or the middle of a cell."""
        cells = [dice.pick(dice.uniform(0, n), dice.randrange(2 * n) / 2) for n in self.grid.cells]
        return list(self.grid.vector(self.grid.lo + self.grid.spacing * cells))

    def wave(self, dice: Dice, amplitude: float) -> str:
        k = [2 * np.pi * dice.randint(-2, 2) / length for length in self.grid.length]
        return f"{amplitude}*sin({self.grid.phase(k)} + {dice.uniform(0, 6)})"

    def unit_field(self) -> float:
        """The E that changes an electron's u by about 1 in a step."""
        return float(M_E * C / (Q_E * self.grid.dt))

    def gauss_margins(self, has_laser: bool) -> list[int] | None:
        """Per axis, the cells at the faces in which charge may vanish or appear without a current."""
        if self.keys["algo.current_deposition"] != "esirkepov":
            return None
        return [self._margin(axis, has_laser) for axis in range(self.grid.dims)]

    def _margin(self, axis: int, has_laser: bool) -> int:
        is_closed = (
            self.faces("field", axis) <= {"pec", "pmc"}
            and "absorbing" not in self.faces("particle", axis)
            and self.keys.get("warpx.moving_window_dir") != self.grid.axes[axis]
        )
        if self.is_periodic(axis):
            return 0
        if is_closed and not has_laser:
            return 1  # the wall's own node holds its surface charge
        passes = self.keys["warpx.use_filter"] * self.keys["warpx.filter_npass_each_dir"][axis]
        layer = self.keys["warpx.pml_ncell"] * self.keys.get("warpx.do_pml_in_domain", 0)
        return int(4 + passes + layer * ("pml" in self.faces("field", axis)) + self._inflow(axis))

    def _inflow(self, axis: int) -> float:
        """Plasma that drifts in through a window's front appears at the next shift, so many cells deep."""
        if self.keys.get("warpx.moving_window_dir") != self.grid.axes[axis]:
            return 0
        return float(
            self.keys["warpx.start_moving_window_step"] + 1 / abs(self.keys["warpx.moving_window_v"])
        )


def schemes(dice: Dice, dims: int) -> Keys:
    gathering = dice.pick("energy-conserving", "energy-conserving", "momentum-conserving")
    keys = {
        "warpx.cfl": dice.pick(0.999, 1.0, 0.5, dice.uniform(0.3, 1)),
        "algo.maxwell_solver": dice.pick("yee", "yee", "ckc"),
        "algo.particle_shape": dice.randint(1, 4),
        "algo.particle_pusher": dice.pick("boris", "vay", "higuera"),
        "algo.current_deposition": dice.pick(*["esirkepov"] * 5, "direct"),
        "algo.field_gathering": gathering,
        "warpx.use_filter": dice.pick(0, 1),
        "warpx.filter_npass_each_dir": [dice.pick(0, 1, 1, 1, 2, 5) for _ in range(dims)],
        "algo.load_balance_intervals": dice.pick(1, 3, 16),
        "algo.load_balance_efficiency_ratio_threshold": dice.pick(0.5, 0.5, 1.1),  # below 1 forces moves
        "rapidity.particle_kernels": dice.pick("tuned", "tuned", "tuned", "plain"),
        "rapidity.patch_size": [dice.pick(3, 5, 8, 8, 8, 13, 16, 64) for _ in range(dims)],
    }
    galerkin = {"interpolation.galerkin_scheme": dice.pick(0, 1)}
    return keys | dice.maybe(0.3 * (gathering == "energy-conserving"), galerkin)


def boundaries(dice: Dice, cells: tuple[int, ...], solver: str) -> Keys:
    absorber = "pml" if solver == "ckc" else dice.pick("pml", "pml", "absorbing_silver_mueller")
    periodic = [dice.chance(0.45) for _ in cells]
    kinds = {
        "field": ("pec", "pec", "pmc", "none", absorber, absorber, absorber),
        "particle": ("absorbing", "absorbing", "reflecting", "reflecting", "thermal"),
    }
    keys: Keys = {
        f"boundary.{kind}_{side}": ["periodic" if wraps else dice.choice(words) for wraps in periodic]
        for kind, words in kinds.items()
        for side in SIDES
    }
    thickness = dice.pick(1, 2, 4, 10)
    keys |= {"warpx.pml_ncell": thickness, "warpx.pml_delta": dice.pick(thickness, 10)}
    if all(wraps or n > 2 * thickness for wraps, n in zip(periodic, cells, strict=True)) and dice.chance(0.4):
        current = {"warpx.pml_has_particles": 1, "warpx.do_pml_j_damping": dice.pick(0, 1)}
        keys |= {"warpx.do_pml_in_domain": 1} | dice.maybe(0.5, current)
    return keys | dice.maybe(0.2, {"boundary.reflect_all_velocities": 1})


def window(dice: Dice, domain: Domain) -> Keys:
    axes = [name for axis, name in enumerate(domain.grid.axes) if not domain.is_periodic(axis)]
    if not axes or dice.chance(0.55):
        return {}
    start = dice.pick(0, 0, dice.randrange(domain.steps))
    return {
        "warpx.do_moving_window": 1,
        "warpx.moving_window_dir": dice.choice(axes),
        "warpx.moving_window_v": dice.pick(1, 1, -1, dice.uniform(-1, 1), dice.uniform(-4, 4)),
        "warpx.start_moving_window_step": start,
        "warpx.end_moving_window_step": dice.pick(-1, -1, dice.randint(start, domain.steps)),
    }


def draw_domain(dice: Dice) -> Domain:
    dims = dice.pick(1, 2, 2, 3)
    grid, steps = Grid(tuple(dice.choice(CELLS[dims]) for _ in range(dims))), dice.pick(6, 13, 20, 35, 70)
    keys = grid.setup(steps) | schemes(dice, dims)
    del keys["warpx.const_dt"]
    domain = Domain(grid, steps, keys | boundaries(dice, grid.cells, keys["algo.maxwell_solver"]))
    domain.keys |= window(dice, domain)
    return domain


def initial_fields(dice: Dice, domain: Domain) -> Keys:
    keys: Keys = {"warpx.do_initial_div_cleaning": dice.pick(0, 0, 1)}
    pulsing = f"cos(t/{9 * domain.grid.dt})"
    for name, size in (("E", 0.05 * domain.unit_field()), ("B", 0.05 * domain.unit_field() / C)):
        waves = [domain.wave(dice, size) for _ in "xyz"]
        keys |= dice.pick({}, {}, uniform_field(name, dice.vector(size)), initial_field(name, waves))
        parsed = {f"particles.{name}_ext_particle_init_style": f"parse_{name}_ext_particle_function"} | {
            f"particles.{name}{axis}_external_particle_function(x,y,z,t)": f'"{wave}*{pulsing}"'
            for axis, wave in zip("zxy", waves, strict=True)
        }
        keys |= dice.pick({}, {}, {}, applied_field(name, dice.vector(size)), parsed)
    return keys


def antenna_charge(domain: Domain) -> float:
    """Pairs that make the field at 0.05 c."""
    return float(2 * EPSILON0 * domain.unit_field() / domain.grid.spacing.min())


def laser(dice: Dice, domain: Domain, name: str, is_along_z: bool) -> Keys:
    grid, peak = domain.grid, 0.1 * domain.unit_field()
    along_axis = dice.pick(1, -1) * np.eye(grid.dims)[dice.randrange(grid.dims)]
    direction = grid.vector(dice.pick(along_axis, along_axis, np.array(dice.vector(1)[: grid.dims])))
    direction = np.array([0.0, 0.0, 1.0]) if is_along_z else direction
    polarization = np.cross(direction, dice.vector(1))
    duration = dice.uniform(0.5, 2) * lasers.PERIOD
    focus = dice.uniform(-2, 2) * lasers.WAVELENGTH
    gaussian = lasers.gaussian(
        dice.uniform(0.5, 2) * lasers.WAVELENGTH, duration, dice.random() * duration, focus
    )
    parsed = lasers.parsed(f"{peak}*sin({lasers.OMEGA}*t)*cos({lasers.K / 3}*(X + 2*Y))")
    profile = dice.pick(gaussian | {"phi0": dice.uniform(0, 6)}, parsed)
    return dict(lasers.laser(name, domain.point(dice), direction, polarization, profile, e_max=peak))
