"""Decks with every kind of table, and readers of their files."""

import re

import h5py
import numpy as np

from decks import AT_REST, M_E, Q_E, C, density_for, initial_field, scattered, species, thermal

OF_FIELDS = "(x,y,z,Ex,Ey,Ez,Bx,By,Bz,jx,jy,jz)"
OF_PARTICLE = "(t,x,y,z,ux,uy,uz)"
OF_WEIGHTED = "(t,x,y,z,ux,uy,uz,w)"

# Each is valid Python too.
FIELD_FUNCTION = "(Ex*jx + 2*Ey*jy + 3*Ez*jz + 1e21*(Bx + 2*By - Bz)) * (1 + 1e4*(x + 2*y + 3*z))"
BINNED = "ux + 1e4*z + 1e12*t"
BINS = (13, -0.4, 0.9)
NORMALISATIONS = ("default", "unity_particle_weight", "max_to_unity", "area_to_unity")
PLAIN_TYPES = [
    "FieldEnergy",
    "FieldMomentum",
    "FieldMaximum",
    "FieldPoyntingFlux",
    "RhoMaximum",
    "ParticleNumber",
    "ParticleEnergy",
    "ParticleMomentum",
    "Timestep",
]


def table(name, kind, *parts, **keys):
    keys = {"type": kind} | {key: value for part in parts for key, value in part.items()} | keys
    return {"warpx.reduced_diags_names": name} | {f"{name}.{key}": value for key, value in keys.items()}


def place(grid, fractions, ending=""):
    """A probe's keys, from fractions of the domain along each axis."""
    position = grid.lo + grid.length * np.resize(fractions, grid.dims)
    return {f"{axis}{ending}_probe": x for axis, x in zip(grid.axes, position, strict=True)}


def line(name, grid, start, end, resolution=23, **keys):
    ends = place(grid, start), place(grid, end, "1")
    return table(name, "FieldProbe", *ends, probe_geometry="Line", resolution=resolution, **keys)


def histogram(name, of, **keys):
    functions = {f"histogram_function{OF_PARTICLE}": f'"{BINNED}"', f"filter_function{OF_PARTICLE}": "uz<0.2"}
    bins = dict(zip(("bin_number", "bin_min", "bin_max"), BINS, strict=True))
    return table(name, "ParticleHistogram", functions, bins, species=of, **keys)


def phase_space(name, of, grid, *parts):
    functions = {f"histogram_function_abs{OF_WEIGHTED}": "z", f"histogram_function_ord{OF_WEIGHTED}": "uz"}
    abscissa = {"bin_number_abs": 7, "bin_min_abs": grid.lo[-1], "bin_max_abs": grid.hi[-1]}
    ordinate = {"bin_number_ord": 5, "bin_min_ord": -0.3, "bin_max_ord": 0.5}
    return table(name, "ParticleHistogram2D", functions, abscissa, ordinate, *parts, species=of)


def every_table(grid, of="electrons"):
    function = {f"reduced_function{OF_FIELDS}": f'"{FIELD_FUNCTION}"'}
    flow = {f"value_function{OF_WEIGHTED}": "w*ux", f"filter_function{OF_WEIGHTED}": "uy>0"}
    return [
        *(table(kind, kind) for kind in PLAIN_TYPES),
        *(table(kind, kind, species=of) for kind in ("ParticleExtrema", "BeamRelevant")),
        *(table(r, "FieldReduction", function, reduction_type=r) for r in ("Maximum", "Minimum", "Integral")),
        *(histogram(name, of, normalization=name) for name in NORMALISATIONS),
        phase_space("weights", of, grid),
        phase_space("flow", of, grid, flow),
        line("line", grid, [0.0, 0.1, 0.2], [0.99, 0.8, 0.97], interp_order=4),
        line("fluence", grid, [0.9, 0.0, 0.5], [0.1, 0.95, 0.5], integrate=1),
    ]


def absorbing_layers(grid, cells):
    faces = {f"boundary.field_{side}": ["pml"] * grid.dims for side in ("lo", "hi")}
    return faces | {"warpx.pml_ncell": cells, "warpx.pml_delta": cells}


def wave_amplitudes(grid):
    """Of Ex .. Bz; each changes an electron's u by some 0.03 in a step."""
    return M_E / (Q_E * grid.dt) * np.array([0.02 * C, 0.03 * C, 0.04 * C, 0.035, 0.025, 0.015])


def waves(grid):
    """Component c is its amplitude times sin(k . (r - lo) + c), with one wavelength along each axis."""
    phase = grid.phase(2 * np.pi / grid.length)
    functions = [f"{a}*sin({phase} + {c})" for c, a in enumerate(wave_amplitudes(grid))]
    fields = initial_field("E", functions[:3]) | initial_field("B", functions[3:])
    return fields | {"warpx.do_initial_div_cleaning": 0}


def mixed_plasma(grid):
    """Electrons of unequal weights, protons, a neutral species and one without particles."""
    density = density_for(0.2 / grid.dt)
    profile = f"{density}*(1 + 0.5*sin({grid.phase(2 * np.pi / grid.length)}))"
    return [
        species("electrons", scattered(3, profile), thermal(0.3)),
        species("protons", scattered(1, density), thermal(0.01), kind="proton"),
        species("neutrons", scattered(1, density / 2), thermal(0.02), kind="neutron"),
        species("absent", scattered(1, density), AT_REST, zmin=1.0),
    ]


def read_table(run, name):
    """{heading without its number: column}"""
    header, *rows = (run.folder / f"diags/reducedfiles/{name}.txt").read_text().splitlines()
    headings = re.split(r"(?:^#?| )\[\d+\]", header)[1:]
    values = np.array([row.split() for row in rows], float).reshape(len(rows), len(headings))
    return dict(zip(headings, values.T, strict=True))


def read_probe(run, name, step):
    """One row per point: x, y, z, Ex .. Bz and S."""
    rows = np.transpose(list(read_table(run, name).values()))
    return rows[rows[:, 0] == step, 2:]


def read_histogram(run, name, step):
    """The bins, and the record's attributes."""
    with h5py.File(run.folder / f"diags/reducedfiles/{name}/openpmd_{step:06d}.h5") as file:
        record = file[f"data/{step}/{file.attrs['meshesPath'].decode()}data"]
        return record[()], dict(record.attrs)


def table_names(run):
    return sorted(path.stem for path in (run.folder / "diags/reducedfiles").glob("*.txt"))
