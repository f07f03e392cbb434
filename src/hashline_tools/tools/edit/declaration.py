"""An edit never converts a file, so it must not leave one that declares another encoding than it is in."""

from ...errors import Code
from ...workspace.open_file import OpenFile
from ...workspace.transaction import FileChange
from ...workspace.workspace import Workspace
from .problems import Problems


def check_declaration(workspace: Workspace, problems: Problems, file: OpenFile, change: FileChange) -> None:
    if not (change.before and change.after and change.placed) or change.placed[0][0].start > 1:
        return
    before, _, after = change.lines
    was, declared = (workspace.encoding_for(change.target, text) for text in (before, after))
    actual = after.form.encoding
    if was == declared or actual.guessed:
        return
    if any(str(block, declared.codec, "replace") != str(block, actual.codec, "replace") for block in after.blocks):
        was_ascii = before.form.encoding.basis == "assumed"
        advice = "Change the declaration in a call of its own first." if was_ascii else "Convert it with iconv."
        message = f"{file.name} would be taken for {declared.name}, but its text stays in {actual.name}. {advice}"
        problems.add(Code.NOT_TEXT, message, file, doubt=("declaration", file.target.key, declared.name))
