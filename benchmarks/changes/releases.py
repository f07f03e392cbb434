"""Each text file that differs between two successive releases."""

import tarfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hashline_tools.syntax.languages import language_of

from ..syntax_quality import fetch, skipped
from ..syntax_quality.packages import MAX_BYTES, SKIPPED_FOLDERS

# The content checks were tuned on the first set, the rule on blocks on the first two, and nothing on the third.
FIRST = {
    ("pip", "psutil"): "5.9.0 5.9.5 6.0.0 7.0.0",
    ("pip", "pydantic"): "2.8.0 2.9.0 2.10.0",
    ("pip", "sphinx"): "7.0.0 8.1.3",
    ("pip", "molecule"): "6.0.0 24.12.0",
    ("npm", "rxjs"): "7.5.6 7.8.2",
    ("npm", "react-native"): "0.76.0 0.78.0",
    ("pip", "django"): "4.2 5.0 5.1",
    ("npm", "ra-ui-materialui"): "4.16.0 5.4.0",
}
SECOND = {
    ("pip", "sqlalchemy"): "2.0.0 2.0.36",
    ("pip", "networkx"): "3.0 3.4.2",
    ("pip", "psycopg2"): "2.9.5 2.9.10",
    ("pip", "ansible-lint"): "6.10.0 6.22.0 24.10.0",
    ("pip", "cfn-lint"): "1.10.0 1.12.0",
    ("npm", "@capacitor/android"): "5.0.0 7.0.0",
    ("npm", "@temporalio/core-bridge"): "1.9.0 1.11.0",
    ("npm", "preact"): "10.15.0 10.25.0",
    ("npm", "ra-core"): "4.16.0 5.4.0",
}
DEVELOPMENT = FIRST | SECOND
HELD_OUT = {
    ("pip", "celery"): "5.2.7 5.4.0",
    ("pip", "sympy"): "1.12 1.13.3",
    ("pip", "pylint"): "2.17.0 3.3.1",
    ("pip", "ansible-core"): "2.15.0 2.17.0",
    ("pip", "moto"): "4.2.0 5.0.0",
    ("pip", "tox"): "4.0.0 4.23.0",
    ("pip", "orjson"): "3.9.0 3.10.7",
    ("npm", "eslint"): "8.40.0 9.10.0",
    ("npm", "mobx"): "6.6.0 6.13.0",
    ("npm", "react-native-screens"): "3.20.0 3.34.0",
    ("npm", "webpack"): "5.80.0 5.95.0",
}
_OTHER_FILES = (".ini", ".cfg", ".rst", "Makefile")


class FileChange(NamedTuple):
    path: str
    before: bytes
    after: bytes


def changes(client: str, package: str, versions: str) -> Iterator[FileChange]:
    for old, new in pairwise(_files(fetch(client, package, version)) for version in versions.split()):
        for path in sorted(old.keys() & new.keys()):
            if old[path] != new[path] and not skipped(new[path]) and not skipped(old[path]):
                yield FileChange(path, old[path], new[path])


def _files(archive: Path) -> dict[str, bytes]:
    """UTF-8, with LF after every line."""
    found = {}
    with tarfile.open(archive) as tar:
        for member in tar:
            path = member.name.partition("/")[2]
            is_wanted = (language_of(path, b"") or path.endswith(_OTHER_FILES)) and not path.endswith(".d.ts")
            if (
                is_wanted
                and member.isfile()
                and 0 < member.size <= MAX_BYTES
                and SKIPPED_FOLDERS.isdisjoint(path.split("/"))
            ):
                text = tar.extractfile(member).read().decode("utf-8-sig", "replace").replace("\r\n", "\n")
                if "\0" not in text and "\r" not in text:
                    found[path] = text.removesuffix("\n").encode() + b"\n"
    return found
