"""The entries of the list CASES in a site's DIR/NAME/case.py, which cases/test_site.py turns into tests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from nightly.trial import Trial

Size = Literal["small", "medium", "large"]


@dataclass(frozen=True)
class Case:
    check: Callable[[Trial], None]
    size: Size
    minutes: float  # the time limit
    variant: str = ""  # tells a folder's cases apart: FOLDER.VARIANT
    needs_gpu: bool = False
    for_developers: bool = False
