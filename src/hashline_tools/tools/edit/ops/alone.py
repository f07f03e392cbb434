"""Ops that stand for a whole call."""

from ....workspace import history
from ....workspace.workspace import Workspace
from ...arguments import STRING, required
from ...wording import Wording
from .. import confirmations, outcome, result
from ..call import parse_edit
from ..op import Op
from ..result import EditResult


class AloneOp(Op):
    is_alone = True

    def perform(self, workspace: Workspace, wording: Wording, dry_run: bool) -> EditResult:
        raise NotImplementedError


class Undo(AloneOp):
    name = "undo"
    usage = "Alone; reverses your last edit call on the file, in all its files, unless others changed more than layout."

    def perform(self, workspace: Workspace, wording: Wording, dry_run: bool) -> EditResult:
        host = workspace.host
        itself = host.resolve(self.file_path, follow=not host.manages_files)  # a symlink that was renamed
        undo = history.last_undo(
            workspace, itself if workspace.ledger(itself.key).history else host.resolve(self.file_path)
        )
        workspace.require_whole_calls()
        for change in undo.transaction.writes():
            host.check_writable(change.target, change.after)
        changes = undo.transaction.changes[::-1]
        if dry_run:
            return result.previewed(workspace, changes, [], [])
        history.commit_undo(workspace, undo)
        outcome.follow_renames(workspace, changes)
        outcomes = [result.FileOutcome(change, "last edit undone", shows_rows=True, is_undo=True) for change in changes]
        return result.applied(workspace, outcomes, [f"Reversed: {undo.summary}."], [])


class Confirm(AloneOp):
    name = "confirm"
    usage = "Alone; only when a refusal offers it."
    needs_file = False
    id = required(STRING)

    def perform(self, workspace: Workspace, wording: Wording, dry_run: bool) -> EditResult:
        arguments, waived = confirmations.recall(workspace, self.id)
        return outcome.perform(workspace, wording, parse_edit({**arguments, "dry_run": dry_run}), waived)
