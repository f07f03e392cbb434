import os

import pytest

from .support.systems import WINE, skip_what_wine_lacks
from .support.workspace import Workspace

if WINE:
    skip_what_wine_lacks()

_stalled = set()


@pytest.hookimpl(optionalhook=True)
def pytest_handlecrashitem(crashitem, report, sched):
    """Under wine a child process can, very rarely, stall. A test whose worker ended so gets one more run."""
    if WINE and crashitem not in _stalled:
        _stalled.add(crashitem)
        sched.mark_test_pending(crashitem)
        report.outcome = "rerun"


@pytest.fixture(autouse=True)
def private_environment(tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HASHLINE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HASHLINE_STATE_DIR", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def open_with(tmp_path):
    """A new session on `f.txt`, or on `name`, holding `data`."""

    def opened(data, name="f.txt", **settings):
        return Workspace(tmp_path, name, data, **settings)

    return opened
