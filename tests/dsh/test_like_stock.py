"""One script of stock calls, with and without the plugin."""

import json
import re

import pytest

from ..support.dsh import plugin
from .helpers import ControlledDsh, snapshot

FILES = {
    "a.py": b"one = 1\ntwo = 2\nthree = 2\n",
    "crlf.txt": b"first\r\nsecond\r\nthird\r\n",
    "unread.txt": b"two\n",
    "open.txt": "no\n结尾".encode(),
    "many.log": b"hit\n" * 300 + b"hit " + b"long " * 600 + b"\n",
    "empty.txt": b"",
    "fits.txt": (b"a" * 31 + b"\n") * 1500,
    "capped.txt": (b"a" * 31 + b"\n") * 1700,
}


def change(path, old, new, **more):
    return "edit", {"file_path": path, "old_string": old, "new_string": new, **more}


SCRIPT = [
    change("a.py", "one", "uno"),
    ("read", {"file_path": "a.py"}),
    ("read", {"file_path": "a.py", "offset": 2, "limit": 1}),
    ("read", {"file_path": "missing.py"}),
    ("read", {"file_path": "."}),
    ("read", {"file_path": "empty.txt"}),
    change("a.py", "one", "uno"),
    ("read", {"file_path": "fits.txt"}),
    ("read", {"file_path": "capped.txt"}),
    change("a.py", "absent", "x"),
    change("a.py", "= 2", "= 3"),
    change("a.py", "= 2", "= 3", replace_all=True),
    change("a.py", "1\ntwo", "1; two"),
    ("write", {"file_path": "a.py", "content": "two = 'rewritten'\n"}),
    change("a.py", "rewritten", "edited"),
    ("write", {"file_path": "new/b.txt", "content": "b\n"}),
    change("new/b.txt", "b", "c\nd"),
    ("write", {"file_path": "new/b.txt", "content": "e\n"}),
    ("read", {"file_path": "crlf.txt"}),
    change("crlf.txt", "first\nsecond", "1st\nmore\n2nd"),
    ("read", {"file_path": "open.txt"}),
    change("open.txt", "结尾", "结尾\n"),
    ("grep", {"pattern": "tw[o]"}),
    ("grep", {"pattern": "third|two", "include": "*.txt"}),
    ("grep", {"pattern": "hit", "path": "many.log"}),
    ("grep", {"pattern": "nowhere"}),
    ("write", {"file_path": "unread.txt", "content": "x"}),
]
STOCK_FIELDS = """
    const rows = lines => lines.map(line => [line.number, line.text])
    const stock = {
      read: page => [page.path, page.offset, page.totalLines, page.lines.length, rows(page.lines.slice(-9))],
      edit: ({path, before, after}) => ({path, before, after}),
      grep: ({matches}) => matches.map(m => `${m.path}:${m.lineNumber}:${m.line}`).sort(),
      write: value => value,
    }
"""


def replay(directory, patches, in_code_mode):
    directory.mkdir()
    for name, data in FILES.items():
        (directory / name).write_bytes(data)
    # So that run_code needs no sandbox backend on this machine.
    with ControlledDsh(directory, patches, mode="danger-full-access") as dsh:
        if not in_code_mode:
            return [(result.is_error, result.code) for result in dsh.batch(SCRIPT)], snapshot(directory)
        dsh.request()
        dsh.controls("codeMode", dsh.session.id)
        code = f"""{STOCK_FIELDS}
            const values = []
            for (const [name, args] of {json.dumps(SCRIPT)})
              values.push(await tools[name](args).then(stock[name], () => 'error'))
            return `<${{JSON.stringify(values)}}>`
        """
        text = dsh.call("run_code", code=code, description="Replay").text
    return json.loads(re.search("<(.*)>", text.replace(str(directory), "ROOT"))[1]), snapshot(directory)


@pytest.mark.parametrize("in_code_mode", [False, True], ids=["codes", "values"])
def test_stock_calls_give_the_same_files_codes_and_values(tmp_path, in_code_mode):
    stock, stock_files = replay(tmp_path / "stock", [], in_code_mode)
    ours, our_files = replay(tmp_path / "ours", [plugin(grep=True)], in_code_mode)
    assert list(zip(SCRIPT, ours, strict=True)) == list(zip(SCRIPT, stock, strict=True))
    assert our_files == stock_files and our_files["a.py"] == b"two = 'edited'\n"


def test_a_program_never_takes_some_hits_for_all(dsh, tmp_path):
    (tmp_path / "a.txt").write_text("hit\n" * 10_001)
    dsh.set_mode("danger-full-access")
    dsh.controls("codeMode", dsh.session.id)
    grep = "return (await tools.grep({pattern: 'hit', %s})).matches.length"
    assert "over 10,000 matches" in dsh.call("run_code", code=grep % "", description="All").text
    assert dsh.call("run_code", code=grep % "limit: 7", description="Some").text.strip() == "7"
