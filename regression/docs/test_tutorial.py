"""The tutorial shows the deck of its example, and its commands print what the page says."""

import re
import shlex
import subprocess
import sys

import pytest
from PIL import Image

from harness import ROOT, run

sys.path.insert(0, str(ROOT / "tools"))
from plotting.__main__ import main as plot

EXAMPLE = "inputs/plasma/two_stream"
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text())
DECK = "".join(text for language, text in BLOCKS if language == "ini")


def assignments(deck):
    lines = (line.partition("#")[0].strip() for line in deck.splitlines())
    return [line for line in lines if line]


def execute(command, folder):
    """Returns what the command prints. The tools are called directly, since their scripts would build."""
    match shlex.split(command):
        case ["tools/plot", *words]:
            assert plot(words) == 0
            return ""
        case ["tools/run", "-n", ranks, deck, *words] if deck == EXAMPLE:
            return run(DECK, *words, folder=folder, ranks=int(ranks)).output
        case ["tools/run", deck, *words] if deck == EXAMPLE:
            return run(DECK, *words, folder=folder).output
    pytest.fail(f"the test cannot run {command}")


def test_the_deck_is_the_examples():
    assert assignments(DECK) == assignments((ROOT / EXAMPLE).read_text())


def test_the_commands_print_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = ""
    for language, text in BLOCKS:
        if language == "sh":
            printed = "".join(execute(command, tmp_path) for command in text.splitlines())
        elif language == "python":
            printed = subprocess.check_output([sys.executable, "-c", text], text=True)
        elif language == "text":
            assert [line for line in text.splitlines() if line not in printed.splitlines()] == [], printed
    with Image.open("two_stream.png") as drawn, Image.open(ROOT / "docs/two_stream.png") as shown:
        assert drawn.size == shown.size
    assert (tmp_path / "diags/earlier-1/status.json").exists()
