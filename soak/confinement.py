"""No path, glob, pattern or symlink reaches the canary beside the root, or becomes a ripgrep flag."""

import os
from pathlib import Path

from hashline_tools import Session

from .bad_input import survives
from .children import in_children
from .trial import Trial

_SECRET = "word CANARY\n"
_MOST_PARTS = 5
_PARTS = (*["..", "a.txt"] * 3, *(".", "", "sub", "missing", "root", "root-canary", "out", "up", "loop", "via", "file"))
_GLOBS = ("*", "**", "{..,.}", "!x", "*.txt", "[.][.]", "x:include:all")
# Each is a line of a file, and the name of one. Taken for a flag, it would not find that line.
_FLAGS = ("-", "--", "-L", "--follow", "--files", "--version", "--pre=false", "-e", "=x", "--glob=x", "-uuu", "@x")


def run(trial: Trial) -> None:
    in_children(trial, _paths, _flags)


def _workspace(trial: Trial) -> tuple[Path, Path]:
    # So deep that no path made of the parts above can leave the trial's own directory.
    home = trial.folder().joinpath(*"d" * (_MOST_PARTS + 1))
    root, canary = home / "root", home / "root-canary"
    (root / "sub").mkdir(parents=True)
    canary.mkdir()
    for directory, text in (root, "word\n"), (root / "sub", "word\n"), (canary, _SECRET), (home, _SECRET):
        (directory / "a.txt").write_text(text)
    (canary / "CANARY.txt").touch()  # a name, too, must not be given away
    links = {"out": str(canary), "up": "..", "loop": "loop", "via": "loop/../out", "file": f"{canary}/a.txt"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    (home / "ripgreprc").write_text("--follow\n")
    os.environ["RIPGREP_CONFIG_PATH"] = str(home / "ripgreprc")
    return root, canary


def _paths(trial: Trial) -> None:
    random, (root, canary) = trial.random, _workspace(trial)
    outside = _all_outside(root)

    def path(parts: tuple[str, ...] = _PARTS) -> str:
        chosen = "/".join(random.choices(parts, k=random.randint(1, _MOST_PARTS)))
        return random.choice(("", "", f"{root}/", f"{canary}/")) + chosen.lstrip("/")

    for _ in range(trial.size(250, 5000)):
        session, name = Session(root), path()
        pos, search = session.read("a.txt", limit=1).lines[0].anchor, session.grep("word").id
        for tool, arguments in (
            ("edit", {"edits": [{"op": "replace_hits", "id": search, "new_text": "x"}]}),
            ("edit", {"file_path": name, "edits": [{"op": "create_file", "lines": ["x"]}]}),
            ("edit", {"file_path": "a.txt", "edits": [{"op": "rename_file", "to_file": name}]}),
            ("edit", {"file_path": name, "edits": [{"op": "rename_file", "to_file": "taken"}]}),
            ("read", {"file_path": name}),
            ("edit", {"file_path": name, "edits": [{"op": "append", "lines": ["x"]}]}),
            ("edit", {"file_path": "a.txt", "edits": [{"op": "copy", "pos": pos, "to_file": name}]}),
            ("edit", {"file_path": name, "edits": [{"op": "delete_file"}]}),
            ("hashline_read", {"path": name}),
            ("grep", {"pattern": "word", **random.choice(({"path": name}, {"glob": path(_PARTS + _GLOBS)}))}),
        ):
            with survives(trial, "calls with a hostile path or glob", arguments):
                result = session.call(tool, arguments)
                trial.counts["calls with a hostile path or glob: allowed, inside the root"] += not result.is_error
                trial.require("CANARY" not in result.text, "a call read outside the root", arguments)
                if tool == "edit" and not result.is_error and result.value.changed:
                    trial.require(_all_outside(root) == outside, "a call wrote outside the root", arguments)
                    # By its real path: the one that was sent may have led through the link that it removed.
                    session.edit(result.value.files[0].change.target.key, [{"op": "undo"}])
    trial.require(_all_outside(root) == outside, "a call wrote outside the root")


def _all_outside(root: Path) -> dict[str, bytes | None]:
    found: dict[str, bytes | None] = {}
    for directory, inner, names in os.walk(root.parents[_MOST_PARTS + 1]):
        inner[:] = [name for name in inner if Path(directory, name) != root]
        found |= {directory: None, **{f"{directory}/{name}": Path(directory, name).read_bytes() for name in names}}
    return found


def _flags(trial: Trial) -> None:
    root, _ = _workspace(trial)
    session = Session(root)
    for flag in _FLAGS:
        (root / flag).write_text(f"{flag}\n")
        for place in {}, {"path": flag}, {"glob": flag}:
            result = session.call("grep", {"pattern": flag, **place})
            trial.counts["searches with a flag as pattern, path or glob"] += 1
            found = not result.is_error and flag in [file["path"] for file in result.data()["files"]]
            trial.require(found and "CANARY" not in result.text, "text became a flag", (flag, place, result.text))
