"""Opening what the settings name: NCBI's E-utilities, full texts, and a recording."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from agents.settings import PMC, PUBMED_TIMEOUT_S, AgentSettings
from tools.literature.errors import LiteratureError
from tools.literature.eutils import EUtilities, RateLimit, requests_per_second
from tools.literature.formats.files import file_digest
from tools.literature.full_text.folder import Folder, open_folder
from tools.literature.full_text.pmc import PubMedCentral
from tools.literature.full_text.texts import FullTexts
from tools.literature.recording import Recording
from tools.literature.store import Journal, cache_folder
from tools.records.knowledge import Paper


@contextmanager
def open_eutils(settings: AgentSettings) -> Iterator[EUtilities | None]:
    """None where nothing is to be asked of NCBI."""
    if not settings.contacts_pubmed:
        yield None
        return
    limit = RateLimit(cache_folder(settings.cache) / "pubmed.pace", requests_per_second())
    timeout_s = settings.timeout_s or PUBMED_TIMEOUT_S
    with closing(EUtilities(settings.pubmed_url, limit, timeout_s, settings.retries, settings.backoff_s)) as eutils:
        yield eutils


def open_full_texts(settings: AgentSettings, eutils: EUtilities | None = None) -> FullTexts | None:
    if settings.full_text == PMC:
        cache = Journal(cache_folder(settings.cache), sharded=True)
        return FullTexts(PubMedCentral(settings.pubmed_url, eutils, cache, settings.max_age_s))
    return FullTexts(open_folder(settings.full_text_folder)) if settings.full_text_folder else None


def with_folder(papers: Sequence[Paper], texts: FullTexts | None) -> list[Paper]:
    """The papers, followed by those of a folder of full texts that are not among them."""
    own = texts.origin.papers(papers) if texts and isinstance(texts.origin, Folder) else []
    return list({paper.pmid: paper for paper in (*papers, *own)}.values())


def open_replay(settings: AgentSettings) -> Recording:
    """It keeps its own papers and readings, so an option that would change them must not pass for heeded."""
    assert settings.replay
    recording = Recording.open(settings.replay)
    manifest, findings = recording.manifest(), settings.findings
    assert manifest
    unheeded = {
        "--corrections": settings.corrections,
        "--cutoff": settings.cutoff not in (None, manifest.cutoff),
        "--findings": findings and findings.is_file() and file_digest(findings) not in manifest.reader,
    }
    if options := " and ".join(name for name, given in unheeded.items() if given):
        raise LiteratureError(
            f"--replay gives the papers and readings as they were recorded, and {options} cannot change them. "
            "Leave out one or the other."
        )
    return recording
