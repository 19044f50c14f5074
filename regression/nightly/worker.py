"""Runs one case in a process of its own: python -m nightly.worker SOURCE NAME FOLDER SETTINGS."""

import sys
import tempfile
from pathlib import Path

from nightly.case import load
from nightly.settings import Settings
from nightly.trial import Trial


def main(source: str, name: str, folder: str, settings: str) -> None:
    work = Path(folder, "work")
    work.mkdir()
    tempfile.tempdir = str(work)  # other nodes cannot see this one's /tmp
    try:
        (entry,) = (entry for entry in load(Path(source)) if entry.name == name)
        entry.case.check(Trial(Settings.from_json(settings), work, Path(folder, "checks.jsonl")))
    except Exception as error:
        Path(folder, "error").write_text(f"{type(error).__name__}: {error}", errors="replace")
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
