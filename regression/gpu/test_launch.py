"""How ranks take the pretended GPUs, share their memory, and send messages from them."""

import re

import pytest
from test_parity import assert_close

from decks import Grid, deck, output, warm_plasma
from harness import refused, run
from solvers import solver_decks

GRID = Grid((16, 16))
DECK = deck(GRID.setup(3), *warm_plasma(GRID), output(3), {"rapidity.patch_size": 8})
CUDA = "rapidity.backend=cuda"


def test_the_log_gives_each_rank_its_gpu_and_notes_those_that_share_one():
    log = run(DECK, CUDA, ranks=3).output
    places = re.findall(r"rank \d on \S+: GPU (\d), .*, PCI (\S+)", log)
    assert places == [("0", "0000:10:00"), ("1", "0000:11:00"), ("0", "0000:10:00")]
    assert "Note: 2 of the 3 ranks share a GPU" in log


def test_ranks_that_share_a_gpu_must_fit_in_it_together():
    vacuum = deck(Grid((256, 256)).setup(1), {"rapidity.patch_size": 128})

    def machine(gpus, memory):
        return {
            "PTX_GPUS": str(gpus),
            "PTX_MEMORY": str(round(memory)),
            "OMPI_MCA_odls_base_sigkill_timeout": "0",
        }

    def need(message):
        return 1e9 * float(re.search(r"the run needs (\S+) GB", message)[1])

    alone = need(refused(vacuum, CUDA, ranks=2, environment=machine(2, 1000)))
    message = refused(vacuum, CUDA, ranks=2, environment=machine(1, 1.5 * alone))
    assert "for the ranks that share a GPU" in message
    assert need(message) == pytest.approx(2 * alone, rel=0.02)
    assert "share a GPU" not in run(vacuum, CUDA, ranks=2, environment=machine(2, 1.5 * alone)).output


@pytest.mark.parametrize("text", [DECK, deck(*solver_decks(3)["global"])], ids=["ghosts", "transposes"])
def test_messages_straight_from_the_gpu_give_the_results_of_the_cpu(text):
    direct = run(text, CUDA, "rapidity.gpu_aware_mpi=1", ranks=3, environment={"PTX_GPU_AWARE_MPI": "1"})
    assert "Messages:  straight from GPU memory" in direct.output
    found, expected = direct.last_dump(), run(text, "rapidity.backend=cpu").last_dump()
    assert_close("fields", found.fields, expected.fields)
    for name, particles in expected.species.items():
        assert_close(name, found.species[name], particles)


def test_an_mpi_that_cannot_read_the_gpu_is_given_its_addresses_only_on_request():
    assert "Messages:  through host memory" in run(DECK, CUDA, ranks=2).output
    forced = run(DECK, CUDA, "rapidity.gpu_aware_mpi=1", ranks=2, code=None)
    assert forced.code not in (0, 2)
    assert "if the run crashes in MPI, set rapidity.gpu_aware_mpi = 0" in forced.output


@pytest.mark.parametrize(
    ("driver", "message"),
    [
        ("11040", r"driver is too old: this build has CUDA 1\d\.\d, and the driver supports CUDA 11\.4"),
        ("0", "there is no NVIDIA driver"),
    ],
)
def test_a_driver_that_cannot_serve_is_named(driver, message):
    assert re.search(message, refused(DECK, CUDA, environment={"PTX_DRIVER": driver}))
