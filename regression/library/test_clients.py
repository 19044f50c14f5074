"""The C tests of the library, and the bits of its simulations against the program's."""

import json
import re

import numpy as np
import pytest

import eventful
import restarts
import showers
from decks import deck
from harness import PROGRAM, Run, run
from spacetimes import QC0, QUICK_SOLVE

CLIENTS = PROGRAM.parent / "regression/library"
CPU = {"RAPIDITY_OPTIONS": "rapidity.backend=cpu"}
# The program sets these two for itself; see docs/library.md.
ROMIO = {"OMPI_MCA_io_ompio_priority": "1", "OMPI_MCA_sharedfp": "^sm"}
PETSC = "PETSc:     not built" not in run(None, "--version").output
DECKS = {
    "window": restarts.busy_deck(restarts.checkpoints(0), {"rapidity.patch_size": 8}),
    "walls": eventful.DECKS["walls"],
    "punctures": deck(*QC0, QUICK_SOLVE, {"max_step": 0}),
    "showers": showers.busy_deck(),
}
if not PETSC:
    DECKS["punctures"] = re.sub(r"(?m)^\w+\.momentum .*", "", DECKS["punctures"])


@pytest.mark.parametrize(
    ("client", "ranks", "environment"),
    [("access", 1, CPU), ("access", 3, CPU), ("access-on-device", 2, {})],
    ids=["alone", "3 ranks", "on a device"],
)
def test_views_callbacks_and_errors(client, ranks, environment):
    output = run(
        None, program=CLIENTS / f"client-{client}", ranks=ranks, environment=environment | ROMIO
    ).output
    assert not re.search("(?m)^(Rapidity|rapidity:|Note:)", output), "the library was given no stream"


@pytest.mark.skipif(not PROGRAM.with_name("client-access-ptx").exists(), reason="needs a build with CUDA")
def test_views_callbacks_and_errors_with_the_cuda_kernels():
    cuda = {"RAPIDITY_OPTIONS": "rapidity.backend=cuda"}
    run(None, program=PROGRAM.with_name("client-access-ptx"), ranks=2, environment=cuda | ROMIO, timeout=300)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where simulations.c has run."""
    where = tmp_path_factory.mktemp("simulations")
    for name, text in DECKS.items():
        (where / name).write_text(text)
    client = CLIENTS / "client-simulations"
    run(None, program=client, folder=where, ranks=3, threads=2, environment=CPU | ROMIO, timeout=300)
    return where


def results(folder):
    """All output that does not depend on the ranks or on the clock."""
    found = restarts.results(folder)
    for name in ("costs", "efficiency"):
        found.pop(f"diags/reducedfiles/{name}.txt", None)
    status = json.loads((folder / "diags/status.json").read_text())
    found |= {
        name: status.get(name) for name in ("state", "time", "lineage", "outputs", "particles", "balance")
    }
    if (data := folder / "diags/initial_data.json").exists():
        found["initial data"] = json.loads(data.read_text()) | {"seconds": 0}
    return found


@pytest.mark.parametrize("name", DECKS)
def test_each_simulation_has_the_programs_bits(folder, name):
    expected = run(DECKS[name], environment=CPU)
    if name == "window":
        stopped = Run(0, "", folder / "stopped/window", None).status()
        assert (stopped["state"], stopped["step"], stopped["checkpoint"]) == (
            "stopped",
            15,
            "diags/chk000011",
        )
        log = run(DECKS[name], "--resume", folder=folder / "stopped/window", environment=CPU).output
        assert "from diags/chk000011" in log
        assert "starts anew" not in log
    runs = list(folder.glob(f"*/{name}"))
    assert len(runs) == {"window": 4, "walls": 2}.get(name, 1)
    for each in runs:
        restarts.assert_same(results(each), results(expected.folder))
    assert not (folder / "diags").exists()


def test_the_patches_moved_between_the_ranks(folder):
    together = Run(0, "", folder / "together/walls", None)
    assert eventful.move_count(together) > 0
    assert np.unique(eventful.owners(together)).size == 3
