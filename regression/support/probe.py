"""Runs the driver on probe_mode.c, whose keys are the overrides, and looks at what it left."""

import subprocess

import numpy as np

import harness

PROGRAM = harness.PROGRAM.with_name("rapidity-probe")
NO_GPU_GRANT = dict.fromkeys(
    ["CUDA_VISIBLE_DEVICES", "SLURM_STEP_GPUS", "SLURM_JOB_GPUS", "SLURM_GPUS_ON_NODE"], ""
)
NO_GRACE = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}  # or mpirun waits 2 s after a failure
LOCK = ".rapidity-lock"  # an aborted run leaves it, and the next one removes it


def run(*overrides, environment=None, **options):
    environment = NO_GPU_GRANT | NO_GRACE | (environment or {})
    deck = "patch = 8\nrapidity.checkpoint_cost = 0\n"  # or a loaded machine would add checkpoints
    return harness.run(deck, *overrides, program=PROGRAM, environment=environment, **options)


def expected_field(*cells):
    """What the probe writes on a grid of `cells` along (x, y, z), in the file's order of axes."""
    indices = np.ogrid[tuple(slice(count) for count in reversed(cells))]
    return sum(index * 1e3**axis for axis, index in enumerate(reversed(indices)))


def assert_conforms(path):
    check = subprocess.run(
        ["openPMD_check_h5", "-i", path, "--EDPIC"], capture_output=True, text=True, check=False
    )
    assert "Result: 0 Errors and 0 Warnings" in check.stdout, check.stdout + check.stderr


def names_in(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != LOCK)


def contents(folder):
    """{relative path: bytes, a link's target, or None for a folder} of everything but the deck."""

    def content(path):
        if path.is_symlink():
            return str(path.readlink())
        return None if path.is_dir() else path.read_bytes()

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*") if path.name != "deck"}
