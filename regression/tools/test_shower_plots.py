"""The plot commands of the transport mode's manual and examples work as they are printed."""

import re
import shlex
import sys

import pytest

from decks import deck
from harness import ROOT, run
from showers import EXAMPLES, beam, escaping, slab

sys.path.insert(0, str(ROOT / "tools"))
from plotting import figure
from plotting.__main__ import main


def printed_commands():
    """By example. One in the manual is for the example that is run last before it."""
    found = {}
    for path in sorted([*EXAMPLES.iterdir(), *ROOT.glob("docs/transport*.md")]):
        example = path.name
        for ran, words in re.findall(
            r"tools/run inputs/transport/(\w+)|tools/plot (diags[^#`\n]*)", path.read_text()
        ):
            example = ran or example
            if words:
                found.setdefault(example, set()).add(words.strip())
    return found


COMMANDS = printed_commands()


@pytest.fixture
def draw(monkeypatch, tmp_path):
    """Runs the tool in tmp_path, and returns the first panel in place of writing the figure."""
    figures = []
    monkeypatch.setattr(figure.Figure, "savefig", lambda self, _: figures.append(self))
    monkeypatch.chdir(tmp_path)

    def first_panel(words):
        assert main(shlex.split(words)) == 0
        return figures[-1].axes[0]

    return first_panel


@pytest.mark.parametrize("example", COMMANDS)
def test_the_printed_commands_draw_something(example, draw, tmp_path):
    shortening = f"transport.primaries={3 if example in ('calorimeter', 'detector') else 500}"
    if example == "wakefield_converter":  # a small beam stands in for the plasma run's
        source = run(deck(beam("electron", 50, 20, position=[0, 0, -0.01]), slab("vacuum", 1e-3), escaping()))
        run(
            EXAMPLES / example,
            f"source.file={source.dump_paths('out')[0]}",
            "source.species=electron",
            folder=tmp_path,
        )
    else:
        run(EXAMPLES / example, shortening, folder=tmp_path)
    for words in COMMANDS[example]:
        assert draw(words).has_data()


@pytest.mark.parametrize(
    ("example", "subject", "scale"),
    [("shield", "kerma@x=0,y=0", "log"), ("bragg_peak", "dose@x=0,y=0", "linear")],
)
def test_only_a_score_that_falls_by_decades_is_logarithmic(example, subject, scale, draw, tmp_path):
    run(EXAMPLES / example, "transport.primaries=1000", folder=tmp_path)
    assert draw(f"diags {subject}").get_yscale() == scale
    assert draw(f"diags {subject} --limits 0:1").get_yscale() == "linear"


def test_light_matter_shows_beside_a_heavy_metal(draw, tmp_path):
    run(EXAMPLES / "detector", "transport.primaries=1", folder=tmp_path)
    (image,) = draw("diags density+tracks").images
    assert image.norm(image.norm.vmax / 19.3) > 0.3
