"""An edit never converts a file, so it must not leave one that declares another encoding than it is in."""

from ...errors import Code
from ...text.encoding import UTF8, Encoding
from ...text.lines import Text
from ...workspace.open_file import OpenFile
from ...workspace.transaction import FileChange
from ...workspace.workspace import Workspace
from .problems import Problems


def check_declaration(workspace: Workspace, problems: Problems, file: OpenFile, change: FileChange) -> None:
    if not (change.before and change.after and change.placed) or change.placed[0][0].start > 1:
        return
    before, _, after = change.lines
    hints, actual = workspace.hints(change.target, None, after.opening()), after.form.encoding
    was, declared = (hints.declared(text.opening()) or hints.project or UTF8 for text in (before, after))
    if was != declared and not actual.guessed and _misreads(declared, after):
        was_ascii = before.form.encoding.basis == "assumed" and not declared.wide
        advice = "Change it in a call of its own first." if was_ascii else "Keep it in place, or convert the file."
        message = f"by its declaration {file.name} would be {declared.name}, but its text stays {actual.name}. {advice}"
        problems.add(Code.NOT_TEXT, message, file, doubt=("declaration", file.target.key, declared.name))


def _misreads(declared: Encoding, text: Text) -> bool:
    actual = text.form.encoding
    if declared.wide or actual.wide:
        return not actual.name.startswith(declared.name)
    return any(str(block, declared.name, "replace") != str(block, actual.name, "replace") for block in text.blocks)
