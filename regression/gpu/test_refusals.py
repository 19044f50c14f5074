"""What the user is told when the GPU cannot be used, or is full. The interpreter pretends each case."""

import pytest

from decks import Grid, deck, output, warm_plasma
from harness import refused, run

GRID = Grid((16, 16))
DECK = deck(GRID.setup(2), *warm_plasma(GRID), output(2))


@pytest.mark.parametrize(
    ("pretence", "advice"),
    [
        ({"PTX_DRIVER": "0"}, "no NVIDIA driver"),
        ({"PTX_REFUSE": "cudaErrorDevicesUnavailable"}, "GPU 0 (PTX interpreter) cannot be used"),
        ({"PTX_REFUSE": "cudaErrorNoKernelImageForDevice"}, "-DCMAKE_CUDA_ARCHITECTURES=90"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_refused_with_the_reason(pretence, advice):
    assert advice in refused(DECK, "rapidity.backend=cuda", environment=pretence)


def test_ranks_take_the_gpus_in_turn():
    log = run(DECK, ranks=3).output
    assert "GPU 0, PTX interpreter" in log
    assert "GPU 1, PTX interpreter" in log


def test_lack_of_memory_is_named():
    result = run(DECK, "rapidity.backend=cuda", code=None, environment={"PTX_MEMORY": "300000"})
    assert result.code in (1, 2), result.output
    assert "memory" in result.output
