"""What ptxas gives the kernels whose limits the build does not check itself."""

import os
import re
import runpy
from pathlib import Path

import pytest
from interpreter import exported_ptx

from harness import ROOT

assembled = runpy.run_path(str(ROOT / "tools/gpu_resources.py"))["assembled"]
PTXAS = Path(os.environ.get("RAPIDITY_NVCC", "nvcc")).with_name("ptxas")


@pytest.fixture(scope="module")
def kernels_of(tmp_path_factory):
    files = {path: path.read_text() for path in exported_ptx(tmp_path_factory.mktemp("ptx"))}

    def of_source(name):
        (path,) = (path for path, text in files.items() if f'/cuda/{name}"' in text)
        return assembled(path, re.findall(r"\.entry (\w+)", files[path]), PTXAS)

    return of_source


def test_z4c_spills_nothing_at_fourth_order_and_little_at_sixth(kernels_of):
    kernels = kernels_of("z4c.cu")
    assert (
        sum("<4" in kernel.name for kernel in kernels) == sum("<6" in kernel.name for kernel in kernels) == 5
    )
    for kernel in kernels:
        assert max(kernel.spills, kernel.stack) <= (64 if "<6" in kernel.name else 0), kernel


def test_the_transport_kernels_hardly_spill(kernels_of):
    kernels = kernels_of("transport.cu")
    assert any("take_actions" in kernel.name for kernel in kernels)
    for kernel in kernels:
        assert kernel.spills <= (64 if "take_actions" in kernel.name else 0), kernel
