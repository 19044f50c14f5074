"""The parts of decks that choose a field solver or a frame."""

from decks import (
    C,
    Grid,
    density_for,
    faces,
    lattice,
    listed,
    output,
    scattered,
    species,
    thermal,
    warm_plasma,
    window,
)
from lasers import gaussian, laser

PSATD = {"algo.maxwell_solver": "psatd"}
GLOBAL = PSATD | {"psatd.periodic_single_box_fft": 1}
COLLOCATED = {"warpx.grid_type": "collocated"}
HYBRID = {"warpx.grid_type": "hybrid"}
LAB_FRAME = {"warpx.do_electrostatic": "labframe"}
RELATIVISTIC = {"warpx.do_electrostatic": "relativistic"}
NODAL_GATHER = {"algo.field_gathering": "momentum-conserving"}


def orders(order):
    return {f"psatd.no{axis}": order for axis in "xyz"}


def boxes(side, guards=None):
    """Local transforms."""
    return (
        PSATD
        | {"psatd.periodic_single_box_fft": 0, "amr.max_grid_size": side}
        | {f"psatd.n{a}_guard": guards for a in "xyz" if guards}
    )


def free_space(grid, face="open"):
    return faces([face] * grid.dims) | {"warpx.poisson_solver": "fft"}


def boost(gamma):
    return {"warpx.gamma_boost": gamma, "warpx.boost_direction": "z"}


def snapshots(count, period, name="lab", **keys):
    keys = {
        "diag_type": "BackTransformed",
        "num_snapshots_lab": count,
        "dt_snapshots_lab": period,
        "buffer_size": 1,
    } | keys
    return {"diagnostics.diags_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def rigid(name, plane, motion="vzbar"):
    return {
        "particles.rigid_injected_species": name,
        f"{name}.zinject_plane": plane,
        f"{name}.rigid_advance": motion,
    }


def _boosted_stage(grid):
    """A laser, a streaming plasma and a rigid beam, with snapshots that are under way at every step."""
    top = grid.hi[-1]
    pulse = gaussian(4 * grid.spacing[0], 6 * grid.dt, 6 * grid.dt, 0)
    beam = listed(
        [[grid.lo[0] + 2.3 * grid.spacing[0], 0, top * share] for share in (0.5, 0.6)],
        [[1, 0, 30], [-1, 1, 40]],
        1e6,
    )
    plasma = scattered(1, density_for(0.05 / grid.dt)) | thermal(0.02) | {"do_continuous_injection": 1}
    return (
        window(grid, grid.dims - 1, 1) | boost(1.5),
        {"rapidity.health": "warn"},  # So short a box holds only the pulse's tail.
        laser("pulse", [0, 0, 0.9 * top], [0, 0, 1], [0.6, 0.8, 0], pulse, e_max=1e11),
        species("electrons", plasma),
        species("ions", plasma, kind="proton"),
        species("beam", beam) | rigid("beam", top),
        snapshots(4, 9 * grid.spacing[-1] / C, fields_to_plot="Ex By Ez jz rho"),
    )


def solver_decks(steps):
    """{name: parts}: small decks that between them use every solver's code, for comparing runs."""
    line, plane, cube = Grid((45,)), Grid((16, 24)), Grid((9, 6, 10))
    drifting = species(
        "beam", lattice([1, 1, 1], density_for(0.1 / cube.dt)), thermal(0.1), ux_m=0.3, uz_m=0.6
    )
    galilean = {"psatd.use_default_v_galilean": 1} | faces(["periodic", "damped"])
    cleaning = {"warpx.do_dive_cleaning": 1, "warpx.do_divb_cleaning": 1}
    walls = faces(["pec", "periodic"], ["pmc", "periodic"]) | {"boundary.potential_lo_x": '"1e4*sin(1e14*t)"'}
    potential = output(steps, "Ex Ey Ez jx jz rho phi") | {"diagnostics.diags_names": ""}
    cases = {
        "global": (cube, 1, GLOBAL, *warm_plasma(cube)),
        "boxes": (
            plane,
            3,
            boxes(8) | orders(4) | faces(["pml", "periodic"]) | {"warpx.pml_ncell": 3},
            *warm_plasma(plane),
        ),
        "absorbing": (
            Grid((19, 16)),
            2,
            boxes(10) | orders(4) | faces(["pec", "pml"], ["damped", "pmc"]) | {"psatd.update_with_rho": 1},
            *warm_plasma(Grid((19, 16))),
        ),
        "vay": (
            plane,
            2,
            boxes(8) | orders(4) | COLLOCATED | {"algo.current_deposition": "vay"},
            *warm_plasma(plane),
        ),
        "cleaning": (line, 4, HYBRID | cleaning, *warm_plasma(line)),
        "walls": (plane, 2, LAB_FRAME | walls, potential, *warm_plasma(plane)),
        "free": (cube, 1, RELATIVISTIC | free_space(cube), drifting),
        "self_fields": (
            cube,
            2,
            faces(["pec", "periodic", "pmc"]),
            drifting,
            {"beam.initialize_self_fields": 1},
        ),
        "boosted": (plane, 3, *_boosted_stage(plane), {"particles.use_fdtd_nci_corr": 1}),
        "galilean": (plane, 1, *_boosted_stage(plane), PSATD | HYBRID | orders(4) | galilean),
    }
    return {
        name: (
            grid.setup(steps, order=order, filtered=True),
            output(steps, "Ex Ey Ez Bx By Bz jx jy jz rho divE"),
            *parts,
        )
        for name, (grid, order, *parts) in cases.items()
    }
