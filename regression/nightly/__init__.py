"""The nightly regression suite: the code behind tools/nightly."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SIZES = ("small", "medium", "large")
