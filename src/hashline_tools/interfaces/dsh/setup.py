"""`hashline dsh install`, `uninstall`, `patch` and `bundle`."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ... import __version__
from ...errors import HashlineError, invalid
from .. import setup_files
from ..findings import FAIL
from ..settings import from_row, row_key
from ..terminal import shell_word
from . import patch_file as patches
from . import versions

Row = dict[str, Any]

ROW_ID = "hashline"
BUNDLE_NAME = "dsh-hashline-tools"
PATCH_NAME = "cordis.patch.yml"
PRESET_SCOPE = 'only in sessions on the "Hashline" preset, which the web profile offers'
PLUGIN = Path(__file__).with_name("plugin.mjs")


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME", "").strip() or "~/.dsh"))


def patch_file() -> str:
    return os.path.join(home(), PATCH_NAME)


def plugin_files() -> list[str]:
    """Relative to the plugin's directory. A bundle holds copies."""
    return [PLUGIN.name, *sorted(f"plugin/{path.name}" for path in PLUGIN.with_suffix("").glob("*js"))]


def plugin_row(settings: dict[str, Any], preset: bool, encodings: Iterable[Sequence[str]] = ()) -> Row:
    """`encodings` are pairs of a workspace's directory and its encoding."""
    config = {row_key(name): os.path.abspath(value) if name == "root" else value for name, value in settings.items()}
    config = {"python": sys.executable, **config, **({"preset": True} if preset else {})}
    for directory, name in encodings:
        if not os.path.isdir(directory):
            raise invalid(f"--encoding-in takes a directory and then an encoding, and {directory} is no directory.")
        config.setdefault("encodings", {})[os.path.abspath(directory)] = from_row({"encoding": name}).encoding
    return {"id": ROW_ID, "name": str(PLUGIN), "config": config}


def overlay(row: Row) -> str:
    return json.dumps([{"insert": [row]}], indent=2)


def install(row: Row) -> str:
    path = patch_file()
    text = setup_files.read(path)
    try:
        updated = patches.with_row(text, row)
        if any(found.get("id") == ROW_ID for found in _inserted(patches.entries(patches.without_row(text or "")))):
            raise invalid(f'already has a row with the id "{ROW_ID}". Remove it first.')
    except HashlineError as error:
        raise invalid(f"Nothing was written: {path} {error.message}") from None
    if others := [found for found in installed_rows() if found != path]:
        raise invalid(f"Nothing was written: {others[0]} already adds the plugin. Remove it there first.")
    setup_files.write(home(), {path: (text, updated)})
    scope = PRESET_SCOPE if row["config"].get("preset") else "in every profile"
    verdict, problem = versions.finding(home(), bool(row["config"].get("preset")))
    if verdict == FAIL:
        return f"Installed in {path}, but the tools will not apply. {problem}"
    return f"Installed in {path}. Restart dsh, and the tools apply {scope}. To check: hashline doctor"


def uninstall() -> str:
    path = patch_file()
    text = setup_files.read(path)
    if text is None or patches.without_row(text) == text:
        return f"Nothing to remove: {path} has no row from `hashline dsh install`."
    goes = patches.is_only_ours(text) and not os.path.islink(path)
    setup_files.write(home(), {path: (text, None if goes else patches.bootable(patches.without_row(text)))})
    return f"Removed from {path}. Restart dsh."


def bundle(row: Row, directory: str) -> str:
    folder = Path(directory).absolute()
    manifest = folder / "package.json"
    ours = manifest.is_file() and f'"name": "{BUNDLE_NAME}"'.encode() in manifest.read_bytes()
    if folder.exists() and any(folder.iterdir()) and not ours:
        raise invalid(f"Nothing was written: {folder} is not empty. Name a new directory.")
    package = json.loads(PLUGIN.with_name(manifest.name).read_bytes()) | {"version": __version__}
    package["dsh"]["bundle"] = {"patch": f"./{PATCH_NAME}"}
    texts = {
        manifest: json.dumps(package, indent=2) + "\n",
        **{folder / name: (PLUGIN.parent / name).read_bytes().decode() for name in plugin_files()},
        folder / PATCH_NAME: overlay({**row, "name": f"./{PLUGIN.name}"}) + "\n",
    }
    setup_files.write(home(), {str(path): (setup_files.read(str(path)), text) for path, text in texts.items()})
    return f"Wrote {folder}. Add it with: dsh plugin --profile NAME add {shell_word(f'file:{folder}')}"


def installed_rows() -> dict[str, Row]:
    """Our row in each patch file that inserts it, as the later layers of its profile override it."""
    rows = dict[str, Row]()
    profiles = sorted(Path(home()).glob("profiles/*"))
    stacks = [[f"{p / 'node_modules' / BUNDLE_NAME / PATCH_NAME}", f"{p / PATCH_NAME}"] for p in profiles]
    for stack in [*stacks, []]:
        row = Row()
        for path in [*stack, patch_file()]:
            entries = _entries_in(path)
            for found in _inserted(entries):
                if found.get("id") == ROW_ID:
                    row = rows[path] = {**found, "name": os.path.join(os.path.dirname(path), str(found.get("name")))}
            for entry in entries:
                if isinstance(entry, dict) and entry.get("id") == ROW_ID:
                    row.update(entry)
    for row in rows.values():
        row["config"] = row["config"] if isinstance(row.get("config"), dict) else {}
    return rows


def _entries_in(path: str) -> list[Any]:
    text = setup_files.read(path)
    try:
        return patches.entries(text or "")
    except HashlineError as error:
        raise invalid(f"{path} {error.message}") from None


def _inserted(entries: list[Any]) -> list[Row]:
    lists = [entry.get("insert") for entry in entries if isinstance(entry, dict)]
    return [row for rows in lists if isinstance(rows, list) for row in rows if isinstance(row, dict)]
