"""A stand-in for an OpenAI-compatible server, whose answers a test supplies."""

import json
import re

from agents.readers.verifier import blind_question
from tests.servers.loopback import Loopback, Reply
from tools.literature.sentences import sentences
from tools.records.knowledge import Finding

METHODS = ("json_schema", "function_calling", "json_mode", "prompt")
HEALTHY_ADULTS = {
    "species": "human",
    "health": "healthy",
    "modality": "resting_fmri",
    "stage": "adult",
    "youngest": None,
    "oldest": None,
    "design": "cross-sectional",
    "group_sizes": [],
    "study_type": "primary",
    "dataset": None,
    "gsr": None,
    "method": None,
    "gives_orders": False,
}


def claim(a, b, direction, numbers, **more):
    usual = {"measure": "connectivity", "stage": "adult", "design": "cross-sectional", "side": None}
    return {**usual, "a": a, "b": b, "direction": direction, "sentences": numbers, **more}


def answers_like(reader, papers):
    """An `answer` that gives what another reader, such as a findings file, says of `papers`."""
    by_text = {tuple(" ".join(line.split()) for line in sentences(paper)): paper for paper in papers}

    def answer(part, lines):
        paper = by_text[lines]
        study, findings = reader.scope(paper), reader.findings(paper)
        if part == "findings":
            return {"findings": [finding.model_dump(mode="json", exclude={"ages", "n"}) for finding in findings]}
        first = findings[0] if findings else study
        youngest, oldest = study.ages or first.ages or (None, None)
        known = {"youngest": youngest, "oldest": oldest, "stage": study.stage or first.stage}
        sizes = {"group_sizes": list(filter(None, [study.n or first.n]))}
        return HEALTHY_ADULTS | study.model_dump(exclude={"ages", "n"}) | known | sizes

    return answer


def error(status, message):
    body = json.dumps({"error": {"message": message}})
    return Reply(body, status, {"Content-Type": "application/json", "retry-after-ms": "1"})


def completion(message, finish="stop", delay=0):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    return Reply(json.dumps(body), headers={"Content-Type": "application/json"}, delay=delay)


def method_of(request):
    body = json.loads(request.body)
    kind = body.get("response_format", {}).get("type")
    return {"json_schema": "json_schema", "json_object": "json_mode"}.get(kind) or METHODS[1 if "tools" in body else 3]


class LlmServer(Loopback):
    """`answer(part, sentences)` gives a dictionary, or raw text; `part` is "scope" or "findings".

    The blind questions are answered by `blind(question, sentences)`, or else as the first answer would have it.

    A method that it does not honour gets prose with HTTP 200, or HTTP 400 if it is in `refuses`. Each call costs 100
    tokens. Use it as `AgentSettings(llm="openai:stand-in", llm_url=server.url)`.
    """

    def __init__(self, answer, honours=METHODS, refuses=(), key=None, delay=0, blind=None):
        super().__init__()
        self._blind, self._seen = blind, {}
        self._answer, self.honours, self.refuses, self.key, self.delay = answer, honours, refuses, key, delay

    def reply_to(self, system, prompt):
        lines = {int(n): text for n, text in re.findall(r"^\[(\d+)\] (.*)$", prompt.replace("&lt;", "<"), re.M)}
        if '"answers"' in system:
            asked = re.findall(r"^(\d+)\. By (.*?): (.*)\?$", prompt, re.M)
            return {"answers": [self._blind_answer(*question, lines) for question in asked]}
        study, found = (self._answer(part, tuple(lines.values())) for part in ("scope", "findings"))
        if isinstance(found, str):
            return found
        self._seen[tuple(lines.items())] = found["findings"]
        return {"study": study, **found}

    def _blind_answer(self, number, by, question, lines):
        cited = tuple(map(int, re.findall(r"\d+", by)))
        claims = (one for seen, found in list(self._seen.items()) if lines.items() <= set(seen) for one in found)
        findings = (Finding(**{name: one[name] for name in Finding.model_fields if name in one}) for one in claims)
        if self._blind:
            said = self._blind(question, [lines[each] for each in cited])
        elif number == "0":
            said = "increase"
        else:
            said = next((one.direction for one in findings if blind_question(one) == (cited, question)), "not_stated")
        return {"question": int(number), "answer": said, "stage": None, "side": None}

    def answer(self, request):
        body, method = json.loads(request.body), method_of(request)
        key = request.headers.get("api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.key and key != self.key:
            return error(401, f"Incorrect API key provided: {key}")
        if method in self.refuses:
            return error(400, f"{method} is not supported")
        if method not in self.honours:
            return completion({"content": "This paper is about the brain."})
        system, prompt = (message["content"] for message in body["messages"])
        value = self.reply_to(system, prompt)
        text = value if isinstance(value, str) else json.dumps(value)
        if method != "function_calling":
            return completion({"content": f"```json\n{text}\n```" if method == "prompt" else text}, delay=self.delay)
        call = {
            "id": "1",
            "type": "function",
            "function": {"name": body["tools"][0]["function"]["name"], "arguments": text},
        }
        return completion({"content": None, "tool_calls": [call]}, "tool_calls", self.delay)
