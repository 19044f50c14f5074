"""Transport results have the same bits however the work is shared out or interrupted."""

import functools
import json
import signal
import time

import h5py
import numpy as np
import pytest

from decks import Q_E, deck
from harness import DATA, SEED, launch, run
from showers import KINDS, beam, busy_deck, escaping, everything, particles, report, score, slab

FIRST_VERSION = DATA / "checkpoint_of_showers"


@functools.cache
def expected():
    return everything(run(busy_deck(), "rapidity.backend=cpu"))


def assert_same(result):
    np.testing.assert_equal(everything(result), expected())


@pytest.mark.parametrize(
    ("ranks", "threads", "lanes"), [(2, 1, 0), (5, 1, 0), (1, 3, 0), (2, 2, 7), (1, 1, 1)]
)
def test_any_layout_gives_the_same_bits(ranks, threads, lanes):
    assert_same(
        run(busy_deck(), "rapidity.backend=cpu", f"transport.lanes={lanes}", ranks=ranks, threads=threads)
    )


@pytest.mark.parametrize(("before", "after"), [(1, 1), (2, 5), (3, 1)])
def test_a_restart_gives_the_same_bits(before, after, tmp_path):
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=80", folder=tmp_path, ranks=before)
    assert_same(run(busy_deck(), "rapidity.backend=cpu", "--resume", folder=tmp_path, ranks=after))


@pytest.mark.cpu
def test_a_run_that_is_extended_within_a_batch_gives_the_same_bits(tmp_path):
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=50", folder=tmp_path, ranks=2)
    run(busy_deck(), "rapidity.backend=cpu", "transport.primaries=131", "--resume", folder=tmp_path)
    assert_same(run(busy_deck(), "rapidity.backend=cpu", "--resume", folder=tmp_path, ranks=3))


@pytest.mark.cpu
def test_another_seed_gives_other_results():
    assert everything(run(busy_deck(), f"transport.seed={SEED + 1}"))["report"] != expected()["report"]


@pytest.mark.parametrize(("size", "ranks"), [(1, 1), (7, 3), (1000, 2)])
def test_no_bit_depends_on_the_batch(size, ranks):
    keys = "rapidity.backend=cpu", f"transport.batch_size={size}", "chk.intervals=0"
    assert_same(run(busy_deck(), *keys, ranks=ranks))


def test_the_default_batch_lets_a_run_be_extended_and_a_restart_change_it(tmp_path):
    text = busy_deck().replace("transport.batch_size = 40", "rapidity.backend = cpu")
    assert "batch_size" not in text
    run(text, "transport.primaries=45", folder=tmp_path)
    run(text, "transport.primaries=46", "--resume", folder=tmp_path, ranks=2)
    run(text, "transport.primaries=131", "transport.batch_size=100", "--resume", folder=tmp_path)
    assert_same(run(text, "--resume", folder=tmp_path, ranks=3))
    last = max(tmp_path.glob("diags/chk*"))
    output = run(text, "transport.primaries=199", f"amr.restart={last}", folder=tmp_path, code=2).output
    assert "asks for fewer primaries than the 200 of the checkpoint" in output


@pytest.mark.cpu
def test_a_long_run_has_the_same_bits_however_it_is_cut(tmp_path):
    """It outlasts the finest tallies, fills several runs of rows, and has a mesh too large for two slots."""
    text = deck(
        beam("photon", 1, 150000, sigma=[0.01, 0.01]),
        slab("water", 0.02),
        escaping(),
        score("map", "Dose", volume="target", n_cell=[140, 130, 120]),
        score("chk", "Full", format="checkpoint", intervals=0),
    )
    run(text, "transport.primaries=70001", folder=tmp_path, ranks=2)
    cut, whole = run(text, "--resume", folder=tmp_path, ranks=3), run(text, "transport.batch_size=1e6")
    assert len(particles(whole, "photon")["energy"]) > 2 * 2**16
    assert np.all(np.diff(particles(cut, "photon")["primary"]) >= 0)
    for result in (
        lambda each: each.last_dump("map").fields,
        lambda each: each.last_dump("out").species,
        report,
    ):
        np.testing.assert_equal(result(cut), result(whole))
    on_mesh = whole.last_dump("map").fields["energy"].sum() / (1e6 * Q_E * 150000)
    assert on_mesh == pytest.approx(report(whole)["deposited"]["MeV"], rel=1e-9)


def test_the_wall_time_limit_holds_inside_a_batch(tmp_path):
    """Any pass outlasts a nanosecond."""
    keys = "rapidity.backend=cpu", "transport.batch_size=1000", "--resume"
    done = 0
    for ranks in 1, 2:
        status = run(busy_deck(), *keys, "rapidity.max_wall_time=1e-9", folder=tmp_path, ranks=ranks).status()
        assert (status["state"], status["checkpoint_step"]) == ("stopped", status["step"])
        assert done < status["time"] < 200
        done = status["time"]
    assert_same(run(busy_deck(), *keys, folder=tmp_path))


def test_a_signal_stops_a_batch_that_would_take_days(tmp_path):
    (tmp_path / "deck").write_text(busy_deck())
    keys = "rapidity.backend=cpu", "transport.batch_size=2e8"
    with launch(["deck", *keys, "transport.primaries=2e8"], folder=tmp_path) as process:
        try:
            # The checkpoint of step 0 is the last thing that the run does before it heeds signals and steps.
            while not (tmp_path / "diags/chk000000").exists():
                assert process.poll() is None
                time.sleep(0.01)
            time.sleep(0.3)
            process.send_signal(signal.SIGUSR1)
            assert "Stopped by SIGUSR1" in process.communicate(timeout=60)[0]
        finally:
            process.kill()
    done = json.loads((tmp_path / "diags/status.json").read_text())["time"]
    more = f"transport.primaries={done + 50}"
    resumed = run(busy_deck(), *keys, more, "--resume", folder=tmp_path)
    np.testing.assert_equal(everything(resumed), everything(run(busy_deck(), "rapidity.backend=cpu", more)))


@pytest.mark.parametrize(
    ("keys", "steps"),
    [((), 1000), (("--ranks=4096",), 16), (("--ranks=4096", "transport.primaries=1e5"), 1)],
)
def test_the_default_batch_follows_the_ranks(keys, steps):
    text = deck(beam("electron", 1e4, 10**7), slab("Pb", 0.1))
    assert f"Steps:     {steps} of" in run(text, "--check", *keys).output


def test_the_log_has_no_fraction_of_a_primary():
    text = deck(beam("electron", 1, 1000), slab("Pb", 0.1), {"transport.batch_size": 400})
    assert "3 of about 333 primaries, to 1000 primaries" in run(text, "--check").output


def test_a_batch_that_leaves_the_ranks_idle_is_noted():
    text = deck(beam("electron", 1e4, 10**7), slab("Pb", 0.1), {"transport.batch_size": 10000})
    assert "mostly wait" in run(text, "--check", "--ranks=4096").output
    assert "mostly wait" not in run(text, "--check", "--ranks=64").output


def first_version():
    with h5py.File(FIRST_VERSION / "state.h5") as file:
        saved = {name: file[f"shared/{name}"][()] for name in ("primaries", "batches")}
        return file["deck"][()].decode(), saved | {"rows": file["rows/escapes"][()]}


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_checkpoint_of_the_first_version_gives_its_results(ranks):
    """It holds 4 batches of 10 primaries, from 2 ranks. That version printed 5.571066 +- 0.22 MeV."""
    text, saved = first_version()
    result = run(text, f"amr.restart={FIRST_VERSION}", ranks=ranks)
    assert "target: 5.571066 +- 0.22 MeV" in result.output
    sums, squares, _ = saved["batches"][3:].reshape(-1, 3).T
    fields, is_hit = result.last_dump("map").fields, sums > 0
    assert fields["energy"].ravel() / (1e6 * Q_E) == pytest.approx(sums, rel=1e-14)
    errors = np.sqrt((squares - sums**2 / 4) * 4 / 3)
    assert fields["relative_error"].ravel()[is_hit] == pytest.approx(errors[is_hit] / sums[is_hit], rel=1e-9)
    streams, places = saved["rows"][:, :2].copy().view(np.int64).T
    for stream, kind in enumerate(KINDS[:2]):
        rows = saved["rows"][streams == stream][np.argsort(places[streams == stream])]
        assert len(rows) > 0
        np.testing.assert_equal(particles(result, kind)["position"], rows[:, 2:5])


@pytest.mark.cpu
def test_it_goes_on_with_the_defaults_of_that_version(tmp_path):
    """Its further primaries leave what they leave in a new run with those defaults."""
    text, saved = first_version()
    run(text, f"amr.restart={FIRST_VERSION}", "transport.primaries=43", folder=tmp_path, ranks=2)
    ours = run(text, "--resume", "transport.primaries=100", "transport.batch_size=33", folder=tmp_path)
    models = "match_cuts", "resolve_straggling", "atomic_relaxation", "bound_compton", "lpm_effect"
    keys = [f"transport.{model}=0" for model in models]
    short, long = (run(text, *keys, f"transport.primaries={count}") for count in (40, 100))
    maps = [each.last_dump("map").fields["energy"].ravel() / (1e6 * Q_E) for each in (ours, short, long)]
    assert maps[0] - saved["batches"][3::3] == pytest.approx(maps[2] - maps[1], abs=1e-9)
    assert report(ours)["deposited"]["MeV"] == pytest.approx(maps[0].sum() / 100, rel=1e-9)
    later = [
        found["energy"][found["primary"] >= 40]
        for found in (particles(each, "photon") for each in (ours, long))
    ]
    np.testing.assert_equal(*later)
