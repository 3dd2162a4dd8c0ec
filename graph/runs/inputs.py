"""A run's cohort and literature, and how to tell that they have not changed."""

from collections import Counter
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from agents.readers.reader import choose_reader
from agents.settings import NO_PAPERS, PUBMED
from agents.sources import open_full_texts, open_replay, with_folder
from graph.runs.folder import Manifest
from graph.runs.sources import before_motion_limit, check_sources, read_sources, require_evidence, source_notes
from graph.settings import PRACTICE, Settings
from model.cohort.cohort import Cohort
from model.cohort.confounds import age_confounds
from model.cohort.load import fingerprint, load_cohort
from model.cohort.settings import CohortSettings
from model.cohort.splits import Split, groups_to_choose_from
from model.errors import InputError, some
from tools.analyses.catalogue import availability
from tools.anatomy.regions import understand_regions
from tools.literature.formats.files import file_digest, read_papers
from tools.literature.full_text.folder import open_folder
from tools.simulate.cohort import simulate_cohort

PACKAGES = ("xai-refine", "torch", "numpy", "scipy", "captum", "langgraph", "langchain-openai", "chromadb", "biopython")


def read_cohort(settings: Settings) -> Cohort:
    if settings.cohort is None:
        return simulate_cohort(settings.simulation, settings.seed)
    return load_cohort(settings.cohort, settings.reading)


def check_literature(settings: Settings, cohort: Cohort) -> None:
    """Meet a bad file or a missing key now, and not after the parent has been trained."""
    agent = settings.agent
    if not settings.loops:
        return
    sources = read_sources(agent)
    if sources.tables:
        check_sources(sources, before_motion_limit(cohort, settings.cohort, settings.reading))
    if settings.refine:  # `explain` has much to say with no evidence at all
        require_evidence(agent, sources)
    if not agent.has_papers:
        return
    if agent.replay:
        ids = list(open_replay(agent).papers)
    else:
        papers = None
        if agent.literature not in (PUBMED, PRACTICE):
            papers = [] if agent.literature == NO_PAPERS else read_papers(Path(agent.literature))
        texts = open_full_texts(agent)
        choose_reader(agent, None if papers is None else with_folder(papers, texts))
        ids = [paper.pmid for paper in papers or ()]
    if not cohort.invented and (agent.literature == PRACTICE or any(pmid.startswith("demo:") for pmid in ids)):
        raise InputError(
            f"{agent.replay or agent.literature}: the practice corpus is invented, and cannot be evidence about a real "
            "cohort. Give --literature pubmed, or a file of real abstracts."
        )


def describe(settings: Settings, cohort: Cohort, split: Split) -> Manifest:
    regions = understand_regions(cohort.regions.to_dict("records"))
    notes = [f"{len(cohort.excluded)} scans were excluded. `check` lists them."] if cohort.excluded else []
    if cohort.dropped_regions:
        notes.append(f"Regions that too many scans lack were dropped: {some(cohort.dropped_regions)}.")
    if not any(region.recognised for region in regions):
        notes.append("No region's label was recognised, so no question about anatomy is raised. `check` lists them.")
    notes += source_notes(read_sources(settings.agent), regions) if settings.loops else []
    if settings.loops and settings.agent.full_text_folder:
        notes += open_folder(settings.agent.full_text_folder).notes
    return Manifest(
        invented=cohort.invented,
        settings=settings,
        versions={name: version(name) for name in PACKAGES},
        inputs=input_hashes(settings, cohort),
        regions=regions,
        subjects={name: cohort.scans["subject"].iloc[rows].nunique() for name, rows in vars(split).items()},
        age_spread=cohort.ages[split.development].std(),
        filled_scans=int(np.isnan(cohort.matrices.sum((1, 2))).sum()),
        notes=(*cohort.anonymous_notes, *notes),
    )


def input_hashes(settings: Settings, cohort: Cohort) -> dict[str, str]:
    agent = settings.agent
    literature = None if agent.literature in (PUBMED, PRACTICE, NO_PAPERS) else agent.literature
    files = (
        {"literature": literature, "findings": agent.findings, "corrections": agent.corrections}
        if settings.loops and not agent.replay
        else {}
    )
    if settings.loops:
        files |= {"priors": agent.priors} | {f"table {path}": path for path in agent.effects}
    return {"cohort": fingerprint(cohort)} | {name: file_digest(Path(path)) for name, path in files.items() if path}


def cohort_overview(path: Path, settings: CohortSettings, training: bool) -> dict[str, Any]:
    """What `check` shows."""
    cohort = load_cohort(path, settings, require_age=training)
    scans, ages = cohort.scans, cohort.scans["age"].dropna()
    regions = understand_regions(cohort.regions.to_dict("records"))
    people, notes = scans.drop_duplicates("subject"), list(cohort.notes)
    if training and (groups := groups_to_choose_from(scans)):
        notes.append(f"There are several groups ({some(groups)}), so `run` needs --train-group NAME, or `all`.")
    return {
        "scans": len(cohort),
        "subjects": len(people),
        "regions": len(regions),
        "regions_recognised": sum(region.recognised for region in regions),
        "excluded": [asdict(exclusion) for exclusion in cohort.excluded],
        "regions_dropped": list(cohort.dropped_regions),
        "ages": {"min": ages.min(), "median": ages.median(), "max": ages.max()} if len(ages) else None,
        "visits": dict(sorted(Counter(Counter(scans["subject"]).values()).items())),
        "subjects_by": {
            column: dict(Counter(people[column].fillna("unknown")).most_common())
            for column in ("sex", "site", "group", "split")
            if column in people
        },
        "stored_as": cohort.stored_as,
        "connectivity": settings.connectivity,
        "global_signal_regression": settings.global_signal_regression,
        "invented": cohort.invented,
        "confounds": [asdict(confound) | {"matters": confound.matters} for confound in age_confounds(scans)],
        "analyses": availability(cohort) if training else {},
        "notes": notes,
        "region_details": [region.model_dump(mode="json") | {"recognised": region.recognised} for region in regions],
    }
