"""The fixture `trial` and the markers `cpu` and `local`, for all tests under regression/."""

from collections.abc import Generator
from pathlib import Path

import pytest

import harness
from nightly.settings import Settings
from nightly.trial import Trial


@pytest.fixture(autouse=True)
def _where_runs_go(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """Also undoes any change that the test itself makes to these two."""
    marked = request.node.get_closest_marker
    monkeypatch.setattr(harness, "BACKEND", "cpu" if marked("cpu") else harness.BACKEND)
    monkeypatch.setattr(harness, "LAUNCHER", None if marked("local") else harness.LAUNCHER)


@pytest.fixture
def trial(request: pytest.FixtureRequest) -> Trial:
    """The nightly suite supplies its options and the case's folder. Plain pytest gets the defaults."""
    if suite := request.config.pluginmanager.get_plugin("nightly"):
        return Trial(suite.settings, suite.work)
    folder: Path = request.getfixturevalue("tmp_path")
    settings = Settings(str(harness.PROGRAM), harness.BACKEND or "cpu", history=str(folder / "history"))
    return Trial(settings, folder)


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> Generator[None, object, object]:
    """A failed check lets the test go on, so that the page shows all of them, and fails it at its end."""
    outcome = yield
    trial = pyfuncitem.funcargs.get("trial")
    if isinstance(trial, Trial) and trial.failures():
        pytest.fail("; ".join(trial.failures()), pytrace=False)
    return outcome
