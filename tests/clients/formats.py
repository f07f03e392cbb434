"""Four model APIs, as far as a scripted model needs them: one tool call or a last word, and a call's result."""

import json
from typing import NamedTuple

LAST_WORD = "Finished."


class Move(NamedTuple):
    id: str
    tool: str
    arguments: dict | str  # text is for Codex's free-form tools
    namespace: str = ""


def _messages(move, request):
    usage = {"input_tokens": 1, "output_tokens": 1}
    header = {"id": f"msg_{move and move.id}", "type": "message", "role": "assistant", "model": request["model"]}
    if move:
        block = {"type": "tool_use", "id": move.id, "name": move.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORD}
    return [
        {"type": "message_start", "message": {**header, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if move else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(move, request):
    if not move:
        item = {"type": "message", "id": "m", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": LAST_WORD}]
    elif isinstance(move.arguments, str):
        item = {"type": "custom_tool_call", "call_id": move.id, "name": move.tool, "input": move.arguments}
    else:
        item = {"type": "function_call", "call_id": move.id, "name": move.tool, "arguments": json.dumps(move.arguments)}
        item |= {"namespace": move.namespace} if move.namespace else {}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    if not request.get("stream"):
        return [{"id": "r", "object": "response", "status": "completed", "output": [item]}]
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def _chat(move, request):
    message = {"role": "assistant", "content": None if move else LAST_WORD}
    if move:
        function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
        message["tool_calls"] = [{"index": 0, "id": move.id, "type": "function", "function": function}]
    kind, field = ("chat.completion.chunk", "delta") if request.get("stream") else ("chat.completion", "message")
    choice = {"index": 0, field: message, "finish_reason": "tool_calls" if move else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [{"id": "c", "object": kind, "created": 1, "model": request["model"], "choices": [choice], "usage": usage}]


def _gemini(move, request):
    part = {"functionCall": {"id": move.id, "name": move.tool, "args": move.arguments}} if move else {"text": LAST_WORD}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def reply(path, request, move):
    """The content type and the body."""
    endpoint = path.partition("?")[0].rpartition("/")[2]
    if endpoint == "count_tokens":
        return "application/json", json.dumps({"input_tokens": len(json.dumps(request["messages"])) * 10 // 33})
    events = {"messages": _messages, "responses": _responses, "completions": _chat}.get(endpoint, _gemini)(
        move, request
    )
    if not (request.get("stream") or "stream" in endpoint):
        return "application/json", json.dumps(events[0])
    lines = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    body = "".join(f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, events, strict=True))
    return "text/event-stream", body + "data: [DONE]\n\n" * (endpoint == "completions")


def objects_in(value):
    if isinstance(value, dict):
        yield value
    for member in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(member)


def tools_in(request):
    """Their names. Codex lists some among its messages."""
    lists = [found["tools"] for found in objects_in(request) if isinstance(found.get("tools"), list)]
    return {found["name"] for found in objects_in(lists) if isinstance(found.get("name"), str)}


def result_in(request, call_id):
    for found in objects_in(request):
        answered = found.get("tool_use_id") or found.get("tool_call_id") or ("output" in found and found.get("call_id"))
        if str(answered or ("response" in found and found.get("id"))).endswith(call_id):
            return _text(found.get("content") or found.get("output") or found.get("response"))
    return None


def _text(content):
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("output") or content.get("error") or json.dumps(content))
    return content or ""
