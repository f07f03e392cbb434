"""`hashline dsh ...` and `hashline doctor`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hashline_tools.interfaces.cli import main
from hashline_tools.interfaces.dsh import setup

from ..support.dsh import DSH, OFFLINE_ENV, TIMEOUT, Dsh, patch_files
from ..support.systems import WINE
from ..support.workspace import HASHLINE
from .helpers import EDIT, EDITED, READ, headless, ours

THEIRS = "- id: tool-todo\n  disabled: true\n"
PATCH_FILES = {
    "empty list": "[]\n",
    "comments and an empty list": "# mine\n[] # nothing yet",
    "block": f"# mine\n{THEIRS}\n# the end\n",
    "JSON": json.dumps([{"id": "tool-todo", "disabled": True}], indent=2),
    "indented": "  - id: tool-todo\n    disabled: true\n",
    "js tags": "- id: tool-todo\n  disabled: !!js process.platform !== 'plan9'\n",
    "CRLF": f"# 我的\n{THEIRS}".replace("\n", "\r\n"),
    "BOM": f"\ufeff{THEIRS}",
    "BOM and JSON": '\ufeff[{"id": "tool-todo", "disabled": true}]',
    "no final newline": THEIRS.rstrip(),
    "a last comment with no newline": f"{THEIRS}# the end",
    "document markers": f"---\n{THEIRS}...\n",
    "block scalar": f"{THEIRS}- id: system-prompt\n  config:\n    personaPrefix: |\n      Be brief.\n",
    "kept block scalar": f"{THEIRS}- id: system-prompt\n  config:\n    personaPrefix: |+\n      Be brief.\n\n",
    "unended block scalar": f"{THEIRS}- id: system-prompt\n  config:\n    personaPrefix: |\n      Be brief.",
}


@pytest.fixture
def hashline(capfd):
    def run(*words, status=0):
        capfd.readouterr()
        returned, output = main(list(map(str, words))), "".join(capfd.readouterr())
        assert returned == status, output
        return output

    return run


@pytest.fixture
def patch_file(home):
    return home / "cordis.patch.yml"


def composed(scratch):
    """The rows that dsh would boot. It parses and applies the patch files as a boot does."""
    command = [DSH, "--profile", "sdk", "--patch", *patch_files(scratch, []), "--dump-config"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, env={**os.environ, **OFFLINE_ENV})
    assert run.returncode == 0, run.stderr
    return {row["id"]: row for row in setup.patches.entries(run.stdout)}


def test_install_boot_uninstall_boot(tmp_path, home, scratch, notes, patch_file):
    home.rmdir()
    command = [Path(sys.executable).with_name("hashline"), "dsh"]
    subprocess.run([*command, "install", "--grep", "--hash-length", "3"], check=True)
    with Dsh(tmp_path, home=home) as dsh:
        assert ours(dsh.request()) == {"read", "edit", "grep"}
        assert len(dsh.batch([READ])[0].text.partition("\n2#")[2].partition(":")[0]) == 3
    subprocess.run([*command, "uninstall"], check=True)
    assert not patch_file.exists()
    assert ours(headless(tmp_path, scratch)[0]) == set()


@pytest.mark.parametrize("text", PATCH_FILES.values(), ids=PATCH_FILES)
def test_the_users_patch_file_stays_byte_for_byte(hashline, patch_file, scratch, text):
    patch_file.write_bytes(text.encode())
    hashline("dsh", "install")
    once = patch_file.read_bytes()
    hashline("dsh", "install", "--grep")
    rows = composed(scratch)
    assert rows["hashline"]["config"] == {"python": sys.executable, "grep": True}
    assert bool(rows["tool-todo"].get("disabled")) == ("tool-todo" in text)
    hashline("dsh", "install")
    assert patch_file.read_bytes() == once
    assert "\r\n" not in text or once.count(b"\n") == once.count(b"\r\n")
    hashline("dsh", "uninstall")
    assert patch_file.read_bytes() == text.encode()


def test_dsh_boots_on_an_awkward_file_before_and_after_uninstall(hashline, patch_file, tmp_path, scratch):
    patch_file.write_bytes(f"\ufeff# 我的\n{PATCH_FILES['js tags']}".replace("\n", "\r\n").rstrip().encode())
    for action, tools in ("install", {"read", "edit"}), ("uninstall", set()):
        hashline("dsh", action)
        request, _ = headless(tmp_path, scratch)
        assert ours(request) == tools and "todo_write" not in request.tools


@pytest.mark.parametrize(("text", "left"), [("", "[]\n"), ("# mine\n", "# mine\n[]\n"), ("# mine", "# mine\n[]\n")])
def test_a_file_with_no_list_is_left_with_an_empty_one(hashline, patch_file, scratch, text, left):
    patch_file.write_text(text)
    with pytest.raises(AssertionError, match="must be a top-level YAML array"):
        composed(scratch)
    hashline("dsh", "install")
    assert "hashline" in composed(scratch)
    hashline("dsh", "uninstall")
    assert patch_file.read_text() == left and "hashline" not in composed(scratch)


@pytest.mark.parametrize("before", [None, "# mine\n", THEIRS.rstrip()])
def test_rows_added_after_ours_stay_after_it(hashline, patch_file, before):
    if before is not None:
        patch_file.write_text(before)
    hashline("dsh", "install")
    later = "- id: hashline\n  disabled: true\n"
    patch_file.write_text(patch_file.read_text() + later)
    hashline("dsh", "install", "--grep")
    assert patch_file.read_text().endswith(later)
    hashline("dsh", "uninstall")
    assert patch_file.read_text() == (before.rstrip() + "\n" if before else "") + later


@pytest.mark.parametrize("text", [THEIRS, None], ids=["to a file", "dangling"])
def test_a_symlinked_patch_file_stays_a_symlink(hashline, patch_file, scratch, text):
    real = scratch / "dotfiles.yml"
    patch_file.symlink_to(real)
    if text:
        real.write_text(text)
    hashline("dsh", "install")
    assert patch_file.is_symlink() and "plugin.mjs" in real.read_text()
    hashline("dsh", "uninstall")
    assert patch_file.is_symlink() and real.read_text() == (text or "[]\n")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"- id: [unclosed\n", "is not valid YAML"),
        (b"[]\n---\n[]\n", "is not valid YAML"),
        (b"id: tool-todo\n", "is not a list"),
        ("# 我的\n[]\n".encode("gbk"), "is not UTF-8"),
        (b"- insert:\n  - {id: hashline, name: other}\n", "already has a row"),
    ],
)
def test_a_file_that_cannot_take_the_row_is_left_alone(hashline, patch_file, data, cause):
    patch_file.write_bytes(data)
    assert f"{patch_file} {cause}" in hashline("dsh", "install", status=1)
    assert patch_file.read_bytes() == data
    assert "FAIL DSH" in hashline("doctor", status=1)


def test_a_bad_flag_installs_nothing(hashline, patch_file):
    assert "--hash-length" in hashline("dsh", "install", "--hash-length", 9, status=2)
    assert "Nothing to remove" in hashline("dsh", "uninstall") and not patch_file.exists()


def test_patch_prints_an_overlay(hashline, patch_file, tmp_path, scratch, notes):
    overlay = scratch / "overlay.yml"
    overlay.write_text(hashline("dsh", "patch", "--grep"))
    request, _ = headless(tmp_path, scratch, calls=[READ, EDIT], flags=["--patch", str(overlay)])
    assert ours(request) == {"read", "edit", "grep"} and notes.read_text() == EDITED
    assert not patch_file.exists()


@pytest.mark.skipif(not shutil.which("pnpm"), reason="`dsh plugin add` needs pnpm on PATH")
def test_a_bundle_through_dsh_plugin_add(hashline, tmp_path, home, scratch, notes):
    def dsh_plugin(*words):
        command = [DSH, "plugin", "--profile", "headless", *words, "--store-dir", str(scratch / "store")]
        subprocess.run(command, check=True, timeout=TIMEOUT, env={**os.environ, **OFFLINE_ENV})

    folder = scratch / "my bundle"
    assert f"'file:{folder}'" in hashline("dsh", "bundle", folder, "--grep")
    dsh_plugin("add", f"file:{folder}", "--offline")
    request, _ = headless(tmp_path, scratch, calls=[READ, EDIT])
    assert ours(request) == {"read", "edit", "grep"} and notes.read_text() == EDITED
    assert "will load" in hashline("doctor")
    assert "already adds the plugin" in hashline("dsh", "install", status=1)
    dsh_plugin("remove", setup.BUNDLE_NAME)
    assert ours(headless(tmp_path, scratch)[0]) == set()
    assert "is not installed" in hashline("doctor", status=1)


def test_bundle_overwrites_only_its_own_folder(hashline, tmp_path, notes):
    assert "is not empty" in hashline("dsh", "bundle", tmp_path, status=1)
    assert list(tmp_path.iterdir()) == [notes]
    hashline("dsh", "bundle", tmp_path / "bundle")
    hashline("dsh", "bundle", tmp_path / "bundle", "--recover")
    assert '"recover": true' in (tmp_path / "bundle" / "cordis.patch.yml").read_text()


@pytest.mark.skipif(WINE, reason="dsh does not start under wine")
def test_doctor_on_a_good_install(hashline, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(DSH).parent), prepend=os.pathsep)
    assert "Run: hashline dsh install" in hashline("doctor", status=1)
    hashline("dsh", "install")
    report = hashline("doctor")
    assert all(line.startswith("ok ") for line in report.splitlines())
    assert "will load\n" in report and "ok   DSH: version 0.2.1-rc.2" in report
    assert '"Hashline" preset' in hashline("dsh", "install", "--preset")
    assert '"Hashline" preset' in hashline("doctor")


def test_doctor_does_not_fail_someone_who_has_no_dsh(hashline, monkeypatch, scratch):
    monkeypatch.delenv("DSH_HOME")
    monkeypatch.setenv("HOME", str(scratch))
    assert "note DSH: the plugin is not installed" in hashline("doctor")


@pytest.mark.parametrize(
    ("row", "later", "cause"),
    [
        (
            {"name": os.path.abspath("/moved.mjs")},
            {},
            os.path.abspath("/moved.mjs") + " is gone. Run `hashline dsh install` again.",
        ),
        ({"config": {"python": "/moved/python"}}, {}, "/moved/python does not start"),
        ({"config": {"python": HASHLINE}}, {}, "the worker does not start"),
        ({"config": {"python": sys.executable, "hashlength": 3}}, {}, "hashlength is not a setting"),
        ({"config": {"python": sys.executable, "root": "src"}}, {}, "root must be an absolute path"),
        ({}, {"disabled": True}, "a later row disables it"),
        ({}, {"config": {"grep": True}}, "its config has no python"),
    ],
)
def test_doctor_names_what_stops_the_plugin(hashline, patch_file, row, later, cause):
    patch_file.write_text(json.dumps([{"insert": [setup.plugin_row({}, False) | row]}, {"id": "hashline", **later}]))
    assert f"will not load: {cause}" in hashline("doctor", status=1)


def test_doctor_on_bundles(hashline, home, patch_file):
    profile = home / "profiles" / "web"
    folder = profile / "node_modules" / setup.BUNDLE_NAME
    hashline("dsh", "install")
    hashline("dsh", "bundle", folder)
    assert "installed twice" in hashline("doctor", status=1)
    hashline("dsh", "uninstall")
    hashline("doctor")
    (folder / "plugin.mjs").write_text("// an older one\n")
    assert "another version of Hashline. Run `hashline dsh bundle`" in hashline("doctor", status=1)
    (profile / "cordis.patch.yml").write_text("- {id: hashline, disabled: true}\n")
    assert "a later row disables it" in hashline("doctor", status=1)
