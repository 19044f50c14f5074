"""Writes a binary's waveform in the LVC format, which LALSuite reads, and in the SXS catalogue's layout."""

import argparse
import re
import sys
from pathlib import Path

import numpy as np

from . import lvc, sxs_layout
from .run import Binary, InputError, Strain
from .state import state_at

LEAST_ROWS = 8
BURST = 70.0  # total masses


def _default_start(binary: Binary, strain: Strain) -> float:
    """Returns a time after the junk radiation, but no later than a third of the way to the peak."""
    return max(0.0, min(BURST * float(binary.initial("adm_mass").sum()), strain.peak_time() / 3))


def export(binary: Binary, folder: Path, name: str, start: float | None) -> list[Path]:
    strain = binary.strain()
    start = _default_start(binary, strain) if start is None else start
    kept = strain.time >= start
    if kept.sum() < LEAST_ROWS:
        raise InputError(
            f"The strain ends at a retarded time of {strain.time[-1]:.4g} M, "
            f"too soon after the start at {start:.4g} M."
        )
    state = state_at(binary, float(strain.time[kept][0]))
    folder.mkdir(parents=True, exist_ok=True)
    paths = sxs_layout.write(folder, name, binary, strain.in_units_of(state.mass), state)
    if np.linalg.norm(state.angular_velocity) * state.mass < 1e-6:
        print("Note: the holes do not orbit, and the LVC format needs an orbital plane.")
        return paths
    trusted = Strain(strain.time[kept], {mode: wave[kept] for mode, wave in strain.modes.items()})
    lvc.write(folder / f"{name}.h5", name, binary, trusted.in_units_of(state.mass), state)
    return [folder / f"{name}.h5", *paths]


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser("tools/waveform", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="a run's folder, or its diags/")
    add("-o", "--output", type=Path, default=Path("waveform"), metavar="FOLDER", help="default: %(default)s")
    add("--name", default="lvc", help="of the simulation, and of the LVC file (default: %(default)s)")
    add(
        "--start",
        type=float,
        metavar="T",
        help=f"the retarded time from which the waves count (default: {BURST:g} total masses, or "
        "a third of the way to the peak)",
    )
    arguments = parser.parse_args(words)
    if not re.fullmatch(r"[\w.:+-]+", arguments.name) or f"{arguments.name}.h5" in (
        sxs_layout.STRAIN,
        sxs_layout.HORIZONS,
    ):
        parser.error("--name takes letters, digits and _.:+-, and must not be that of an SXS file")
    if arguments.start is not None and not 0 <= arguments.start < np.inf:
        parser.error("--start must be at least 0")
    try:
        for path in export(Binary.find(arguments.folder), arguments.output, arguments.name, arguments.start):
            print(f"Wrote {path}")
    except (InputError, OSError) as error:
        print(f"tools/waveform: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
