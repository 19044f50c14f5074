"""A site's own cases in the form DIR/NAME/case.py, from the folders named with --cases."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import pytest

from nightly.case import Case
from nightly.selection import describe
from nightly.trial import Trial


def parameter(folder: str, case: Case, summary: str) -> Any:
    name = ".".join(filter(None, (folder, case.variant)))
    marks = [pytest.mark.case(name, case.size, case.minutes, summary=summary)]
    describe(marks)  # refuses a wrong size or limit here, where only this file is blamed
    marks += [pytest.mark.gpu] * case.needs_gpu + [pytest.mark.developer] * case.for_developers
    return pytest.param(case.check, marks=marks, id=name)


def reraise(error: Exception, _: Trial) -> None:
    raise error


def parameters(source: Path) -> list[Any]:
    """A file that cannot be loaded is one case, which fails when it is run and does not stop the others."""
    try:
        spec = spec_from_file_location(f"case_{source.parent.name}", source)
        assert spec
        assert spec.loader
        sys.modules[spec.name] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
        assert module.CASES, "CASES is empty"
        return [parameter(source.parent.name, case, module.__doc__ or "") for case in module.CASES]
    except Exception as error:
        failing = Case(partial(reraise, error), "small", minutes=1)
        return [parameter(source.parent.name, failing, f"Cannot be loaded: {error!r}")]


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    suite = metafunc.config.pluginmanager.get_plugin("nightly")
    sources = [path for folder in (suite.args.cases if suite else []) for path in folder.glob("*/case.py")]
    metafunc.parametrize("check", [each for source in sorted(sources) for each in parameters(source)])


def test_site(check: Callable[[Trial], None], trial: Trial) -> None:
    check(trial)
