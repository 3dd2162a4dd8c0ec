"""How format-1.tar.xz was made, from invented data. Run it in an empty folder, with commit 7a4a7c5 on PYTHONPATH."""

import os
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from graph import api
from graph.launch import Launcher
from graph.studies.launch import launch
from graph.studies.settings import StudySettings
from graph.studies.workers import Workers
from tests.recording.record import practice_llm
from tests.servers.pubmed import PubMedServer
from tests.small_runs import settings_for, small_cohort
from tools.literature.formats.files import read_papers


def packed(entry):
    made_again = Path(entry.name).name in ("report.html", "exports", "index") or entry.name.endswith(".lock")
    return None if made_again else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    cohort = small_cohort()
    cohort = cohort.take(np.unique(cohort.subjects, return_index=True)[1])
    cohort = replace(cohort, matrices=np.round(cohort.matrices * 128) / 128)  # so that it packs small

    os.environ["XAI_REFINE_CACHE"] = "cache"
    with practice_llm(Path()) as llm, PubMedServer(read_papers(Path("corpus.txt"))) as pubmed:
        agent = {"literature": "pubmed", "pubmed_url": pubmed.url, "llm": "openai:stand-in", "llm_url": llm.url}
        Launcher().start(settings_for(cohort, Path("cohort"), {"agent": agent}), Path("run"))
    api.predict("run", "cohort", other_study=True).table.to_csv("predicted.csv", index=False)

    os.environ["XAI_REFINE_CACHE"] = "study-cache"
    run = settings_for(cohort, Path("cohort"), {"loops": 1, "agent": {"attempts": 1}})
    launch(StudySettings(name="baselines", run=run, repeats=1, only=("ridge",)), Path("study"), Workers(1))

    with tarfile.open("format-1.tar.xz", "w:xz") as archive:
        for name in ("run", "cache", "cohort", "study", "predicted.csv", "corpus.txt"):
            archive.add(name, filter=packed)
