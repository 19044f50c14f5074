"""Writes src/plasma/ionisation/energies.inc from the elements.db of the package mendeleev."""

import sqlite3
import sys
import textwrap
from pathlib import Path

TARGET = Path(__file__).resolve().parents[1] / "src/plasma/ionisation/energies.inc"
NOTICE = """/* Ionisation energies in eV, from the neutral atom on, for the elements 1 to 100.
 *
 * Source: A. Kramida, Yu. Ralchenko, J. Reader and the NIST ASD Team, Atomic Spectra Database, National
 * Institute of Standards and Technology, doi:10.18434/T4W30F; as in mendeleev 1.4.0 (MIT licence).
 * Written by tools/convert_ionisation_energies.py. */
"""
QUERY = "SELECT ionization_energy FROM ionizationenergies WHERE atomic_number = ? ORDER BY ion_charge"


def main(database: str) -> None:
    connection = sqlite3.connect(database)
    lines = []
    for number in range(1, 101):
        energies = [f"{energy:.10g}," for (energy,) in connection.execute(QUERY, (number,))]
        if len(energies) != number:
            sys.exit(f"Element {number} has {len(energies)} energies.")
        lines += textwrap.wrap(f"/* {number} */ {' '.join(energies)}", 110, subsequent_indent="    ")
    TARGET.write_text(NOTICE + "\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
