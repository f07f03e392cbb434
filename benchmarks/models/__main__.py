"""Run the tasks, with progress on stderr, and print the result as Markdown."""

import argparse
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hashline_tools.errors import counted, printable

from . import __doc__ as description
from . import corpus
from .attempt import Attempt, attempt
from .editors import EDITORS, RIVAL
from .endpoint import ENDPOINT_ERROR, RATE_LIMIT, Endpoint
from .report import report
from .tasks import Task, tasks

GIVE_UP = 5  # attempts in a row that the endpoint failed
_DETAIL = 300
_KEY = re.compile(r"[!#-&(-\[\]-~]+")  # nothing that JSON or repr would escape, so it can be found in any output


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(text), dict):
        raise ValueError
    return value


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.models", description=description)
    add, forms = parser.add_argument, [name for name in EDITORS if name != RIVAL]
    add("--base-url", required=True, help="such as https://api.deepseek.com")
    add("--model", required=True)
    add("--key-env", metavar="NAME", help="the environment variable that holds the key (default: no key)")
    add("--rows", nargs="+", choices=forms, default=["standard"], help="our row forms to try (default: standard)")
    add("--tasks", type=positive, default=48, help="default: %(default)s")
    add("--seed", type=int, default=1, help="default: %(default)s")
    add("--turns", type=positive, default=20, help="the most replies in one attempt (default: %(default)s)")
    add("--source", type=Path, metavar="DIR", help="make the tasks from this code, which is sent to the endpoint")
    add("--extra", type=json_object, default={}, metavar="JSON", help="more fields for each request; null drops one")
    add("--retries", type=int, default=6, help="for each request (default: %(default)s)")
    add("--timeout", type=positive, default=600, help="seconds for each request (default: %(default)s)")
    add("--log", type=Path, metavar="FILE", help="append each attempt, with its messages, as a line of JSON")
    return parser


def schedule(chosen: Sequence[Task], editors: Sequence[str]) -> Iterator[tuple[Task, str]]:
    """Task by task, and taking turns to go first, so that an endpoint's bad hour falls on all editors alike."""
    for index, task in enumerate(chosen):
        for place in range(len(editors)):
            yield task, editors[(index + place) % len(editors)]


def announce(result: Attempt, endpoint: Endpoint, log: Path | None) -> None:
    detail = printable(" ".join(endpoint.without_key(result.detail).split())[:_DETAIL])
    label = f"Task {result.task.number} ({result.task.kind}), {result.editor}: {result.outcome}"
    print(f"{label}: {detail}" if detail else label, file=sys.stderr)
    if log:
        with log.open("a", encoding="utf-8") as file:
            print(endpoint.without_key(json.dumps(result.record())), file=file)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = command_line()
    options = parser.parse_args(arguments)
    key = os.environ.get(options.key_env, "").strip() if options.key_env else ""
    # The name is not repeated, in case it is the key itself.
    if options.key_env is not None and not _KEY.fullmatch(key):
        parser.error("--key-env must name an environment variable that holds a key, with no spaces or quotes")
    if options.log:
        try:
            options.log.touch()
        except OSError as error:
            parser.error(f"--log: {error}")
    packages = {options.source.resolve().name: corpus.under(options.source)} if options.source else corpus.released()
    chosen = tasks(packages, options.tasks, options.seed)
    if not chosen:
        parser.error("--source has no code that a task can be made from")
    endpoint = Endpoint(options.base_url, options.model, key, options.extra, options.retries, options.timeout)
    editors, attempts = [*dict.fromkeys(options.rows), RIVAL], list[Attempt]()
    heading = (
        f"{options.model}: {counted(len(chosen), 'task')} from {', '.join(packages)}. Seed {options.seed}, "
        f"at most {counted(options.turns, 'turn')}, extra fields {json.dumps(options.extra)}."
    )
    print(endpoint.without_key(heading), flush=True)
    try:
        for task, editor in schedule(chosen, editors):
            attempts.append(attempt(endpoint, task, editor, options.turns))
            announce(attempts[-1], endpoint, options.log)
            if sum(each.outcome in (ENDPOINT_ERROR, RATE_LIMIT) for each in attempts[-GIVE_UP:]) == GIVE_UP:
                print(f"Stopped early: the endpoint failed {GIVE_UP} attempts in a row.")
                break
    except KeyboardInterrupt:
        print("Stopped early: interrupted.")
        return 130
    finally:
        report(attempts, editors)  # what was paid for is shown, whatever ended the run
    return int(not all(each.is_scored for each in attempts))


if __name__ == "__main__":
    sys.exit(main())
