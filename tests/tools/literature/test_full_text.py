import gzip

import pytest

from tests.servers.full_texts import CITED, FINDING, METHODS, UNQUOTED, as_jats, as_pdf, as_text, record
from tools.literature.errors import LiteratureError
from tools.literature.full_text import folder, passages
from tools.literature.full_text.document import reports_others
from tools.literature.full_text.folder import open_folder
from tools.literature.full_text.jats import parse_jats
from tools.literature.full_text.passages import choose_passages
from tools.literature.sentences import numbered, passage

PAPER = record(1)
FORMS = {
    "a.xml": lambda: as_jats(PAPER).encode(),
    "oai.nxml.gz": lambda: gzip.compress(f'<OAI xmlns="urn:invented"><a>{as_jats(PAPER)}</a></OAI>'.encode()),
    "a.txt": lambda: as_text(PAPER).encode(),
    "windows.TXT": lambda: as_text(PAPER).replace("\n\n", "\r\n").encode("utf-16"),
    "capitals.txt": lambda: as_text(PAPER).replace("3. Results", "III. RESULTS AND DISCUSSION").encode(),
    "a.md": lambda: as_text(PAPER).replace("\n3. ", "\n## ").replace("\n3.1", "\n###").encode(),
    "a.pdf": lambda: as_pdf(as_text(PAPER)),
}


@pytest.fixture
def opened(tmp_path):
    def opening(files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return open_folder(tmp_path)

    return opening


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_paper_and_its_own_methods_and_results(opened, name):
    document = opened({name: FORMS[name]()}).document_of(PAPER)
    assert (document.paper.title, document.paper.abstract) == (PAPER.title, PAPER.abstract)
    chosen = choose_passages(document)
    assert " ".join(one.text for one in chosen) == f"{METHODS} {UNQUOTED} {FINDING}"
    assert chosen[-1].section == "results" and chosen[-1].heading.endswith("Age effects")


def test_headings_are_found_in_a_text_that_has_lost_its_line_breaks(opened):
    (document,) = opened({"pmid_90000001.txt": " ".join(as_text(PAPER).split())}).documents
    assert [one.section for one in document.passages if FINDING in one.text] == ["results"]


@pytest.mark.parametrize(
    ("sentence", "others"),
    [
        (CITED, True),
        ("Older adults showed weaker connectivity [12, 14].", True),
        ("Doe and Roe (2010) found that connectivity fell (p < .05).", True),
        ("In [3], connectivity fell with age.", True),
        ("Previous studies have reported a decline, which we could not test.", True),
        ("We previously found that connectivity fell.", True),
        ("Connectivity has been shown to fall with age.", True),
        ("Consistent with Doe et al. (2010), connectivity fell with age.", False),
        ("Connectivity fell with age, in line with earlier studies that found the same [3].", False),
        ("Connectivity of the insula [3] with the thalamus fell with age.", False),
        ("Connectivity fell with age (95% CI [1, 3]).", False),
    ],
)
def test_what_a_paper_says_of_other_papers_is_told_from_its_own(sentence, others):
    assert reports_others(sentence) is others


def test_jats_gives_tables_and_captions_but_no_cited_claim_and_no_review():
    results = (
        '<p>It fell with age.<sup><xref ref-type="bibr">3</xref></sup> Ours rose&nbsp;too.<fig><label>Figure 1</label>'
        "<caption><p>A caption.</p></caption></fig></p><table-wrap><label>Table 1</label><caption><p>Age</p></caption>"
        '<table><tr><th>A</th><th>r</th></tr><tr><td>Doe<xref ref-type="bibr">3</xref></td><td>1</td></tr></table>'
        "</table-wrap><table-wrap><graphic/></table-wrap>"
    )
    review = "<sub-article><front/><body><sec><title>Results</title><p>A reviewer's.</p></sec></body></sub-article>"
    (document,) = parse_jats(f'<!DOCTYPE article SYSTEM "none.dtd">{as_jats(PAPER, results, review)}'.encode())
    assert [(one.heading, one.text) for one in document.passages if one.section in ("results", "table")] == [
        ("Age effects", "Ours rose too."),
        ("Figure 1", "A caption."),
        ("Table 1 Age", "A\tr"),
    ]


def test_passages_on_age_are_preferred_when_not_all_fit(monkeypatch):
    monkeypatch.setattr(passages, "RESULT_CHARACTERS", len(FINDING))
    (document,) = parse_jats(as_jats(PAPER, f"<p>{UNQUOTED}</p>" * 30 + f"<p>{FINDING}</p>").encode())
    assert [one.text for one in choose_passages(document) if one.section == "results"] == [FINDING]


def test_a_quote_is_one_verbatim_slice_of_one_passage():
    (document,) = parse_jats(as_jats(PAPER).encode())
    shown = PAPER.model_copy(update={"passages": choose_passages(document)})
    last = numbered(shown)[-1]
    assert (passage(shown, (1, last.number)), last.place) == (FINDING, "Results: Age effects")
    assert numbered(shown)[: len(numbered(PAPER))] == numbered(PAPER)


@pytest.mark.parametrize(
    "name", ["90000001.txt", "Doe_PMID90000001.txt", "10.0000_invented.1.txt", "10.0000%2Finvented.1.txt"]
)
def test_a_file_s_name_says_which_paper_it_is(opened, name):
    texts = opened({name: as_text(PAPER.model_copy(update={"title": "Not the same title at all"}), front="")})
    assert texts.papers([record(2), PAPER]) == [PAPER]


@pytest.mark.parametrize(
    "front",
    [
        "",
        "Comment on doi:10.0000/invented.1",
        "This builds on a paper that came out last year, PMID 90000001.",
        "PMID: 90000001",
    ],
)
def test_a_paper_that_cites_another_is_a_paper_of_its_own(opened, front):
    citing = record(2, title="A different study of the thalamus")
    texts, cited = opened({"mine.txt": as_text(citing, front)}), [PAPER, record(9)]
    (own,) = texts.papers(cited)
    assert own.pmid.startswith("file:") and own.title == citing.title and texts.document_of(own)
    assert not any(map(texts.document_of, cited))


def test_each_file_that_cannot_be_read_is_named_with_its_cause(opened, monkeypatch):
    monkeypatch.setattr(folder, "MOST_BYTES", 1 << 20)
    causes = {
        "scan.pdf": (as_pdf(""), "scanned"),
        "cut.pdf": (as_pdf(as_text(PAPER))[:900], "damaged"),
        "cut.xml": (as_jats(PAPER)[:-20], "whole XML"),
        "deep.xml": (as_jats(PAPER, "<sec>" * 5000 + "</sec>" * 5000), "nested too deeply"),
        "other.xml": ("<a/>", "JATS article"),
        "huge.txt.gz": (gzip.compress(b" " * (2 << 20)), "at most 1 MB"),
        "empty.txt": ("", "no abstract"),
        "paper.docx": ("PK", "JATS (.xml"),
        "copy.txt": (as_text(PAPER), "same paper"),
    }
    texts = opened({"a.xml": as_jats(PAPER)} | {name: content for name, (content, _) in causes.items()})
    assert len(texts.documents) == 1 and len(texts.notes) == len(causes)
    for name, (_, cause) in causes.items():
        assert any(f"{name}:" in note and cause in note for note in texts.notes), name


@pytest.mark.parametrize(("files", "message"), [({}, "found 0 files"), ({"a.doc": ""}, "none could be read")])
def test_a_folder_with_nothing_to_read_is_refused(opened, files, message):
    with pytest.raises(LiteratureError, match=message):
        opened(files)


@pytest.mark.shared
@pytest.mark.parametrize(("name", "papers", "with_results"), [("full_text", 45, 44), ("jats", 20, 9)])
def test_real_files_are_read_or_named(shared, name, papers, with_results):
    texts = open_folder(shared / "literature" / name)
    assert (len(texts.documents), sum(one.has_results for one in texts.documents)) == (papers, with_results)
    assert all(".json" in note or "INDEX" in note or "no results section" in note for note in texts.notes)
