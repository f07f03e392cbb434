"""For tests whose subject some system lacks."""

import ctypes
import os
import re
import shutil
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")

windows_only = pytest.mark.skipif(not WINDOWS, reason="Windows only")


def posix_only(subject):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {subject}")


def skip_what_wine_lacks():
    """A test is skipped at the point where it asks for a symlink, or for a program that does not run there."""

    def symlink(target, link, *arguments, **options):
        # pytest makes its own, to the newest temporary directories.
        if not os.fspath(link).endswith("current"):
            pytest.skip("wine makes no symlinks")

    def audit(event, arguments):
        if event == "subprocess.Popen":
            program = os.path.basename(re.match(r'"?((?<=")[^"]*|\S*)', arguments[1])[1])
            if program.startswith(("dsh", "deepseek-harness")):
                pytest.skip("dsh does not start under wine")
            if program in ("git", "bash") and not shutil.which(program):
                pytest.skip(f"{program} for Windows is not installed")

    os.symlink = symlink
    sys.addaudithook(audit)
