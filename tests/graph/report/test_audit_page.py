"""The audit's page in headless Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from graph.cli import main
from graph.report import phrases
from graph.report.audit.packets import PAGE, sample_of
from tests.pages import saved

pytestmark = pytest.mark.browser


@pytest.fixture
def run(demo_run, tmp_path):
    path = shutil.copytree(demo_run.path, tmp_path / "run")
    command("audit", path, "--per-stratum", 2)
    return path


def command(*arguments, status=0):
    with pytest.raises(SystemExit, match=str(status)):
        main(list(map(str, arguments)))


def begin(tab, run, name="Ann"):
    tab.goto((run / PAGE).as_uri())
    tab.fill("#name", name)
    tab.keyboard.press("Enter")
    return tab


def tick(tab, choice=0):
    tab.evaluate("k => document.querySelectorAll('fieldset').forEach(set => [...set.elements].at(k).click())", choice)


def answer(tab, stages=1):
    for _ in range(stages):
        tick(tab)
        tab.click("form button")


def test_a_whole_audit_leads_from_its_rates_to_the_disagreements(page, demo_run, run, capsys):
    stage, sample = begin(page, run).locator("#stage"), sample_of(demo_run, 2)
    for number, record in enumerate(sample):
        expect(stage.locator("h1")).to_have_text(record.known.question)
        page.click("form button")  # nothing is answered yet
        assert not re.search("What the model does|system's reading\n|Proposed action", stage.inner_html())
        expect(stage.locator("blockquote")).to_have_count(0)
        tick(page, -(number % 2))
        page.click("form button")
        if number == 0:
            page.reload()  # the first stage is kept, and cannot be done again
        expect(stage).to_contain_text(phrases.title(record))
        expect(stage.locator("blockquote")).to_have_count(len(record.known.evidence))
        tick(page, int(number == 1))
        if number == 1:
            page.click("form button")  # a revision that is not admissible needs its correction
            page.fill("textarea", "Leave it.")
        page.click("form button")

    expect(page.locator("#rates")).to_contain_text(f"Admissible revisions{len(sample) - 1}/{len(sample)}")
    page.click('a[href="#against-admissible"]')
    against = page.locator("#against-admissible")
    expect(against).to_be_in_viewport()
    expect(against.locator("h3")).to_have_text([sample[1].known.question])
    against.locator("summary").click()
    expect(against).to_contain_text(re.compile("Leave it.*Proposed action"))

    rows = [row.partition("See")[0].split() for row in page.locator("#rates tbody tr").all_inner_texts()]
    answers = saved(page, "#save")
    command("audit", run, "--answers", answers)
    printed = capsys.readouterr().out
    assert len(rows) == 9 and all(row in [line.split() for line in printed.splitlines()] for row in rows)
    assert "Ann has done" in printed and f"Admissible revisions: {sample[1].id}\n" in printed

    page.once("dialog", lambda question: question.accept())
    page.click("#clear")
    expect(page.locator("#place")).to_contain_text("Packet 1 of")
    page.set_input_files("#file", answers)
    expect(page.locator("#rates")).to_be_visible()


def test_a_second_reviewer_starts_blind_and_the_first_goes_on(page, run):
    answer(begin(page, run), 3)
    other = begin(page.context.new_page(), run, "Bo")
    expect(other.locator("#place")).to_contain_text(re.compile("Packet 1 of .*the evidence"))
    assert json.loads(saved(other, "#save").read_text()).items() >= {"reviewer": "Bo", "answers": {}}.items()
    again = begin(page.context.new_page(), run, " ann ")
    expect(again.locator("#place")).to_contain_text(re.compile("Packet 2 of .*the revision"))
    expect(again.locator("#reviewer")).to_have_text("Reviewer: Ann")


@pytest.mark.parametrize("asleep", [False, True])
def test_an_older_tab_erases_nothing(page, run, asleep):
    if asleep:
        page.add_init_script("addEventListener('storage', event => event.stopImmediatePropagation())")
    begin(page, run)
    answer(newer := begin(page.context.new_page(), run), 4)
    before = json.loads(saved(newer, "#save").read_text())["answers"]
    expect(page.locator("#place")).to_contain_text("Packet 1" if asleep else "Packet 3")
    tick(page, -1)
    page.click("form button")
    after = json.loads(saved(page, "#save").read_text())["answers"]
    assert len(before) == 2 and all(parts.items() <= after[name].items() for name, parts in before.items())


def test_ticks_and_notes_outlive_a_reload_and_are_in_the_saved_file(page, run):
    begin(page, run).check("[name=status][value=mixed]")
    page.fill("textarea", "Unsure.")
    page.reload()
    expect(page.locator("[name=status][value=mixed]")).to_be_checked()
    expect(page.locator("textarea")).to_have_value("Unsure.")
    answers = saved(page, "#save")
    assert [*json.loads(answers.read_text())["answers"].values()] == [
        {"draft": {"status": "mixed", "evidence_notes": "Unsure."}}
    ]
    command("audit", run, "--answers", answers)


def test_a_double_click_on_save_ticks_nothing_in_the_next_form(page, run):
    answer(begin(page, run))
    tick(page)
    page.click("form button")
    page.locator("form label").first.hover()  # whichever choice now lies under the pointer
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("input:checked")).to_have_count(0)


def test_loading_counts_what_it_changes_and_refuses_in_view_what_the_command_refuses(page, run, tmp_path):
    answer(begin(page, run), 3)
    file, path, asked = json.loads(saved(page, "#save").read_text()), tmp_path / "answers.json", []
    stage = next(iter(file["answers"].values()))["evidence"]

    path.write_text(json.dumps(file).replace('"status": "support"', '"status": "maybe"'))
    page.locator("#load").scroll_into_view_if_needed()
    page.set_input_files("#file", path)
    expect(page.locator("#message")).to_contain_text("needs status as one of")
    expect(page.locator("#message")).to_be_in_viewport()
    command("audit", run, "--answers", path, status=2)

    stage["status"] = "mixed"
    path.write_text(json.dumps(file))
    page.once("dialog", lambda question: (asked.append(question.message), question.dismiss()))
    page.set_input_files("#file", path)
    expect(page.locator("#message")).to_have_text("Nothing was loaded.")
    assert "0 new, 2 already here, and 1 different" in asked[0]
    assert "mixed" not in saved(page, "#save").read_text()


def test_answers_outlive_another_size_of_sample(page, demo_run, run):
    command("audit", run, "--per-stratum", 1)
    answer(begin(page, run), 2 * (few := len(sample_of(demo_run, 1))))
    command("audit", run, "--per-stratum", 3)
    page.reload()
    expect(page.locator("#progress")).to_have_js_property("max", len(sample_of(demo_run, 3)))
    expect(page.locator("#progress")).to_have_js_property("value", few)


def test_the_question_stays_in_view(page, run):
    page.set_viewport_size({"width": 1366, "height": 500})
    begin(page, run).locator(".entry").last.scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 200
    expect(page.locator("h1")).to_be_in_viewport(ratio=1)
