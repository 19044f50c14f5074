"""Further builds of the checkout, for the developers' cases."""

import os
import subprocess
from pathlib import Path

from nightly import ROOT

SANITIZERS = "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"


def build(name: str, target: str, flags: str, *options: str) -> Path:
    """Returns the folder, build/NAME, which is kept so that the next night compiles only what has changed."""
    assert (ROOT / "CMakeLists.txt").exists(), "this case builds the source, which an installed copy lacks"
    folder = ROOT / "build" / name
    fixed = [
        "-DRAPIDITY_CUDA=OFF",
        "-DCMAKE_BUILD_TYPE=None",
        f"-DCMAKE_C_FLAGS=-O1 -g1 {SANITIZERS} {flags}",
    ]
    subprocess.run(["cmake", "-S", str(ROOT), "-B", str(folder), *fixed, *options], check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", str(folder), "--parallel", jobs, "--target", target], check=True)
    return folder
