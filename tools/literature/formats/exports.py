"""What databases and reference managers export: RIS, BibTeX, and CSV or tab-delimited tables.

Each parser gives records as lists of values by lower-case field name, and one function turns a record into a paper.
"""

import csv
import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import rispy

from tools.literature.formats.fields import DASH, make_paper
from tools.records.knowledge import Paper

Fields = dict[str, list[str]]

# What RIS, Web of Science, Scopus, Zotero and BibTeX call each field, best first.
_NAMES = {
    "title": "ti, t1, title, article title, document title, primary title",
    "abstract": "ab, n2, abstract, abstract note",
    "date": "py, y1, year, publication year, da, date",
    "journal": "jo, t2, jf, ja, j2, so, journal, journaltitle, source title, publication title, booktitle",
    "volume": "vl, volume",
    "issue": "is, issue, number",
    "first_page": "pages, sp, bp, page start, start page",
    "last_page": "ep, page end, end page",
    "doi": "do, di, doi",
    "pmid": "pm, pmid, pubmed id, medline pmid",
    "authors": "af, au, a1, author, authors",
    "keywords": "kw, mesh, keywords, de, index keywords, author keywords, manual tags, automatic tags",
    "types": "ty, m3, dt, type, document type, publication type, publication types",
    "notes": "n1, note, notes, annote, extra, notices, rn, lb, st, c1, c3, c4, c6, c8, m1, u1",
    "links": "an, ut, ur, l2, lk, url, link",
    "database": "db, dp",
}
_RIS_TAGS = {tag: tag.lower() for tag in (*rispy.TAG_KEY_MAPPING, "PM", "LK", "U1")}
_RIS_TAG = re.compile(rf"^[ \t]*({'|'.join(_RIS_TAGS)})(?=\s){DASH}", re.M)
_PMID = re.compile(r"(?:PMID:?\s*|PubMed ID:?\s*|MEDLINE:|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/)(\d+)", re.I)
_ABOUT_ANOTHER = re.compile(
    r"\b(?:(?:comment|erratum|retraction|update|republished|reprint|concern) (?:in|on|of|for|from)\b|references:).*",
    re.I | re.S,
)
# PubMed's name for each type, and how a type, a keyword or a note says it.
_TYPES = {
    "Retracted Publication": r"\W*(?:retracted|withdrawn)(?: (?:publication|article|paper|item)\b.*| (?:on|in|by) .*"
    r"|[^\w ].*| \W.*)?|.*\b(?:this (?:\w+ )?(?:has been|was) (?:retracted|withdrawn)"
    r"|retracted (?:publication|article))\b.*",
    "Retraction Notice": "retraction (?:notice|of publication)",
    "Published Erratum": "(?:published )?erratum",
    "Meta-Analysis": "meta.analysis",
    "Review": "(?:systematic )?review",
    "Editorial": "editorial(?: material)?",
    "Preprint": "preprint",
}
_ONLY_AS_A_TYPE = {"retraction": "Retraction Notice", "correction": "Published Erratum"}
_NOTICES = ("RetractionIn", "ExpressionOfConcernIn", "ErratumIn")


def parse_ris(text: str) -> list[Paper]:
    """Tags may repeat, and come in any order."""
    text = _RIS_TAG.sub(r"\1  - ", re.sub(rf"^(ER{DASH}) *(?=\S)", "\\1\n", text, flags=re.M))
    text = text[re.search(r"^\w\w  - |\Z", text, re.M).start() :]  # type: ignore[union-attr]
    records = re.split(r"\n\s*\n", text.strip())
    if not all(_count("TY", record) == _count("ER", record) == 1 for record in records):
        *records, rest = re.split(r"^ER  - .*", text, flags=re.M)
        if _RIS_TAG.search(rest) or any(_count("TY", record) > 1 for record in records):
            raise ValueError(f"expected each RIS record to end with an ER line, but only {len(records)} do")
    # rispy skips what comes before TY or after ER, and keeps only the first of a tag that is not a list.
    bodies = (re.sub(r"^ER  - .*", "", record, flags=re.M).replace("TY  - ", "M3  - ") for record in records)
    regular = "".join(f"TY  - \nM3  - \n{body}\nER  - \n" for body in bodies)
    entries = rispy.loads(
        regular, mapping=_RIS_TAGS, list_tags=list(set(_RIS_TAGS) - {"TY"}), delimiter_tags_mapping={}
    )
    return [_paper({tag: values for tag, values in entry.items() if isinstance(values, list)}) for entry in entries]


def parse_bibtex(text: str) -> list[Paper]:
    import bibtexparser
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    logging.getLogger("bibtexparser").setLevel(logging.ERROR)  # its warnings repeat the error below
    macros = get_default_latex_context_db()
    macros.add_context_category("zotero", [MacroTextSpec("textless", "<"), MacroTextSpec("textgreater", ">")])
    latex, papers = LatexNodes2Text(macros), []
    for block in bibtexparser.parse_string(text, parse_stack=[]).blocks:
        entry = getattr(block, "ignore_error_block", block)  # joined exports repeat keys, which harms nothing
        if entry is None:
            raise ValueError(f"line {(block.start_line or 0) + 1}: expected a whole BibTeX entry")
        fields: Fields = defaultdict(list)
        for field in getattr(entry, "fields", ()):
            name, value = field.key.lower(), field.value.strip('"')
            if name in ("doi", "url"):
                fields[name].append(re.sub(r"[{}\\]", "", value))
            else:  # exports leave % and & unescaped
                value = latex.latex_to_text(re.sub(r"(?<!\\)[%&]", r"\\\g<0>", value))
                separator = {"author": r"\s+and\s+", "keywords": ","}.get(name, "(?!)")
                fields[name] += [" ".join(part.split()) for part in re.split(separator, value)]
        if fields:
            papers.append(_paper(fields))
    return papers


def parse_table(text: str) -> list[Paper]:
    """A header may recur, with other columns, where exports were joined."""
    start, delimiter = find_header(text) or (0, ",")
    # Web of Science quotes nothing, so a quotation mark there is part of the text.
    quoting: Any = csv.QUOTE_NONE if text.startswith("PT\t", start) else csv.QUOTE_MINIMAL
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(io.StringIO(text[start:]), delimiter=delimiter, quoting=quoting, strict=True)
    header: list[str] = []
    papers = []
    try:
        for row in rows:
            if _is_header(row):
                header = list(map(_heading, row))
            elif any(row[len(header) :]) or (len(row) == 1 and row[0].strip()):
                raise csv.Error(f"{len(row)} cells under {len(header)} headings")
            elif any(map(str.strip, row)):
                papers.append(_paper({name: [cell] for name, cell in zip(header, row, strict=False)}))
    except csv.Error as error:
        line = rows.line_num + text.count("\n", 0, start)
        raise ValueError(f"line {line}: expected a whole row of the table, found {error}") from None
    return papers


def find_header(text: str) -> tuple[int, str] | None:
    """Where a table of papers starts among the first lines, and its delimiter."""
    for line in re.finditer(".+", text[:10_000]):
        for delimiter in ",\t;":
            if _is_header(cell.strip('"') for cell in line[0].split(delimiter)):
                return line.start(), delimiter
    return None


def _is_header(cells: Iterable[str]) -> bool:
    names = set(map(_heading, cells))
    has = {field for field, aliases in _NAMES.items() if names.intersection(aliases.split(", "))}
    return "title" in has and bool(has & {"abstract", "pmid", "doi"})


def _heading(cell: str) -> str:
    return re.sub(r"[\s_]+", " ", cell).strip().lower().replace("pub med", "pubmed")


def _count(tag: str, record: str) -> int:
    return f"\n{record}".count(f"\n{tag}  -")


def _paper(record: Fields) -> Paper:
    def every(field: str) -> list[str]:
        return [value for name in _NAMES[field].split(", ") for value in record.get(name, ()) if value.strip()]

    def best(field: str) -> list[str]:
        stated = (list(filter(str.strip, record.get(name, ()))) for name in _NAMES[field].split(", "))
        return list(dict.fromkeys(next(filter(None, stated), [])))

    def items(values: Iterable[str]) -> list[str]:
        return [" ".join(item.split()) for value in values for item in re.split(r"[;\n]", value)]

    notes = [_ABOUT_ANOTHER.sub("", note) for note in every("notes")]
    types, keywords = items(every("types")), items(every("keywords"))
    marks = [*types, *keywords, *items(notes)]
    remarks = re.sub(r"\s", "", " ".join([*every("notes"), *types]).lower().partition("references:")[0])
    return make_paper(
        pmid=next(iter(best("pmid")), None) or _pmid(record, every("database"), [*every("links"), *notes]),
        title=" ".join(best("title")),
        abstract=" ".join(best("abstract")).replace("[No abstract available]", ""),
        date=" ".join(best("date")),
        journal=next(iter(best("journal")), None),
        volume=next(iter(best("volume")), None),
        issue=next(iter(best("issue")), None),
        pages="-".join([*best("first_page")[:1], *best("last_page")[:1]]),
        doi=" ".join([*best("doi"), *(link for link in every("links") if "doi.org/" in link)]),
        authors=items(best("authors")),
        mesh=keywords,
        publication_types=[
            *(name for name, sign in _TYPES.items() if any(re.fullmatch(sign, mark, re.I) for mark in marks)),
            *(_ONLY_AS_A_TYPE.get(kind.lower(), "") for kind in types),
        ],
        notices=[name for name in _NOTICES if name.lower() in remarks],
    )


def _pmid(record: Fields, databases: list[str], remarks: list[str]) -> str | None:
    """A bare number is a PMID only in the tag where its database puts PMIDs: accession numbers are digits too."""
    database = " ".join(databases).lower()
    places = {"c2": "scopus", "c5": "embase", "an": r"pubmed|medline|\bnlm\b"}
    tag = next((tag for tag, name in places.items() if re.search(name, database)), "")
    stated = [number for number in record.get(tag, ()) if number.isdigit()]
    stated += [number for number in record.get("an", ()) if number.startswith("demo:")]
    return next(iter(stated + _PMID.findall(" ".join(remarks))), None)
