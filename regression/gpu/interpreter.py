"""What the tests ask of the PTX interpreter, beyond running a deck."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import PROGRAM, run


def counted(text, *keys, **options):
    """The counts of a run on one rank."""
    with tempfile.NamedTemporaryFile() as counts:
        run(text, "rapidity.backend=cuda", *keys, environment={"PTX_COUNTS": counts.name}, **options)
        return json.load(counts)


def exported_ptx(folder):
    """Writes the PTX of each source file of the program to the folder, and returns the files."""
    subprocess.run(
        [PROGRAM, "--help"], env=os.environ | {"PTX_EXPORT": folder}, capture_output=True, check=True
    )
    return sorted(Path(folder).glob("*.ptx"))
