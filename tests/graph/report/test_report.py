import io
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from graph.report import phrases, story
from graph.report.contents import Contents
from graph.report.figures.glass_brain import glass_brain, placed_edges
from graph.report.figures.matrices import edge_matrices
from graph.report.funnel import LABELS, funnel
from graph.report.headline import headline
from graph.report.maps import FILE, EdgeMaps, read_maps
from graph.report.methods import methods
from graph.report.references import bibliography, evidence_table
from graph.report.write import REPORT, report_files
from graph.runs.folder import RunFolder
from graph.runs.predictions.files import read_split
from graph.settings import INVENTED, resolve
from model.errors import InputError
from tests.pages import MARKUP, PMID, data_of, visible, with_markup
from tools.anatomy.regions import Region
from tools.records.explanation import Variable
from tools.records.revision import Outcome, Review
from tools.records.summary import STOPPED_BECAUSE, Difference


@pytest.fixture(scope="module")
def run(demo_run):
    return Contents.of(demo_run)


@pytest.fixture(scope="module")
def page(demo_run):
    return demo_run.read_bytes(REPORT)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("graph.report.write.draw_figures", lambda run: {})


def ended(run, **fields):
    return replace(run, summary=run.summary.model_copy(update=fields))


def table_of(content):
    return pd.read_csv(io.BytesIO(content), sep="\t", dtype=str, keep_default_na=False)


def test_the_first_screen_answers_the_four_questions(run, page):
    first = visible(page).partition('<section id="accuracy">')[0]
    for name in ("mean", "ridge", "parent", "sham"):
        assert phrases.interval(run.summary.refined_minus[name].interval) in first
    for record in run.changes:
        assert phrases.title(record) in first and phrases.papers(record.known)[0] in first
    assert run.changes and STOPPED_BECAUSE[run.summary.stop_reason] in first and INVENTED in first
    assert (phrases.IMPOSED in first) == any(record.probe.imposed for record in run.changes)
    assert phrases.CIRCULAR in visible(page) and phrases.RESEARCH_ONLY in visible(page)


def test_it_holds_no_subject_and_points_nowhere_outside(demo_run, page):
    everything = visible(page) + str(data_of(page))
    assert not [subject for subject in read_split(demo_run)["subject"] if subject in everything]
    assert "pubmed.ncbi" not in everything  # the demo's papers are invented
    assert not re.search(r'(src|href)="(?!#|data:)', page.decode())
    assert "default-src 'none'" in page.decode() and "unsafe" not in visible(page)


def test_each_record_is_told_in_the_words_of_the_terminal(run, page):
    told = {record["id"]: record for record in data_of(page)["records"]}
    assert told.keys() == {record.id for record in run.records}
    record = run.changes[0]
    assert [tuple(section) for section in told[record.id]["after"]] == list(story.after_literature(record))
    assert told[record.id]["drawings"]["Revision"]["rows"][1][2] == [list(record.projected.target)]


def test_every_figure_is_exported_as_svg_and_marked_as_invented(demo_run, run):
    figures = {path.stem: path for path in demo_run.path.glob("exports/*.svg")}
    wanted = {"trajectory", "predicted-age", "funnel", "attribution-parent", "attribution-refined", "evidence-map"}
    assert wanted | {f"connections-{each.variable.id}" for each in run.changes if each.variable.a} <= figures.keys()
    for path in figures.values():
        assert "Invented data" in ElementTree.parse(path).getroot().itertext()


def test_an_unfinished_run_is_reported_from_its_folder_without_torch(demo_run, tmp_path):
    for name in ("run.json", "inquiries.jsonl", "loops/01/loop.json", "loops/01/records.jsonl"):
        RunFolder(tmp_path).write_bytes(name, demo_run.read_bytes(name))
    code = "import sys; from graph import api; api.report(sys.argv[1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True, capture_output=True)
    text = visible((tmp_path / REPORT).read_bytes())
    assert "This run has not finished" in text and demo_run.loops()[0].revisions[0] in text
    assert "Refined minus" not in text


@pytest.mark.parametrize(
    ("parent", "sham", "words"),
    [
        ((-2, -1), (-2, -1), "made the model more accurate$"),
        ((-2, -1), (-2, 0.1), "not clearly more than retraining alone"),
        ((-2, 0.01), (-2, -1), "no clear change"),
        (None, None, "no clear change"),
        ((0.1, 1), (-2, -1), "less accurate"),
    ],
)
def test_the_headline_claims_only_what_the_intervals_show(run, parent, sham, words):
    changes = {"parent": Difference(mae=-1, interval=parent), "sham": Difference(mae=-1, interval=sham)}
    assert re.search(words, headline(ended(run, refined_minus=changes))[0])


@pytest.mark.parametrize(("stop", "title"), [("max_loops", "Only the parent"), ("no_signal", "no better than chance")])
def test_a_run_without_loops_says_so(run, no_figures, stop, title):
    run = replace(ended(run, stop_reason=stop, loops=(), selected_loop=0), loops=[], records=[], inquiries=[])
    files = report_files(run)
    text = visible(files[REPORT])
    assert title in text and "<b>Sham</b>" not in text and 'id="records"' not in text
    assert "question" not in files["exports/methods.txt"].decode()
    assert table_of(files["exports/evidence.tsv"]).empty


def test_a_promotion_that_was_not_selected_is_no_change(run, no_figures):
    text = visible(report_files(ended(run, selected_loop=0))[REPORT])
    assert "The model was not changed" in text and "It is not in the result" in text and 'class="changes"' not in text


def test_markup_stays_text_and_is_no_formula(demo_run, no_figures):
    files = report_files(with_markup(demo_run))
    text = visible(files[REPORT])
    assert "<b id=injected" not in files[REPORT].decode() and "&lt;b id=injected&gt;{{7*7}}" in text
    assert f'href="https://pubmed.ncbi.nlm.nih.gov/{PMID}/"' in text
    table = table_of(files["exports/evidence.tsv"])
    assert set(table["quote"]) == set(table["title"]) == {f"'{MARKUP}"}
    entries = files["exports/references.bib"].decode()
    assert entries.count("{") == entries.count("}") and r"{\$}{\textbackslash}bad" in entries


def test_the_evidence_table_has_each_finding_and_heeds_a_veto(run):
    record = run.changes[0]
    table = table_of(evidence_table(run))
    assert len(table) == sum(len(inquiry.knowledge.evidence) for inquiry in run.inquiries)
    assert list(table[table["revisions"].str.contains(record.id)]["quote"]) == [e.quote for e in record.known.evidence]

    vetoed = phrases.papers(record.known)
    later = replace(run, records=[*run.records, run.records[-1].having(review=Review(vetoed_papers=vetoed))])
    rows = table_of(evidence_table(later)).query("question == @record.question")
    assert set(zip(rows["answer"], rows["vetoed"], strict=True)) == {("insufficient", "True")}
    assert f"{{{vetoed[0].replace(':', '-')}," not in bibliography(later).decode()
    assert vetoed[0] in later.overruled(record) and run.overruled(record) is None


def test_the_methods_follow_the_settings(run):
    changed = {"agent": {"literature": "pubmed", "llm": "openai:m"}, "realise": {"guardrail": 0.07}, "seed": 41}
    text = methods(replace(run, manifest=run.manifest.model_copy(update={"settings": resolve(changed)})))
    for words in ("PubMed", "language model openai:m", "at most 7%", "seed was 41"):
        assert words in text and words not in methods(run)
    assert f"{run.summary.test['refined'].mae:.2f} years" in text and text.endswith(phrases.RESEARCH_ONLY)


def test_the_funnel_accounts_for_every_outcome():
    assert set(LABELS) == set(get_args(Outcome))
    stages = funnel([*get_args(Outcome)[1:], "promoted"])
    assert [stage.reached for stage in stages] == [20, 17, 13, 10, 7, 3, 2]


def test_a_matrix_is_ordered_by_network():
    regions = [Region(name="r", network=network) for network in ("visual", None, "limbic", "visual")]
    between_visuals = np.array([0, 0, 1.0, 0, 0, 0])
    ((_, figure),) = edge_matrices(EdgeMaps(between_visuals, between_visuals), regions, changed=False)
    axes = figure.axes[0]
    assert np.argwhere(axes.images[0].get_array()).tolist() == [[1, 2], [2, 1]]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["limbic", "visual", "no network"]


def test_the_glass_brain_is_in_mni_millimetres():
    corners = np.transpose(np.reshape(glass_brain(np.zeros((1, 2, 3))).axes[0].axis(), (2, 2)))
    assert corners == pytest.approx(np.array([[-107, -71], [76, 82]]), abs=8)  # the axes have a margin
    edge = Variable(analysis="a", label="", edge=(0, 1))
    for second, drawn in (((-30, 0, 0), 1), (None, 0), ((30, 60, 40), 0)):  # the last pair are voxel indices
        assert len(placed_edges(edge, [Region(name="a", xyz=(30, 5, 5)), Region(name="b", xyz=second)])) == drawn


def test_damaged_maps_are_named(demo_run, tmp_path):
    shutil.copy(demo_run.path / "run.json", tmp_path)
    (tmp_path / FILE).write_bytes(demo_run.read_bytes(FILE)[:-9])
    with pytest.raises(InputError, match=r"edges\.safetensors is damaged"):
        read_maps(RunFolder(tmp_path))
