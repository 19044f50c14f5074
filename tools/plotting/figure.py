"""From subjects to a picture or an animation."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from .dumps import open_dump
from .errors import PlotError
from .layers import Choices, Layer
from .limits import Limits
from .panel import BAR_PITCH, Style, draw_panel
from .results import Series
from .subjects import DumpSubject, Subject
from .units import with_unit

PANEL_SIZE = (7.0, 3.3)  # inches, with one colour bar


@dataclass(frozen=True)
class Frame:
    panels: list[list[Layer]]
    step: int | None  # None if there are only tables
    time: float


@dataclass(frozen=True)
class Plot:
    panels: list[list[Subject]]
    style: Style
    choices: Choices
    dpi: int

    def series(self) -> list[Series]:
        used = (
            subject.series for panel in self.panels for subject in panel if isinstance(subject, DumpSubject)
        )
        return list({series.name: series for series in used}.values())

    def steps(self) -> list[int]:
        """Those that all of its series have."""
        every = [series.paths.keys() for series in self.series()]
        return sorted(set(every[0]).intersection(*every)) if every else []

    def frame(self, step: int | None) -> Frame:
        panels: list[list[Layer]] = [[] for _ in self.panels]
        time = 0.0
        for layers, subjects in zip(panels, self.panels, strict=True):
            for subject in subjects:
                if not isinstance(subject, DumpSubject):
                    layers += subject
                    continue
                path = subject.series.paths[step or 0]
                with open_dump(path) as dump:
                    try:
                        layers.append(subject.layer_of(dump))
                    except (KeyError, OSError) as error:
                        raise PlotError(f"{path} does not hold what the last dump does: {error}") from None
                    time = dump.time
        return Frame(panels, step, time)


def _limits(frames: Iterator[Frame]) -> list[list[Limits]]:
    each = ([[Limits.of(layer) for layer in panel] for panel in frame.panels] for frame in frames)
    joined = next(each)
    for more in each:
        joined = [[a.join(b) for a, b in zip(*pair, strict=True)] for pair in zip(joined, more, strict=True)]
    return joined


def _draw(
    plot: Plot, frame: Frame, limits: list[list[Limits]], end_time: float, places: list[Bbox] | None
) -> Figure:
    """`places` are those of an earlier frame's panels, so that an animation stands still."""
    count = len(frame.panels)
    columns = 1 if count <= 3 else 2
    rows = -(-count // columns)
    bars = max(sum(len(layer.coordinates) == 2 for layer in panel) for panel in frame.panels)
    width = PANEL_SIZE[0] * (1 + BAR_PITCH * max(bars - 1, 0))
    height = PANEL_SIZE[1] * (1.3 if count == 1 else 1)
    figure = Figure((width * columns, height * rows), plot.dpi, layout=None if places else "constrained")
    for index, (layers, ranges) in enumerate(zip(frame.panels, limits, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1, gid="panel")
        if places:
            axes.set_position(places[index])
        draw_panel(axes, list(zip(layers, ranges, strict=True)), plot.style, plot.choices)
        if frame.step is not None and all(layer.coordinates[0].quantity.key != "time" for layer in layers):
            moment = f"$t$ = {with_unit(frame.time, 's', end_time)}, step {frame.step}"
            axes.set_title(moment, loc="right", fontsize="medium")
    return figure


def save_picture(plot: Plot, step: int | None, path: Path) -> None:
    frame = plot.frame(step)
    _draw(plot, frame, _limits(iter([frame])), frame.time, None).savefig(path)


def save_animation(plot: Plot, steps: list[int], path: Path, rate: float) -> None:
    """Reads the dumps twice: first for the scales, which all frames share."""
    limits = _limits(map(plot.frame, steps))
    last = plot.frame(steps[-1])
    model = _draw(plot, last, limits, last.time, None)
    model.draw_without_rendering()
    places = [axes.get_position(original=True) for axes in model.axes if axes.get_gid() == "panel"]

    def render(step: int) -> Image.Image:
        picture = io.BytesIO()
        _draw(plot, plot.frame(step), limits, last.time, places).savefig(picture, format="tiff")
        return Image.open(picture).convert("RGB")

    images = map(render, steps)
    next(images).save(path, save_all=True, append_images=images, duration=1000 / rate, loop=0)
