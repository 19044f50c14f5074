"""Decks that combine features as a user would: with default schemes, and with cells that resolve the physics.

One in eight has a mistake that must not end as a finished run.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import lasers
import processes
import solvers
from decks import (
    CELL,
    EPSILON0,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    deck,
    density_for,
    faces,
    initial_field,
    output,
    scattered,
    species,
    thermal,
    uniform_field,
)
from nightly.common.random_decks.dice import Dice, Keys

CELLS = {1: (128,), 2: (12, 64), 3: (6, 5, 56)}
PER_CELL = {1: 24, 2: 6, 3: 3}
STEPS = 150
WAVELENGTH = 32 * CELL
OMEGA = 2 * np.pi * C / WAVELENGTH
UNIT_FIELD = M_E * C * OMEGA / Q_E  # a0 = 1
DENSITY = density_for(0.4 * OMEGA)


@dataclass
class Sketch:
    dice: Dice
    grid: Any  # decks.Grid
    solver: str
    face: str = "periodic"  # along z; the other axes are periodic
    speed: float = 0  # of the window
    parts: list[Keys] = field(default_factory=list)

    @property
    def has_waves(self) -> bool:
        return self.solver != "electrostatic"

    def along_z(self, word: str) -> list[str]:
        return ["periodic"] * (self.grid.dims - 1) + [word]

    def place(self, share: float) -> list[float]:
        return list(self.grid.vector(self.grid.lo + self.grid.length * share))


@dataclass(frozen=True)
class ResolvedDeck:
    text: str
    gauss_margins: list[int] | None  # None unless the scheme conserves charge
    hidden_charge: float  # as in RandomDeck
    coarseness: float
    long_box: list[str]  # overrides for a box without a window, from whose ends no light reaches the window


def add_faces(sketch: Sketch) -> None:
    dice = sketch.dice
    options = {
        "yee": ("periodic", "pec", "pmc", "pml", "pml", "absorbing_silver_mueller"),
        "ckc": ("periodic", "pec", "pml"),
        "psatd": ("periodic", "pml"),
        "electrostatic": ("periodic", "pec", "pec"),
    }
    sketch.face = dice.choice(options[sketch.solver])
    sketch.parts.append(faces(sketch.along_z(sketch.face)))
    if sketch.face == "periodic":
        return
    if sketch.has_waves and sketch.face in ("pec", "pml") and dice.chance(0.5):
        sketch.speed = dice.pick(1, 1, 0.5, 0.2)
        sketch.parts.append(
            {
                "warpx.do_moving_window": 1,
                "warpx.moving_window_dir": "z",
                "warpx.moving_window_v": sketch.speed,
            }
        )
    elif sketch.face in ("pec", "pmc"):
        wall = sketch.along_z(
            dice.pick("absorbing", "reflecting", "thermal") if sketch.has_waves else "absorbing"
        )
        sketch.parts.append({"boundary.particle_lo": wall, "boundary.particle_hi": wall})
    if not sketch.has_waves and dice.chance(0.7):
        volts = dice.uniform(0.02, 0.2) * M_E * C**2 / Q_E
        sketch.parts.append({"boundary.potential_hi_z": f'"{volts}*cos({dice.pick(0, 0.2 * OMEGA)}*t)"'})


def add_laser(sketch: Sketch, share: float) -> None:
    dice, duration = sketch.dice, 0.6 * WAVELENGTH / C
    pulse = lasers.gaussian(1.0, duration, 2.2 * duration)
    strength = dice.pick(0.2, 0.5, 1, 2) * UNIT_FIELD
    polarization = dice.pick([1, 0, 0], [0, 1, 0], [0.6, 0.8, 0])
    sketch.parts.append(
        lasers.laser(
            "pulse",
            sketch.place(share),
            [0, 0, 1],
            polarization,
            pulse,
            wavelength=WAVELENGTH,
            e_max=strength,
        )
    )


def add_fields(sketch: Sketch) -> None:
    dice, grid = sketch.dice, sketch.grid
    wave = f"{0.2 * UNIT_FIELD}*sin(2*pi*(z - ({grid.lo[-1]}))/{grid.length[-1]})"
    pulsing = {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{axis}_external_particle_function(x,y,z,t)": f'"{wave}*cos({0.3 * OMEGA}*t)"'
        for axis in "xyz"
    }
    sketch.parts += [
        dice.maybe(0.25 * sketch.has_waves, initial_field("E", [wave, "0", "0"])),
        dice.pick({}, {}, {}, uniform_field("B", [0, 0, 0.1 * UNIT_FIELD / C])),
        dice.maybe(
            0.3 * (sketch.face == "pml" and not sketch.speed), uniform_field("E", [0, 0.03 * UNIT_FIELD, 0])
        ),
        dice.pick({}, {}, {}, applied_field("B", dice.vector(0.3 * UNIT_FIELD / C))),
        dice.pick({}, {}, {}, applied_field("E", dice.vector(0.03 * UNIT_FIELD)), pulsing),
    ]


def add_species(sketch: Sketch, density: float) -> None:
    dice, grid = sketch.dice, sketch.grid
    common = {"do_continuous_injection": int(sketch.speed > 0)}
    loading = scattered(PER_CELL[grid.dims], density) | common
    spread = dice.uniform(0.1, 0.2)
    drift = dice.maybe(0.3, {"uz_m": dice.uniform(-0.2, 0.2)})
    partner = dice.pick("proton", "positron")
    sketch.parts += [
        species("electrons", loading, thermal(spread), drift) | {"boundary.electrons.u_th": 2 * spread},
        species("partners", loading, thermal(spread if partner == "positron" else spread / 43), kind=partner)
        | {"boundary.partners.u_th": 0.002},
    ]
    if dice.chance(0.25):
        sketch.parts.append(
            processes.collision("electrons", dice.pick("electrons", "partners"), CoulombLog=1e4)
        )
    if dice.chance(0.25):
        gas = scattered(1, DENSITY / 10) | common | thermal(1e-4)
        sketch.parts.append(processes.ions("N", gas) | {"boundary.ions.u_th": 1e-4})
    if sketch.has_waves and dice.chance(0.3):
        add_beam(sketch)


def add_beam(sketch: Sketch) -> None:
    dice = sketch.dice
    radiates = dice.chance(0.4)
    gamma = 1e6 if radiates else dice.pick(3, 50)
    widths = {"x_rms": 2 * CELL, "y_rms": 2 * CELL, "z_rms": 4 * CELL}
    centre = dict(zip(("x_m", "y_m", "z_m"), sketch.place(0.5), strict=True))
    real = 0.3 * DENSITY / gamma * (5 * CELL) ** 2 * 10 * CELL
    keys = {"injection_style": "gaussian_beam", "npart": 300, "q_tot": -Q_E * real} | widths | centre
    momenta = thermal(0.01) | {"uz_m": gamma, "do_classical_radiation_reaction": int(radiates)}
    sketch.parts.append(species("beam", keys, momenta) | {"boundary.beam.u_th": 0.1})


def long_box(grid: Any) -> list[str]:
    along_z = np.arange(grid.dims) == grid.dims - 1
    behind, ahead = STEPS * along_z, 2 * STEPS * along_z
    keys = {
        "amr.n_cell": grid.cells + behind + ahead,
        "geometry.prob_lo": grid.lo - behind * grid.spacing,
        "geometry.prob_hi": grid.hi + ahead * grid.spacing,
    }
    return ["warpx.do_moving_window=0", *(f"{key}={' '.join(map(str, row))}" for key, row in keys.items())]


def draw_resolved(seed: int) -> ResolvedDeck:
    dice = Dice(f"resolved {seed}")
    grid = Grid(CELLS[dice.pick(1, 1, 2, 2, 3)])
    sketch = Sketch(dice, grid, dice.pick("yee", "yee", "yee", "ckc", "psatd", "electrostatic"))
    setup = grid.setup(STEPS, order=dice.randint(1, 3))
    del setup["warpx.use_filter"], setup["rapidity.patch_size"]
    if sketch.has_waves:
        del setup["warpx.const_dt"]
    sketch.parts += [setup, {"algo.maxwell_solver": sketch.solver} if sketch.has_waves else solvers.LAB_FRAME]
    add_faces(sketch)
    if sketch.speed == 1:
        # A boost would start too late for the pulse of an antenna ahead of z = 0.
        grid.lo[-1], grid.hi[-1] = -grid.length[-1], 0
        setup |= {"geometry.prob_lo": grid.lo, "geometry.prob_hi": grid.hi}
    is_mistaken = dice.chance(1 / 8)
    is_overrun = is_mistaken and sketch.speed == 1
    has_laser = is_overrun or (sketch.has_waves and dice.chance(0.5))
    if has_laser:
        add_laser(
            sketch, dice.uniform(0.2, 0.4) if is_overrun else dice.uniform(0.85, 0.9) if sketch.speed else 0.3
        )
    is_boosted = sketch.speed == 1 and not is_mistaken and dice.chance(0.5)
    if is_boosted:
        sketch.parts.append(solvers.boost(dice.uniform(1.05, 1.5)))
    else:
        add_fields(sketch)
    too_dense = density_for(dice.uniform(2.2, 5) / grid.dt)
    add_species(sketch, too_dense if is_mistaken and not is_overrun else DENSITY)
    is_single = dice.chance(0.15)
    text = deck(
        *sketch.parts,
        {"rapidity.precision": "single"} if is_single else {},
        output(STEPS // 6, "Ex Ey Ez rho divE rho_electrons") | {"diag.write_species": 0},
        {"warpx.random_seed": seed},
    )
    margin = 0 if sketch.face == "periodic" else 6 + int(sketch.speed and 1 / sketch.speed)
    conserves_charge = sketch.solver in ("yee", "ckc") or (sketch.solver, sketch.face) == (
        "psatd",
        "periodic",
    )
    return ResolvedDeck(
        f"# The resolved random deck of seed {seed}.\n{text}",
        [0] * (grid.dims - 1) + [margin] if conserves_charge else None,
        has_laser * 40 * EPSILON0 * UNIT_FIELD / CELL,
        2.0**29 if is_single else 1.0,
        long_box(grid),
    )
