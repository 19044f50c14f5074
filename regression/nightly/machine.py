"""A first, tiny run, which shows that the program starts where the cases will run, and what is there."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness import MPI_ENVIRONMENT
from nightly import ROOT
from nightly.settings import Settings
from nightly.supervisor import run_limited, tail

SECONDS = 600  # a launcher may have to wait for its nodes


class StartError(Exception):
    """The first line is the cause, and the rest what was printed."""


@dataclass(frozen=True)
class Machine:
    backend: str
    node_type: str
    version: str


def output_of(command: list[str], settings: Settings, log: Path) -> str:
    launcher = shlex.split(settings.launcher.format(ranks=1, threads=settings.threads))
    try:
        code = run_limited(launcher + command, log, {} if launcher else MPI_ENVIRONMENT, SECONDS)
    except OSError as error:
        raise StartError(str(error)) from error
    if code != 0:
        cause = "no end" if code is None else f"exit code {code}"
        raise StartError(f"{cause} from {shlex.join(launcher + command)}\n{tail(log)}")
    return log.read_text(errors="replace")


def processor(cpuinfo: str) -> str:
    """Virtual machines give several generations one name, so the family and model are part of it."""
    members = dict(re.findall(r"(?m)^(\w[\w ]*?)\s*: (.*)$", cpuinfo))
    names = [members[key] for key in ("model name", "cpu family", "model", "CPU part") if key in members]
    return f"{' '.join(names)}, {len(re.findall(r'(?m)^processor', cpuinfo))} CPUs"


def probe(settings: Settings, folder: Path) -> Machine:
    """With the back end `auto`, the program itself refuses to leave a granted GPU unused."""
    folder.mkdir()
    deck = [str(ROOT / "inputs/plasma/two_stream"), "max_step=1", f"rapidity.backend={settings.backend}"]
    log = output_of([settings.program, *deck], settings, folder / "log")
    status = folder / "diags/status.json"
    if not status.exists():
        raise StartError(f"the run left no {status}. Do the nodes share this folder?\n{log}")
    backend = json.loads(status.read_text())["backend"]
    if settings.backend not in ("auto", backend):
        raise StartError(f"{settings.backend} was asked for, and {backend} was used\n{log}")

    node_type = processor(output_of(["cat", "/proc/cpuinfo"], settings, folder / "cpuinfo"))
    if gpu := re.search(r"GPU \d+, (.*)", log):
        node_type += f", {gpu[1]}"
    version = output_of([settings.program, "--version"], settings, folder / "version")
    shutil.rmtree(folder)
    return Machine(backend, node_type, version.strip())
