"""Ops on whole files."""

import os
from collections.abc import Sequence

from ....errors import Code, HashlineError, invalid
from ....text.lines import EMPTY, Text, text_from
from ....text.splice import Splice
from ....workspace import history
from ....workspace.transaction import Opaque
from ...arguments import PATH, required
from ..draft import Draft
from ..op import LINES, Op
from ..plan import Plan
from ..problems import UNTIL_SHOWN
from ..suspects import check_typed

_CONTENT = LINES._replace(parse=lambda name, value: [] if value == "" else LINES.parse(name, value))


class _FileOp(Op):
    manages_files = True

    def lower(self, plan: Plan) -> None:
        if not plan.workspace.host.manages_files:
            raise invalid(f"{self.name} needs files on this machine, and these are remote. Use write or the shell.")
        self.lower_on_files(plan)

    def lower_on_files(self, plan: Plan) -> None:
        raise NotImplementedError


class CreateFile(_FileOp):
    name = "create_file"
    lines = required(_CONTENT, keeps_empty=True)

    def lower_on_files(self, plan: Plan) -> None:
        _require_free(plan, self.file_path, "To change it, read it and use replace.")
        draft = new_file(plan, self.file_path, self.lines)
        check_typed(plan, self, draft, self.lines, (0, 0))
        plan.splice(draft, 0, 0, Splice(0, 0, draft.encode(self.lines), author="typed"))


class RenameFile(_FileOp):
    name = "rename_file"
    usage = "Anchors follow it."
    to_file = required(PATH)

    def lower_on_files(self, plan: Plan) -> None:
        path = self.to_file + os.path.basename(self.file_path) * self.to_file.endswith(("/", os.sep))
        destination = plan.target(path, follow=False)
        draft = plan.draft(self.file_path, whole_file=True)
        if draft.renamed_to or not draft.file.contents:
            raise HashlineError(Code.INVALID_PATCH, f"{self.file_path} is also created or renamed by another op.")
        if destination.key == draft.file.target.key and os.path.basename(path) != os.path.basename(destination.key):
            raise invalid(f"{path} is the same name on this disk. Rename to another first, then to it in a later call.")
        _require_free(plan, path, "Pick another name, or delete it in an earlier call.")
        plan.workspace.holding(destination, None).catch_up()
        draft.renamed_to = destination
        if draft.file.contents is draft.text and draft.text.form.encoding.basis == "assumed":
            encoding = plan.workspace.hints(destination, None, head := draft.text.opening()).for_ascii(head)
            draft.text.form = draft.text.form._replace(encoding=encoding)


class DeleteFile(_FileOp):
    name = "delete_file"
    usage = "Read it first."

    def lower_on_files(self, plan: Plan) -> None:
        draft = plan.draft(self.file_path, whole_file=True)
        file, contents = draft.file, draft.file.contents
        if not contents:
            raise HashlineError(Code.INVALID_PATCH, f"{file.name} is also created by another op.")
        draft.is_deleted = True
        doubt = ("deletion", file.target.key, contents.digest)
        deleted = sum(
            each.file.contents.size for each in plan.drafts.values() if each.is_deleted and each.file.contents
        )
        if isinstance(contents, Text) and not file.ledger.is_read:
            changed = file.ledger.freshness.is_outdated
            why = "has changed since you read it" if changed else "has not been read as it now is"
            code = Code.STALE_VERSION if changed else Code.NOT_OBSERVED
            plan.problems.add(code, f"{file.name} {why}. Read it before you delete it.")
        elif isinstance(contents, Text) and (unseen := file.ledger.unseen.everywhere(file.ledger.identity)):
            message = f"{file.name} has changed outside this session, in lines that you have not seen."
            plan.problems.add(Code.STALE_ANCHOR, message, file, unseen, doubt=UNTIL_SHOWN)
        elif not history.can_keep(deleted):
            plan.problems.add(Code.TOO_LARGE, f"undo could not bring {file.name} back: it is too large.", doubt=doubt)
        elif isinstance(contents, Opaque) and not contents.is_link:
            message = f"{file.name} is binary ({contents.size:,} bytes), so you cannot have read it."
            plan.problems.add(Code.NOT_OBSERVED, message, doubt=doubt)


def exists(plan: Plan, path: str) -> bool:
    """On the host, or by an earlier op of the call. A symlink exists even if what it points to does not."""
    target = plan.target(path, follow=False)
    if target.key in plan.drafts or any(d.renamed_to and d.renamed_to.key == target.key for d in plan.drafts.values()):
        return True
    plan.workspace.ledger(target.key)
    plan.workspace.recover(target)
    try:
        plan.workspace.host.stat(target)
    except HashlineError as error:
        if error.code is not Code.NOT_FOUND:
            raise
        return False
    return True


def new_file(plan: Plan, path: str, lines: Sequence[str] = (), like: Draft | None = None) -> Draft:
    """In the encoding that its first lines declare or the project has; or saved as `like` is, if of its type."""
    if path.endswith(("/", os.sep)):
        raise invalid(f"{path} names a directory. Give the file's name too.")
    target, head = plan.target(path, follow=False), "\n".join(lines[:2]).encode()
    hints = plan.workspace.hints(target, None, head)
    form = EMPTY.form._replace(encoding=hints.for_ascii(head))
    if like and os.path.splitext(like.file.name)[1] == os.path.splitext(path)[1]:
        encoding = form.encoding if hints.must_declare and not like.text.form.bom else like.text.form.encoding
        form = like.text.form._replace(encoding=encoding, absent_ending=b"")
    file = plan.workspace.holding(target, None)
    file.text = text_from([], form)
    file.text.first_ending = like.text.carriage_return(0) if like else b""
    return plan.adopt(file)


def _require_free(plan: Plan, path: str, advice: str) -> None:
    if exists(plan, path):
        draft = plan.drafts.get(plan.keys[path])
        if draft and (draft.is_deleted or draft.renamed_to):
            raise invalid(f"{path} is free only once this call is done. Send this op in the next.")
        raise invalid(f"{path} already exists. {advice}")
