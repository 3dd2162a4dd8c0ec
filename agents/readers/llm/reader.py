"""An LLM as a reader: one call proposes a paper's scope and findings, and the verifier keeps what holds."""

from agents.readers.llm.chat import Chat
from agents.readers.llm.forms import Extraction, prompt, shown
from agents.readers.reader import AuditedReader
from agents.readers.verifier import verified_findings, verified_scope
from agents.settings import AgentSettings
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Paper

VERSION = 4  # raise it when the prompts or the checks change an answer


class LlmReader(AuditedReader):
    remote = True

    def __init__(self, settings: AgentSettings) -> None:
        self.name = f"{settings.llm} v{VERSION}"
        self.precision = settings.llm_precision
        self.chat = Chat(settings)

    @property
    def instructions(self) -> tuple[str, ...]:
        return prompt("extract"), prompt("verify")

    @property
    def usage(self) -> Usage:
        return self.chat.usage

    def cost(self, paper: Paper) -> int:
        """About how many tokens the first call would use. Few papers need the second, which is short."""
        return self.chat.cost(prompt("extract"), shown(paper))

    def read(self, paper: Paper, part: Part) -> Reading:
        """Both parts rest on the same first call, which is paid for once and shown with the scope."""
        extraction, exchanges = self.chat.ask(prompt("extract"), shown(paper), Extraction)
        if extraction is None:
            return Reading(failed=True, exchanges=exchanges)
        if part == "scope":
            return Reading(scope=verified_scope(extraction.study, paper), exchanges=exchanges)
        return verified_findings(extraction, paper, self.chat)
