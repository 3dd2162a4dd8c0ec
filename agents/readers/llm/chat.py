"""Asking an LLM to fill in a form. Raw replies are cached by model and prompt, and a dead end stops the run."""

import json
import threading
import time
from importlib.resources import files
from string import Template
from typing import Any, Generic, NamedTuple, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from langchain_core.utils.json import parse_json_markdown
from pydantic import BaseModel, ValidationError

from agents.readers.llm.providers import connect, methods
from agents.settings import AgentSettings, Method
from tools.literature.errors import Interrupted, LiteratureError, redact
from tools.literature.store import Store, cache_folder
from tools.records.base import Record, content_id
from tools.records.inquiry import Exchange, Usage

Form = TypeVar("Form", bound=BaseModel)

TRIES = 3
CHARACTERS_PER_TOKEN = 4  # for estimates, and for a server that reports no usage
REPLY_TOKENS = 150  # in an estimate
LONGER_THAN_ANY_WORD = 20  # a real key is, and a password such as "default" must not rewrite an answer
_REFUSED_REQUEST = (400, 413, 415, 422, 501)  # about this request, so another method or paper may do


class Answer(NamedTuple, Generic[Form]):
    form: Form | None  # None if no try gave a valid one
    exchanges: tuple[Exchange, ...]


class _Replies(Record):
    exchanges: tuple[Exchange, ...]


class Chat:
    """One model, which any number of threads may ask at once."""

    def __init__(self, settings: AgentSettings) -> None:
        self.usage = Usage()
        self._settings, self._cache = settings, Store(cache_folder(settings.cache))
        self._methods, self._preferred = methods(settings), 0
        self._model: BaseChatModel | None = None
        self._lock = threading.Lock()

    def ask(self, system: str, prompt: str, form: type[Form]) -> Answer[Form]:
        """The filled form, with the calls that it took, whether they were made now or earlier.

        `system` should be the same for many calls, so that a provider can cache it.
        """
        key = self._key(system, prompt)
        with self._cache.claim(key):
            cached = self._cache.get("replies", key, _Replies)
            if cached and (filled := _filled(cached.exchanges[-1].reply, form)[0]):
                return Answer(filled, cached.exchanges)
            self._check_allowance()
            answer = self._ask_anew(system, prompt, form)
            if answer.form:
                self._cache.put("replies", key, _Replies(exchanges=answer.exchanges))
            return answer

    def cost(self, system: str, prompt: str) -> int:
        """About how many tokens `ask` would use. A cached answer costs none."""
        if self._cache.get("replies", self._key(system, prompt), _Replies):
            return 0
        return (len(system) + len(prompt)) // CHARACTERS_PER_TOKEN + REPLY_TOKENS

    def _key(self, system: str, prompt: str) -> str:
        return content_id(self._settings.llm or "", self._settings.llm_endpoint or "", system, prompt)

    def _ask_anew(self, system: str, prompt: str, form: type[Form]) -> Answer[Form]:
        """Each retry uses the next way of asking, and the way that worked is tried first the next time."""
        exchanges: list[Exchange] = []
        for turn in range(self._preferred, self._preferred + TRIES):
            text = f"{prompt}\n\n{_retry_note(exchanges[-1].problem)}" if exchanges else prompt
            exchange = self._call(system, text, form, self._methods[turn % len(self._methods)])
            filled, problem = (None, exchange.problem) if exchange.problem else _filled(exchange.reply, form)
            exchanges.append(exchange.model_copy(update={"problem": problem}))
            if filled:
                self._preferred = turn % len(self._methods)
                break
        return Answer(filled, tuple(exchanges))

    def _check_allowance(self) -> None:
        if self._settings.offline:
            raise LiteratureError(
                f"Offline, and the cache lacks a reading by {self._settings.llm}. Run once without --offline."
            )
        if self.usage.tokens >= self._settings.token_cap:
            raise Interrupted(
                f"The LLM has used {self.usage.tokens:,} tokens, and the cap is {self._settings.token_cap:,}. "
                "Resume to allow as many again; no paper is read twice."
            )

    def _call(self, system: str, prompt: str, form: type[BaseModel], method: Method) -> Exchange:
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


def _filled(reply: str, form: type[Form]) -> tuple[Form | None, str | None]:
    """The form, or what is wrong with the reply. A code fence is allowed, but broken JSON is never repaired."""
    try:
        return form.model_validate(parse_json_markdown(reply.rpartition("</think>")[2], parser=json.loads)), None
    except ValidationError as error:
        first = error.errors()[0]
        return None, f"{'.'.join(map(str, first['loc'])) or 'the answer'}: {first['msg']}"
    except (ValueError, RecursionError):
        return None, "the reply is not JSON"


def _retry_note(problem: str | None) -> str:
    return Template(files("prompts").joinpath("retry.txt").read_text(encoding="utf-8")).substitute(problem=problem)
