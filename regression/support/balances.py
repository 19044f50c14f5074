"""Small decks, in each of which one way of the energy balance matters."""

import lasers
import solvers
from decks import (
    AT_REST,
    CELL,
    M_E,
    Q_E,
    C,
    Grid,
    applied_field,
    density_for,
    drifting,
    faces,
    initial_field,
    lattice,
    particle_walls,
    scattered,
    species,
    thermal,
    uniform_field,
    window,
)
from processes import NO_FIELDS, ions, products

GRID = Grid((96,))
UNIT = M_E * C / (Q_E * GRID.dt)  # V/m; it changes u by 1 in a step
DENSITY = density_for(0.08 / GRID.dt)
WAVELENGTH = 32 * CELL
EVERY_STEP = "rapidity.energy_balance_period=1"


def warm(**keys):
    return species("electrons", scattered(16, DENSITY), thermal(0.15), **keys)


def pulse(share=0.5):
    profile = lasers.gaussian(1, WAVELENGTH / C, 2.5 * WAVELENGTH / C)
    position = [0, 0, GRID.lo[0] + share * GRID.length[0]]
    return lasers.laser("pulse", position, [0, 0, 1], [1, 0, 0], profile, wavelength=WAVELENGTH)


def ways():
    """{case: (the way that matters, parts)}, for a run of 160 steps."""
    uniform = initial_field("B", ["0", "0", f"{0.01 * UNIT / C}*(1 + z/{GRID.length[0]})"]) | {
        "warpx.do_initial_div_cleaning": 0
    }
    bump = initial_field(
        "E", [f"{0.01 * UNIT}*exp(-((z - {GRID.lo[0] + 40 * CELL})/{10 * CELL})^2)", "0", "0"]
    )
    swinging = {"particles.E_ext_particle_init_style": "parse_E_ext_particle_function"} | {
        f"particles.E{a}_external_particle_function(x,y,z,t)": f'"{0.004 * UNIT}*cos(t*{0.08 / GRID.dt})"'
        for a in "xyz"
    }
    volts = {"boundary.potential_hi_z": f'"{0.3 * M_E * C**2 / Q_E}*sin(t*{0.03 / GRID.dt})"'}
    sheet = lattice([4], DENSITY) | {"zmin": 0, "zmax": 20 * CELL}
    gyrating = species("e", lattice([1], 1e3), drifting([1e7, 0, 0]), do_classical_radiation_reaction=1)
    fast_gas = ions("H", scattered(4, DENSITY), drifting([0, 0.3, 0]), mass=2 * M_E)
    return {
        "laser": ("lasers", [faces(["pec"]), pulse(0.4)]),
        "laser in a plasma": ("lasers", [pulse() | {"pulse.e_max": 0.1 * UNIT}, warm()]),
        "boosted laser": (
            "lasers",
            [
                window(GRID, 0, 1),
                faces(["pml"]),
                pulse(0.95),
                solvers.boost(1.1),
                {
                    "pulse.profile_t_peak": 1.9 * WAVELENGTH / C,
                    "pulse.profile_duration": 0.6 * WAVELENGTH / C,
                },
            ],
        ),
        "layers": ("open_faces", [faces(["pml"]), bump]),
        "layers in the domain": ("open_faces", [faces(["pml"]), bump, {"warpx.do_pml_in_domain": 1}]),
        "Silver-Mueller": ("open_faces", [faces(["absorbing_silver_mueller"]), bump]),
        "window": ("window", [window(GRID, 0, 1), bump]),
        "slow window": ("window", [window(GRID, 0, -0.3), faces(["pml"]), uniform]),
        "injection": ("injection", [window(GRID, 0, 1), warm(do_continuous_injection=1)]),
        "ionisation": ("processes", [fast_gas, products(), applied_field("B", [0, 0, 1e3]), NO_FIELDS]),
        "absorbing walls": ("walls", [faces(["pec"]), warm()]),
        "thermal walls": ("walls", [faces(["pec"]), warm(), particle_walls(GRID, "thermal", electrons=0.4)]),
        "potentials": (
            "potentials",
            [
                faces(["pec"]),
                solvers.LAB_FRAME,
                volts,
                *(species(n, sheet, thermal(0.1), kind=n) for n in ("electron", "positron")),
            ],
        ),
        "background": (
            "applied_fields",
            [
                faces(["pml"]),
                warm(),
                uniform_field("E", [0.01 * UNIT, 0, 0]),
                uniform_field("B", [0, 0.01 * UNIT / C, 0]),
            ],
        ),
        "applied field": ("applied_fields", [warm(), swinging]),
        "an electrostatic run's initial field": (
            "applied_fields",
            [
                solvers.LAB_FRAME,
                warm(),
                initial_field("E", [f"{0.002 * UNIT}", "0", f"{0.01 * UNIT}*sin(2*pi*z/{GRID.length[0]})"]),
            ],
        ),
        "no solver": (
            "applied_fields",
            [NO_FIELDS, species("e", sheet, AT_REST), applied_field("E", [0.01 * UNIT, 0, 0])],
        ),
        "a current": ("prescribed_motion", [species("e", sheet, drifting([0.1, 0, 0]), do_not_gather=1)]),
        "radiation": ("radiation", [gyrating, applied_field("B", [0, 0, 0.3 * UNIT / C])]),
    }
