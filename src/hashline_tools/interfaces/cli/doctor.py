"""`hashline doctor`: whether each part works here, and what to do if not."""

import os
import platform
import subprocess
import sys

from ... import __version__
from ...errors import HashlineError
from ...hosts import packaged_ripgrep, state
from ..clients import doctor as clients
from ..dsh import doctor as dsh
from ..findings import FAIL, NOTE, OK, Finding, version_of


def examine() -> tuple[str, bool]:
    in_dsh, in_clients = list(dsh.findings()), list(clients.findings())
    findings = [
        (OK, f"hashline {__version__} on Python {platform.python_version()} ({sys.executable})"),
        _ripgrep(),
        _state(),
        *in_dsh,
        *(in_clients or (() if any(verdict == OK for verdict, _ in in_dsh) else clients.suggestions())),
    ]
    return "\n".join(map(" ".join, findings)), all(verdict != FAIL for verdict, _ in findings)


def _ripgrep() -> Finding:
    try:
        return OK, version_of(packaged_ripgrep.executable())
    except (HashlineError, OSError, subprocess.SubprocessError) as error:
        return FAIL, f"ripgrep does not run ({error}). Reinstall hashline-tools."


def _state() -> Finding:
    preferred = state.preferred_directory()
    try:
        used = os.path.dirname(state.state_directory("sessions"))
    except OSError as error:
        return FAIL, f"anchors cannot be kept ({error}). Point HASHLINE_STATE_DIR at a writable directory."
    if used == preferred:
        return OK, f"anchors are kept in {used}"
    return NOTE, f"{preferred} is not writable, so anchors are kept in {used}"
