import io
import json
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

from graph import api
from graph.cli import main
from graph.cli.views.summary import summary_view
from graph.report import phrases, story
from graph.report.answers import answers, change_lines
from graph.report.contents import Contents
from graph.report.counts import LABELS, OTHER_AGES, funnel
from graph.report.figures.brain import family_brain, placed_edges, response_brain
from graph.report.figures.canvas import to_bytes
from graph.report.figures.matrices import edge_matrices, matrix_figure
from graph.report.maps import FILE, EdgeMaps, read_maps
from graph.report.measures import MEASURES, Scale
from graph.report.methods import methods
from graph.report.networks import checks, margin
from graph.report.references import bibliography, evidence_table
from graph.report.write import REPORT, report_files
from graph.runs.folder import RunFolder
from graph.runs.messages import console
from graph.runs.predictions.files import read_split
from graph.settings import INVENTED, resolve
from model.errors import InputError
from tests.pages import MARKUP, PMID, data_of, first_screen, visible, with_markup
from tools.analyses.catalogue import CATALOGUE
from tools.anatomy.regions import Region
from tools.records.explanation import Variable, rounded_down
from tools.records.revision import Outcome, Review
from tools.records.summary import Difference, Scores


@pytest.fixture(scope="module")
def run(demo_run):
    return Contents.of(demo_run)


@pytest.fixture(scope="module")
def page(demo_run):
    return demo_run.read_bytes(REPORT)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("graph.report.write.draw_figures", lambda run, rows: {})


def ended(run, **fields):
    return replace(run, summary=run.summary.model_copy(update=fields))


def answer(run, name):
    return next(each for each in answers(run, checks(run)) if each.name == name)


def test_the_first_screen_needs_no_paper_and_the_terminal_has_its_words(run, page):
    first = first_screen(page)
    assert not re.search(r"(?i)parent|sham|\bMAE|seed|loop|gate|guardrail|equilibrium|signed response|famil", first)
    with console.capture() as capture:
        console.print(summary_view(run))
    printed = " ".join(capture.get().split())
    for each in answers(run, checks(run)):
        for text in (each.question, each.verdict, *(line.text for line in each.lines)):
            assert text in first and text in printed
    assert INVENTED in visible(page) and INVENTED in printed and phrases.RESEARCH_ONLY in visible(page)


def test_a_model_that_site_alone_beats_is_not_called_good(run):
    scores = run.scores | {"site_only": Scores(mae=1.0)}
    found = answer(
        ended(run, test=scores, refined_minus=run.differences | {"site_only": Difference(mae=2, interval=(1, 3))}),
        "good",
    )
    assert (found.verdict, found.reading) == ("Worse than the strongest baseline, site alone", "worse")


@pytest.mark.parametrize(
    ("parent", "sham", "words"),
    [
        ((-2, -1), (-2, -1), "made it more accurate$"),
        ((-2, -1), (-2, 0.1), "not clearly more than retraining alone"),
        ((-2, 0.01), (-2, -1), "no clear change"),
        (None, None, "no clear change"),
        ((0.1, 1), (-2, -1), "less accurate"),
    ],
)
def test_refinement_is_said_to_help_only_where_the_intervals_show_it(run, parent, sham, words):
    changes = {"parent": Difference(mae=-1, interval=parent), "sham": Difference(mae=-1, interval=sham)}
    assert re.search(words, answer(ended(run, refined_minus=changes), "changed").verdict)


def test_a_revision_cites_only_the_papers_that_agree_and_says_how_many_do(run):
    record = next(each for each in run.changes if each.known.direction and each.variable.a)
    item, way = record.known.evidence[0], record.known.direction
    found = {"1": way, "2": "null", "3": way, "4": "mixed", "5": "unspecified"}
    evidence = [
        item.model_copy(update={"pmid": pmid, "direction": each, "dataset": None}) for pmid, each in found.items()
    ]
    known = record.known.model_copy(update={"evidence": tuple(evidence)})
    (line,) = change_lines(replace(run, records=[record.having(knowledge=known)]))
    assert (
        line.sources == ("1", "3")
        and f"as 2 of 5 studies find {'an' if way == 'increase' else 'a'} {way} with age" in line.text
    )


def test_a_response_is_told_in_years_and_each_value_names_its_people(run, page):
    record = next(each for each in run.changes if each.variable.analysis == "signed_response")
    spread = run.scans.query("split == 'train'")["age"].std(ddof=0)
    assert run.manifest.age_spread == pytest.approx(spread)
    told = {each["id"]: each for each in data_of(page)["records"]}[record.id]
    assert [tuple(section) for section in told["after"]] == list(
        story.after_literature(record, run.manifest.age_spread)
    )
    sections = dict(told["before"] + told["after"])
    for heading, people, value in (
        (story.DOES, "training", record.explained.relation),
        (story.GATE, "validation", phrases.movement(record).parent),
    ):
        shown = re.search(rf"In the {people} people, \D*?([-+][\d.]+)", " ".join(sections[heading]))[1]
        assert float(shown) == pytest.approx(value[0] * spread, abs=0.006)


def test_no_value_is_minus_zero_and_none_reaches_a_threshold_by_rounding(page):
    assert Scale()((-0.0001,)) == "0" and rounded_down(0.6996) == "0.69" and rounded_down(0.7) == "0.70"
    assert not re.search(r"-0\.0+(?!\d)", str([(each["before"], each["after"]) for each in data_of(page)["records"]]))
    assert MEASURES.keys() <= CATALOGUE.keys()


def test_it_holds_no_subject_and_points_nowhere_outside(demo_run, page):
    everything = (
        visible(page) + str(data_of(page)) + "".join(path.read_text() for path in demo_run.path.glob("exports/*"))
    )
    assert not [subject for subject in read_split(demo_run)["subject"] if subject in everything]
    assert "pubmed.ncbi" not in everything  # the demo's papers are invented
    assert not re.search(r'(src|href)="(?!#|data:)', page.decode())
    assert "default-src 'none'" in page.decode() and "unsafe" not in visible(page)


def test_every_figure_is_exported_as_svg_and_marked_as_invented(demo_run, run):
    figures = {
        path.stem: set(ElementTree.parse(path).getroot().itertext()) for path in demo_run.path.glob("exports/*.svg")
    }
    assert {
        "networks",
        "brain",
        "response",
        "gap-against-age",
        "trajectory",
        "funnel",
        "evidence-map",
    } <= figures.keys()
    assert all("Invented data" in texts for texts in figures.values())
    assert {"How each connection moves predicted age", *(each.name for each in run.manifest.regions)} <= figures[
        "response"
    ]


def test_an_unfinished_run_is_reported_from_its_folder_without_torch(demo_run, tmp_path):
    for name in ("run.json", "inquiries.jsonl", "loops/01/loop.json", "loops/01/records.jsonl"):
        RunFolder(tmp_path).write_bytes(name, demo_run.read_bytes(name))
    code = "import sys; from graph import api; api.report(sys.argv[1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True, capture_output=True)
    text = visible((tmp_path / REPORT).read_bytes())
    assert "This run has not finished" in text and demo_run.loops()[0].revisions[0] in text
    assert "Its error is" not in text


def test_a_promotion_that_was_not_selected_is_no_change(run, no_figures):
    text = visible(report_files(ended(run, selected_loop=0))[REPORT])
    assert "Nothing was changed" in text and "It is not in the result" in text and 'id="changes"' not in text


def test_markup_stays_text_and_is_no_formula(demo_run, no_figures):
    files = report_files(with_markup(demo_run))
    text = visible(files[REPORT])
    assert "<b id=injected" not in files[REPORT].decode() and "&lt;b id=injected&gt;{{7*7}}" in text
    assert f'href="https://pubmed.ncbi.nlm.nih.gov/{PMID}/"' in text
    table = pd.read_csv(io.BytesIO(files["exports/evidence.tsv"]), sep="\t")
    assert set(table["quote"]) == set(table["title"]) == {f"'{MARKUP}"}
    entries = files["exports/references.bib"].decode()
    assert entries.count("{") == entries.count("}") and r"{\$}{\textbackslash}bad" in entries


def test_the_evidence_table_has_each_finding_and_heeds_a_veto(run):
    record, table = run.changes[0], evidence_table(run)
    assert len(table) == sum(len(inquiry.knowledge.evidence) for inquiry in run.inquiries)
    assert set(table[table["revisions"].str.contains(record.id)]["pmid"]) == set(phrases.backing(record.known).agreeing)

    vetoed = phrases.papers(record.known)
    later = replace(run, records=[*run.records, run.records[-1].having(review=Review(vetoed_papers=vetoed))])
    found = evidence_table(later).query("question == @record.question")
    assert set(zip(found["answer"], found["vetoed"], strict=True)) == {("insufficient", True)}
    assert f"{{{vetoed[0].replace(':', '-')}," not in bibliography(later).decode()
    assert vetoed[0] in later.overruled(record) and run.overruled(record) is None


def test_the_methods_follow_the_settings(run):
    changed = {
        "agent": {"literature": "pubmed", "llm": "openai:m"},
        "realise": {"guardrail": 0.07},
        "split": {"by": "site"},
    }
    text = methods(replace(run, manifest=run.manifest.model_copy(update={"settings": resolve(changed)})))
    for words in ("PubMed", "language model openai:m", "at most 7%", "No test site was seen", "over sites"):
        assert words in text and words not in methods(run)
    assert "without a sign" in text and "corrected for age" in text and text.endswith(phrases.RESEARCH_ONLY)


def test_the_funnel_accounts_for_every_outcome_and_insufficient_evidence_is_no_answer(run):
    assert set(LABELS) == {*get_args(Outcome), OTHER_AGES}
    unanswered = next(each for each in run.records if each.outcome == "insufficient_evidence")
    stages = funnel(
        [unanswered, unanswered.closed("out_of_scope", "Adults."), run.changes[0].closed("out_of_scope", "")]
    )
    assert [stage.reached for stage in stages] == [3, 3, 1, 0, 0, 0, 0]


def test_a_stance_follows_the_sign_and_turns_with_the_evidence(run):
    found = [each for each in checks(run) if each.record and each.known.direction and each.record.variable.a]
    assert {each.stance for each in found} >= {"agrees"}
    for each in (each for each in found if each.stance != "unclear"):
        assert (each.stance == "agrees") == ((each.value[0] > 0) == (each.known.direction == "increase"))
    turn = {"increase": "decrease", "decrease": "increase", None: None}
    records = [
        each.having(knowledge=each.known.model_copy(update={"direction": turn[each.known.direction]}))
        if each.knowledge
        else each
        for each in run.records
    ]
    turned = {each.link: each.stance for each in checks(replace(run, records=records))}
    assert all(turned[each.link] == "disagrees" for each in found if each.stance == "agrees")


def test_the_tables_of_networks_and_edges_agree_with_the_records_and_with_each_other(demo_run, run):
    networks, edges = api.Run(demo_run.path).networks, api.Run(demo_run.path).edges
    assert (
        networks["response"].abs().is_monotonic_decreasing and (networks["response_low"] <= networks["response"]).all()
    )
    shown = {
        each.variable.label: each
        for each in run.result_explained or run.latest
        if each.variable.analysis == "signed_response"
    }
    years = [shown[label].explained.relation[0] * run.manifest.age_spread for label in networks["connections"]]
    assert networks["response"].to_numpy() == pytest.approx(years, abs=1e-4)
    pairs = networks.query("level == 'network'").set_index(["a", "b"])["response"]
    summed = edges.groupby([edges[["network_a", "network_b"]].dropna().agg(way, axis=1) for way in ("min", "max")])[
        "response"
    ].sum()
    assert np.corrcoef(pairs, summed[pairs.index])[0, 1] > 0.8


def test_the_interval_over_seeds_covers_what_other_people_would_give(run):
    generator, seeds = np.random.default_rng(0), run.manifest.settings.model.seeds
    people = generator.normal(size=(2000, 1, 100)).repeat(seeds, 1)
    fits = generator.permuted(people, axis=2)[..., :80].mean(2)
    assert 0.9 < np.mean(np.abs(fits.mean(1)) < margin(run, fits.std(1, ddof=1), seeds)) < 0.97


def test_a_matrix_is_ordered_by_network_and_an_atlas_without_coordinates_gets_a_ring():
    regions = [Region(name=f"r{k}", network=name) for k, name in enumerate(("visual", None, "limbic", "visual"))]
    between_visuals = np.array([0, 0, 1.0, 0, 0, 0])
    (matrix,) = edge_matrices(EdgeMaps(between_visuals, between_visuals), changed=False).values()
    axes = matrix_figure(matrix, regions).axes[0]
    assert np.argwhere(axes.images[0].get_array()).tolist() == [[1, 2], [2, 1]]
    assert [text.get_text() for text in axes.texts] == [
        "limbic",
        "visual",
        "other regions",
        *np.repeat(["r2", "r0", "r3", "r1"], 2),
    ]
    ring = response_brain(between_visuals, regions).axes[0]
    ends = ring.collections[0].get_segments()[-1][[0, -1]]
    assert ends == pytest.approx(ring.lines[0].get_xydata()[1:3])


def test_the_glass_brain_is_in_mni_millimetres():
    corners = np.transpose(np.reshape(family_brain(np.zeros((1, 2, 3))).axes[0].axis(), (2, 2)))
    assert corners == pytest.approx(np.array([[-107, -71], [76, 82]]), abs=8)  # the axes have a margin
    edge = Variable(analysis="a", label="", edge=(0, 1))
    for second, drawn in (((-30, 0, 0), 1), (None, 0), ((30, 60, 40), 0)):  # the last pair are voxel indices
        assert len(placed_edges(edge, [Region(name="a", xyz=(30, 5, 5)), Region(name="b", xyz=second)])) == drawn


def test_trace_finds_by_a_synonym(demo_run, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["trace", str(demo_run.path), "--find", "DMN", "--loop", "1", "--json"])
    found = {row["id"] for row in json.loads(capsys.readouterr().out)}
    assert (
        found
        == {each.id for each in demo_run.records(1) if "default_mode" in (each.variable.a, each.variable.b)}
        != set()
    )


def test_damaged_maps_are_named(demo_run, tmp_path):
    shutil.copy(demo_run.path / "run.json", tmp_path)
    (tmp_path / FILE).write_bytes(demo_run.read_bytes(FILE)[:-9])
    with pytest.raises(InputError, match=r"edges\.safetensors is damaged"):
        read_maps(RunFolder(tmp_path))


def test_a_thousand_regions_keep_the_page_small():
    regions = tuple(Region(name=f"Parcel {k}", network="visual" if k % 2 else "limbic") for k in range(1000))
    (matrix,) = edge_matrices(EdgeMaps(*np.random.default_rng(0).random((2, 499_500))), changed=False).values()
    assert len(to_bytes(matrix_figure(matrix, regions))) < 400_000
