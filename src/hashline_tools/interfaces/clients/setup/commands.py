"""What the two commands do and say."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ....errors import HashlineError, invalid
from ... import setup_files
from ..known import CLIENTS
from ..record import SERVER_NAME, Client, is_project
from . import receipts
from .files import SetUp
from .launch import Launch


def install(client: Client, user: bool, replace: bool, settings: Sequence[str]) -> str:
    launch = Launch.of(client, user, replace, settings)
    with _writing_nothing():
        if replace and client.replacing is None:
            raise invalid(f"{client.title} has no setting that turns its editors off. Leave out --replace.")
        set_up = _set_up(client, user)
        if set_up.is_foreign:
            raise invalid(
                f'{set_up.server_file} already has a "{SERVER_NAME}" that this command did not write. Remove it first.'
            )
        set_up.make(launch)
        shared = {os.path.realpath(part.file.user()) for part in (client.server, *client.parts)}
        for path in () if user else set_up.changes:
            if (real := os.path.realpath(path)) in shared:
                raise invalid(f"{path} leads to {real}, which holds for all projects. Use --user, or replace the link.")
        setup_files.write(os.getcwd(), set_up.changes)
    for path in set_up.changes:
        receipts.save(path, set_up.receipts[path]._replace(flags=launch.flags))
    lines = [
        *_written(set_up),
        f"Hashline is {'now' if set_up.changes else 'already'} in {client.title}, for {_scope(user)}.",
        *["Its own editors are off."] * replace,
        client.next_step,
        client.undo,
    ]
    return "\n".join(lines)


def uninstall(client: Client, user: bool) -> str:
    with _writing_nothing():
        set_up = _set_up(client, user)
        if set_up.is_foreign:
            return f'Nothing to remove: `hashline install` did not write the "{SERVER_NAME}" in {set_up.server_file}.'
        set_up.make(None)
        setup_files.write(os.getcwd(), set_up.changes)
    if not set_up.changes:
        other = "Leave out --user for one project's set-up." if user else "Add --user for the set-up of all projects."
        return f"Nothing to remove: Hashline is not in {client.title} for {_scope(user)}. {other}"
    for path, (_, text) in set_up.changes.items():
        receipts.discard(path)
        if text is None and os.path.islink(path):
            os.unlink(path)  # what it pointed to is gone
        if text is None:
            _remove_empty_parents(path, set_up.receipts[path].directory)
    return "\n".join([*_written(set_up), f"Hashline is out of {client.title}, for {_scope(user)}. Restart it."])


def listing(verb: str) -> str:
    rows = [f"  {name:9} {client.title}: {state}" for name, client in CLIENTS.items() if (state := _state(client))]
    absent = [name for name, client in CLIENTS.items() if not _state(client)]
    return "\n".join(
        [
            *(["Clients found:", *rows] if rows else ["No client was found."]),
            *[f"Not found: {', '.join(absent)}."] * bool(absent),
            f"Run: hashline {verb} CLIENT, with --user for all projects.",
        ]
    )


def scopes() -> dict[str, str | None]:
    """By what to call each, its project."""
    here = os.path.realpath(os.curdir)
    return {_scope(False): here, _scope(True): None} if is_project(here) else {_scope(True): None}


def is_present(client: Client) -> bool:
    return any(map(shutil.which, client.programs)) or os.path.exists(client.sign())


def _set_up(client: Client, user: bool) -> SetUp:
    if _scope(user) not in scopes():
        raise invalid(f"{os.getcwd()} is not a project. Run this in one, or add --user for all of them.")
    return SetUp(client, scopes()[_scope(user)])


def _state(client: Client) -> str | None:
    try:
        installed = [scope for scope, project in scopes().items() if SetUp(client, project).launch]
    except HashlineError as error:
        return error.message
    if installed:
        return f"Hashline is in it, for {' and '.join(installed)}"
    return "Hashline is not in it" if is_present(client) else None


def _scope(user: bool) -> str:
    return "all projects" if user else "this project"


def _written(set_up: SetUp) -> list[str]:
    return [
        f"{'Created' if before is None else 'Deleted' if after is None else 'Updated'} {path}"
        + (f", which is {os.path.realpath(path)}" if os.path.islink(path) else "")
        for path, (before, after) in set_up.changes.items()
    ]


def _remove_empty_parents(path: str, earlier: str) -> None:
    ends = earlier, os.getcwd(), os.path.expanduser("~")
    with suppress(OSError):
        while (path := os.path.dirname(path)) not in ends:
            os.rmdir(path)


@contextmanager
def _writing_nothing() -> Iterator[None]:
    try:
        yield
    except HashlineError as error:
        raise HashlineError(error.code, f"Nothing was written: {error.message}") from None
