"""A sample of the faults that the nightly cases `faults.*` try in full, and some that need special care."""

import pytest

import harness
from fault_runs import prepare
from fault_sweep import ALLOCATORS, KINDS

pytestmark = pytest.mark.local
OPENS, WRITES = {"open", "open64"}, {"pwrite", "pwrite64"}
# Two ranks then write for all, each in many rounds, as they do in a large run.
MANY_ROUNDS = "rapidity.mpi_io_hints=cb_config_list:*:2 cb_buffer_size:256"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return prepare("plasma", "fresh", tmp_path_factory.mktemp("fresh"))


@pytest.fixture(scope="module")
def restart(tmp_path_factory):
    return prepare("plasma", "restart", tmp_path_factory.mktemp("restart"))


def first_site(sweep, rank, calls, function):
    return next(site for site in sweep.sites(rank) if site.call in calls and function in site.functions)


@pytest.mark.parametrize(("start", "rank"), [("fresh", 0), ("fresh", 1), ("restart", 0)])
def test_sample(request, start, rank):
    sweep, dice = request.getfixturevalue(start), harness.generator(rank)
    for kind in KINDS:
        sweep.outcome(dice.choice([site for site in sweep.sites(rank) if site.kind == kind]))


@pytest.mark.parametrize(
    ("rank", "calls", "function"),
    [
        pytest.param(1, ALLOCATORS, "rp_hdf_write_cells", id="no memory while a dump is open"),
        pytest.param(1, OPENS, "rp_openpmd_begin", id="one rank cannot open a dump"),
        pytest.param(0, WRITES, "rp_hdf_write_cells", id="a collective write fails"),
        pytest.param(0, {"opendir"}, "rp_back_up_results", id="earlier results cannot be listed"),
        pytest.param(0, {"stat"}, "rp_table_append", id="a table's length is unknown"),
    ],
)
def test_the_run_fails(fresh, rank, calls, function):
    assert fresh.outcome(first_site(fresh, rank, calls, function)) == "failed"


def test_a_failed_write_that_returns_on_no_rank(fresh):
    site = first_site(fresh, 0, WRITES, "rp_hdf_write_cells")
    assert fresh.outcome(site, MANY_ROUNDS, reason="Input/output error") == "failed"


def test_a_file_system_that_does_not_answer(fresh):
    site = first_site(fresh, 0, WRITES, "rp_hdf_write_cells")
    outcome = fresh.outcome(site, "rapidity.file_timeout=1", reason="has not answered", INJECT_STALL="1")
    assert outcome == "failed"
