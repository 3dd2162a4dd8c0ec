import re
import subprocess

import pytest

from graph.report.bibtex import entry
from tests.pages import MARKUP
from tools.literature.formats.files import read_papers
from tools.records.knowledge import Paper

# Writes each entry's surnames on a line, in the order in which BibTeX sorts them.
STYLE = """
ENTRY {author key} {k} {}
FUNCTION {default.type} {
  cite$ write$ #1 'k :=
  { author empty$ { #0 } { k author num.names$ #1 + < } if$ }
  { "|" write$ author k "{vv }{ll}" format.name$ write$ newline$ k #1 + 'k := } while$ newline$ }
FUNCTION {article} { default.type }
FUNCTION {misc} { default.type }
READ
FUNCTION {presort} {
  author empty$ { key } { author #1 "{ll}" format.name$ } if$ purify$ "l" change.case$ 'sort.key$ := }
ITERATE {presort}
SORT
ITERATE {call.type$}
"""


def compiled(papers, folder):
    """The surnames of each entry, by its key. A warning from BibTeX is a failure."""
    (folder / "references.bib").write_text("\n".join(map(entry, papers)))
    (folder / "surnames.bst").write_text(STYLE)
    (folder / "paper.aux").write_text("\\citation{*}\n\\bibstyle{./surnames}\n\\bibdata{./references}\n")
    ran = subprocess.run(["bibtex", "paper"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0 and "Warning" not in ran.stdout, ran.stdout
    lines = re.sub(r"%?\n(?!pmid)", "", (folder / "paper.bbl").read_text()).splitlines()
    return {line.split("|")[0]: line.split("|")[1:] for line in lines}


@pytest.mark.parametrize(
    ("authors", "expected"),
    [
        (["van Dam JA", "Roe, Jo", "Brain and Age Group"], "van Dam, J. A. and Roe, Jo and {Brain and Age Group}"),
        (["Abel RN, Baker WD, Cole A 3rd, et al."], "Abel, R. N. and Baker, W. D. and Cole, 3rd, A. and others"),
        (["Abel RN, Baker W"], "Abel, R. N. and Baker, W."),
        (["Ann Abel, Bo Baker, Cy Cole"], "Ann Abel and Bo Baker and Cy Cole"),
        (["Zoë Abel-Baker", "Cole, JA", "Dunn, Mary K"], r"Zo{\"e} Abel-Baker and Cole, J. A. and Dunn, Mary K"),
    ],
)
def test_authors_are_named_as_bibtex_wants(authors, expected):
    assert f"author = {{{expected}}}," in entry(Paper(pmid="1", title="T", authors=authors))


def test_an_entry_has_its_place_in_the_journal_and_no_raw_greek():
    place = {"journal": "J", "year": 2020, "volume": "7", "issue": "2", "pages": "10\u201319", "doi": "10.0/a_b"}
    text = entry(Paper(pmid="1", title="R&D of A\u03b2", authors=["Roe, Jo"], **place))
    assert text.startswith("@article") and text.isascii() and r"{{R{\&}D of A{\ensuremath{\beta}}}}" in text
    assert all(field in text for field in ("volume = {7}", "number = {2}", "pages = {10--19}", "doi = {10.0/a_b}"))
    invented = entry(Paper(pmid="demo:1", title="T", authors=["Roe, Jo"], **place))
    assert invented.startswith("@misc") and "not a real paper" in invented and "pubmed" not in invented


@pytest.mark.slow
def test_bibtex_sorts_by_surname_whatever_the_text(tmp_path):
    authors = [["Al Zorn"], ["\u00d6hman A, Roe J"], ["Zed Abel"], [], [f"Yu, {MARKUP}"]]
    papers = [Paper(pmid=str(k), title=f"m{MARKUP}", authors=each) for k, each in enumerate(authors, 1)]
    assert list(compiled(papers, tmp_path)) == ["pmid3", "pmid4", "pmid2", "pmid5", "pmid1"]


@pytest.mark.shared
def test_the_references_of_all_real_abstracts_compile(shared, tmp_path):
    surnames = compiled(read_papers(shared / "literature/abstracts.jsonl.gz"), tmp_path)
    assert len(surnames) == 5000 and (tmp_path / "references.bib").read_text().isascii()
    assert surnames["pmid27459935"] == ["Spreng", "Stevens", "Viviano", "Schacter"]
    assert surnames["pmid26052298"][0] == "Sala-Llonch"


@pytest.mark.shared
def test_real_exports_give_volume_and_pages(shared):
    for path in [*shared.glob("formats/exports/*.ris"), *shared.glob("formats/exports/*.nbib")]:
        assert any(paper.volume and paper.pages for paper in read_papers(path)), path
