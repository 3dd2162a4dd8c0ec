"""From PROVIDER:MODEL to a LangChain chat model. Keys are read from the environment, by the provider's own names."""

import os
from typing import Any

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from agents.settings import LLM_TIMEOUT_S, AgentSettings, Method
from tools.literature.errors import Interrupted, LiteratureError, redact

AZURE_API_VERSION = "2024-10-21"


def methods(settings: AgentSettings) -> tuple[Method, ...]:
    """Ways to ask for structured output, in the order in which to try them. None works on every server."""
    if settings.llm_method:
        return (settings.llm_method,)
    speaks_openai = settings.provider in ("openai", "azure_openai")
    return ("json_schema", "function_calling", "prompt") if speaks_openai else ("function_calling", "prompt")


def connect(settings: AgentSettings) -> BaseChatModel:
    provider, model = settings.provider, (settings.llm or "").partition(":")[2]
    timeout_s = settings.timeout_s or LLM_TIMEOUT_S
    options: dict[str, Any] = {"temperature": 0, "timeout": timeout_s, "max_retries": settings.retries}
    if url := settings.llm_endpoint:
        options["azure_endpoint" if provider == "azure_openai" else "base_url"] = url
    if provider == "azure_openai":
        options["api_version"] = os.environ.get("OPENAI_API_VERSION", AZURE_API_VERSION)
    if provider == "openai" and not os.environ.get("OPENAI_API_KEY"):
        if not url:
            raise Interrupted("OPENAI_API_KEY is not set. Set it, then resume.")
        options["api_key"] = "none"  # a local server needs no key, but the client wants one
    try:
        return init_chat_model(model, model_provider=provider, **options)
    except ImportError:
        raise LiteratureError(
            f"--llm {settings.llm}: the provider's package is missing. "
            f"Run: pip install langchain-{provider.replace('_', '-')}"
        ) from None
    except Exception as error:  # each provider has its own class for a missing key or endpoint
        raise LiteratureError(redact(f"--llm {settings.llm}: {' '.join(str(error).split())[:600]}")) from None
