"""Changes that give a deck another field solver, grid or frame."""

import solvers
from decks import C
from nightly.common.random_decks.dice import Dice, Keys
from nightly.common.random_decks.fields import SIDES, Domain


def replace_faces(domain: Domain, replacements: dict[str, str]) -> None:
    for side in SIDES:
        key = f"boundary.field_{side}"
        domain.keys[key] = [replacements.get(face, face) for face in domain.keys[key]]


def other_grid(dice: Dice, domain: Domain) -> Keys:
    domain.keys.pop("interpolation.galerkin_scheme", None)
    replace_faces(domain, {"absorbing_silver_mueller": "pml"})
    orders = {f"warpx.{of}_centering_no{a}": dice.pick(2, 4, 8) for of in ("field", "current") for a in "xyz"}
    keys = dice.pick(solvers.COLLOCATED, solvers.HYBRID | dice.maybe(0.5, orders))
    return dict(keys | solvers.NODAL_GATHER | {"algo.current_deposition": "direct"})


def cleaning(dice: Dice) -> Keys:
    return {f"warpx.do_div{name}_cleaning": 1 for name in dice.subset(["e", "b"])}


def finite_differences(dice: Dice, domain: Domain) -> Keys:
    keys = other_grid(dice, domain) if dice.chance(0.5) else {}
    if dice.chance(0.4):
        replace_faces(domain, {"pml": "pec", "none": "pmc", "absorbing_silver_mueller": "pec"})
        keys |= cleaning(dice) | {"warpx.cfl": 0.4}
    return keys | {"particles.use_fdtd_nci_corr": dice.pick(0, 0, 1)}


def spectral(dice: Dice, domain: Domain) -> Keys:
    replace_faces(domain, {"absorbing_silver_mueller": "damped", "none": dice.pick("none", "damped")})
    is_periodic = all(domain.is_periodic(axis) for axis in range(domain.grid.dims))
    keys = solvers.boxes(dice.pick(8, 12, 16, 128)) | solvers.orders(dice.pick(2, 4, 8))
    keys |= dice.maybe(0.6 * is_periodic, solvers.GLOBAL | solvers.orders(dice.pick("inf", 16)))
    direct = {"algo.current_deposition": "direct", "psatd.current_correction": dice.pick(0, 1, 1)}
    galilean = {"psatd.v_galilean": dice.vector(0.5), "psatd.update_with_rho": dice.pick(0, 1)}
    keys |= dice.pick(
        {},
        {"algo.current_deposition": "vay"},
        direct | dice.maybe(0.5, cleaning(dice)),
        direct | dice.maybe(1.0 * ("warpx.do_moving_window" not in domain.keys), galilean),
    )
    return dict(keys | (other_grid(dice, domain) if dice.chance(0.4) else {}))


def electrostatic(dice: Dice, domain: Domain) -> Keys:
    replace_faces(domain, {"pml": "pec", "none": "pmc", "absorbing_silver_mueller": "pec"})
    if min(domain.grid.cells) < 2:
        replace_faces(domain, {"pec": "pmc"})
    keys = dice.pick(solvers.LAB_FRAME, solvers.LAB_FRAME, solvers.RELATIVISTIC)
    keys = keys | {"warpx.const_dt": dice.pick(1, 1, 3) * domain.grid.dt}
    if not any(domain.is_periodic(axis) for axis in range(domain.grid.dims)) and dice.chance(0.5):
        return dict(keys | solvers.free_space(domain.grid))
    volts = 0.1 * domain.unit_field() * domain.grid.spacing[0]
    return dict(keys | dice.maybe(0.5, {"boundary.potential_lo_z": f'"{volts}*cos(t/{9 * domain.grid.dt})"'}))


def change_solver(dice: Dice, domain: Domain) -> None:
    domain.keys |= dice.pick(finite_differences, spectral, spectral, electrostatic)(dice, domain)


def boosted_frame(dice: Dice, domain: Domain, names: list[str]) -> Keys:
    """For a deck whose lasers point up along z."""
    keys = solvers.boost(dice.uniform(1.01, 2))
    for name in names:
        plane = domain.point(dice)[2]
        rigid = solvers.rigid(name, plane, dice.pick("vzbar", "vz", "v")) | {
            f"{name}.do_backward_propagation": dice.pick(0, 1)
        }
        keys |= dice.maybe(0.3, rigid)
    if not domain.is_periodic(domain.grid.dims - 1):
        keys |= {"warpx.do_moving_window": 1, "warpx.moving_window_dir": "z", "warpx.moving_window_v": 1}
        keys |= {"warpx.start_moving_window_step": 0, "warpx.end_moving_window_step": -1}
        keys |= solvers.snapshots(
            3, dice.uniform(1, 9) * domain.grid.spacing[-1] / C, fields_to_plot="Ex By jz rho"
        )
        keys |= (
            {"psatd.use_default_v_galilean": 1}
            if domain.keys.get("psatd.update_with_rho") is not None
            else {}
        )
    else:
        keys["warpx.do_moving_window"] = 0
    return dict(keys)
