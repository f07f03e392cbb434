"""The edit tool: load every file, check the whole call, write, and only then tell the ledgers."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from ...config import MAX_FILE_BYTES
from ...errors import Code, HashlineError
from ...text.lines import digest_of
from ...text.splice import apply
from ...workspace.host import Conflict, Target
from ...workspace.open_file import View
from ...workspace.transaction import Write, write_all, write_order
from ...workspace.workspace import Context, about, view_of
from . import undo as edit_undo
from .call import EditCall, parse_edit
from .ops import BadOp, Op, Problem
from .plan import Plan, Step
from .refusal import refusal
from .result import Edited, EditResult, FileChange, applied, previewed
from .warnings import warnings_for

ATTEMPTS = 5
NO_OP_LIMIT = 3


def edit(context: Context, arguments: object) -> EditResult:
    with _nothing_written():
        call = parse_edit(arguments)
    first = call.ops[0]
    with context.ledgers:
        # A write that loses a race starts over, so the ledger judges the newer file.
        for _ in range(ATTEMPTS):
            try:
                if isinstance(first, Op) and first.kind == "undo":
                    return _undo(context, first.file_path, call.dry_run)
                return _edit(context, call)
            except Conflict:
                continue
    raise HashlineError(Code.STALE_VERSION, "Nothing was written: a file kept changing during the call. Resend.")


def _edit(context: Context, call: EditCall) -> EditResult:
    problems: list[Problem] = []
    targets = _resolve(context, call.ops, problems)
    files = list(dict.fromkeys(targets.values()))
    with context.host.lock(files):
        views = _load(context, files, problems)
        plan = Plan(call.ops, {path: views[target] for path, target in targets.items() if target in views})
        problems += plan.problems
        order = write_order(views.values(), plan.moves)
        if order is None:
            message = "The moves form a cycle between files, so no order of writing is safe. Send them apart."
            problems.append(Problem(Code.INVALID_PATCH, message))
        for target, view in views.items():
            try:
                if plan.writes_to(view):
                    context.host.check_writable(target, view.text)
            except HashlineError as error:
                problems.append(Problem(error.code, error.message))
        if problems or order is None:
            raise refusal(problems, len(files) > 1)
        target_of = {view: target for target, view in views.items()}
        writes = [write for view in order if (write := _write_for(target_of[view], view, plan.steps[view]))]
        if not writes:
            return _no_op(context, call, list(views.values()))
        notes = _recovery_notes(plan)
        if not call.dry_run:
            write_all(context.host, writes, plan.moves)
            edit_undo.record(context, writes, [*(target.key for target in files), *_key_of(context, call, targets)])
    return _finish(context, writes, plan.steps, notes, call.dry_run)


def _resolve(context: Context, ops: Sequence[Op | BadOp], problems: list[Problem]) -> dict[str, Target]:
    """A target for each path that resolves. Paths to one file share a target."""
    paths = [op.file_path for op in ops] + [op.to_file for op in ops if isinstance(op, Op)]
    targets, by_key = dict[str, Target](), dict[str, Target]()
    for path in filter(None, dict.fromkeys(paths)):
        try:
            target = context.host.resolve(path)
            targets[path] = by_key.setdefault(target.key, target)
        except HashlineError as error:
            problems.append(Problem(error.code, error.message))
    return targets


def _key_of(context: Context, call: EditCall, targets: Mapping[str, Target]) -> list[str]:
    """The call's own `file_path`, in case every op had another."""
    with suppress(HashlineError):
        if call.file_path and call.file_path not in targets:
            return [context.host.resolve(call.file_path).key]
    return []


def _load(context: Context, targets: Sequence[Target], problems: list[Problem]) -> dict[Target, View]:
    views, by_inode = dict[Target, View](), dict[object, Target]()
    for target in targets:
        try:
            views[target] = view_of(context, target, whole=True)
        except HashlineError as error:
            advice = " edit does not create files." if error.code is Code.NOT_FOUND else ""
            problems.append(Problem(error.code, error.message + advice))
        if target.inode and (twin := by_inode.setdefault(target.inode, target)) is not target:
            message = f"{twin.name} and {target.name} are hard links to one file. Use one name for it."
            problems.append(Problem(Code.INVALID_ARGS, message))
    return views


def _write_for(target: Target, view: View, steps: Sequence[Step]) -> Write | None:
    if not steps:
        return None
    with _nothing_written():
        try:
            change = apply(view.text, [splice for step in steps for splice in step.splices])
        except HashlineError as error:
            raise about(target, error) from None
        if change.after.size > MAX_FILE_BYTES:
            raise HashlineError(Code.TOO_LARGE, f"{target.name} would grow past the limit of 2 GiB a file.")
    return Write(target, view, change) if change.after.digest != view.text.digest else None


def _undo(context: Context, path: str, dry_run: bool) -> EditResult:
    with _nothing_written():
        call, targets = edit_undo.last_call(context, path)
    with context.host.lock(targets):
        with _nothing_written():
            writes = [edit_undo.reversal(context, target, call) for target in targets]
        if not dry_run:
            views = [write.view for write in writes]
            write_all(context.host, writes, set(zip(views[1:], views, strict=False)))
            edit_undo.forget(context, call)
    return _finish(context, writes[::-1], {}, [], dry_run)


def _finish(
    context: Context,
    writes: Sequence[Write],
    steps: Mapping[View, Sequence[Step]],
    notes: Sequence[str],
    dry_run: bool,
) -> EditResult:
    """`steps` is empty for an undo."""
    warnings = [line for _, view, change in writes if steps for line in warnings_for(view, change)]
    if dry_run:
        return previewed([FileChange(view.name, change) for _, view, change in writes], notes, warnings)
    edited = []
    for _, view, change in writes:
        ledger, own_steps = view.ledger, steps.get(view, ())
        ledger.commit(change)
        ledger.went_through()
        after = View(view.name, change.after, ledger, view.config)
        for splice, at in change.placed:
            after.mark_known(at, splice.lines if splice.author == "typed" else ())
        summary = f"{len({step.op.number for step in own_steps})} edit(s) applied" if steps else "last edit undone"
        edited.append(Edited(after, change, summary))
    result = applied(edited, notes, warnings)
    for target, view, _ in writes:
        if view.ledger.fully_shown():
            context.host.observed(target)
    context.ledgers.count_no_op(b"")
    return result


def _no_op(context: Context, call: EditCall, views: Collection[View]) -> EditResult:
    names = ", ".join(view.name for view in views)[:4000]
    if not call.dry_run and context.ledgers.count_no_op(digest_of([ascii(call.ops).encode()])) >= NO_OP_LIMIT:
        raise HashlineError(
            Code.NOOP_LOOP,
            f"Nothing was written: {names} already holds this text, and this edit has changed nothing three times"
            " in a row. Stop resending it; read the file if you expected a change.",
        )
    for view in () if call.dry_run else views:
        view.ledger.went_through()
    return EditResult(f"No changes were made to {names}.", dry_run=call.dry_run)


def _recovery_notes(plan: Plan) -> list[str]:
    changed = [view.name for view in plan.steps if view.config.recover and view.ledger.outdated]
    notes = [f"Recovered: {', '.join(changed)[:300]} had changed outside this session."] if changed else []
    if plan.recovered:
        listed = ", ".join(f"{anchor.name} at line {line + 1}" for anchor, line in plan.recovered[:5])
        more = f" and {len(plan.recovered) - 5} more" if plan.recovered[5:] else ""
        notes.append(f"Recovered: found the line of {listed}{more}.")
    return notes


@contextmanager
def _nothing_written() -> Iterator[None]:
    try:
        yield
    except HashlineError as error:
        raise HashlineError(error.code, f"Nothing was written.\n{error.message}") from None
