"""The literature agent's settings. Keys come from the environment and have no place here."""

import os
from datetime import date
from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from tools.literature.votes import CountingRules
from tools.records.base import Record

PUBMED, NO_PAPERS = "pubmed", "none"
SOURCES = "sources.json"  # in a recording: the tables and priors that the run had
PUBMED_TIMEOUT_S, LLM_TIMEOUT_S = 60, 120
PMC = "pmc"
Method = Literal["json_schema", "function_calling", "json_mode", "prompt"]
_ALIASES = {"azure": "azure_openai", "google": "google_genai"}
_URL_VARIABLES = {"openai": ("OPENAI_API_BASE", "OPENAI_BASE_URL"), "azure_openai": ("AZURE_OPENAI_ENDPOINT",)}


class AgentSettings(Record):
    """Where evidence comes from, who reads the papers, and how far the agent searches."""

    model_config = ConfigDict(hide_input_in_errors=True)

    literature: str = PUBMED  # or NO_PAPERS, or the path of a file of abstracts
    effects: tuple[Path, ...] = ()
    priors: Path | None = None
    full_text: str | None = None  # PMC, or the path of a folder of full texts
    llm: str | None = None  # PROVIDER:MODEL; with neither this nor `findings`, the local reader reads
    llm_url: str | None = None
    findings: Path | None = None
    corrections: Path | None = None  # a findings file for some papers; the reader reads the others
    offline: bool = False
    replay: Path | None = None  # an earlier run's `literature` folder, which then answers everything
    cutoff: date | None = None  # the last publication date that counts

    candidates: int = Field(120, ge=1, le=4000)  # papers that the first search brings; a reformulation brings a third
    broad_hits: int = Field(5000, ge=1, le=9999)  # records fetched for each broad search of PubMed
    screen: bool = True  # whether an LLM is spared the papers that are plainly on something else
    attempts: int = Field(3, ge=1)
    enough_studies: int = Field(5, ge=1)  # with fewer primary studies, the agent reformulates
    rules: CountingRules = CountingRules()

    pubmed_url: str = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    cache: Path | None = None  # by default XAI_REFINE_CACHE, else the user's cache folder
    cache_days: float = Field(14, ge=0)  # older searches are made again, so that a retraction is seen
    concurrency: int = Field(4, ge=1, le=64)
    timeout_s: float | None = Field(None, gt=0)  # by default PUBMED_TIMEOUT_S or LLM_TIMEOUT_S
    retries: int = Field(6, ge=0)
    backoff_s: float = Field(0.5, ge=0)  # the first wait before a retry, which doubles

    llm_method: Method | None = None  # by default, the first that the server honours
    llm_precision: float = Field(0.8, gt=0, le=1)  # a capable model's: see docs/providers.md
    token_cap: int = Field(2_000_000, ge=1)

    @field_validator("literature", "full_text", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return str(value) if isinstance(value, Path) else value

    @field_validator("llm_url", "pubmed_url")
    @classmethod
    def _plain_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("expected an http(s) URL with no password and no query; keys go in the environment")
        return url.rstrip("/")

    @model_validator(mode="after")
    def _one_reader(self) -> Self:
        if self.llm and self.findings:
            raise ValueError(
                "--llm and --findings each name a reader; to correct the LLM, give the file as --corrections"
            )
        if self.literature == NO_PAPERS and self.full_text == PMC:
            raise ValueError("--full-text pmc needs papers to look for; leave out --literature none")
        if self.llm_url and not self.llm:
            raise ValueError("--llm-url needs a model; add --llm openai:MODEL")
        if self.llm and not all(self.llm.partition(":")):
            raise ValueError("--llm expects PROVIDER:MODEL, such as openai:gpt-4.1-mini")
        return self

    @property
    def provider(self) -> str:
        """LangChain's name for the provider of `llm`."""
        name = (self.llm or "").partition(":")[0]
        return _ALIASES.get(name, name)

    @property
    def llm_endpoint(self) -> str | None:
        """None for the provider's own. It is part of a model's identity: two servers may use one name."""
        return self.llm_url or next(filter(None, map(os.environ.get, _URL_VARIABLES.get(self.provider, ()))), None)

    @property
    def has_papers(self) -> bool:
        if self.replay:
            return (self.replay / "manifest.jsonl").exists() or not (self.replay / SOURCES).exists()
        return self.literature != NO_PAPERS or self.full_text is not None

    @property
    def is_remote(self) -> bool:
        """Whether anything about the questions leaves the process."""
        return self.contacts_pubmed or bool(self.has_papers and self.llm and not (self.offline or self.replay))

    @property
    def max_age_s(self) -> float | None:
        """How old a cached reply may be."""
        return None if self.offline else self.cache_days * 86_400

    @property
    def full_text_folder(self) -> Path | None:
        return Path(self.full_text) if self.full_text and self.full_text != PMC and not self.replay else None

    @property
    def contacts_pubmed(self) -> bool:
        return (self.literature == PUBMED or self.full_text == PMC) and not (self.offline or self.replay)


def disable_tracing() -> None:
    """Switch LangSmith off for this process: a variable left in a shell would upload graph state and prompts."""
    import langsmith

    # LangChain refuses to run with the first two and no tracing. The third would send LLM calls through LangSmith.
    for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER", "LANGSMITH_GATEWAY"):
        os.environ.pop(name, None)
    langsmith.configure(enabled=False)
