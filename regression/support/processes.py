"""Parts of decks with ionisation, collisions and radiation reaction, and their theory."""

import math

import numpy as np

from decks import (
    AT_REST,
    EPSILON0,
    M_E,
    Q_E,
    C,
    Grid,
    density_for,
    faces,
    initial_field,
    output,
    scattered,
    species,
    thermal,
    window,
)

NO_FIELDS = {"algo.maxwell_solver": "none"}
HARTREE, ATOMIC_FIELD, ATOMIC_TIME = 27.211386, 5.1422068e11, 2.4188843e-17  # eV, V/m and s
ENERGIES = {"H": [13.598435], "N": [14.53413, 29.60125, 47.4453, 77.4735, 97.8901, 552.0674, 667.0461]}  # eV


def adk_rate(element, level, field):
    """In 1/s, for a static field in V/m. The atomic unit of energy is twice hydrogen's binding energy."""
    energies = np.array(ENERGIES[element]) / (2 * ENERGIES["H"][0])
    n, orbital = (level + 1) / math.sqrt(2 * energies[level]), 1 / math.sqrt(2 * energies[0]) - 1
    ratio = 2 * (2 * energies[level]) ** 1.5 * ATOMIC_FIELD / field
    amplitude = 4**n / (n * math.gamma(n + orbital + 1) * math.gamma(n - orbital))
    return amplitude * energies[level] * ratio ** (2 * n - 1) * math.exp(-ratio / 3) / ATOMIC_TIME


def ions(element, *parts, name="ions", product="electrons", **keys):
    own = {"do_field_ionization": 1, "physical_element": element, "ionization_product_species": product}
    return species(name, *parts, own, kind="nitrogen", **keys)


def products(name="electrons", **keys):
    return species(name, injection_style="none", **keys)


def collision(*names, name=None, **keys):
    name = name or "_".join(names)
    keys = {"species": " ".join(names)} | keys
    return {"collisions.collision_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def collision_frequency(density, temperature, coulomb_log, mass=M_E):
    """n q^4 ln Lambda / (8 pi^(3/2) epsilon0^2 m^(1/2) T^(3/2)), for T in J and unit charges."""
    return density * Q_E**4 * coulomb_log / (8 * np.pi**1.5 * EPSILON0**2 * mass**0.5 * temperature**1.5)


def eventful_decks(steps):
    """Each has all three processes, and between them every option."""

    def parts(grid, order, pusher, **source):
        density, unit = density_for(0.2 / grid.dt), M_E * C / (Q_E * grid.dt)
        uneven = f"{density}*(1 + 0.5*sin(z/{grid.spacing[-1]}))"
        wave = f"{0.4 * unit}*sin(2*pi*(z - ({grid.lo[-1]}))/{grid.length[-1]})"
        birth = {"addRealAttributes": "born", "attribute.born(x,y,z,ux,uy,uz,t)": "t + z/clight"}
        return (
            grid.setup(steps, order=order) | {"algo.particle_pusher": pusher},
            initial_field("E", [wave, "0", "0"]),
            species(
                "electrons",
                scattered(3, uneven),
                thermal(0.01),
                birth,
                source,
                do_classical_radiation_reaction=1,
            ),
            ions("N", scattered(2, density / 10), thermal(1e-4), source, ionization_initial_level=1),
            species("positrons", scattered(2, density), thermal(0.02), source, kind="positron"),
            output(steps // 2),
        )

    slab = Grid((9, 21))
    return {
        "periodic": (
            *parts(Grid((9, 8, 10)), 2, "boris"),
            collision("electrons", "ions", cumulative_scattering_angle_model="nanbu"),
            collision("electrons", CoulombLog=1e3, correct_energy_momentum=1, ndt_subcycle=2),
        ),
        "window": (
            *parts(slab, 4, "vay", do_continuous_injection=1),
            window(slab, 1, 1) | {"rapidity.health": "warn"},  # the wave goes on ahead of it
            collision("positrons", "electrons", use_global_debye_length=1, ndt_supercycle=2),
            collision("ions", "ions", CoulombLog=5),
            {
                "collisions.correct_energy_momentum": 1,
                "collisions.energy_correction_sort_by_weight": 1,
                "collisions.beta_weight_exponent": 2,
            },
        ),
        "walls": (
            *parts(Grid((43,)), 3, "higuera"),
            faces(["pec"]),
            collision("ions", "positrons") | {"collisions.split_momentum_push": 0},
            ions("H", scattered(1, 1e20), AT_REST, name="atoms", do_not_push=1, do_adk_correction=1),
        ),
    }
