"""What differs between LLM providers: keys, ways to ask for a form, and the shapes of their errors."""

import json
import os
import re
from typing import Any, Literal, NamedTuple

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import BaseModel

from agents.readers.llm.forms import prompt
from agents.settings import LLM_TIMEOUT_S, AgentSettings, Method
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.keys import is_at, is_loopback, redact

OTHER_KEY = "XAI_REFINE_LLM_KEY"  # for a server that is not the provider's own
AZURE_API_VERSION = "2025-04-01-preview"  # reasoning models refuse any before 2024-12-01-preview


class Provider(NamedTuple):
    keys: tuple[str, ...] = ()  # the variables that may hold its key
    host: str | None = None
    methods: tuple[Method, ...] = ("function_calling", "prompt")  # in the order in which to try them


_EVERY_METHOD: tuple[Method, ...] = ("json_schema", "function_calling", "prompt")
_AZURE_KEYS = {"api_key": "AZURE_OPENAI_API_KEY", "azure_ad_token": "AZURE_OPENAI_AD_TOKEN"}
_PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), "api.openai.com", _EVERY_METHOD),
    "azure_openai": Provider(tuple(_AZURE_KEYS.values()), None, _EVERY_METHOD),
    "anthropic": Provider(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "api.anthropic.com", _EVERY_METHOD),
    "google_genai": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "generativelanguage.googleapis.com", ("json_schema", "prompt")
    ),
}


class Fault(NamedTuple):
    """Why a call failed, in the server's own words."""

    kind: Literal["key", "model", "quota", "rate", "paper", "request", "passing"]
    text: str
    wait_s: float = 0  # that the server asked for


def methods(settings: AgentSettings) -> tuple[Method, ...]:
    return (settings.llm_method,) if settings.llm_method else _provider(settings).methods


def key_variable(settings: AgentSettings) -> str:
    """Where the key for this model and server comes from."""
    keys = _provider(settings).keys
    if settings.llm_url and not _is_its_own(settings.llm_url, settings):
        return OTHER_KEY
    usable = (*keys, OTHER_KEY) if settings.llm_endpoint else keys  # the provider itself never gets another's key
    return next((name for name in usable if os.environ.get(name)), keys[0] if keys else "its key")


def connect(settings: AgentSettings) -> BaseChatModel:
    """No temperature is sent, since most current models refuse one. `Chat` does the retrying."""
    provider, url, variable = settings.provider, settings.llm_endpoint, key_variable(settings)
    options: dict[str, Any] = {"timeout": settings.timeout_s or LLM_TIMEOUT_S, "max_retries": 0}
    if url:
        options["azure_endpoint" if provider == "azure_openai" else "base_url"] = url
    if provider == "azure_openai":
        options["api_version"] = os.environ.get("OPENAI_API_VERSION", AZURE_API_VERSION)
        # Its client would otherwise take both from the environment, and OpenAI's key too.
        options |= {name: os.environ.get(own) if own == variable else None for name, own in _AZURE_KEYS.items()}
    if provider == "google_genai":  # its client has a temperature of its own, and counts tries
        options |= {"temperature": None, "max_retries": 1}
    if variable == OTHER_KEY or (url and not os.environ.get(variable)):
        # A local server needs no key. Given none at all, the client would send one that it found in the environment.
        options["api_key"] = os.environ.get(OTHER_KEY) or "none"
    elif provider in _PROVIDERS and not os.environ.get(variable):
        raise Interrupted(f"{variable} is not set, and --llm {settings.llm} needs it. Set it, and try again.")
    try:
        return init_chat_model((settings.llm or "").partition(":")[2], model_provider=provider, **options)
    except ImportError:
        raise LiteratureError(
            f"--llm {settings.llm}: the provider's package is missing. "
            f"Run: pip install langchain-{provider.replace('_', '-')}"
        ) from None
    except Exception as error:  # each provider has its own class for a missing key or endpoint
        raise LiteratureError(f"--llm {settings.llm}: {_one_line(error)}") from None


def invoke(
    model: BaseChatModel, provider: str, system: str, text: str, form: type[BaseModel], method: Method
) -> AIMessage:
    """One request. The fixed part comes first, so that the provider can cache it."""
    if method in ("prompt", "json_mode"):
        system += "\n\n" + prompt("schema", schema=json.dumps(form.model_json_schema()))
    marked: Any = [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}]
    messages = [SystemMessage(marked if provider == "anthropic" else system), HumanMessage(text)]
    if method == "prompt":
        return model.invoke(messages)
    if provider == "anthropic" and method == "function_calling":  # its newest models cannot be made to call a tool
        return model.bind_tools([form]).invoke(messages)
    # Given a class and not a dictionary, LangChain raises on a malformed reply and loses it.
    if provider in ("anthropic", "google_genai"):
        schema = form.model_json_schema()
    else:
        schema = convert_to_openai_function(form, strict=True if method == "json_schema" else None)
    answer: Any = model.with_structured_output(schema, method=method, include_raw=True).invoke(messages)
    return answer["raw"]


def reply_text(message: AIMessage) -> str:
    if message.tool_calls:
        return json.dumps(message.tool_calls[0]["args"])
    if message.invalid_tool_calls:
        return message.invalid_tool_calls[0]["args"] or ""
    return str(message.text or message.additional_kwargs.get("refusal") or "")


def diagnose(error: Exception) -> Fault:
    """Providers share no class of error, so this goes by the HTTP status and the server's words."""
    source = next((each for each in (error, error.__cause__) if getattr(each, "response", None) is not None), None)
    response: Any = getattr(source, "response", None)
    status = getattr(response, "status_code", None)
    said = f"{type(error).__name__}: {getattr(response, 'text', error)}"
    text = f"HTTP {status}: {_one_line(_explanation(response) or source)}" if status else _one_line(said)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, said, re.I))

    if status in (401, 403) or says("API_KEY_INVALID|API key not valid"):
        return Fault("key", text)
    if status == 404:
        return Fault("model", text)
    if status == 402 or says("insufficient_quota|credit balance") or (status == 429 and says(r"per ?day")):
        return Fault("quota", text)
    if status == 429:
        return Fault("rate", text, _asked_wait(response, said))
    if status == 413 or says("content.?filter|ContextOverflow|context (?:length|size|window)|invalid_prompt"):
        return Fault("paper", text)
    return Fault("request" if status in (400, 415, 422, 501) else "passing", text, _asked_wait(response, said))


def _provider(settings: AgentSettings) -> Provider:
    return _PROVIDERS.get(settings.provider, Provider())


def _is_its_own(url: str, settings: AgentSettings) -> bool:
    configured = settings.model_copy(update={"llm_url": None}).llm_endpoint
    if settings.provider == "azure_openai" and not configured:  # each user has an endpoint of their own
        return url.lower().startswith("https:") or is_loopback(url)
    return is_at(url, _provider(settings).host) or url == (configured or "").rstrip("/")


def _explanation(response: Any) -> str | None:
    try:
        return response.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):
        return None


def _asked_wait(response: Any, said: str) -> float:
    """Headers give the wait. Gemini puts it in the body, and some servers only in a sentence."""
    headers = getattr(response, "headers", {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    told = re.search(r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )(\d+(?:\.\d+)?) ?s", said, re.I)
    return float(told[1]) if told else 0


def _one_line(text: object) -> str:
    return " ".join(redact(str(text)).split())[:500]
