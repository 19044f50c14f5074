"""What the machine offers: a GPU, cuFFT, NVIDIA's tools, and room for checks side by side."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
INTERPRETER = "PTX interpreter"  # the name of the tests' stand-in for a GPU
PATIENCE = 60  # s, for a run of one step
MIB_PER_JOB = 4096  # of GPU memory, for the contexts and buffers of a test's three ranks


class RefusalError(Exception):
    """Nothing can be checked."""


def cores() -> int:
    return len(os.sched_getaffinity(0))


def find_tool(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=TOOLKIT / "bin")


def take_one_step(program: Path, *overrides: str) -> subprocess.CompletedProcess[str]:
    sizes = ("amr.n_cell=8 8 8", "max_step=1")
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(
            [program, ROOT / "inputs/plasma/langmuir", "rapidity.backend=cuda", *sizes, *overrides],
            cwd=folder,
            env=os.environ | {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_orte_tmpdir_base": folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )


def describe_gpu(program: Path) -> str:
    """A GPU that cannot be opened gives one message. One that opens and then fails is left to the checks."""
    step = take_one_step(program)
    if not (found := re.search(r"rank 0 on \S+: (GPU \d.*)", step.stdout)):
        silence = f"{program} printed nothing, and exited with code {step.returncode}."
        raise RefusalError(step.stdout.strip() or silence)
    return found[1]


def provide_cufft(program: Path, scratch: Path) -> str:
    """If the loader finds no cuFFT of the program's version, offers it the toolkit's under that name."""
    spectral = ("algo.maxwell_solver=psatd", "psatd.periodic_single_box_fft=1")
    wanted = re.search(r"needs cuFFT.*?(libcufft\.so\.\d+)", take_one_step(program, *spectral).stdout)
    if not wanted:
        return "cuFFT: found"
    link = scratch / "cufft" / wanted[1]
    link.parent.mkdir()
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(link.parent), os.getenv("LD_LIBRARY_PATH")]))
    for library in sorted(TOOLKIT.glob("lib*/libcufft.so.??")):
        link.symlink_to(library)
        if take_one_step(program, *spectral).returncode == 0:
            return f"cuFFT: {library}"
        link.unlink()
    return (
        "cuFFT: not found, so the spectral and electrostatic solvers cannot be checked. "
        f"Put {wanted[1]} on LD_LIBRARY_PATH, or set CUDA_HOME."
    )


def query_driver() -> list[str]:
    """The first GPU's driver version, free MiB and compute mode, or nothing without nvidia-smi."""
    if not shutil.which("nvidia-smi"):
        return []
    query = [
        "nvidia-smi",
        "--query-gpu=driver_version,memory.free,compute_mode",
        "--format=csv,noheader,nounits",
    ]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=PATIENCE, check=False).stdout
    found = re.match(r"(\S+), (\d+), (.+)", answer)
    return list(found.groups()) if found else []


def default_jobs(driver: list[str]) -> int:
    if not driver:
        return cores()
    _, free_mib, mode = driver
    return max(1, min(cores(), int(free_mib) // MIB_PER_JOB)) if mode == "Default" else 1
