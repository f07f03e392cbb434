"""A session on real files, driven as a model would: through the text of its results."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from hashline_tools import Config, Session
from hashline_tools.hosts import commit
from hashline_tools.hosts.store import DiskStore
from hashline_tools.workspace.host import Target

HASHLINE = str(Path(sys.executable).with_name("hashline"))
_ROW = re.compile(r"^(\d+#[A-Z]+):(.*)$", re.MULTILINE)


def rows(text):
    return _ROW.findall(text)


def anchor_of(text, content):
    (anchor,) = [anchor for anchor, shown in rows(text) if shown == content]
    return anchor


def numbered(count, template="line {}"):
    return "".join(template.format(number) + "\n" for number in range(1, count + 1))


def op(kind, pos=None, **fields):
    return {"op": kind, **({"pos": pos} if pos else {}), **fields}


def replace(pos, *lines, **fields):
    return op("replace", pos, lines=list(lines), **fields)


def confirm(refusal):
    """The op that a refusal ends with."""
    call = json.loads(refusal[refusal.rindex('{"file_path":') :])
    (op,) = call["edits"]
    assert call["file_path"] and op["op"] == "confirm"
    return op


def locked(path):
    """Hold a file as another process does while it writes."""
    return commit.locked(Target(str(path.resolve()), path.name))


def run_command(directory, *arguments, stdin="", **options):
    """Returns the exit status, standard output and standard error."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    run = subprocess.run([HASHLINE, *arguments], cwd=directory, input=data, capture_output=True, timeout=60, **options)
    return run.returncode, run.stdout.decode(), run.stderr.decode()


class Workspace:
    def __init__(self, root, name, data, **settings):
        self.root, self.name = root, name
        self.session = Session(root, Config(**settings))
        self.write(data)

    def stored(self):
        """From now on each call is a new session over one store, as on the command line."""
        root, config = self.root, self.session.config
        self.session = SimpleNamespace(
            call=lambda *call: Session(root, config, store=DiskStore("s", print)).call(*call)
        )

    def write(self, data, name=None):
        path = self.root / (name or self.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)

    def data(self, name=None):
        return (self.root / (name or self.name)).read_bytes()

    def read(self, name=None, **arguments):
        return self.session.call("read", {"file_path": name or self.name, **arguments})

    def anchors(self, name=None, **arguments):
        """Read, and return each line's anchor by its number."""
        result = self.read(name, **arguments)
        assert not result.is_error, result.text
        return {int(anchor.partition("#")[0]): anchor for anchor, _ in rows(result.text)}

    def grep(self, pattern, **arguments):
        return self.session.call("grep", {"pattern": pattern, **arguments})

    def edit(self, *edits, **arguments):
        return self.session.call("edit", {"file_path": self.name, "edits": list(edits), **arguments})

    def applies(self, *edits, **arguments):
        result = self.edit(*edits, **arguments)
        assert not result.is_error, result.text
        assert len(result.text) < 8000
        return result.text

    def refuses(self, code, *edits, **arguments):
        before = self._files()
        result = self.edit(*edits, **arguments)
        assert result.code == code, result.text
        assert result.text.startswith(f"[{code}] Nothing was written")
        assert len(result.text) < 8000
        assert self._files() == before
        return result.text

    def _files(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}
