"""A package's own judgement of an edit."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ...syntax_quality.packages import CACHE

PYCPARSER, HOT_TOAST = ("pip", "pycparser", "2.22"), ("npm", "react-hot-toast", "2.4.1")
_FOR_TYPES = ["typescript@5.4.5", "@types/react@18.2.79", "goober@2.1.14"]


def unit_tests(root: Path) -> None:
    _run([sys.executable, "-B", "-m", "unittest", "discover"], root, PYTHONPATH=str(root))


def type_check(root: Path) -> None:
    tools = CACHE / "type-check"
    if not (tools / "node_modules/.bin").exists():
        tools.mkdir(parents=True, exist_ok=True)
        _run([shutil.which("npm") or "npm", "install", "--prefix", ".", "--ignore-scripts", *_FOR_TYPES], tools)
    shutil.copytree(tools / "node_modules", root / "node_modules")
    flags = ["--noEmit", "--strict", "--noUnusedLocals", "--skipLibCheck", "--jsx", "react", "--target", "es2020"]
    _run(["node", "node_modules/typescript/bin/tsc", *flags, "--moduleResolution", "node", "src/index.ts"], root)


def _run(command: list[str], directory: Path, **variables: str) -> None:
    run = subprocess.run(command, cwd=directory, env=os.environ | variables, capture_output=True, text=True)
    if run.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
