"""One turn with a Chat Completions endpoint, and each way that it can give no usable reply."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import openai

RATE_LIMIT, ENDPOINT_ERROR, MALFORMED, CUT_OFF = "rate limit", "endpoint error", "malformed call", "reply cut off"
FAULTS = (RATE_LIMIT, ENDPOINT_ERROR, MALFORMED, CUT_OFF)
# What a server leaves in the text when it cannot parse a model's call.
_CALL_AS_TEXT = re.compile(r"<tool_call>|<function=|\[TOOL_CALLS\]|<｜tool▁call|<｜DSML｜")


class Fault(Exception):
    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


class Usage(NamedTuple):
    """None where the endpoint gave no figure."""

    prompt: int | None
    cached: int | None
    completion: int | None


class Call(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


class Reply(NamedTuple):
    message: dict[str, Any]  # as it came: some models need their reasoning sent back
    finish: str | None
    usage: Usage
    retries: int

    def calls(self) -> list[Call]:
        if self.finish in ("length", "content_filter"):
            raise Fault(CUT_OFF, f"finish_reason is {self.finish}")
        if self.finish in ("error", "insufficient_system_resource"):
            raise Fault(ENDPOINT_ERROR, f"finish_reason is {self.finish}")
        calls = self.message.get("tool_calls")
        if not calls and (self.finish == "tool_calls" or _CALL_AS_TEXT.search(str(self.message.get("content")))):
            raise Fault(MALFORMED, "a call did not arrive in tool_calls")
        try:
            found = [
                Call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
                for call in calls or ()
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise Fault(MALFORMED, f"a call cannot be read: {error!r}") from None
        if not all(isinstance(call.name, str) and isinstance(call.arguments, dict) for call in found):
            raise Fault(MALFORMED, "a call is not a name and a JSON object")
        return found


class Endpoint:
    def __init__(
        self, base_url: str, model: str, key: str, extra: Mapping[str, Any], retries: int, timeout: float
    ) -> None:
        # With no key given, the client would send whatever OPENAI_API_KEY holds.
        self._client = openai.OpenAI(base_url=base_url, api_key=key or "none", max_retries=retries, timeout=timeout)
        self._model, self._key = model, key
        fields = {"parallel_tool_calls": True, **extra}
        self._fields = {name: value for name, value in fields.items() if value is not None}

    def reply(self, messages: Sequence[Any], tools: Sequence[Mapping[str, Any]]) -> Reply:
        functions: list[Any] = [
            {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
            for tool in tools
        ]
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self._model,
                messages=messages,
                tools=[{"type": "function", "function": function} for function in functions],
                extra_body=self._fields,
            )
        except openai.RateLimitError as error:
            raise Fault(RATE_LIMIT, str(error)) from None
        except openai.APIStatusError as error:
            raise Fault(ENDPOINT_ERROR, f"HTTP {error.status_code}: {error.body}") from None
        except openai.APIError as error:
            raise Fault(ENDPOINT_ERROR, f"{error} {error.__cause__ or ''}".strip()) from None
        try:
            body = json.loads(response.text)
            choice = body["choices"][0]
            message = {name: value for name, value in choice["message"].items() if value is not None}
            message = {"role": "assistant", "content": None, **message}
            return Reply(message, choice.get("finish_reason"), _usage(body.get("usage") or {}), response.retries_taken)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Fault(ENDPOINT_ERROR, f"not a chat completion: {response.text}") from None

    def without_key(self, text: str) -> str:
        """Some endpoints repeat the key in an error."""
        return text.replace(self._key, "[key]") if self._key else text


def _usage(usage: Mapping[str, Any]) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    figures = usage.get("prompt_tokens"), cached, usage.get("completion_tokens")
    return Usage(*(figure if type(figure) is int else None for figure in figures))
