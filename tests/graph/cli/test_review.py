"""Runs under review. The parent's weights and the agent's answers come from the demo run, which saves their time."""

import io
import shutil
import tomllib

import pytest

from graph import api
from graph.cli import main
from graph.cli.review import Asker, decisions_form, read_decisions
from graph.launch import Launcher
from graph.nodes.review import subjects_of, with_review
from graph.report import phrases, story
from graph.report.contents import Contents
from graph.runs.folder import DECISIONS, RunFolder, weights_file
from graph.runs.traces import listing, trace_record
from model.errors import InputError
from tests.pages import first_screen
from tools.records.admissible import Signed
from tools.records.revision import Review

ACCEPT = Review(decision="accept")


@pytest.fixture(scope="module")
def paused(demo_run, tmp_path_factory):
    """A run that has stopped at its first review, with nobody at the terminal."""
    folder = RunFolder(tmp_path_factory.mktemp("paused"))
    for name in ("run.json", "inquiries.jsonl", weights_file(0), weights_file(0, "confirmation")):
        folder.write_bytes(name, demo_run.read_bytes(name))
    shutil.copytree(demo_run.literature, folder.literature)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdin", io.StringIO())
        command("run", "--resume", folder.path, "--review")
    return folder


@pytest.fixture
def run(paused, tmp_path):
    return RunFolder(shutil.copytree(paused.path, tmp_path / "run"))


@pytest.fixture
def shown(demo_run):
    """Two revisions, as a reviewer is handed them."""
    return [record.having(gate=None) for record in demo_run.records(1, '"outcome":"promoted"')][:2]


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def by_variable(folder, name):
    return [record for record in folder.records(containing=name.partition("-")[2]) if record.id[2:] == name[2:]]


def test_a_pause_retrains_nothing_and_leaves_a_form(paused, demo_run):
    assert paused.summary is None
    assert not list(paused.path.glob("loops/*/candidate*"))
    assert read_decisions(paused.path / DECISIONS) == dict.fromkeys(demo_run.loops()[0].revisions, Review())


def test_the_revisions_that_await_a_review_can_be_traced(paused, demo_run, capsys):
    names = demo_run.loops()[0].revisions
    assert tuple(row["id"] for row in listing(paused) if row["outcome"] == "open") == names
    assert command("trace", paused.path, names[0]) == 0
    assert "put up for review" in capsys.readouterr().out
    assert trace_record(paused, names[0]).record.probe == trace_record(demo_run, names[0]).record.probe


def test_a_review_that_was_first_asked_for_on_a_resume_outlives_a_crash(run, demo_run):
    assert not demo_run.manifest.settings.review
    for name in (DECISIONS, run.checkpoints.name):  # as if it had been killed before the pause
        (run.path / name).unlink()
    api.run(resume=run.path)
    assert not run.loops()


def test_an_unanswered_run_stays_paused_without_the_flag(run, typing, capsys):
    typing()
    assert command("run", "--resume", run.path) == 0
    assert "Paused for your review" in capsys.readouterr().out
    assert not run.loops()


def test_a_paused_run_stays_paused_in_python_too(run):
    api.run(resume=run.path)
    assert not run.loops() and run.has(DECISIONS)


def test_a_veto_by_file_is_traced_and_holds_in_later_loops(run, demo_run, typing, tmp_path):
    vetoed, accepted = read_decisions(run.path / DECISIONS)
    mine = tmp_path / "mine.toml"
    mine.write_text(
        f'[revisions.{vetoed}]\ndecision = "Veto"\nnote = "Motion."\n[revisions.{accepted}]\ndecision = "accept"\n'
    )
    typing(*"a" * 9)
    assert command("run", "--resume", run.path, "--decisions", mine) == 0

    assert run.summary.loops[0].revisions == (accepted,)
    first, second = by_variable(run, vetoed)
    assert (first.outcome, second.outcome) == ("vetoed", "vetoed")
    assert first.probe and "Motion." in second.reason
    told = dict(story.after_literature(trace_record(run, accepted).record))
    assert told["Review"] == ["The user's decision: accept."]
    assert not run.has(DECISIONS)


def test_a_vetoed_paper_changes_the_knowledge_everywhere_and_withdraws_what_rested_on_it(run, demo_run):
    """Loop 1 is accepted. In loop 2, the papers behind one of its promotions are vetoed."""
    reliable = {record.variable for record in demo_run.records(2) if record.knowledge}
    promoted = next(each for each in demo_run.records(1, '"outcome":"promoted"') if each.variable in reliable)
    papers = tuple(phrases.papers(promoted.known))
    trained = []

    def reviewer(folder, records):
        if records[0].loop == 1 or trained[-1] == "asked":
            return {record.id: ACCEPT for record in records}
        trained.append("asked")
        return {records[0].id: Review(vetoed_papers=papers)}

    def retrain(parent, constraints, *schedule):
        trained.append([constraint.record for constraint in constraints])
        return Launcher().steps.retrain(parent, constraints, *schedule)

    steps = type(Launcher().steps)(retrain=retrain)
    Launcher(steps, reviewer=reviewer).resume(run.path, {"review": True})

    # Accepting everything gave the model that a run without a review gives.
    assert run.read_bytes(weights_file(1)) == demo_run.read_bytes(weights_file(1))
    assert promoted.id in trained[0] and trained[1] == "asked" and promoted.id not in trained[2]
    later = [record for record in run.records(2) if record.knowledge and record.known.topic == promoted.known.topic]
    assert later
    for record in later:
        assert (record.outcome, record.known.evidence) == ("insufficient_evidence", ())
        assert set(record.review.vetoed_papers) == set(papers)
    assert trace_record(run, later[0].id).inquiry.knowledge.status == "insufficient"
    assert not any(record.id in record.reason for record in run.records(2))


def test_an_acceptance_does_not_cover_another_revision_but_a_veto_does(shown):
    record = shown[0]
    reversed_ = record.having(admissible=Signed(sign=-record.admissible.sign))
    for review, covered in ((ACCEPT, False), (Review(decision="veto"), True)):
        reviews = dict.fromkeys(subjects_of(record, review), review)
        assert with_review(record, reviews, ()).review == review
        assert (with_review(reversed_, reviews, ()).review == review) == covered


def test_the_reason_for_vetoing_a_paper_is_told_and_outlasts_a_decision(shown):
    record, reviews = shown[0], {"demo:1": Review(vetoed_papers=("demo:1",), note="Patients.")}
    told = dict(story.after_literature(with_review(record, reviews, ["demo:1"])))
    assert told["Review"] == ["The user vetoed these papers: demo:1.", "Patients."]
    reviews[record.key] = Review(decision="accept", note="Fine.")
    assert with_review(record, reviews, ["demo:1"]).review.note == "Fine. (On the papers: Patients.)"


def test_a_papers_veto_keeps_its_note_its_form_and_the_probes_and_is_reported_in_the_next_pause(run, typing):
    first, second = (trace_record(run, name).record for name in read_decisions(run.path / DECISIONS))
    papers = phrases.papers(first.known)
    answers = {
        first.id: Review(decision="accept", vetoed_papers=papers, note="Patients."),
        second.id: Review(decision="veto"),
    }
    run.write_bytes(DECISIONS, decisions_form([first, second], answers).encode())
    typing()
    assert command("run", "--resume", run.path) == 0 and run.has(DECISIONS) and not run.loops()

    reported = Contents.of(run)
    records = {record.id: record for record in reported.records}
    assert all(words in first_screen(api.report(run.path).read_bytes()) for words in ("vetoed 1 revision and", *papers))
    assert (records[first.id].outcome, records[first.id].review.note) == ("insufficient_evidence", "Patients.")
    assert (records[second.id].outcome, records[second.id].probe) == ("vetoed", second.probe)

    typing(*"a" * 9)
    assert Asker()(run, [records[name] for name in read_decisions(run.path / DECISIONS)])
    assert read_decisions(run.path / "loops/01" / DECISIONS) == answers
    assert set(read_decisions(run.path / "loops/01/decisions-2.toml").values()) == {ACCEPT}


def test_the_terminal_asks_until_it_understands(shown, typing, tmp_path):
    paper = phrases.papers(shown[1].known)[0]
    typing("", "yes?", "V", "too few", "p", "12345", "p", paper, "")
    assert Asker()(RunFolder(tmp_path), shown) == {
        shown[0].id: Review(decision="veto", note="too few"),
        shown[1].id: Review(vetoed_papers=(paper,)),
    }


def test_answers_given_before_a_pause_are_kept(shown, typing, tmp_path):
    typing("v", 'a "quoted" \\ note', "l")
    assert Asker()(RunFolder(tmp_path), shown) is None
    typing("a")
    assert Asker()(RunFolder(tmp_path), shown) == {
        shown[0].id: Review(decision="veto", note='a "quoted" \\ note'),
        shown[1].id: ACCEPT,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[revisions.1-typo]\ndecision = "veto"', "1-typo is not waiting"),
        ('[revisions.ID]\ndecision = "reject"', "decision: Input should be 'accept' or 'veto'"),
        ("[revisions.ID]\nvetoed_papers = [123]", "does not rest on 123"),
        ('[revisions.ID]\nvetoed = ["demo:1"]', "vetoed: Extra inputs"),
        ("[revisions.ID]\ndecision = veto", "line 2"),
    ],
)
def test_a_faulty_form_is_refused_and_kept(shown, tmp_path, content, message):
    (tmp_path / DECISIONS).write_text(content.replace("ID", shown[0].id))
    with pytest.raises(InputError, match=message):
        Asker()(RunFolder(tmp_path), shown)
    assert (tmp_path / DECISIONS).exists()


def test_decisions_need_a_paused_run(paused, demo_run, capsys):
    assert command("run", "--resume", demo_run.path, "--decisions", paused.path / DECISIONS) == 2
    assert "has paused" in capsys.readouterr().err


def test_a_quote_stays_text_in_the_form_and_in_the_terminal(shown, typing, tmp_path, capsys):
    record = shown[0]
    quote = f'[bold]x[/bold]\x1b[2J\n[revisions.{record.id}]\ndecision = "accept"'
    evidence = (record.known.evidence[0].model_copy(update={"quote": quote}),)
    record = record.having(knowledge=record.known.model_copy(update={"evidence": evidence}))
    assert tomllib.loads(decisions_form([record], {}))["revisions"][record.id]["decision"] == ""
    typing("l")
    Asker()(RunFolder(tmp_path), [record])
    out = capsys.readouterr().out
    assert "[bold]x[/bold]" in out and "\x1b" not in out
