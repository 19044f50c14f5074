"""tools/structure.py finds each kind of fault that is planted in a small tree, and nothing else."""

import subprocess
import sys

import pytest

from harness import ROOT

SOUND = {
    "include/rapidity.h": "int rp_simulation_step(void);",
    "include/rapidity/base.h": "#define RP_LIMIT 3\ntypedef struct rp_run rp_run;\nenum { RP_OK };",
    "include/rapidity/grid.h": '#include "rapidity/base.h"\ntypedef struct { int cells; } rp_grid;',
    "include/rapidity/pic.h": '#include "rapidity/grid.h"\nRP_HD int rp_bin(int cells) { return cells; }',
    "include/rapidity/physics/transport/tracks.h": "typedef struct rp_run rp_run;",
    "src/base/error.c": "int rp_fail(void) { return 1; }\nstatic int count(void) { return 1; }",
    "src/cpu/cpu.h": '#include "rapidity/pic.h"\nstruct rp_pic { int cells; };',
    "cuda/pic.cuh": '#include "rapidity/pic.h"\nstruct rp_pic { int cells; };',
    "src/plasma/lasers/antenna.h": "int rp_drive(void);",
    "src/plasma/lasers/lasers.h": "int rp_laser_count(void);",
    "src/plasma/lasers/files/lasy.c": '#include "../antenna.h"\nenum { KEY };\nstatic int count;',
    "src/plasma/step.c": '#include "lasers/lasers.h"\nenum { KEY };\nstruct rp_run { int step; };',
    "src/simulation/run.h": '#include "rapidity.h"',
    "src/driver/main.c": '#include "rapidity.h"\n#include <stdio.h>\nint main(void) { return 0; }',
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{text}\n")
    command = [sys.executable, "-B", ROOT / "tools/structure.py", folder]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not result.stderr
    assert result.returncode == bool(result.stdout)
    return result.stdout.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == []


@pytest.mark.parametrize(
    ("file", "text", "complaint"),
    [
        ("src/base/new.c", '#include "rapidity/grid.h"', "base and math may not include particles, mesh"),
        ("src/cpu/new.c", '#include "plasma/lasers/lasers.h"', "may not include the modes"),
        ("src/plasma/new.c", "#include <rapidity.h>", "the modes may not include the library"),
        ("src/driver/new.c", '#include "../simulation/run.h"', "through rapidity.h"),
        ("include/rapidity/new.h", "", "has no layer"),
        ("src/transport/new.c", '#include "rapidity/pic.h"', "belongs to the plasma mode"),
        ("src/relativity/new.c", '#include "plasma/lasers/lasers.h"', "belongs to the plasma mode"),
        ("src/plasma/new.c", '#include "rapidity/physics/transport/tracks.h"', "belongs to the transport"),
        ("parallel/new.c", '#include "rapidity/pic.h"', "belongs to the plasma mode"),
        ("src/plasma/window/new.c", '#include "plasma/lasers/antenna.h"', "private to src/plasma/lasers/"),
        ("src/plasma/new.c", '#include "lasers/antenna.h"', "private to src/plasma/lasers/"),
        ("src/transport/new.h", "typedef int rp_grid;", "rp_grid is also defined"),
        ("src/transport/new.c", "struct rp_run { int time; };", "rp_run is also defined"),
        ("src/transport/new.h", "typedef enum { RP_OK } rp_outcome;", "RP_OK is also defined"),
        ("src/transport/new.h", "#define RP_LIMIT 4", "RP_LIMIT is also defined"),
        ("src/transport/new.c", "int rp_fail(void) { return 2; }", "rp_fail is also defined"),
        ("src/transport/new.c", "int main(void) { return 2; }", "main is also defined"),
        ("src/transport/new.h", "RP_HD int rp_grid(void) { return 2; }", "rp_grid is also defined"),
        ("cuda/new.cuh", "__device__ inline int rp_bin(int n) { return n; }", "rp_bin is also defined"),
    ],
)
def test_a_planted_fault_is_found(tmp_path, file, text, complaint):
    (fault,) = check(tmp_path, SOUND | {file: text})
    assert file in fault
    assert complaint in fault
