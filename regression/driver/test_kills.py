"""A run that is killed at random moments, again and again, finishes under --resume with unchanged output.

RAPIDITY_KILLS sets the number of kills. Past 10, some runs have several ranks.
"""

import collections
import contextlib
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import probe
from harness import SEED, launch, run
from restarts import assert_same, busy_deck, checkpoints, results, saved_steps, unbroken

KILLS = int(os.environ.get("RAPIDITY_KILLS", "6"))
# A run has either the deck's own checkpoints, or automatic ones as often as the driver looks at the clock.
DECKS = {
    "own": busy_deck(checkpoints(4)) + "rapidity.keep_checkpoints = 1\nrapidity.checkpoint_cost = 0\n",
    "automatic": busy_deck() + "rapidity.checkpoint_cost = 1e9\n",
}
# The run is killed a random time after one of these appears, or at once after a draft.
TRIGGERS = {"checkpoint": "diags/.*chk*.part", "dump": "diags/[dl]*/**/*.h5.part", "any": "diags/status.json"}


def stamps(folder, pattern):
    with contextlib.suppress(FileNotFoundError):
        return {
            (path, path.stat().st_mtime_ns) for path in folder.glob(pattern) if "earlier" not in str(path)
        }
    return set()


def kill_ranks(process, ranks):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for rank in map(int, children.read_text().split()) if ranks > 1 else [process.pid]:
            os.kill(rank, signal.SIGKILL)


def await_end(process, ranks):
    """Returns the output. Open MPI's mpirun can hang for good if its ranks are killed as they leave MPI."""
    try:
        return process.communicate(timeout=5 if ranks > 1 else 60)[0]
    except subprocess.TimeoutExpired:
        kill_ranks(process, ranks)
        process.kill()
        return process.communicate(timeout=60)[0]


def run_until_killed(folder, dice):
    """Returns where the kill fell, or None if the run had ended."""
    ranks = dice.choices([1, 2, 3], [18, 1, 1])[0] if KILLS > 10 else 1
    trigger = dice.choice(list(TRIGGERS))
    pause, skipped = dice.uniform(0, 0.06 if trigger == "any" else 0.002), dice.randrange(3)
    seen, new = stamps(folder, TRIGGERS[trigger]), set()
    with launch(["--resume", "deck"], folder=folder, ranks=ranks, environment=probe.NO_GRACE) as process:
        deadline = time.monotonic() + 60
        while process.poll() is None and len(new) <= (0 if trigger == "any" else skipped):
            new |= {path for path, _ in stamps(folder, TRIGGERS[trigger]) - seen}
            time.sleep(0.001)
            if time.monotonic() > deadline:
                process.terminate()
                raise AssertionError("the run hangs")
        time.sleep(pause)
        if process.poll() is None:
            kill_ranks(process, ranks)
        output = await_end(process, ranks)
    assert "error:" not in output, output
    assert "Passing over" not in output, output
    if process.returncode == 0:
        return None
    assert process.returncode in (-signal.SIGKILL, 128 + signal.SIGKILL), output
    return next(name for name, pattern in TRIGGERS.items() if name == "any" or stamps(folder, pattern))


def state(folder):
    return json.loads((folder / "diags/status.json").read_text())["state"]


def test_kills_lose_nothing(tmp_path_factory):
    dice, places, runs = random.Random(SEED), collections.Counter(), collections.Counter()
    while places.total() < KILLS:
        folder, kind = tmp_path_factory.mktemp("run"), list(DECKS)[runs.total() % 2]
        (folder / "deck").write_text(DECKS[kind])
        runs[kind] += 1
        limit, was_tidying_up = min(KILLS, places.total() + KILLS // 2 + 1), False
        while places.total() < limit and (place := run_until_killed(folder, dice)):
            places[place] += 1
            was_tidying_up = (folder / "diags/status.json").exists() and state(folder) == "finished"
        if place:
            run(DECKS[kind], "--resume", folder=folder)
        assert state(folder) == "finished"
        assert_same(results(folder), unbroken())
        assert kind == "automatic" or saved_steps(folder)[-1] == 30
        assert was_tidying_up or not (stamps(folder, "diags/**/*.part") | stamps(folder, "diags/auto-*"))
    print(f"Kills, by what was being written: {dict(places)}; runs, by their checkpoints: {dict(runs)}")
    assert KILLS < 50 or places.keys() == TRIGGERS.keys()
