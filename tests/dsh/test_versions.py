"""The plugin never keeps dsh from booting, and works on 0.1.5 too."""

import os

import pytest

from ..support.dsh import DSH, plugin
from ..support.workspace import run_command
from .helpers import EDIT, EDITED, NOTES, READ, Web, edit, headless, replace, told

OLD_DSH = os.environ.get("OLD_DSH")
needs_old = pytest.mark.skipif(not OLD_DSH, reason="set OLD_DSH to the dsh of deepseek-harness-sdk==0.1.5rc1")
both = pytest.mark.parametrize("program", [DSH, pytest.param(OLD_DSH, marks=needs_old)], ids=["0.2.1", "0.1.5"])


@both
def test_the_tools_work(tmp_path, scratch, notes, outside, program):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "AGENTS.md").write_text("Always hum while editing.\n")
    calls = [
        ("grep", {"pattern": "beta"}),
        ("write", {"file_path": "notes.txt", "content": "locked"}),
        EDIT,
        READ,
        edit("notes.txt", {"op": "rename_file", "to_file": "sub/moved.txt"}),
        ("write", {"file_path": "made.txt", "content": "a\n"}),
        ("edit", {"file_path": "made.txt", "old_string": "a", "new_string": "b"}),
        ("read", {"file_path": str(outside)}),
        edit("made.txt", replace("2#YB", "BETA", file_path=str(outside))),
    ]
    request, errors = headless(tmp_path, scratch, [plugin(grep=True)], calls, program=program)
    assert [index for index, text in enumerate(told(request)) if text.startswith("Error")] == [1, 8], told(request)
    assert "[FS_SANDBOX_DENIED]" in told(request)[8] and "Hashline could not" not in errors
    assert [path.read_text() for path in (tmp_path / "sub/moved.txt", tmp_path / "made.txt")] == [EDITED, "b\n"]
    assert outside.read_text() == NOTES and "Always hum" in str(request.body)


@both
@pytest.mark.parametrize("config", [{"python": "/no/such/python"}, {"hashLength": 9}, {"encodings": ["gbk"]}])
def test_dsh_boots_with_a_broken_row(tmp_path, scratch, program, config):
    patch = plugin()
    patch[0]["insert"][0]["config"] |= config
    assert "Hashline could not start" in headless(tmp_path, scratch, [patch], program=program)[1]


@both
def test_dsh_boots_without_a_service_that_the_plugin_needs(tmp_path, scratch, program):
    rows = "subprocess", "bash-sandbox", "tool-bash", "tool-fs-search", "permission"
    without = [{"id": row, "disabled": True} for row in rows]
    request, errors = headless(tmp_path, scratch, [without, plugin()], program=program)
    assert "has no subprocess service" in errors and "old_string" in str(request.tools["edit"])


@needs_old
@pytest.mark.parametrize("preset", [False, True])
def test_the_old_web_profile_boots(scratch, preset):
    with Web(scratch, [plugin(preset)], OLD_DSH) as web:
        assert web.url


@needs_old
def test_install_and_doctor_say_that_the_old_dsh_takes_no_preset(tmp_path):
    env = {**os.environ, "PATH": os.path.dirname(OLD_DSH) + os.pathsep + os.environ["PATH"]}
    assert "will not apply" in run_command(tmp_path, "dsh", "install", "--preset", env=env)[1]
    status, report, _ = run_command(tmp_path, "doctor", env=env)
    assert status == 1 and "without --preset" in report and "pip install deepseek-harness-sdk==0.2.1rc2" in report
    assert "the tools apply" in run_command(tmp_path, "dsh", "install", env=env)[1]
    assert "ok   DSH: version 0.1.5" in run_command(tmp_path, "doctor", env=env)[1]
