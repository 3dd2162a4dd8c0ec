import gzip
import re
from xml.etree.ElementTree import fromstring

import pytest

from tests.servers.papers import paper
from tests.servers.pubmed import article_set, article_xml
from tools.literature.errors import LiteratureError
from tools.literature.formats import files
from tools.literature.formats.files import read_papers
from tools.literature.formats.pubmed import article_to_paper

PAPER = paper(
    1,
    abstract="Connectivity fell (p < .05) in Zürich. It rose later.",
    journal="Invented Letters",
    doi="10.0000/invented.1",
    authors=("Doe, Jo",),
    mesh=("Aging",),
    publication_types=("Retracted Publication",),
    notices=("RetractionIn",),
)
MEDLINE = f"""
PMID- demo:1
DP  - 2020 Jan-Feb
TI  - {PAPER.title}
LID - 10.0000/invented.1 [doi]
AB  - Connectivity fell (p < .05) in Zürich.
      It rose later.
FAU - Doe, Jo
PT  - Retracted Publication
JT  - Invented Letters
RIN - Invented Letters. 2021.
MH  - *Aging/physiology
"""
RIS = f"""Provider: Invented

TY  - JOUR
AN  - demo:1
TI  - {PAPER.title}
AU  - Doe, Jo
PY  - 2020/01//
JO  - Invented Letters
DO  - https://doi.org/10.0000/invented.1
AB  - Connectivity fell (p < .05) in Zürich.
It rose later.
KW  - Aging
N1  - Retracted Publication
N1  - Retraction in: Invented Letters. 2021.
ER  -
"""
TEXTS = {"xml": article_set([article_xml(PAPER)]), "nbib": MEDLINE, "ris": RIS, "jsonl": PAPER.model_dump_json() + "\n"}
SAVED = {
    "plain": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "word processor": lambda text: re.sub(r"(?m)^(\w+ *)- ", "\\1\u2013\xa0", text).encode(),
    "padded": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
}


@pytest.fixture
def read(tmp_path):
    def reading(content):
        (tmp_path / "export").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_papers(tmp_path / "export")

    return reading


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("form", TEXTS)
def test_every_format_gives_the_same_paper(read, form, saved):
    assert read(SAVED[saved](TEXTS[form])) == [PAPER]


@pytest.mark.parametrize("form", TEXTS)
def test_exports_may_be_joined(read, form):
    assert [found.pmid for found in read(TEXTS[form] + TEXTS[form].replace("demo:1", "demo:2"))] == ["demo:1", "demo:2"]


def test_a_second_export_of_a_record_adds_its_retraction(read):
    (merged,) = read(f"{paper(1).model_dump_json()}\n{PAPER.model_dump_json()}")
    assert (merged.abstract, merged.notices, merged.doi) == (paper(1).abstract, ("RetractionIn",), PAPER.doi)


def test_another_database_s_number_is_no_pmid(read):
    assert read(RIS.replace("AN  - demo:1", "AN  - 7\nDB  - PsycINFO"))[0].pmid == "doi:10.0000/invented.1"
    assert read(RIS.replace("AN  - demo:1", "AN  - 7"))[0].pmid == "doi:10.0000/invented.1"
    assert read(RIS.replace("AN  - demo:1", "AN  - 7\nDP  - NLM"))[0].pmid == "7"


def test_books_labelled_parts_markup_and_loose_dates():
    book = article_to_paper(
        fromstring(
            "<PubmedBookArticle><BookDocument><PMID>demo:1</PMID><Book><BookTitle>An <i>invented</i> book</BookTitle>"
            "<PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></Book><Abstract>"
            '<AbstractText Label="AIM">R<sup>2</sup> &lt; 1.</AbstractText><AbstractText Label="RESULTS">'
            '<m:math xmlns:m="urn:m"><m:mi>x</m:mi></m:math> fell.</AbstractText></Abstract></BookDocument>'
            "</PubmedBookArticle>"
        )
    )
    assert (book.title, book.year, book.abstract) == ("An invented book", 1998, "AIM: R2 < 1. RESULTS: x fell.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found none"),
        ("pmid,title\n1,T\n", "found none"),
        (TEXTS["xml"][:-30], "expected whole PubMed XML"),
        (TEXTS["jsonl"] + TEXTS["jsonl"][:40], "line 2"),
        ('{"pmid": "demo:1", "findings": []}', "line 1: expected the fields"),
        ('{"pmid": "demo:1", "title": "T"}', "no record has one"),
        (RIS + RIS.removesuffix("ER  -\n"), "ER line"),
        (gzip.compress(MEDLINE.encode(), mtime=0)[:-20], "gzip"),
        (MEDLINE.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_it(read, content, message):
    with pytest.raises(LiteratureError, match=f"export: .*{re.escape(message)}"):
        read(content)


def test_a_file_past_the_limit_is_refused_however_well_it_is_packed(read, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 1000)
    with pytest.raises(LiteratureError, match="at most"):
        read(gzip.compress(b" " * 2000))


@pytest.mark.shared
def test_real_replies(shared):
    folder = shared / "literature" / "eutils"
    for name, features in (line.split("\t") for line in (folder / "INDEX.tsv").read_text().splitlines()[1:]):
        if re.search("epost|esearch|esummary|html$", name):
            with pytest.raises(LiteratureError):
                read_papers(folder / name)
            continue
        papers = files.pubmed_xml.parse(files.read_text(folder / name))
        assert all(found.pmid.isdigit() and found.title and found.year for found in papers), name
        assert not any(re.search("</|mml:", f"{found.title} {found.abstract}") for found in papers), name
        for feature, shown in {
            "no_abstract": any(found.abstract is None for found in papers),
            "has_erratum": any("ErratumIn" in found.notices for found in papers),
            "retracted": any("RetractionIn" in found.notices for found in papers),
            "erratum": any("Published Erratum" in found.publication_types for found in papers),
        }.items():
            assert shown or feature not in features.split(","), name


@pytest.mark.parametrize(
    ("fields", "pmid"),
    [
        ("AN  - 11\nDB  - MEDLINE\nN1  - See also PMID: 22", "11"),
        ("N1  - Comment in: Invented Letters. 2020; PMID: 22\nUR  - https://pubmed.ncbi.nlm.nih.gov/11/", "11"),
        ("N1  - PMID: 11. Erratum in: Invented Letters. 2020; PMID: 22", "11"),
        ("N1  - Erratum in: Invented Letters. 2020; PMID: 22\nDO  - 10.0000/invented", "doi:10.0000/invented"),
    ],
)
def test_a_ris_record_does_not_take_the_id_of_a_paper_that_its_notes_mention(tmp_path, fields, pmid):
    (tmp_path / "a.ris").write_text(f"TY  - JOUR\nTI  - Invented\nAB  - Invented for a test.\n{fields}\nER  - \n")
    assert [one.pmid for one in read_papers(tmp_path / "a.ris")] == [pmid]
