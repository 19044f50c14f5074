"""The nightly suite's plugin, on cases made for the purpose, and the judges that its real cases rely on."""

import base64
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import h5py
import pytest

from decks import Grid, deck, output, warm_plasma
from harness import PROGRAM, ROOT, run
from nightly.cases import test_bench as benchmarks
from nightly.cases.example.test_others import TESTED
from nightly.common.examples import DECKS
from nightly.common.history import Band, Cost, History
from nightly.common.laws import GAUSS_ROUND_OFF_PER_STEP, gauss_errors
from nightly.common.outputs import compare, first_difference
from nightly.common.random_decks import draw
from nightly.margins import share_of_limit
from nightly.settings import Settings
from nightly.trial import Trial

MARKUP = "<script>$a^$ & \x1b</script>"
CASES = f'''"""Summary {MARKUP}"""
import subprocess
from nightly.case import Case
from nightly.results import Plot

def measures(value):
    return lambda trial: trial.below({MARKUP!r}, [value], 1, Plot({MARKUP!r}, "y").add("run", [0], [value]))

def hangs(trial):
    script = "(setsid sleep 600 & echo $! > draft); mv draft pid; sleep 600"
    with subprocess.Popen(["bash", "-c", script], cwd=trial.folder):
        pass

CASES = [
    Case(measures(0.5), "small", 5, "passes"),
    Case(measures(float("nan")), "medium", 5, "fails"),
    Case(hangs, "large", 1, "hangs"),
    Case(lambda trial: None, "small", 5, "idles"),
    Case(measures(0), "small", 5, "gpu", needs_gpu=True),
    Case(measures(0), "small", 5, "developer", for_developers=True),
]
'''
TESTS = '''"""The form of our own cases."""
import pytest

@pytest.mark.case("sums.{count}", "small", minutes=5)
@pytest.mark.parametrize("term", [1, 2])
@pytest.mark.parametrize("count", [1, 2])
def test_sum(count, term, tmp_path):
    (tmp_path / "kept").touch()
    print("the sum is", count * term)
    assert count * term < 3.5

@pytest.mark.case("sums.skipped", "small", minutes=5)
def test_skip():
    pytest.skip("lacks a tool")
'''


@pytest.fixture
def cases(tmp_path):
    for name, text in (("made", CASES), ("broken", "def")):
        (tmp_path / "cases" / name).mkdir(parents=True)
        (tmp_path / "cases" / name / "case.py").write_text(text)
    (tmp_path / "cases/test_sums.py").write_text(TESTS)
    (tmp_path / "cases/test_unloadable.py").write_text("import nothing_of_the_kind")
    return tmp_path / "cases"


def start(cases, *arguments):
    command = [ROOT / "tools/nightly", "--program", PROGRAM, "--cases", cases, "--output=out", *arguments]
    environment = os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": "-1"}
    return subprocess.Popen(command, cwd=cases.parent, env=environment, stdout=subprocess.PIPE, text=True)


def nightly(cases, *arguments, code):
    process = start(cases, *arguments)
    printed = process.communicate(timeout=300)[0]
    assert process.returncode == code, printed
    return printed


def outcomes(cases):
    found = {}
    for case in ElementTree.parse(cases.parent / "out/junit.xml").iter("testcase"):
        found[case.get("name")] = f"{case[0].tag}: {case[0].get('message', '')}"
    return found


def is_running(pid_file):
    return Path("/proc", pid_file.read_text().strip()).exists()


def test_selection(cases):
    def chosen(*arguments):
        lines = nightly(cases, "--list", *arguments, code=0).splitlines()
        return " ".join(line.split()[0].removeprefix("made.") for line in lines)

    assert chosen("made", "broken", "kills", "physics.fil*") == (
        "broken passes idles gpu physics.filter kills fails hangs"
    )
    assert chosen("made", "--size=small", "--developer", "--skip=*.idles") == "passes gpu developer"
    nightly(cases, "mad", code=2)
    assert not (cases.parent / "out").exists()


def test_every_kind_of_outcome_reaches_the_reports(cases):
    printed = nightly(cases, "made", "broken", "sums", "unloadable", "--skip=made.hangs", code=1)
    found = outcomes(cases)
    assert found.pop("broken").startswith("failure: ")
    assert found.pop("sums.2").startswith("failure: Back end cpu: 1 of 2 tests passed; the first to fail is")
    assert found == {
        "made.passes": "system-out: ",
        "made.fails": "failure: <script>$a^$ & \\x1b</script>: nan; the limit is 1",
        "made.idles": "failure: it checked nothing",
        "made.gpu": "skipped: needs a GPU",
        "sums.1": "system-out: ",
        "sums.skipped": "skipped: lacks a tool",
        "unloadable": "failure: ModuleNotFoundError: No module named 'nothing_of_the_kind'",
    }
    out = cases.parent / "out"
    assert re.search(r"rerun: \S+nightly sums.2 --cases=", printed)
    assert "the sum is 4" in (out / "sums.2/log").read_text()
    assert "SyntaxError" in (out / "broken/log").read_text()
    assert list(out.glob("sums.2/work/**/kept"))
    assert not (out / "made.passes/work").exists()

    page = (out / "index.html").read_text()
    pictures = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', page)
    assert "<script" not in page
    assert len(pictures) == page.count("src=") == 4
    texts = ["".join(ElementTree.fromstring(base64.b64decode(each)).itertext()) for each in pictures]
    assert any("<script>$a^$" in text for text in texts)


def test_a_case_past_its_limit_is_ended_with_its_processes(cases):
    nightly(cases, "made.hangs", "--time-factor=0.02", code=1)
    assert outcomes(cases) == {"made.hangs": "failure: no end within the time limit of 1.2 s"}
    for pid_file in cases.parent.glob("out/made.hangs/work/pid"):  # a very busy machine may not get so far
        assert not is_running(pid_file)


def test_a_suite_that_is_stopped_does_not_look_like_a_pass(cases):
    pid_file = cases.parent / "out/made.hangs/work/pid"
    expected = {"made.passes": "system-out: ", "made.hangs": "failure: not run"}
    with start(cases, "made.passes", "made.hangs") as process:
        while not pid_file.exists() and process.poll() is None:
            time.sleep(0.02)
        at_a_kill = outcomes(cases)
        process.send_signal(signal.SIGTERM)
        assert "1 failed, 1 passed" in process.communicate(timeout=60)[0]
    assert process.returncode == 1
    assert at_a_kill == outcomes(cases) == expected
    assert not is_running(pid_file)


def test_a_gpu_that_is_asked_for_and_not_used_is_a_failure(cases):
    nightly(cases, "made.passes", "--backend=cuda", code=1)
    assert outcomes(cases)["made.passes"] == "failure: not run"
    assert "cannot use a GPU" in (cases.parent / "out/index.html").read_text()


def test_every_example_has_its_own_physical_check():
    assert {name for name in DECKS if name.startswith(("plasma.", "transport."))} <= TESTED <= DECKS.keys()


def test_random_decks_are_valid_and_repeat():
    for seed in range(1, 13):
        assert draw(seed) == draw(seed) != draw(seed + 1)
        run(draw(seed).text, "--check")


def test_the_judges_notice_one_changed_value():
    grid = Grid((9, 12))
    ours, theirs = (
        run(deck(grid.setup(2), *warm_plasma(grid), output(2, "rho divE")), "rapidity.backend=cpu")
        for _ in "ab"
    )
    assert not first_difference(compare(ours, theirs))
    assert gauss_errors(ours.dump_paths(), [0, 0])[2] < 2 * GAUSS_ROUND_OFF_PER_STEP
    with h5py.File(ours.dump_paths()[-1], "r+") as file:
        file["data/2/fields/rho"][3, 4] *= 1 + 1e-9
    assert first_difference(compare(ours, theirs)) == "rho of diag/openpmd_000002.h5 differs"
    assert gauss_errors(ours.dump_paths(), [0, 0])[2] > 2 * GAUSS_ROUND_OFF_PER_STEP
    ours.dump_paths()[0].unlink()
    assert "openpmd_000000.h5 differs" in first_difference(compare(ours, theirs))


def test_history_gives_a_band_that_slow_runs_do_not_move(tmp_path):
    settings = Settings("", "cpu", "", 1, 1, 1, 1, 1, str(tmp_path), False, "one/type")
    history, cost = History(settings, "case"), Cost("", "", [8, 2], 1.0)
    for seconds in (1.0, 1.01):
        history.append(replace(cost, amount=seconds))
    assert Band.of(history.read([8, 2])) is None
    with history.path.open("a") as file:
        file.write('{"cut sh')
    for more in [replace(cost, amount=0.99), *[replace(cost, amount=2, too_high=True)] * 5]:
        history.append(more)
    assert Band.of(history.read([8, 2])) == Band(1.0, 0.1)
    assert Band.of([replace(cost, amount=s) for s in (0.9, 1, 1.1)]).width == pytest.approx(0.593, abs=1e-3)
    assert history.read([9, 2]) == History(replace(settings, node_type="other"), "case").read([8, 2]) == []
    history.append(replace(cost, restarts=True))
    assert len(history.read([8, 2])) == 1


def test_a_benchmark_fails_in_the_quantity_that_has_grown(tmp_path, monkeypatch):
    settings = Settings("", "cpu", "", 1, 1, 1, 1, 1, str(tmp_path), False, "node")

    def failures(*runs):
        """Each run is a time per step, a start-up and a peak of memory."""
        keys, verdicts = ("step", "start-up", "memory"), {}
        costs = [
            {key: Cost("", "", [8, 2], amount) for key, amount in zip(keys, run, strict=True)} for run in runs
        ]
        monkeypatch.setattr(benchmarks, "measure", lambda *_: costs.pop(0))
        benchmarks.test_benchmark(
            "name",
            SimpleNamespace(settings=settings, record=lambda title, ok, *_: verdicts.update({title: ok})),
        )
        assert not costs
        return [title for title, ok in verdicts.items() if not ok]

    assert not any(failures((10, 0.1, 100)) for _ in range(3))
    assert not failures((10.9, 0.3, 109))
    assert not failures((20, 1, 100), (10, 0.1, 100))
    assert failures((12, 0.1, 100), (12, 0.1, 100)) == ["Time per step"]
    assert failures((10, 1, 120), (10, 1, 120)) == ["Start-up", "Peak host memory"]


def test_a_whole_run_is_flagged_against_its_history(tmp_path, monkeypatch):
    """The histories are made up, and so far from any real time that the machine's load cannot matter."""

    def time_check(earlier_seconds):
        settings = Settings(
            str(PROGRAM), "cpu", history=str(tmp_path / str(earlier_seconds)), node_type="node"
        )
        history = History(settings, "whole.tiny_1d.whole")
        for _ in range(3):
            history.append(Cost("", "", [64, 50], earlier_seconds))
        trial = Trial(settings, tmp_path)
        benchmarks.test_benchmark("whole.tiny_1d", trial)
        assert history.read([64, 50])[-1].too_high == bool(trial.failures())
        return trial.checks[0]

    monkeypatch.setenv("RAPIDITY_OPTIONS", "max_step=50")
    monkeypatch.setitem(
        benchmarks.QUANTITIES, "whole", replace(benchmarks.QUANTITIES["whole"], least_width=0)
    )
    assert time_check(1e4).passed
    slow = time_check(1e-6)
    assert (slow.title, slow.passed) == ("Time from launch to exit", False)
    assert "from the median" in slow.finding


def test_shares_of_limits():
    assert share_of_limit("<", 1e-9, 4e-9) == share_of_limit(">", 4.0, 1) == 0.25
    assert share_of_limit("==", 2.5, pytest.approx(2, rel=0.5)) == 0.5
    assert share_of_limit("==", [1, 2.5], pytest.approx([1, 2], abs=2)) == 0.25
    assert share_of_limit("<", 1, 2) is None
