"""What a record is about, and the names by which a search asks for that. The page and `trace --find` share them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tools.anatomy.regions import Region
from tools.anatomy.vocabulary import TERMS, lineage
from tools.records.explanation import Variable

_EVERY_REGION = "every region"


def subjects_of(variable: Variable) -> list[str]:
    ends = [f"region {end}" for end in variable.edge or ()]
    return [
        *lineage(variable.a),
        *lineage(variable.b),
        *ends,
        *[_EVERY_REGION] * variable.analysis.endswith("_ranking"),
    ]


def search_names(regions: Sequence[Region]) -> dict[str, list[str]]:
    """Each synonym, abbreviation and atlas name, with the subjects that it stands for."""
    names = defaultdict(list)
    for term in TERMS.values():
        for name in (term.name, *term.synonyms, *term.abbreviations):
            names[words(name)].append(term.name)
    for number, region in enumerate(regions):
        # Only the rankings of all regions speak of one whose label was not understood.
        names[words(region.name)] += [f"region {number}", region.term or region.network or _EVERY_REGION]
    return {name: list(dict.fromkeys(subjects)) for name, subjects in names.items() if name}


def words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))
