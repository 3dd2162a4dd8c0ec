"""An LLM as a reader. It proposes, and code keeps only what the sentences that it cites can carry."""

from agents.readers.llm.chat import Chat
from agents.readers.llm.forms import FORMS, ScopeForm, paper_prompt, system_prompt
from agents.readers.llm.grounding import grounded_findings
from agents.readers.llm.study import grounded_scope
from agents.readers.reader import AuditedReader
from agents.settings import AgentSettings
from tools.records.inquiry import Part, Reading, Usage
from tools.records.knowledge import Paper

VERSION = 2  # raise it when the prompts or the checks change an answer


class LlmReader(AuditedReader):
    remote = True

    def __init__(self, settings: AgentSettings) -> None:
        self.name = f"{settings.llm} v{VERSION}"
        self.precision = settings.llm_precision
        self.chat = Chat(settings)

    @property
    def instructions(self) -> tuple[str, ...]:
        return tuple(map(system_prompt, FORMS))

    @property
    def usage(self) -> Usage:
        return self.chat.usage

    def read(self, paper: Paper, part: Part) -> Reading:
        form, exchanges = self.chat.ask(system_prompt(part), paper_prompt(paper), FORMS[part])
        if form is None:
            return Reading(failed=True, exchanges=exchanges)
        if isinstance(form, ScopeForm):
            return Reading(scope=grounded_scope(form, paper), exchanges=exchanges)
        return grounded_findings(form, paper).model_copy(update={"exchanges": exchanges})
