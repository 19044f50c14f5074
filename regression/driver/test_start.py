"""What a run loads and sets before its first step."""

import os
import re
import subprocess

import pytest

import harness

LANGMUIR = harness.ROOT / "inputs/plasma/langmuir"
SHOWN = {"OMPI_MCA_mpi_show_mca_params": "enviro"}

pytestmark = pytest.mark.local
needs_open_mpi = pytest.mark.skipif("Open MPI" not in harness.run(None, "--version").output, reason="MPICH")


@pytest.fixture
def users_environment(monkeypatch):
    """Drops the settings with which the tests usually speed MPI up."""
    kept = {name: value for name, value in harness.MPI_ENVIRONMENT.items() if "AS_ROOT" in name}
    monkeypatch.setattr(harness, "MPI_ENVIRONMENT", kept)
    for name in [name for name in os.environ if name.startswith(("OMPI_MCA_", "HWLOC_"))]:
        monkeypatch.delenv(name)


def settings(*, ranks=1, **variables):
    output = harness.run(LANGMUIR, "max_step=1", ranks=ranks, environment=SHOWN | variables).output
    return dict(re.findall(r"(\w+)=(\S*) \(environment\)", output))


@needs_open_mpi
@pytest.mark.usefixtures("users_environment")
def test_only_a_process_without_a_launcher_skips_the_networks():
    assert settings()["btl"] == "self"
    assert settings(OMPI_MCA_btl="^tcp,openib,ofi,uct")["btl"] == "^tcp,openib,ofi,uct"
    launched = settings(ranks=2, OMPI_MCA_pml="ob1", OMPI_MCA_oob_tcp_if_include="lo")
    assert launched["pml"] == "ob1"
    assert not {"btl", "coll", "osc"} & set(launched)


@pytest.mark.usefixtures("users_environment")
def test_processes_without_a_launcher_share_no_temporary_folder(tmp_path):
    """Open MPI 4 would give them all the same one, and a start would fail when another run removes it."""
    blocked = tmp_path / "file"
    blocked.touch()
    if "Open MPI v4" not in harness.run(None, "--version").output:
        pytest.skip("only Open MPI 4 shares that folder")
    result = harness.run(LANGMUIR, "max_step=1", environment={"OMPI_MCA_orte_tmpdir_base": str(blocked)})
    assert result.status()["state"] == "finished"


def test_petsc_is_not_loaded_with_the_program():
    assert "libpetsc" not in subprocess.check_output(["ldd", harness.PROGRAM], text=True)
