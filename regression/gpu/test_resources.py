"""What ptxas gives the kernels whose limits the build does not check itself."""

import os
import runpy

from harness import ROOT

kernels_of = runpy.run_path(str(ROOT / "tools/kernels"))["kernels_of"]
NVCC = os.environ.get("RAPIDITY_NVCC", "nvcc")


def test_z4c_spills_nothing_at_fourth_order_and_little_at_sixth():
    kernels = kernels_of(ROOT / "cuda/z4c.cu", "sm_90", NVCC)
    assert (
        sum("<4" in kernel.name for kernel in kernels) == sum("<6" in kernel.name for kernel in kernels) == 5
    )
    for kernel in kernels:
        assert max(kernel.spills, kernel.stack) <= (64 if "<6" in kernel.name else 0), kernel


def test_no_transport_kernel_spills_or_needs_more_than_128_registers():
    kernels = kernels_of(ROOT / "cuda/transport.cu", "sm_90", NVCC)
    assert len(kernels) > 15
    for kernel in kernels:
        assert kernel.spills == 0, kernel
        assert kernel.registers <= 128, kernel
