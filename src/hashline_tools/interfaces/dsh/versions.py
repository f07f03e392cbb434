"""Whether the `dsh` on PATH can run the plugin."""

import os
import re
import shutil
import subprocess

from ..findings import FAIL, NOTE, OK, Finding, version_of

TESTED = (0, 1, 5), (0, 2, 1)
_FIRST_WITH_OUR_PRESET = (0, 2, 1)
_ADVICE = "The plugin is tested on 0.1.5 and 0.2.1. To get 0.2.1: pip install deepseek-harness-sdk==0.2.1rc2"


def finding(home: str, uses_preset: bool) -> Finding:
    if not (program := shutil.which("dsh")):
        return NOTE, f"DSH: dsh is not on PATH, so its version is unchecked. {_ADVICE}"
    try:
        version = version_of(program, {**os.environ, "DSH_HOME": home})
    except (OSError, subprocess.SubprocessError) as error:
        return NOTE, f"DSH: `dsh --version` failed ({error})"
    release = tuple(map(int, re.findall(r"\d+", version)[:3]))
    if release and release < TESTED[0]:
        return FAIL, f"DSH: version {version} is too old. {_ADVICE}"
    if release and uses_preset and release < _FIRST_WITH_OUR_PRESET:
        return FAIL, f"DSH: version {version} cannot take the preset, so install without --preset. {_ADVICE}"
    return (OK, f"DSH: version {version}") if release in TESTED else (NOTE, f"DSH: version {version}. {_ADVICE}")
