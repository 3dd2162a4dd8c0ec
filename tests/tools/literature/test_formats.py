import gzip
import random
import re
from itertools import permutations
from xml.etree.ElementTree import fromstring

import pytest

from tests.servers.papers import RESULT, paper
from tests.servers.pubmed import article_set, article_xml
from tools.literature.errors import LiteratureError
from tools.literature.formats import files
from tools.literature.formats.files import read_papers
from tools.literature.formats.pubmed import article_to_paper
from tools.literature.validation import validate

LONG = paper(1).abstract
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
BIBTEX = f"""@article{{doe,
  Title = {{{PAPER.title.replace("Invented", "{Invented}")}}}, author = "Doe, Jo", year = 2020, pmid = {{demo:1}},
  journal = {{Invented Letters}}, doi = {{10.0000/invented.1}}, keywords = {{Aging}},
  abstract = {{Connectivity fell (p {{\\textless}} .05) in Z\\"urich.
    It rose later.}},
  note = {{Retracted Publication}}, note = {{Retraction in: Invented Letters. 2021.}}
}}
"""
CELLS = [
    "demo:1",
    PAPER.title,
    "Doe, Jo",
    "2020",
    PAPER.journal,
    PAPER.doi,
    PAPER.abstract,
    "Aging",
    "Article; Retracted",
]
CSV = "PubMed ID,Title,Authors,Year,Source title,DOI,Abstract,Index Keywords,Document Type,Notes\n"
CSV += "".join(f'"{cell}",' for cell in CELLS) + "Retraction in: Invented Letters\n"
TABS = "PT\tPM\tTI\tAU\tPY\tSO\tDI\tAB\tDE\tDT\tN1\n" + "\t".join(["J", *CELLS, "Retraction in: Invented Letters\n"])
TEXTS = {
    "xml": article_set([article_xml(PAPER)]),
    "nbib": MEDLINE,
    "ris": RIS,
    "jsonl": PAPER.model_dump_json() + "\n",
    "bibtex": BIBTEX,
    "csv": CSV,
    "semicolons": CSV.replace('",', '";').replace(
        CSV.splitlines()[0], "sep=;\n" + CSV.splitlines()[0].replace(",", ";")
    ),
    "tabs": TABS,
}
SAVED = {
    "plain": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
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


@pytest.mark.parametrize("saved", ["plain", "windows", "utf-16", "gzipped"])
@pytest.mark.parametrize("form", [form for form in TEXTS if form != "semicolons"])
def test_exports_may_be_joined(read, form, saved):
    joined = SAVED[saved](TEXTS[form]) + SAVED[saved](TEXTS[form].replace("demo:1", "demo:2"))
    assert read(joined) == [PAPER, PAPER.model_copy(update={"pmid": "demo:2"})]


@pytest.mark.parametrize("form", ["xml", "nbib", "ris", "jsonl", "bibtex"])
def test_exports_may_be_joined_without_a_line_break(read, form):
    first, second = (TEXTS[form].removeprefix("Provider: Invented").strip().replace("demo:1", n) for n in "12")
    if form == "ris":
        first, second = (text.replace("AN  -", "PM  -") for text in (first + " ", second))
    assert [found.pmid for found in read(first + second)] == ["1", "2"]


@pytest.mark.parametrize(("first", "second"), list(permutations(["xml", "nbib", "ris", "jsonl", "bibtex", "csv"], 2)))
def test_two_formats_in_one_file_are_refused(read, first, second):
    with pytest.raises(LiteratureError, match="expected one format"):
        read(TEXTS[first] + TEXTS[second].replace("PubMed ID,Title", "Title,PubMed ID"))


@pytest.mark.parametrize("seed", range(12))
def test_ris_tags_may_come_in_any_order_and_repeat(read, seed):
    def record(number):
        lines = [
            "TY  - JOUR",
            f"AN  - demo:{number}",
            f"TI  - Title {number}",
            f"AB  - One {number}.\nAB  - Two.",
            "PY  - 2020",
        ]
        lines += ["ER  - "] * (seed % 2)
        random.Random(seed + number).shuffle(lines)
        return "\n".join(lines) + ("\n\n" if seed % 2 else "\nER  - \n")

    found = read(record(1) + record(2))
    assert [(one.pmid, one.title, one.abstract) for one in found] == [
        (f"demo:{n}", f"Title {n}", f"One {n}. Two.") for n in (1, 2)
    ]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("M3  - Retracted", "retracted"),
        ("M3  - Article\nM3  - RETRACTED ARTICLE", "retracted"),
        ("M3  - Article; Retracted Publication; Early Access", "retracted"),
        ("KW  - aging\nretracted article", "retracted"),
        ("N1  - Cited By: 2; This article has been retracted.", "retracted"),
        ("N1  - Retracted in 2021", "retracted"),
        ("ST  - RETRACTED: Invented", "retracted"),
        ("M3  - Retraction", "a retraction notice"),
        ("M3  - Erratum", "an erratum, not a study"),
        ("KW  - retraction\nKW  - correction\nKW  - withdrawn behaviour", None),
        ("N1  - References: Doe, J., Invented (Retracted article. See vol. 3); Retracted: Another", None),
    ],
)
def test_what_ris_marks_as_retracted_is_dropped(read, line, reason):
    papers = read(f"TY  - JOUR\nAN  - demo:1\nTI  - Invented\nAB  - Invented for a test.\n{line}\nER  - \n")
    assert validate(papers, [], None).get("demo:1") == reason


@pytest.mark.parametrize(
    "copy",
    [
        {"authors": ("MUELLER, A",), "abstract": f"{RESULT} We saw 3 more things. (C) 2020 Invented Inc."},
        {"title": "An <i>invented</i> study: ageing &amp; rest", "abstract": f"RESULTS: {LONG} \u00a9 2020 Inc."},
        {"title": "An invented study", "authors": ("Muller A.",), "abstract": LONG.replace("healthy", "well")},
        {"title": "AN INVENTED STUDY: AGING AND REST", "authors": (), "abstract": None},
    ],
)
def test_a_study_from_two_databases_is_one_paper_that_knows_what_either_does(read, copy):
    first = paper(1, title="An invented study: ageing and rest", authors=("Müller, Anna",), abstract=LONG)
    second = first.model_copy(update={"pmid": "", "doi": "10.0000/x", "notices": ("RetractionIn",), **copy})
    (merged,) = read(f"{second.model_dump_json()}\n{first.model_dump_json()}")
    assert (merged.pmid, merged.abstract, merged.doi, merged.notices) == ("demo:1", LONG, "10.0000/x", second.notices)


def test_two_papers_are_never_merged_for_their_id(read):
    first, second = paper(1), paper(1, title="Another", abstract="Something else entirely.")
    with pytest.raises(LiteratureError, match="one paper under demo:1"):
        read(first.model_dump_json() + second.model_dump_json())
    supplement = [one.model_copy(update={"pmid": "", "doi": "10.0000/s"}).model_dump_json() for one in (first, second)]
    papers = read("".join(supplement))
    assert (len(papers), validate(papers, [], None)) == (2, {})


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
        ("subject,age\n1,20\n", "found none"),
        ("pmid,title\n1,T\n", "no record has one"),
        (CSV[:-60], "line 2: expected a whole row"),
        (BIBTEX[:-30], "line 1: expected a whole BibTeX entry"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep JSON"),
        pytest.param("@a{b,title=" + "{" * 5000 + "}" * 5001, "nested too deeply", id="deep BibTeX"),
        ("%0 Journal Article\n%T Invented\n", "RefMan (RIS) Export"),
        ('<?xml version="1.0"?><xml><records></records></xml>', "found EndNote XML"),
        ("FN Invented\nVR 1.0\nPT J\nER\n", "Tab delimited file"),
        ("PMID,Title,Authors,Citation\n1,T,A,C\n", 'the format "PubMed"'),
        ("\n1. Invented Letters. 2020.\n\nA title.\n\nPMID: 1\n", 'the format "PubMed"'),
        (TEXTS["xml"][:-30], "expected whole PubMed XML"),
        (TEXTS["jsonl"] + TEXTS["jsonl"][:40], "line 2"),
        ('{"pmid": "demo:1", "findings": []}', "line 1: expected the fields"),
        ('{"pmid": "demo:1", "title": "T"}', "no record has one"),
        (RIS + RIS.removesuffix("ER  -\n"), "ER line"),
        (gzip.compress(MEDLINE.encode(), mtime=0)[:-20], "gzip"),
        (MEDLINE.encode() + MEDLINE.encode("utf-16"), "one encoding"),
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
        papers = files.pubmed.parse_xml(files.read_text(folder / name))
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


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "first"),
    [
        *((name, None) for name in ("endnote.ris", "wos.ris", "zotero.ris", "zotero.csv", "zotero.bib")),
        *((name, None) for name in ("wos_tab_utf8.txt", "wos_tab_utf16.txt")),
        *((name, "38580657") for name in ("scopus.ris", "scopus.csv")),
    ],
)
def test_real_exports(shared, name, first):
    papers = read_papers(shared / "formats" / "exports" / name)
    assert len(papers) == 10 and all(one.title and one.year and one.authors and one.journal for one in papers)
    assert sum(bool(one.abstract) for one in papers) >= 7 and first in (None, papers[0].pmid)
