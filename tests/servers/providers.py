"""Stand-ins for hosted providers, each with its own shapes and refusals. All give one fixed `ANSWER`."""

import json
from urllib.parse import parse_qs, urlsplit

from tests.servers.llm import completion
from tests.servers.loopback import Loopback, Reply

ANSWER = {"answers": [{"question": 1, "answer": "decrease", "stage": None, "side": None}]}


def as_json(body, status=200, **headers):
    return Reply(json.dumps(body), status, {"Content-Type": "application/json", **headers})


def openai_error(status, message, code=None, **headers):
    return as_json({"error": {"message": message, "type": code, "param": None, "code": code}}, status, **headers)


def anthropic_error(status, kind, message, **headers):
    return as_json({"type": "error", "error": {"type": kind, "message": message}}, status, **headers)


def gemini_error(code, status, message, *details):
    return as_json({"error": {"code": code, "message": message, "status": status, "details": details}}, code)


def gemini_quota(quota, delay):
    return gemini_error(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    )


class OpenAi(Loopback):
    """A reasoning model, at OpenAI or as a deployment at Azure."""

    def answer(self, request):
        version = parse_qs(urlsplit(request.path).query).get("api-version", ["9"])[0]
        if version < "2024-12-01-preview":
            return openai_error(400, "This model is enabled only for api versions 2024-12-01-preview and later")
        if "temperature" in json.loads(request.body):
            return openai_error(400, "Unsupported parameter: 'temperature'", "unsupported_parameter")
        return completion({"content": json.dumps(ANSWER)})


class Anthropic(Loopback):
    """It cannot be forced to call a tool, and answers in plain text. An older model takes no schema."""

    def __init__(self, takes_schema=True):
        super().__init__()
        self.takes_schema = takes_schema

    def answer(self, request):
        body = json.loads(request.body)
        refusals = {
            "`temperature` is deprecated for this model.": "temperature" in body,
            "tool_choice is not supported for this model.": body.get("tool_choice", {}).get("type") in ("tool", "any"),
            "This model does not support output_config.format.": "output_config" in body and not self.takes_schema,
        }
        if message := next((message for message, applies in refusals.items() if applies), None):
            return anthropic_error(400, "invalid_request_error", message)
        usage = {"input_tokens": 20, "cache_read_input_tokens": 70, "output_tokens": 10}
        content = [{"type": "text", "text": json.dumps(ANSWER)}]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": content}
        return as_json(message | {"stop_reason": "end_turn", "usage": usage})


class Gemini(Loopback):
    def answer(self, request):
        content = {"role": "model", "parts": [{"text": json.dumps(ANSWER)}]}
        usage = {"promptTokenCount": 90, "candidatesTokenCount": 10, "totalTokenCount": 100}
        return as_json({"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage})
