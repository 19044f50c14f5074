"""The parts that the tests build their decks from. A part is a dict of keys and their values."""

from dataclasses import dataclass

import numpy as np

from harness import seeded

C = 299792458.0
EPSILON0 = 8.8541878188e-12
Q_E = 1.602176634e-19
M_E = 9.1093837139e-31
EPS = np.finfo(float).eps

CELL = 2.0**-20  # m; a power of two, so that every face of a cell is an exact double
PATCH = 8  # cells; so small that tests cross the edges of patches and ranks

DIMS = (1, 2, 3)
ORDERS = (1, 2, 3, 4)
UNEVEN_CELLS = {1: (43,), 2: (19, 26), 3: (17, 10, 12)}  # several patches per axis, the last one short


def _text(value):
    if isinstance(value, str):
        return value
    return " ".join(map(_text, value)) if np.ndim(value) else repr(np.asarray(value).item())


def deck(*parts):
    """The text of a deck. Later parts override earlier ones, except that their lists of names add up."""
    keys = {}
    for part in parts:
        for key, value in part.items():
            keys[key] = (
                f"{keys[key]} {value}" if key.endswith(("_names", ".names")) and key in keys else value
            )
    return "".join(f"{key} = {_text(value)}\n" for key, value in keys.items())


@dataclass
class Grid:
    """Cells of unequal sides around a shifted origin, so that mixed-up axes show. Arrays run over `axes`."""

    cells: tuple
    walls: bool = False

    def __post_init__(self):
        self.dims = len(self.cells)
        self.axes = ("z", "xz", "xyz")[self.dims - 1]
        self.spacing = CELL * np.array([1.0, 1.25, 1.5])[: self.dims]
        self.length = self.spacing * self.cells
        self.lo = self.spacing * np.array([-5, 3, -2])[: self.dims]
        self.hi = self.lo + self.length
        self.cell_volume = self.spacing.prod()
        self.yee_limit = 1 / (C * np.linalg.norm(1 / self.spacing))

    def setup(self, steps, dt=None, order=1, filtered=False):
        boundary = ["pec" if self.walls else "periodic"] * self.dims
        return {
            "max_step": steps,
            "warpx.const_dt": dt or self.dt,
            "geometry.dims": self.dims,
            "geometry.prob_lo": self.lo,
            "geometry.prob_hi": self.hi,
            "amr.n_cell": self.cells,
            "amr.max_level": 0,
            "boundary.field_lo": boundary,
            "boundary.field_hi": boundary,
            "algo.particle_shape": order,
            "warpx.use_filter": int(filtered),
            "rapidity.patch_size": PATCH,
        } | seeded("warpx.random_seed")

    @property
    def dt(self):
        """The time step of a test that names none."""
        return 0.95 * self.yee_limit

    def centres(self):
        """The coordinates of cell centres, per axis, shaped like a field of a dump."""
        lines = [
            lo + d * (np.arange(n) + 0.5) for lo, d, n in zip(self.lo, self.spacing, self.cells, strict=True)
        ]
        return np.array(np.meshgrid(*lines[::-1], indexing="ij")[::-1])

    def vector(self, along_axes):
        """(x, y, z) components from values along the grid's axes, with 0 for the others."""
        values = dict(zip(self.axes, along_axes, strict=True))
        return np.array([values.get(axis, np.zeros_like(along_axes[0])) for axis in "xyz"])

    def positions(self, particles):
        return np.transpose([particles[f"position/{axis}"] for axis in self.axes])

    def velocities(self, particles):
        """m/s along the grid's axes."""
        u = momenta(particles)
        return C * u[:, ["xyz".index(axis) for axis in self.axes]] / gamma(u)[:, None]

    def nearest_image(self, displacement):
        return displacement - self.length * np.round(displacement / self.length)

    def phase(self, k):
        """The expression k . (r - lo)."""
        return " + ".join(f"({k[i]})*({axis} - ({self.lo[i]}))" for i, axis in enumerate(self.axes))


def faces(low, high=None):
    """The field boundaries, from a word per axis for the low faces and, if they differ, for the high ones."""
    return {"boundary.field_lo": low, "boundary.field_hi": high or low}


def momenta(particles):
    """u = gamma v / c, one row per particle."""
    return np.transpose([particles[f"momentum/{axis}"] / (particles["mass"] * C) for axis in "xyz"])


def gamma(u):
    return np.sqrt(1 + np.sum(np.square(u), axis=-1))


def vector_field(dump, name):
    return np.array([dump.fields[f"{name}/{axis}"] for axis in "xyz"])


def density_for(plasma_frequency):
    return plasma_frequency**2 * EPSILON0 * M_E / Q_E**2


def species(name, *parts, kind="electron", **keys):
    """A species from parts and further keys, all without the prefix."""
    keys = {"species_type": kind} | {key: value for part in parts for key, value in part.items()} | keys
    return {"particles.species_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def _profile(density):
    if isinstance(density, str):
        return {"profile": "parse_density_function", "density_function(x,y,z)": f'"{density}"'}
    return {"profile": "constant", "density": density}


def lattice(per_cell, density):
    return {"injection_style": "NUniformPerCell", "num_particles_per_cell_each_dim": per_cell} | _profile(
        density
    )


def scattered(per_cell, density):
    return {"injection_style": "NRandomPerCell", "num_particles_per_cell": per_cell} | _profile(density)


def listed(positions, u, weight=1.0):
    """Particles from rows of (x, y, z) and of u; a single row serves all."""
    positions, u = np.broadcast_arrays(np.atleast_2d(positions), np.atleast_2d(u))
    keys = {"injection_style": "MultipleParticles", "multiple_particles_weight": np.full(len(u), weight)}
    for i, axis in enumerate("xyz"):
        keys |= {f"multiple_particles_pos_{axis}": positions[:, i], f"multiple_particles_u{axis}": u[:, i]}
    return keys


AT_REST = {"momentum_distribution_type": "at_rest"}


def drifting(u):
    return {"momentum_distribution_type": "constant"} | {f"u{a}": u[i] for i, a in enumerate("xyz")}


def thermal(spread):
    return {"momentum_distribution_type": "gaussian"} | {f"u{axis}_th": spread for axis in "xyz"}


def flowing(functions):
    """Momenta from three expressions of the position."""
    keys = {f"momentum_function_u{axis}(x,y,z)": f'"{functions[i]}"' for i, axis in enumerate("xyz")}
    return {"momentum_distribution_type": "parse_momentum_function"} | keys


def warm_plasma(grid, spread=0.3, per_cell=3):
    """Random electrons and positrons that go through a plasma period in some twenty steps."""
    loading = scattered(per_cell, density_for(0.2 / grid.dt)) | thermal(spread)
    return species("electrons", loading), species("positrons", loading, kind="positron")


def initial_field(name, functions):
    """E or B on the grid, from three expressions."""
    keys = {
        f"warpx.{name}{a}_external_grid_function(x,y,z)": f'"{functions[i]}"' for i, a in enumerate("xyz")
    }
    return {f"warpx.{name}_ext_grid_init_style": f"parse_{name}_ext_grid_function"} | keys


def uniform_field(name, value):
    return {f"warpx.{name}_ext_grid_init_style": "constant", f"warpx.{name}_external_grid": value}


def applied_field(name, value):
    """A constant E or B that acts on particles only."""
    return {
        f"particles.{name}_ext_particle_init_style": "constant",
        f"particles.{name}_external_particle": value,
    }


def window(grid, axis, speed):
    """A window along a grid axis, between conducting walls; the other axes are periodic."""
    faces = ["pec" if a == axis else "periodic" for a in range(grid.dims)]
    return {
        "boundary.field_lo": faces,
        "boundary.field_hi": faces,
        "warpx.do_moving_window": 1,
        "warpx.moving_window_dir": grid.axes[axis],
        "warpx.moving_window_v": speed,
    }


def particle_walls(grid, kind, **spreads):
    """The same kind on every face; a thermal one takes the spread of each species."""
    faces = {f"boundary.particle_{side}": [kind] * grid.dims for side in ("lo", "hi")}
    return faces | {f"boundary.{name}.u_th": spread for name, spread in spreads.items()}


def scraping(grid, name, interval):
    """The output "lost", of the particles of a species that any face absorbs."""
    keys = {
        "diagnostics.diags_names": "lost",
        "lost.diag_type": "BoundaryScraping",
        "lost.intervals": interval,
    }
    return keys | {f"{name}.save_particles_at_{a}{side}": 1 for a in grid.axes for side in ("lo", "hi")}


def output(interval, fields="Ex Ey Ez Bx By Bz jx jy jz rho", name="diag"):
    return {
        "diagnostics.diags_names": name,
        f"{name}.diag_type": "Full",
        f"{name}.format": "openpmd",
        f"{name}.openpmd_backend": "h5",
        f"{name}.intervals": interval,
        f"{name}.fields_to_plot": fields,
    }


FIELD_ENERGY = {"warpx.reduced_diags_names": "field", "field.type": "FieldEnergy"}
PARTICLE_ENERGY = {"warpx.reduced_diags_names": "kinetic", "kinetic.type": "ParticleEnergy"}


# A dump's keys for raw fields, selected electrons and positrons, and a filtered moment.
DUMP_FILTERS = {
    "plot_raw_fields": 1,
    "electrons.plot_filter_function(t,x,y,z,ux,uy,uz)": "ux>0.1*sin(1e6*z+1e15*t)",
    "electrons.uniform_stride": 2,
    "electrons.additional_variables": "Ex Ez By",
    "positrons.random_fraction": 0.4,
    "particle_fields_to_plot": "flow",
    "particle_fields.flow(x,y,z,ux,uy,uz)": "uz+1e5*(x+y+z)",
    "particle_fields.flow.filter(x,y,z,ux,uy,uz)": "uy>0",
}
