"""Every kernel is executed by some test. CTest runs this after all the others."""

import os
import re
import subprocess
from pathlib import Path

from interpreter import exported_ptx


def test_every_kernel_was_launched(tmp_path):
    kernels = {
        name for ptx in exported_ptx(tmp_path) for name in re.findall(r"\.entry (\w+)", ptx.read_text())
    }
    assert len(kernels) > 200
    missed = sorted(kernels - set(Path(os.environ["PTX_LAUNCHED"]).read_text().split()))
    assert not missed, "no test launches:\n" + subprocess.check_output(["c++filt", "-p", *missed], text=True)
