"""Measuring a reader against labels, for `read --labels` and `python -m agents.readers.score LABELS FOUND`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import typer

from agents.readers.findings_file import FindingsFile, Stated
from tools.anatomy.vocabulary import NETWORKS_IN_GENERAL
from tools.literature.errors import LiteratureError

_OPPOSITE = {"increase": "decrease", "decrease": "increase"}


class Score(NamedTuple):
    labelled: int
    found: int
    right: int
    wrong_signs: int
    precision: float | None
    recall: float | None
    not_judged: int  # findings of a kind that the labels never have


def score(labels: Mapping[str, Sequence[Stated]], found: Mapping[str, Sequence[Stated]]) -> Score:
    """A finding is right if its measure, terms, stage and direction all match a label.

    Only labelled papers count, and only the kinds of finding that the labels have. Labels without the terms for
    networks in general may say `whole_brain` for them, so in a paper where one was found neither is judged.
    """
    labelled = [(pmid, one) for pmid in labels for one in labels[pmid]]
    read = [(pmid, one) for pmid in labels for one in found.get(pmid, ())]
    kinds = {_kind(one) for _, one in labelled}
    vague = {pmid for pmid, one in read if _kind(one) == "general" and "general" not in kinds}

    def keys(findings: Iterable[tuple[str, Stated]]) -> set[tuple]:
        return {
            (pmid, one.measure, frozenset((one.a, one.b)), one.stage, one.direction)
            for pmid, one in findings
            if (_kind(one) in kinds or not kinds) and not (pmid in vague and one.a == "whole_brain")
        }

    truth, claims, agreed = keys(labelled), keys(read), keys(each for each in labelled if each[1].agreed)
    return Score(
        labelled=len(agreed),
        found=len(claims),
        right=len(truth & claims),
        wrong_signs=sum((*what, _OPPOSITE.get(direction)) in truth for *what, direction in claims - truth),
        precision=len(truth & claims) / len(claims) if claims else None,
        recall=len(agreed & claims) / len(agreed) if agreed else None,
        not_judged=sum(not keys([each]) for each in read),
    )


def _kind(finding: Stated) -> str:
    return "general" if finding.a in NETWORKS_IN_GENERAL else finding.measure


def main(labels: Path, found: Path) -> None:
    """Compare two findings files."""
    try:
        files = FindingsFile(labels), FindingsFile(found)
        typer.echo(json.dumps(score(*({pmid: file.stated(pmid) for pmid in file.pmids} for file in files))._asdict()))
    except LiteratureError as error:
        raise typer.BadParameter(str(error)) from None


if __name__ == "__main__":
    typer.run(main)
