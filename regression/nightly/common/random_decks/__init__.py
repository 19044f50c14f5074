"""Small, valid decks over the supported keys, each drawn from a seed."""

from dataclasses import dataclass

from decks import deck
from nightly.common.random_decks import diagnostics, fields, particles, solvers
from nightly.common.random_decks.dice import Dice, Keys
from processes import collision
from restarts import checkpoints


@dataclass(frozen=True)
class RandomDeck:
    text: str
    checkpoint: int  # the step at which the series "chk" has one
    gauss_margins: list[int] | None  # None where Gauss's law does not hold
    hidden_charge: float  # C/m^3: that of the antennas' pairs, which no dump shows since they cancel
    coarseness: float  # the particles' round-off, over that of a double


def collisions(dice: Dice, species: dict[str, Keys]) -> Keys:
    charged = [name for name, keys in species.items() if keys[f"{name}.species_type"] != "neutron"]
    if not charged or not dice.chance(0.25):
        return {}
    options: list[Keys] = [{}, {"CoulombLog": 10}, {"CoulombLog": 1e4, "correct_energy_momentum": 1}]
    logarithm = dice.pick(*options)
    return dict(collision(dice.choice(charged), dice.choice(charged), name="impacts", **logarithm))


def draw(seed: int) -> RandomDeck:
    dice = Dice(seed)
    domain = fields.draw_domain(dice)
    is_plain = dice.chance(0.4)
    if not is_plain:
        solvers.change_solver(dice, domain)
    has_waves = "warpx.do_electrostatic" not in domain.keys
    is_boosted = not is_plain and has_waves and dice.chance(0.3)
    lasers = [
        fields.laser(dice, domain, f"laser{n}", is_boosted)
        for n in range(has_waves * dice.pick(0, 0, 0, 1, 1, 2))
    ]
    names = [f"species{n}" for n in range(dice.pick(0, 1, 1, 2, 2, 3, 4))]
    checkpoint = Dice(f"checkpoint {seed}").randrange(1, domain.steps)
    initial_fields = fields.initial_fields(dice, domain)
    species = {name: particles.draw_species(dice, domain, name) for name in names}
    is_single = Dice(f"precision {seed}").chance(0.3)
    text = deck(
        domain.keys,
        initial_fields,
        *lasers,
        *species.values(),
        collisions(Dice(f"collisions {seed}"), species),
        {"rapidity.precision": "single"} if is_single else {},
        diagnostics.dumps(dice, domain, names, has_regions=not is_boosted),
        *diagnostics.tables(dice, domain, names),
        solvers.boosted_frame(dice, domain, names) if is_boosted else {},
        checkpoints(f"{checkpoint}:{checkpoint}", dump_last_timestep=0),
        {"warpx.random_seed": seed, "rapidity.health": "warn"},  # few of these decks resolve their physics
    )
    return RandomDeck(
        f"# The random deck of seed {seed}.\n{text}",
        checkpoint,
        domain.gauss_margins(has_laser=bool(lasers)) if is_plain else None,
        len(lasers) * fields.antenna_charge(domain),
        2.0**29 if is_single else 1.0,
    )
