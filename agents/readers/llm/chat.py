"""Single calls to an LLM: the raw reply is always kept, tokens are counted, and a dead end stops the run."""

import json
import threading
import time
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel

from agents.readers.llm.providers import connect
from agents.settings import AgentSettings, Method
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.secrets import redact
from tools.records.inquiry import Exchange, Usage

CHARACTERS_PER_TOKEN = 4  # for a server that reports no usage
LONGER_THAN_ANY_WORD = 20  # a real key is, and a password such as "default" must not rewrite an answer
_REFUSED_REQUEST = (400, 413, 415, 422, 501)  # about this request, so another method or paper may do


class Chat:
    def __init__(self, settings: AgentSettings) -> None:
        self.usage = Usage()
        self._settings = settings
        self._model: BaseChatModel | None = None
        self._lock = threading.Lock()

    def check_allowance(self) -> None:
        """Raises if no new reading may start."""
        if self._settings.offline:
            raise LiteratureError(
                f"Offline, and the cache lacks a reading by {self._settings.llm}. Run once without --offline."
            )
        if self.usage.tokens >= self._settings.token_cap:
            raise Interrupted(
                f"The LLM has used {self.usage.tokens:,} tokens, and the cap is {self._settings.token_cap:,}. "
                "Resume to allow as many again; no paper is read twice."
            )

    def call(self, system: str, prompt: str, form: type[BaseModel], method: Method) -> Exchange:
        with self._lock:
            model = self._model = self._model or connect(self._settings)
        start = time.perf_counter()
        try:
            message = _invoke(model, [("system", system), ("human", prompt)], form, method)
            reply, problem = _reply_text(message), None
            estimate = (len(system) + len(prompt) + len(reply)) // CHARACTERS_PER_TOKEN
            tokens = (message.usage_metadata["total_tokens"] if message.usage_metadata else 0) or estimate
        except Exception as error:  # providers share no class of error, so `_failure` sorts them
            reply, problem, tokens = self._failure(error)
        with self._lock:
            self.usage = Usage(llm_requests=self.usage.llm_requests + 1, tokens=self.usage.tokens + tokens)
        seconds = round(time.perf_counter() - start, 3)
        reply = redact(reply) if problem else redact(reply, LONGER_THAN_ANY_WORD)
        return Exchange(method=method, prompt=prompt, reply=reply, problem=problem, tokens=tokens, seconds=seconds)

    def _failure(self, error: Exception) -> tuple[str, str, int]:
        """The reply, problem and tokens of a call that another try might mend. Any other failure stops the run."""
        if completion := getattr(error, "completion", None):
            tokens = completion.usage.total_tokens if completion.usage else 0
            return completion.choices[0].message.content or "", "the reply was cut off", tokens
        status = getattr(error, "status_code", None)
        if status in _REFUSED_REQUEST or "ContentFilter" in type(error).__name__:
            return str(error), f"the server refused the request ({status or 'content filter'})", 0
        if status in (401, 403):
            raise Interrupted(
                f"{self._settings.llm} refused the key (HTTP {status}). Correct it, then resume."
            ) from None
        detail = redact(f"{type(error).__name__}: {error}")[:300]
        raise Interrupted(f"{self._settings.llm} did not answer ({detail}). Check the server, then resume.") from None


def _invoke(model: BaseChatModel, messages: list[Any], form: type[BaseModel], method: Method) -> AIMessage:
    if method == "prompt":
        return model.invoke(messages)
    # Given a class and not a dictionary, LangChain raises on a malformed reply and loses it.
    schema = convert_to_openai_function(form, strict=True if method == "json_schema" else None)
    answer: Any = model.with_structured_output(schema, method=method, include_raw=True).invoke(messages)
    return answer["raw"]


def _reply_text(message: AIMessage) -> str:
    if message.tool_calls:
        return json.dumps(message.tool_calls[0]["args"])
    if message.invalid_tool_calls:
        return message.invalid_tool_calls[0]["args"] or ""
    return str(message.text or message.additional_kwargs.get("refusal") or "")
