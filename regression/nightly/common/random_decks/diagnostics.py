"""Dumps and tables."""

import table_decks
from decks import output
from nightly.common.random_decks.dice import Dice, Keys
from nightly.common.random_decks.fields import Domain

PLOTTED = ["Ex", "By", "jz", "rho", "divE", "divB", "part_per_cell"]


def intervals(dice: Dice, steps: int) -> str:
    first = dice.randrange(steps)
    return dice.pick(str(dice.randint(steps // 4, steps)), f"{first}:{first + 2}", f"{first}::{steps // 2}")


def region(dice: Dice, domain: Domain) -> Keys:
    grid = domain.grid
    low = [dice.randrange(n) for n in grid.cells]
    high = [dice.randint(first + 1, n) for first, n in zip(low, grid.cells, strict=True)]
    return {
        "diag_lo": grid.lo + grid.spacing * low,
        "diag_hi": grid.lo + grid.spacing * high,
        "write_species": 1,
    }


def extra_dump(dice: Dice, domain: Domain, names: list[str], has_regions: bool) -> Keys:
    plotted = PLOTTED + [f"{kind}_{name}" for name in names for kind in ("rho", "T", "part_per_cell")]
    keys: Keys = {
        "diag_type": "Full",
        "intervals": intervals(dice, domain.steps),
        "fields_to_plot": dice.subset(plotted),
    }
    ratios = [dice.choice([r for r in (1, 2, 3, 4, 5) if n % r == 0]) for n in domain.grid.cells]
    raw = {"plot_raw_fields": 1, "plot_raw_fields_guards": dice.pick(0, 1)}
    keys |= (
        dice.maybe(0.4 * has_regions, region(dice, domain))
        | dice.maybe(0.4, {"coarsening_ratio": ratios})
        | dice.maybe(0.2, raw)
    )
    for name in names:
        keys |= dice.pick(
            {},
            {f"{name}.random_fraction": 0.3},
            {f"{name}.uniform_stride": 3},
            {f"{name}.plot_filter_function(t,x,y,z,ux,uy,uz)": '"uz > 0"'},
            {f"{name}.additional_variables": "Ex Bz"},
        )
    flow = {"particle_fields_to_plot": "flow", "particle_fields.flow(x,y,z,ux,uy,uz)": "uz"}
    return keys | dice.maybe(0.3 * bool(names), flow)


def dumps(dice: Dice, domain: Domain, names: list[str], has_regions: bool) -> Keys:
    """The series "diag" has all of the state, and what Gauss's law needs."""
    plotted = ["Ex Ey Ez Bx By Bz jx jy jz rho divE", *(f"rho_{name}" for name in names)]
    keys = output(domain.steps // 2, " ".join(plotted))
    series = {"extra": extra_dump(dice, domain, names, has_regions)} if dice.chance(0.6) else {}
    if names and dice.chance(0.6):
        series["lost"] = {"diag_type": "BoundaryScraping"} | dice.maybe(
            0.7, {"intervals": intervals(dice, domain.steps)}
        )
    for name, its_keys in series.items():
        keys["diagnostics.diags_names"] += f" {name}"
        keys |= {f"{name}.{key}": value for key, value in its_keys.items()}
    return dict(keys | dice.maybe(0.15, {"warpx.synchronize_velocity_for_diagnostics": 0}))


def tables(dice: Dice, domain: Domain, names: list[str]) -> list[Keys]:
    every = table_decks.every_table(domain.grid, of=dice.choice(names or [""]))
    possible = [table for table in every if names or not any(key.endswith(".species") for key in table)]
    common = {"reduced_diags.intervals": dice.pick(1, 3, 7), "reduced_diags.precision": 17}
    return [*dice.sample(possible, dice.randint(0, 5)), common]
