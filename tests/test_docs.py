"""The manual's examples are run, and its tables and links are checked against the code."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hashline_tools import Code
from hashline_tools.config import SETTINGS
from hashline_tools.interfaces.settings import row_key
from hashline_tools.tools.edit.op import OPS

ROOT = Path(__file__).parents[1]
ID = r"\b[rs]\d[A-Z]{4}\b"
PAGES = {
    path.relative_to(ROOT).as_posix(): path
    for path in [*ROOT.glob("README*.md"), ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
}


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def without_ids(text):
    return re.sub(ID, "ID", text)


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = [(page, block) for page in sorted(PAGES) for block in pattern.findall(text_of(page))]
    assert found
    return pytest.mark.parametrize("block", [block for _, block in found], ids=[page for page, _ in found])


@blocks("console")
def test_terminal_sessions(block, tmp_path):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ids = {}  # as the page has them: as this run gave them
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, expected = step.partition("\n")
        command = " ".join(ids.get(word, word) for word in command.split(" "))
        run = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert without_ids(run.stdout + run.stderr) == without_ids(expected)
        ids |= dict(zip(re.findall(ID, expected), re.findall(ID, run.stdout), strict=True))


@blocks("python")
def test_programs(block, tmp_path):
    subprocess.run([sys.executable, "-c", block], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", text_of(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_setting_and_code_is_listed():
    for setting in SETTINGS:
        default = "" if setting.default is None else f" `{str(setting.default).lower()}`"
        assert f"| `{row_key(setting.name)}` |{default}" in text_of("docs/settings.md")
    assert all(f"`{code}`" in text_of("docs/tools.md") for code in Code)


def test_every_op_is_listed():
    assert all(f"`{name}`" in text_of("docs/tools.md") for name in OPS if name)
