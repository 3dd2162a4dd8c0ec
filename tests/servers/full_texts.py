"""One invented paper as JATS, text and PDF. Its finding is in its results alone."""

import io
import textwrap

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from tests.servers.papers import paper

SUMMARY = "Connectivity changed with age in several regions. We describe them below. All of this is invented."
INTRODUCTION = "Connectivity within the visual network increased with age in earlier samples."
METHODS = "The final sample comprised 90 adults from the Cam-CAN cohort. We did not regress out the global signal."
FINDING = "Connectivity between the thalamus and the insula decreased with age (r = -0.4, Fig. 1)."
CITED = "Connectivity within the salience network decreased with age (Doe et al., 2010)."
UNQUOTED = "The networks looked as they usually do in every participant."
DISCUSSION = "Connectivity within the auditory network may matter as well."


def record(number, **fields):
    return paper(number, SUMMARY, **{"pmid": str(90_000_000 + number), "doi": f"10.0000/invented.{number}", **fields})


def as_jats(one, results=f"<p>{UNQUOTED} {FINDING} {CITED}</p>", after=""):
    parts = {"1. Introduction": f"<p>{INTRODUCTION}</p>", "2. Materials and Methods": f"<p>{METHODS}</p>"}
    parts |= {"3. Results": f"<sec><title>Age effects</title>{results}</sec>", "4. Discussion": f"<p>{DISCUSSION}</p>"}
    body = "".join(f"<sec><title>{title}</title>{text}</sec>" for title, text in parts.items())
    return (
        f'<article><front><article-meta><article-id pub-id-type="pmid">{one.pmid}</article-id>'
        f'<article-id pub-id-type="doi">{one.doi}</article-id><title-group><article-title>{one.title}</article-title>'
        f"</title-group><abstract><p>{one.abstract}</p></abstract></article-meta></front><body>{body}</body>{after}"
        "</article>"
    )


def as_text(one, front=None):
    front = f"https://doi.org/{one.doi}" if front is None else front
    parts = [one.title, front, "Abstract", one.abstract, "1. Introduction", INTRODUCTION, "2. Methods", METHODS]
    parts += ["3. Results", "3.1 Age effects", f"{UNQUOTED} {FINDING} {CITED}", "4. Discussion", DISCUSSION]
    return "\n\n".join([*parts, "References", "Doe J. Another paper. doi:10.0000/invented.9 PMID: 90000009"])


def as_pdf(text):
    """A page with the text wrapped in a column. With no text it is like a scan."""
    lines = [line for paragraph in text.split("\n\n") for line in textwrap.wrap(paragraph, 70)]
    file, page = io.BytesIO(), Figure(figsize=(8, 11))
    for number, line in enumerate(lines):
        page.text(0.1, 0.95 - number / 50, line, size=9)
    with rc_context({"pdf.fonttype": 42}), PdfPages(file) as pdf:
        pdf.savefig(page)
    return file.getvalue()
