"""The command in Windows' shells and console."""

import json
import subprocess
import sys

import pytest

from hashline_tools.interfaces.terminal import shell_word

from ..support.systems import windows_only
from ..support.workspace import HASHLINE, run_command

pytestmark = windows_only

IN_A_CONSOLE = """
import ctypes, json, msvcrt, os, subprocess, sys
kernel = ctypes.windll.kernel32
assert kernel.SetConsoleOutputCP(int(sys.argv[1]))
console = os.open("CONOUT$", os.O_RDWR)
subprocess.run(sys.argv[2:], stdout=console, check=True)
handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(console)), ctypes.c_ulong()
screen = ctypes.create_unicode_buffer(2001)
assert kernel.ReadConsoleOutputCharacterW(handle, screen, 2000, 0, ctypes.byref(ctypes.c_ulong()))
assert kernel.GetConsoleMode(handle, ctypes.byref(mode))
print(json.dumps([screen.value, mode.value]))
"""


@pytest.fixture(autouse=True)
def in_cmd(monkeypatch):
    monkeypatch.delenv("MSYSTEM", raising=False)
    monkeypatch.setenv("PROMPT", "$P$G")


def test_cmd_passes_quoted_words_on_as_they_were():
    words = ["plain", r"file:C:\My Files\x", "ends in\\", "it's $5 & (more)", "a,b;c", 'say "hi"', "中文", ""]
    program = [sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))"]
    run = subprocess.run(" ".join(map(shell_word, [*program, *words])), shell=True, capture_output=True, text=True)
    assert run.stdout.strip() == ascii(words)


def test_powershell_and_git_bash_get_their_own_quotes(monkeypatch):
    monkeypatch.delenv("PROMPT")
    assert [*map(shell_word, [r"C:\x", "a b", "it's $id"])] == [r"C:\x", '"a b"', "'it''s $id'"]
    monkeypatch.setenv("MSYSTEM", "MINGW64")
    assert shell_word(r"C:\x") == r"'C:\x'"


def test_the_command_for_a_bundle_is_quoted_for_the_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "home"))
    assert run_command(tmp_path, "dsh", "bundle", "my bundle")[1].endswith(f' add "file:{tmp_path}\\my bundle"\n')


@pytest.mark.parametrize("code_page", ["437", "936"])
def test_a_console_shows_any_text_whatever_its_code_page_and_is_told_of_colours(tmp_path, monkeypatch, code_page):
    for name in "NO_COLOR", "TERM":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "f.txt").write_text("żółw привет\n", encoding="utf-8")
    command = [sys.executable, "-c", IN_A_CONSOLE, code_page, HASHLINE, "read", "f.txt"]
    run = subprocess.run(
        command, cwd=tmp_path, input=b"", capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW
    )
    assert run.stderr == b""
    screen, mode = json.loads(run.stdout)
    assert "żółw привет" in screen and mode & 0x4


def test_a_pipe_gets_utf_8_though_the_code_page_lacks_the_characters(tmp_path):
    assert "中文.txt does not exist" in run_command(tmp_path, "read", "中文.txt")[1]
    assert "--中文" in run_command(tmp_path, "read", "f.txt", "--中文")[2]
