"""A species: how it is placed, how it moves, and what the walls do to it."""

from decks import AT_REST, CELL, density_for, drifting, flowing, lattice, listed, scattered, species, thermal
from nightly.common.random_decks.dice import Dice, Keys
from nightly.common.random_decks.fields import SIDES, Domain


def momenta(dice: Dice, domain: Domain) -> Keys:
    size, kind = dice.pick(0.01, 0.3, 0.3, 2, 20), "momentum_distribution_type"
    drift = dict(zip(("ux_mean", "uy_mean", "uz_mean"), dice.vector(size), strict=True))
    box = {
        f"u{axis}_{end}": sign * size * dice.random()
        for axis in "xyz"
        for end, sign in (("min", -1), ("max", 1))
    }
    options = [
        AT_REST,
        drifting(dice.vector(size)),
        thermal(size) | {"uz_m": dice.pick(0, size)},
        flowing([domain.wave(dice, size) for _ in "xyz"]),
        {kind: "uniform"} | box,
        {kind: "maxwellian"} | drift | {f"u{axis}_std": size * dice.random() for axis in "xyz"},
        {kind: "maxwell_juttner", "theta": size} | dice.maybe(0.5, drift),
    ]
    return dict(dice.choice(options))


def plasma(dice: Dice, domain: Domain) -> Keys:
    grid = domain.grid
    peak = density_for(dice.pick(0.02, 0.2) / grid.dt)
    density = dice.pick(peak, peak, f"max(0, {domain.wave(dice, peak)})")
    most = {1: 20, 2: 4, 3: 2}[grid.dims]
    regular = lattice([dice.randint(1, most) for _ in grid.axes], density)
    keys = dice.pick(regular, scattered(dice.randint(1, 3 * most), density)) | momenta(dice, domain)
    for axis, place in zip("xyz", domain.point(dice), strict=True):
        keys |= dice.maybe(0.2 * (axis in grid.axes), {f"{axis}{dice.pick('min', 'max')}": place})
    return dict(keys | dice.maybe(0.1, {"density_min": peak / 4, "density_max": peak / 2}))


def beam(dice: Dice, domain: Domain) -> Keys:
    grid, count = domain.grid, dice.pick(1, 40, 2000)
    real = density_for(0.05 / grid.dt) * CELL**3
    keys = {"injection_style": "gaussian_beam", "npart": count, "npart_real": real}
    for axis, place in zip("xyz", domain.point(dice), strict=True):
        keys |= {f"{axis}_m": place, f"{axis}_rms": CELL * dice.pick(0.3, 1, 6)}
        keys |= dice.maybe(0.2, {f"{axis}_cut": 1.5})
    return keys | momenta(dice, domain) | dice.maybe(0.2 * (count > 1), {"do_symmetrize": 1})


def individuals(dice: Dice, domain: Domain) -> Keys:
    count, weight = dice.pick(1, 3, 30), density_for(0.05 / domain.grid.dt) * domain.grid.cell_volume
    u = [[dice.pick(0, 1e-17, -1e-17, 3, -3, dice.gauss(0, 1)) for _ in "xyz"] for _ in range(count)]
    return dict(listed([domain.point(dice) for _ in range(count)], u, weight))


def walls(dice: Dice, domain: Domain) -> Keys:
    keys: Keys = {}
    for axis, name in enumerate(domain.grid.axes):
        for side in SIDES:
            if domain.keys[f"boundary.particle_{side}"][axis] == "absorbing":
                keys |= dice.maybe(0.5, {f"save_particles_at_{name}{side}": 1})
                keys |= dice.maybe(0.15, {f"reflection_model_{name}{side}(E)": '"exp(-v/clight)"'})
    return keys


def draw_species(dice: Dice, domain: Domain, name: str) -> Keys:
    keys = dice.pick(plasma, plasma, plasma, beam, individuals)(dice, domain)
    if "profile" in keys:
        keys |= dice.maybe(0.8, {"do_continuous_injection": 1})
        if dice.chance(0.15):
            keys |= {"injection_sources": "more"} | {
                f"more.{k}": v for k, v in individuals(dice, domain).items()
            }
    keys |= dice.maybe(0.2, {"quiet_start": 1})
    for switch in ("do_not_push", "do_not_gather", "do_not_deposit"):
        keys |= dice.maybe(0.08, {switch: 1})
    keys |= dice.maybe(
        0.25, {"addRealAttributes": "birth", "attribute.birth(x,y,z,ux,uy,uz,t)": '"z + ux + t"'}
    )
    keys |= dice.maybe(0.1, {"addIntegerAttributes": "tag", "attribute.tag(x,y,z,ux,uy,uz,t)": '"1e6*z"'})
    kind = dice.pick("electron", "electron", "electron", "positron", "proton", "alpha", "neutron")
    wall_gas = {f"boundary.{name}.u_th": dice.pick(0, 0.05, 1)}
    return dict(species(name, keys, walls(dice, domain), kind=kind) | wall_gas)
