"""Whether the plugin will load, and what to do if not."""

import filecmp
import io
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from ...errors import HashlineError
from ..findings import FAIL, NOTE, OK, Finding
from . import setup, versions, worker
from .frames import BadFrame, read_frame, write_frame


def findings() -> Iterator[Finding]:
    try:
        rows = setup.installed_rows()
    except HashlineError as error:
        yield FAIL, f"DSH: the plugin will not load. {error.message}"
        return
    if not rows:
        uses_dsh = "DSH_HOME" in os.environ or os.path.isdir(setup.home())
        yield (
            FAIL if uses_dsh else NOTE,
            f"DSH: the plugin is not installed in {setup.home()}. Run: hashline dsh install",
        )
        return
    if len(rows) > 1 and setup.patch_file() in rows:
        yield FAIL, f"DSH: the plugin is installed twice ({', '.join(rows)}). Run: hashline dsh uninstall"
    for path, row in rows.items():
        if fault := _fault_in(path, row):
            yield FAIL, f"DSH: the plugin in {path} will not load: {fault}"
        else:
            scope = f", {setup.PRESET_SCOPE}" if row["config"].get("preset") else ""
            yield OK, f"DSH: the plugin in {path} will load{scope}"
    yield versions.finding(setup.home(), any(row["config"].get("preset") for row in rows.values()))


def _fault_in(path: str, row: setup.Row) -> str | None:
    bundled = setup.BUNDLE_NAME in path
    again = f"Run {'`hashline dsh bundle` and `dsh plugin add`' if bundled else '`hashline dsh install`'} again."
    config = dict(row["config"])
    if row.get("disabled"):
        return "a later row disables it. Remove that row."
    if not os.path.isfile(row["name"]):
        return f"{row['name']} is gone. {again}"
    python = config.pop("python", None)
    config.pop("preset", None)
    if not isinstance(python, str):
        return "its config has no python. A row that overrides the config must repeat that key."
    files = setup.plugin_files()
    same = filecmp.cmpfiles(os.path.dirname(row["name"]), setup.PLUGIN.parent, files, shallow=False)[0]
    if python == sys.executable and same != files:
        return f"{row['name']} is from another version of Hashline. {again}"
    fault = _fault_at_start(python, config)
    return fault and f"{fault} {again}"


def _fault_at_start(python: str, settings: dict[str, Any]) -> str | None:
    """Start a worker as the plugin would."""
    start = io.BytesIO()
    write_frame(start, {"type": "start", "protocol": worker.PROTOCOL, "settings": settings})
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    try:
        command = [python, "-P", "-m", worker.__name__]
        run = subprocess.run(command, input=start.getvalue(), capture_output=True, timeout=60, env=environment)
        answer = read_frame(io.BytesIO(run.stdout))
    except (OSError, subprocess.SubprocessError, BadFrame) as error:
        return f"{python} does not start ({error})."
    if answer is None:
        last_line = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return f"the worker does not start ({last_line})."
    return answer[0].get("message")
