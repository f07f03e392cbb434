"""The real DeepSeek Harness, offline, with a scripted model.

with Dsh(workspace, [plugin(grep=True)]) as dsh:
    page = dsh.call("read", file_path="a.txt")
"""

import json
import sys
import tempfile
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from deepseek_harness import DeepSeekHarness

from hashline_tools.interfaces.dsh.setup import plugin_row

from .scripted_model import ScriptedModel, text_of, tool_use

DSH = str(Path(sys.executable).with_name("dsh"))
TIMEOUT = 120
# Stock rows that would talk to anything but the model.
_OUTBOUND = """otel session-telemetry-otel session-log-deepseek plugin-package-inventory-deepseek session-title-llm
plugin-manager deepseek-account llm-deepseek-account llm-pi-ai web-search-deepseek web-deepseek-api web-fetch-http
tool-web desktop-product-telemetry product-analytics"""
OFFLINE = [{"id": row, "disabled": True} for row in _OUTBOUND.split()]
OFFLINE_ENV = {"DSH_TELEMETRY_DISABLED": "1", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


def plugin(preset=False, **settings):
    """The patch that loads Hashline."""
    return [{"insert": [plugin_row(settings, preset)]}]


def patch_files(directory, patches):
    paths = [Path(directory, f"{index}.patch.yml") for index in range(len(patches) + 1)]
    for path, rows in zip(paths, [OFFLINE, *patches], strict=True):
        path.write_text(json.dumps(rows), encoding="utf-8")
    return [str(path) for path in paths]


@dataclass(frozen=True)
class Result:
    text: str  # as the model got it
    is_error: bool
    error: dict | None  # {name, code}, from the session's log
    meta: dict | None  # what a card is drawn from
    ms: int  # on dsh's clock, from the call's event to the result's

    @property
    def code(self):
        return self.error and self.error.get("code")


class Dsh(ExitStack):
    def __init__(self, workspace, patches=(), *, mode="workspace-write", home=None, env=None):
        super().__init__()
        scratch = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="dsh-")))
        self.state = scratch / "state"
        self.model = ScriptedModel()
        self.callback(self.model.close)
        self.harness = DeepSeekHarness(
            dsh_home=str(home or scratch / "home"),
            cwd=str(workspace),
            patches=tuple(patch_files(scratch, list(patches))),
            model="deepseek-v4-flash",
            base_url=self.model.url,
            api_key="scripted",
            initialize_timeout_seconds=TIMEOUT,
            env={
                "HASHLINE_STATE_DIR": str(self.state),
                **(env or {}),
                **OFFLINE_ENV,
                "DSH_PERMISSION_MODE": mode,
            },
        )
        self.callback(self.harness.close)
        try:
            self.new_session()
        except BaseException:
            self.close()
            raise

    def new_session(self):
        self.session = self.harness.start_session()
        return self.session

    def call(self, name, /, **arguments):
        return self.batch([(name, arguments)])[0]

    def batch(self, calls, session=None):
        """Issue `calls` in one assistant message."""
        blocks = [tool_use(name, arguments) for name, arguments in calls]
        (_, told, *_), events = self._turn(session or self.session, [blocks])
        started = {event["data"]["callId"]: event for event in events if event["type"] == "tool/call"}
        ended = {e["data"]["message"]["toolCallId"]: e for e in reversed(events) if e["type"] == "tool/result"}
        results = []
        for block in blocks:
            wire, end = told.results[block["id"]], ended[block["id"]]
            results.append(
                Result(
                    text_of(wire["content"]),
                    bool(wire.get("is_error")),
                    end["data"].get("error"),
                    end["data"].get("meta"),
                    end["time"] - started[block["id"]]["time"],
                )
            )
        return results

    def request(self):
        """What the model is sent on a new turn."""
        return self._turn(self.session, [])[0][-1]

    @property
    def stderr(self):
        return "\n".join(self.harness.client._stderr_lines)

    def _turn(self, session, replies):
        self.model.script[session.id].extend(replies)
        first = len(self.model.requests)
        watchdog = threading.Timer(TIMEOUT, self.harness.close)
        watchdog.start()
        try:
            run = session.run("go")
        finally:
            watchdog.cancel()
        assert run.finish_reason == "completed", (run.events[-1:], self.stderr)
        return [request for request in self.model.requests[first:] if request.session == session.id], run.events
