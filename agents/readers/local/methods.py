"""What a study did that bears on its weight: whose cohort it used, and how it estimated connectivity."""

import re
from collections.abc import Sequence

from agents.readers.local.lexicon import words
from tools.records.knowledge import Method

# Public cohorts that many papers share. A project within another comes first.
_DATASETS = {
    "UK Biobank": words("(?:uk|united kingdom) biobank, ukb"),
    "Cam-CAN": words("cam ?can, cambridge cent(?:re|er) for age?ing (?:and|&) neuroscience"),
    "HCP-Aging": words("(?:hcp|human connectome project)(?: in| lifespan)? (?:age?ing|a(?= |\\)))(?<!project a)"),
    "HCP-Development": words("(?:hcp|human connectome project)(?: in| lifespan)? (?:development|d)"),
    "dHCP": words("dhcp, developing human connectome project"),
    "Baby Connectome Project": words("baby connectome project"),
    "HCP": words("hcp, human connectome project"),
    "ABCD": words("abcd, adolescent brain (?:and )?cognitive development"),
    "PNC": words("pnc, philadelphia neurodevelopmental cohort"),
    "Healthy Brain Network": words("healthy brain network(?= (?:project|biobank|data|study|sample|cohort|initiative))"),
    "NKI": words("e?nki, nathan (?:s\\. )?kline institute, rockland sample"),
    "ABIDE": words("abide(?! by), autism brain imaging data exchange"),
    "ADHD-200": words("adhd ?200"),
    "ADNI": words("adni, alzheimer's disease neuroimaging initiative"),
    "1000 Functional Connectomes Project": words("1,?000 functional connectomes?(?: project)?"),
    "1000BRAINS": words("1000 ?brains"),
    "OASIS": words("oasis, open access series of imaging studies"),
    "SALD": words("sald, southwest university adult lifespan"),
    "SLIM": words("southwest university longitudinal imaging"),
    "DLBS": words("dlbs, dallas lifespan brain study"),
    "LEMON": words("lemon (?:data ?set|study|cohort), mpi lemon, leipzig study for mind body emotion"),
    "BLSA": words("blsa, baltimore longitudinal study of age?ing"),
    "Betula": words("betula"),
    "Rotterdam Study": words("rotterdam (?:scan )?study"),
    "Generation R": words("generation r"),
    "Harvard Aging Brain Study": words("harvard age?ing brain study"),
    "IMAGEN": words("imagen"),
    "NCANDA": words("ncanda"),
    "PING": words("pediatric imaging\\W+neurocognition\\W+and genetics"),
}
_NOT_ITS_PEOPLE = words(r"""
    (?:(?:minimal|pre ?processing|processing|style|imaging) ){0,3}(?:pipelines?|protocols?|sequences?|atlas|
        parcellation|
        templates?|workbench|like|style)""")
_ATLAS_FROM = re.compile(
    r"\b(?:atlas|parcellation|template|pipelines?|protocols?|sequences?|maps|adapted|unlike)\b[^.;]{0,50}$"
)

_GLOBAL = (
    r"(?:(?:mean |average )?(?:global|whole[- ]brain)(?: mean| brain| average| bold"
    r"| gr[ae]y matter)* (?:signals?(?!-to)|time ?(?:series|courses?))"
    r"|\bgsr\b|(?:signals?|time ?courses?) (?:\w+ )?(?:over|across|from|of) [\w ,-]{0,70}the (?:whole|entire) brain"
    r"|(?:global|whole[- ]brain)(?=,[\w ,-]{0,50} signals\b))"
)
_KEPT = re.compile(
    rf"(?:\b(?:not|no|without|nor|neither|instead of|rather than|avoid\w*|omit\w*|refrained"
    rf"|forgo\w*)\b(?: [\w-]+){{0,5}} {_GLOBAL})"
    rf"|{_GLOBAL}(?: [\w()-]+){{0,3}} (?:was|were|is) (?:\w+ )?(?:not|omitted|retained|avoided|kept)\b"
)
_REGRESSED = re.compile(r"regress|remov|nuisance|covariates?|confound|\bgsr\b")
_ABOUT_IT = words(
    "controvers\\w+, debate\\w*, known to, ha(?:s|ve) been, can, may, outliers?, artifact detection, spikes?"
)
_METHODS: dict[Method, re.Pattern[str]] = {
    "ica": words(r"""
        (?:group|spatial|probabilistic) (?:\w+ )?(?:ica|independent components?), dual regression,
        (?:independent components? analysis|ica)(?![^.]{0,60}(?:aroma|fix|noise|nois(?:ing|ed)|artifact|artefact))"""),
    "partial_correlation": words(r"""
        partial correlations?(?= (?:matri|between (?:\w+ ){0,4}(?:time|regions|nodes|pairs))),
        (?:regulari[sz]ed|ridge) partial correlations?, inverse covariance"""),
    "other": words("connectivity density, wavelet coherence, mutual information, granger, dynamic causal"),
    "correlation": words(r"""
        seed (?:based|to voxel), seeds?, roi to roi, (?:correlation|connectivity) matri(?:x|ces),
        correlat\w+ (?:\w+ ){0,6}time ?(?:series|courses?), time ?(?:series|courses?) (?:\w+ ){0,8}correlat\w+"""),
}


def dataset(sentences: Sequence[str]) -> str | None:
    """The first public cohort from which the study says that it took people, and not just a pipeline or an atlas."""
    for text in sentences:
        for name, pattern in _DATASETS.items():
            for found in pattern.finditer(text):
                after = re.sub(r"^\W*(?:\(\w+\) )?", "", text[found.end() :])
                if not (_NOT_ITS_PEOPLE.match(after) or _ATLAS_FROM.search(text[: found.start()])):
                    return name
    return None


def global_signal_regression(sentences: Sequence[str]) -> bool | None:
    """None where the paper does not say, or did it both ways."""
    said = set()
    for text in sentences:
        if "with and without" in text and re.search(_GLOBAL, text):
            return None
        if _KEPT.search(text) and not re.search(r"(?:no|not of)[ -]interest|avoid\w* (?:\w+ ){1,4}by", text):
            said.add(False)
        elif re.search(_GLOBAL, text) and _REGRESSED.search(text) and not _ABOUT_IT.search(text):
            said.add(True)
    return said.pop() if len(said) == 1 else None


def connectivity_method(sentences: Sequence[str]) -> Method | None:
    """None where the study used several. Seeds that come from components are correlated like any others."""
    used = [name for name, pattern in _METHODS.items() if any(map(pattern.search, sentences))]
    if used == ["partial_correlation", "correlation"]:
        return "partial_correlation"
    return used[0] if len(used) == 1 else None
