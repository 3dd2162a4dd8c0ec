"""Asking an LLM to fill in a form. Raw replies are cached by model and prompt, and a dead end stops the run."""

import json
import logging
import threading
import time
from typing import Generic, NamedTuple, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.utils.json import parse_json_markdown
from pydantic import BaseModel, ValidationError

from agents.readers.llm import forms, providers
from agents.readers.reader import pause
from agents.settings import AgentSettings, Method
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.keys import redact
from tools.literature.store import Store, cache_folder
from tools.records.base import Record, content_id
from tools.records.inquiry import Exchange, Usage

log = logging.getLogger(__name__)
Form = TypeVar("Form", bound=BaseModel)

TRIES = 3
CHARACTERS_PER_TOKEN = 4  # for estimates, and for a server that reports no usage
REPLY_TOKENS = 150  # in an estimate
LONGER_THAN_ANY_WORD = 20  # a real key is, and a password such as "default" must not rewrite an answer
LONGEST_WAIT_S, PATIENCE_S = 60, 900  # for a rate limit: between two tries, unless it asks for more, and in all
REFUSED = "the server refused the request"
_DEAD_ENDS = {
    "key": "refused the key ({text}). Correct {variable}, and try again.",
    "model": "was not found ({text}). Check the model's name and --llm-url.",
    "quota": "has used up its quota ({text}). Try again when it is renewed.",
    "rate": "is still limiting requests ({text}). Try again later, or lower agent.concurrency.",
    "passing": "did not answer ({text}). Check the server, raise --timeout-s if it is slow, and try again.",
}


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
        self._methods, self._preferred = providers.methods(settings), 0
        self._has_answered = self._has_waited = False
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
                self._cache.flush()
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
        problem = None
        for turn in range(self._preferred, self._preferred + TRIES):
            text = (
                f"{prompt}\n\n{forms.prompt('retry', problem=problem)}" if problem and exchanges[-1].tokens else prompt
            )
            exchange = self._call(system, text, form, self._methods[turn % len(self._methods)])
            filled, problem = (None, exchange.problem) if exchange.problem else _filled(exchange.reply, form)
            exchanges.append(exchange.model_copy(update={"problem": problem}))
            if filled:
                self._preferred = turn % len(self._methods)
                break
        if not self._has_answered and all((each.problem or "").startswith(REFUSED) for each in exchanges):
            raise Interrupted(f"{self._settings.llm}: {exchanges[-1].problem}. Check the model's name and --llm-url.")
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
        """One exchange, after waiting out whatever passes."""
        with self._lock:
            model = self._model = self._model or providers.connect(self._settings)
        waits: list[tuple[str, float]] = []
        while True:
            start, reply, problem, tokens = time.perf_counter(), "", None, 0
            try:
                message = providers.invoke(model, self._settings.provider, system, prompt, form, method)
                reply, self._has_answered = providers.reply_text(message), True
                estimate = (len(system) + len(prompt) + len(reply)) // CHARACTERS_PER_TOKEN
                tokens = (message.usage_metadata["total_tokens"] if message.usage_metadata else 0) or estimate
            except Exception as error:
                if cut := getattr(error, "completion", None):
                    reply, problem = cut.choices[0].message.content or "", "the reply was cut off"
                    tokens = cut.usage.total_tokens if cut.usage else 0
                elif (fault := providers.diagnose(error)).kind in ("request", "paper"):
                    problem = f"{REFUSED if fault.kind == 'request' else 'this paper was refused'} ({fault.text})"
                else:
                    self._wait(fault, waits)
                    continue
            finally:
                with self._lock:
                    self.usage = Usage(llm_requests=self.usage.llm_requests + 1, tokens=self.usage.tokens + tokens)
            reply = redact(reply) if problem else redact(reply, LONGER_THAN_ANY_WORD)
            seconds = round(time.perf_counter() - start, 3)
            return Exchange(method=method, prompt=prompt, reply=reply, problem=problem, tokens=tokens, seconds=seconds)

    def _wait(self, fault: providers.Fault, waits: list[tuple[str, float]]) -> None:
        """Sleeps before another try, or stops the run. `waits` holds this call's earlier ones."""
        earlier = [seconds for kind, seconds in waits if kind == fault.kind]
        doubling = min(self._settings.backoff_s * 2 ** len(earlier), LONGEST_WAIT_S)
        if fault.kind == "rate":
            seconds = max(fault.wait_s, doubling, 0.1 * len(earlier))
            goes_on = sum(earlier) + seconds <= PATIENCE_S
        else:  # a server that has never been reached is more likely misnamed than busy
            seconds = min(max(fault.wait_s, doubling), LONGEST_WAIT_S)
            retries = (
                self._settings.retries if self._has_answered or "HTTP" in fault.text else min(self._settings.retries, 2)
            )
            goes_on = fault.kind == "passing" and len(earlier) < retries
        if not goes_on:
            words = _DEAD_ENDS[fault.kind].format(text=fault.text, variable=providers.key_variable(self._settings))
            raise Interrupted(f"{self._settings.llm} {words}") from None
        if fault.kind == "rate" and not self._has_waited:
            self._has_waited = True
            log.warning("The LLM's rate limit has been reached, so reading will be slower.")
        waits.append((fault.kind, seconds))
        pause(seconds)


def _filled(reply: str, form: type[Form]) -> tuple[Form | None, str | None]:
    """The form, or what is wrong with the reply. A code fence is allowed, but broken JSON is never repaired."""
    try:
        return form.model_validate(parse_json_markdown(reply.rpartition("</think>")[2], parser=json.loads)), None
    except ValidationError as error:
        first = error.errors()[0]
        return None, f"{'.'.join(map(str, first['loc'])) or 'the answer'}: {first['msg']}"
    except (ValueError, RecursionError):
        return None, "the reply is not JSON"
