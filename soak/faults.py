"""Promise 3 when the machine fails: a full disk, missing rights, a damaged store, a killed ripgrep."""

import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hashline_tools import Cancel, Code, Config, Session
from hashline_tools.hosts.store import DiskStore

from .children import in_children
from .trial import Trial

_NOBODY = 65534
_DISK_BYTES = 512 << 10
_APPEND = [{"op": "append", "lines": ["new"]}]


def run(trial: Trial) -> None:
    for work in _full_disk, _bind_mount, _missing_rights, _damaged_store, _killed_ripgrep:
        in_children(trial, work)


@contextmanager
def _mounted(target: Path, *arguments: str) -> Iterator[bool]:
    """False where this user may not mount."""
    done = shutil.which("mount") and not subprocess.run(["mount", *arguments, target], capture_output=True).returncode
    try:
        yield bool(done)
    finally:
        if done:
            subprocess.run(["umount", target], check=True)


@contextmanager
def _room_for(size: int, root: Path, mounted: bool) -> Iterator[None]:
    if mounted:
        (root / "filler").write_bytes(bytes(max(shutil.disk_usage(root).free - size, 0)))
        yield
        (root / "filler").unlink()
    else:
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        yield
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def _full_disk(trial: Trial) -> None:
    """One call grows two files, some of them hard links, with a random amount of room."""
    root, random = trial.folder(), trial.random
    with _mounted(root, "-t", "tmpfs", "-o", f"size={_DISK_BYTES}", "tmpfs") as mounted:
        trial.notes.append("full disk: " + ("a small tmpfs" if mounted else "RLIMIT_FSIZE, as mounting is not allowed"))
        for _ in range(trial.size(100, 2000)):
            session, old, new, ops = Session(root), dict[Path, bytes](), dict[Path, bytes](), []
            for file in root / "a.txt", root / "b.txt":
                added = ["y" * 99] * random.randint(1, 200)
                old[file] = (b"x" * 99 + b"\n") * random.randint(1, 200)
                new[file] = "\n".join([*added, ""]).encode() + old[file]
                file.write_bytes(old[file])
                if random.random() < 0.5:
                    os.link(file, file.with_suffix(".link"))
                session.read(file, limit=1)
                ops.append({"op": "prepend", "file_path": file.name, "lines": added})
            with _room_for(random.randrange(80_000), root, mounted):
                result = session.call("edit", {"edits": ops})
            now = {file: file.read_bytes() for file in old}
            kept = result.text.partition("not put back:")[2]
            outcome = "refused, with one file written and named" if kept else "refused" if result.code else "written"
            trial.counts[f"full disk: {outcome}"] += 1
            expected = {file: (old if result.code and file.name not in kept else new)[file] for file in old}
            trial.require(result.code in (None, Code.IO_ERROR), "full disk: a wrong code", result.text)
            trial.require(now == expected, "full disk: the files are not as the reply says", result.text)
            trial.require(not [*root.glob(".*")], "full disk: files were left behind", result.text)
            if result.code and not kept:
                trial.require(not session.call("edit", {"edits": ops}).code, "full disk: refused once there was room")
            for file in root.iterdir():
                file.unlink()


def _bind_mount(trial: Trial) -> None:
    root, source = trial.folder(), trial.folder() / "source.txt"
    source.write_text("old\n")
    (root / "a.txt").touch()
    with _mounted(root / "a.txt", "--bind", str(source)) as mounted:
        if not mounted:
            trial.notes.append("bind mount: not run, as mounting is not allowed")
            return
        code = _append(Session(root), "a.txt")
        trial.counts["bind mount: edits"] += 1
        outcome = code, source.read_text(), os.listdir(root)
        trial.require(outcome == (None, "old\nnew\n", ["a.txt"]), "bind mount: not written cleanly", outcome)


def _append(session: Session, name: str) -> Code | None:
    session.call("read", {"file_path": name})
    return session.call("edit", {"file_path": name, "edits": _APPEND}).code


def _missing_rights(trial: Trial) -> None:
    root, state = trial.folder(), trial.folder()
    # name: the modes of its directory and of the file, and the expected code
    cases = {
        "read-only directory": (0o555, 0o666, None),
        "unlistable directory": (0o333, 0o666, None),
        "another user's file": (0o777, 0o666, None),
        "read-only file": (0o777, 0o444, Code.PERMISSION_DENIED),
        "unreadable file": (0o777, 0o222, Code.PERMISSION_DENIED),
        "closed directory": (0o000, 0o666, Code.PERMISSION_DENIED),
        "read-only directory and no state directory": (0o555, 0o666, Code.PERMISSION_DENIED),
    }
    for directory in trial.directory, root, state:
        directory.chmod(0o711 if directory == trial.directory else 0o777)
    # Loads the modules that an edit needs, which the user below may not be able to read.
    Session(root).edit(
        "first.txt", [{"op": "create_file", "file_path": name, "lines": []} for name in ("first.txt", "2")]
    )
    _append(Session(root), "first.txt")
    for name, (directory_mode, file_mode, expected) in cases.items():
        (file := root / name / "a.txt").parent.mkdir()
        file.write_text("old\n")
        file.chmod(file_mode)
        file.parent.chmod(directory_mode)
        os.environ["HASHLINE_STATE_DIR"] = tempfile.tempdir = str(file.parent if "no state" in name else state)

        def as_a_user(own: Trial, file: Path = file, expected: Code | None = expected) -> None:
            if os.getuid() == 0:
                os.setgroups([])
                os.setgid(_NOBODY)
                os.setuid(_NOBODY)
            code = _append(Session(root), str(file))
            own.require(code is expected, "missing rights: a wrong code", (file.parent.name, code))

        in_children(trial, as_a_user)
        file.parent.chmod(0o700)
        file.chmod(0o600)
        outcome = file.read_text(), file.stat().st_uid, os.listdir(file.parent), [*state.rglob("*.hashline-*")]
        wanted: object = ("old\n" if expected else "old\nnew\n", os.getuid(), ["a.txt"], [])
        trial.require(outcome == wanted, "missing rights: a wrong outcome", (name, outcome))
        trial.counts["missing rights: cases"] += 1


def _damaged_store(trial: Trial) -> None:
    """Every call is a new session, as on the command line. The file shifts between the read and the edit."""
    root, random, file = trial.folder(), trial.random, "a.txt"
    lines = [f"line {number}\n" for number in range(50)]

    def session() -> Session:
        return Session(root, Config(recover=True), store=DiskStore("soak", lambda warning: None))

    def edit(anchor: str) -> Code | None:
        op = {"op": "replace", "pos": anchor, "lines": []}
        return session().call("edit", {"file_path": file, "edits": [op]}).code

    for _ in range(trial.size(100, 2000)):
        home, at = trial.folder(), random.randrange(len(lines))
        os.environ["HASHLINE_STATE_DIR"], tempfile.tempdir = str(home / "state"), str(home)
        (root / file).write_text("".join(lines))
        anchor = session().read(file).lines[at].anchor
        (root / file).write_text("".join(["top\n", *lines]))
        _damage(trial, random.choice(sorted(home.rglob("*"))))
        refused = edit(anchor)
        trial.counts[f"damaged store: {'a new read was needed' if refused else 'harmless'}"] += 1
        code = refused and edit(session().read(file).lines[at + 1].anchor)
        right = (root / file).read_text() == "".join(["top\n", *lines[:at], *lines[at + 1 :]])
        trial.require(right, "damaged store: the edit missed or stayed refused", (refused, code))
        shutil.rmtree(home)


def _damage(trial: Trial, path: Path) -> None:
    random = trial.random
    if path.is_file() and path.stat().st_size and random.random() < 0.6:
        data = path.read_bytes()
        at = random.randrange(len(data))
        path.write_bytes(data[:at] + random.choice((b"", random.randbytes(1) + data[at + 1 :], random.randbytes(99))))
        return
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    random.choice((Path.touch, Path.mkdir, os.mkfifo, lambda path: path.symlink_to("nowhere"), str))(path)


class _KillsRipgrep(Cancel):
    """Kills the search's own process after a delay, without cancelling the call."""

    delay = 0.0

    def check(self) -> None:
        if kill := self.interrupt:
            self.interrupt = None
            time.sleep(self.delay)
            with suppress(ProcessLookupError):
                kill()


def _killed_ripgrep(trial: Trial) -> None:
    root, call = trial.folder(), {"pattern": r"needle\w*", "limit": 200}
    for number in range(100):
        (root / f"{number}.txt").write_text("hay\n" * 5000 + "needle\n")
    session = Session(root)
    started = time.monotonic()
    whole = session.call("grep", call).text
    seconds = time.monotonic() - started
    for _ in range(trial.size(30, 300)):
        killer = _KillsRipgrep()
        killer.delay = trial.random.uniform(0, seconds / 4)
        result = session.call("grep", call, cancel=killer)
        trial.counts[f"killed ripgrep: {'refused' if result.is_error else 'had finished'}"] += 1
        trial.require(result.code is Code.IO_ERROR or result.text == whole, "killed ripgrep: a partial answer")
    trial.require(trial.counts["killed ripgrep: refused"], "killed ripgrep: no kill came in time")
