"""Record the invented practice corpus, as read by a stand-in for an LLM: `python -m tests.recording.record`.

Record it again after changing the practice corpus, or to answer new questions.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from agents.readers.findings_file import FindingsFile
from graph.launch import Launcher
from tests.servers.llm import LlmServer, answers_like
from tests.small_runs import settings_for, small_cohort
from tools.literature.formats.files import read_papers
from tools.simulate.literature import write_corpus, write_findings

RECORDING = Path(__file__).parent / "invented-literature"


def practice_llm(folder, **options):
    """A server that reads the practice corpus correctly."""
    write_corpus(folder / "corpus.txt", "true", seed=0)
    write_findings(folder / "findings.jsonl", "true", seed=0)
    answer = answers_like(FindingsFile(folder / "findings.jsonl"), read_papers(folder / "corpus.txt"))
    return LlmServer(answer, **options)


def reading_with(server, cache):
    return {"agent": {"llm": "openai:stand-in", "llm_url": server.url, "cache": str(cache), "concurrency": 1}}


if __name__ == "__main__":
    with TemporaryDirectory() as name, practice_llm(scratch := Path(name)) as server:
        settings = settings_for(small_cohort(), scratch / "cohort", reading_with(server, scratch / "cache"))
        run = Launcher().start(settings, scratch / "run")
        shutil.rmtree(RECORDING, ignore_errors=True)
        shutil.copytree(run.literature, RECORDING, ignore=shutil.ignore_patterns(".lock"))
