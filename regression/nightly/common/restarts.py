"""Going back to a checkpoint in a copy of a finished run."""

import re
import shutil
from pathlib import Path

from nightly.trial import Run


def rewind(run: Run, folder: Path, step: int) -> str:
    """Returns the override that restarts the copy in `folder` from the series "chk".

    Later dumps and checkpoints are left out, so that the restart must write them. The tables keep their later
    rows, as after a kill, so that it must cut them back.
    """

    def later(_: str, names: list[str]) -> list[str]:
        numbered = [re.fullmatch(r"(?:openpmd_|chk)(\d+)(?:\.h5)?", name) for name in names]
        return [match[0] for match in numbered if match and int(match[1]) > step]

    shutil.copytree(run.folder / "diags", folder / "diags", ignore=later)
    return f"amr.restart=diags/chk{step:06d}"
