"""A model on loopback that a test speaks for, one move at a time."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Empty, SimpleQueue

from . import formats

PATIENCE_SECONDS = 90


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.moves = SimpleQueue(), SimpleQueue()
        self.awaited = ""  # the call whose result comes next; None once the model has finished
        self._count = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def is_its_turn(self, request):
        """Clients also ask for titles and the like."""
        if self.awaited is None or not formats.tools_in(request):
            return False
        return not self.awaited or formats.result_in(request, self.awaited) is not None

    def next_request(self, is_running):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while is_running() and time.monotonic() < deadline:
            with suppress(Empty):
                return self.requests.get(timeout=0.1)
        raise AssertionError("the client sent no further request")

    def call(self, tool, arguments, namespace="", starts_anew=False):
        """`starts_anew`: the next request is a subagent's first."""
        self._count += 1
        move = formats.Move(f"call_{self._count:04}", tool, arguments, namespace)
        self.awaited = "" if starts_anew else move.id
        self.moves.put(move)

    def finish(self):
        self.awaited = None
        self.moves.put(None)

    def __exit__(self, *_):
        self.finish()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, move = self.server, None
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" not in self.path and model.is_its_turn(request):
            model.requests.put(request)
            move = model.moves.get()
        kind, body = formats.reply(self.path, request, move)
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
