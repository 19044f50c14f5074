"""A first, tiny run, which shows that the program starts where the cases will run, and what is there."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import harness
from nightly import ROOT
from nightly.settings import Settings

SECONDS = 600  # a launcher may have to wait for its nodes


def processor(cpuinfo: str) -> str:
    """Virtual machines give several generations one name, so the family and model are part of it."""
    members = dict(re.findall(r"(?m)^(\w[\w ]*?)\s*: (.*)$", cpuinfo))
    names = [members[key] for key in ("model name", "cpu family", "model", "CPU part") if key in members]
    return f"{' '.join(names)}, {len(re.findall(r'(?m)^processor', cpuinfo))} CPUs"


def probe(settings: Settings, folder: Path) -> Settings:
    """Fills in the back end, the type of node and the version.

    With the back end `auto`, the program itself refuses to leave a granted GPU unused.
    """
    folder.mkdir()
    options = {"folder": folder, "threads": settings.threads, "timeout": SECONDS}
    keys = "max_step=1", f"rapidity.backend={settings.backend}"
    run = harness.run(ROOT / "inputs/plasma/two_stream", *keys, **options)
    status = folder / "diags/status.json"
    assert status.exists(), f"the run left no {status}. Do the nodes share this folder?\n{run.output}"
    backend = run.status()["backend"]
    assert settings.backend in ("auto", backend), (
        f"{settings.backend} was asked for, and {backend} was used\n{run.output}"
    )

    node_type = processor(harness.run(None, "/proc/cpuinfo", program="cat", **options).output)
    if gpu := re.search(r"GPU \d+, (.*), PCI", run.output):
        node_type += f", {gpu[1]}"
    version = harness.run(None, "--version", **options).output.strip()
    shutil.rmtree(folder)
    return replace(settings, backend=backend, node_type=node_type, version=version)
