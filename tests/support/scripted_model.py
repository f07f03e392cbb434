"""A Messages and Chat Completions endpoint on loopback that says what a test tells it to."""

import json
import threading
import uuid
from collections import defaultdict, deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def tool_use(name, arguments):
    return {"type": "tool_use", "id": f"call_{uuid.uuid4().hex}", "name": name, "input": arguments}


def text_of(content):
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content or () if block["type"] == "text")


@dataclass
class Raw:
    """A response that is sent as it is, such as an error."""

    status: int
    body: str


@dataclass
class Request:
    session: str
    body: dict

    @property
    def tools(self):
        tools = [tool.get("function", tool) for tool in self.body.get("tools", ())]
        return {tool["name"]: tool for tool in tools}

    @property
    def results(self):
        messages = [message["content"] for message in self.body["messages"] if isinstance(message["content"], list)]
        return {
            block["tool_use_id"]: block for blocks in messages for block in blocks if block["type"] == "tool_result"
        } | {message["tool_call_id"]: message for message in self.body["messages"] if message["role"] == "tool"}


class ScriptedModel:
    """Answers each session from its queue in `script`, then with "done".

    `strangers` is the queue for sessions that have none, such as subagents.
    An answer is a list of blocks, a `Raw`, or a function from the request to either.
    """

    def __init__(self):
        self.script = defaultdict(deque)
        self.strangers = deque()
        self.requests = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            disable_nagle_algorithm = True

            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                encode = {"messages": _events, "completions": _chunks}.get(self.path.rpartition("/")[2])
                if not encode:
                    self.send_error(404)
                    return
                request = Request(self.headers["x-deepseek-harness-session-id"], json.loads(body))
                model.requests.append(request)
                waiting = model.script.get(request.session, model.strangers)
                answer = waiting.popleft() if waiting else [{"type": "text", "text": "done"}]
                if callable(answer):
                    answer = answer(request)
                if encode is _chunks and not request.body.get("stream") and not isinstance(answer, Raw):
                    answer = completion(answer)
                is_raw = isinstance(answer, Raw)
                payload = answer.body.encode() if is_raw else encode(answer)
                self.send_response(answer.status if is_raw else 200)
                self.send_header("content-type", "application/json" if is_raw else "text/event-stream")
                self.send_header("content-length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _events(blocks):
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 1, "output_tokens": 0}}}]
    for index, block in enumerate(blocks):
        calling = block["type"] == "tool_use"
        opening = {**block, "input": {}} if calling else block
        events.append({"type": "content_block_start", "index": index, "content_block": opening})
        if calling:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    reason = "tool_use" if calling else "end_turn"
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 1}})
    events.append({"type": "message_stop"})
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def completion(blocks, **fields):
    """A reply that is not streamed. `fields` go beside its choices."""
    calls = _calls(blocks)
    message = {"role": "assistant", "content": text_of(blocks), "tool_calls": calls or None}
    choice = {"message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return Raw(200, json.dumps({"choices": [choice], **fields}))


def _calls(blocks):
    return [
        {
            "index": index,
            "id": block["id"],
            "type": "function",
            "function": {"name": block["name"], "arguments": json.dumps(block["input"])},
        }
        for index, block in enumerate(blocks)
        if block["type"] == "tool_use"
    ]


def _chunks(blocks):
    calls = _calls(blocks)
    delta = {"tool_calls": calls} if calls else {"content": text_of(blocks)}
    choices = [{"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]
    return "".join([*(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices), "data: [DONE]\n\n"]).encode()
