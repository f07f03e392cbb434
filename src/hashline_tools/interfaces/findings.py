"""What `hashline doctor` reports, and the probe that its parts share."""

import subprocess
from collections.abc import Mapping

OK, NOTE, FAIL = "ok  ", "note", "FAIL"
Finding = tuple[str, str]


def version_of(program: str, environment: Mapping[str, str] | None = None) -> str:
    run = subprocess.run([program, "--version"], capture_output=True, timeout=60, check=True, env=environment)
    return run.stdout.decode(errors="replace").partition("\n")[0].strip()
