"""The report in headless Chromium. Any console error or network request fails a test."""

import pytest
from playwright.sync_api import expect

from graph.report import phrases
from graph.report.write import REPORT, report_files
from tests.pages import MARKUP, PMID, nine_loops, saved, with_markup

pytestmark = pytest.mark.browser


def opened(page, run, folder):
    (folder / REPORT).write_bytes(report_files(run)[REPORT])
    page.goto((folder / REPORT).as_uri())


def test_filtering_and_following_a_record(page, demo_run):
    records = list(demo_run.records())
    promoted = [record for record in records if record.outcome == "promoted"]
    page.goto((demo_run.path / REPORT).as_uri())
    expect(page.locator("#shown")).to_have_text(f"1-15 of {len(records):,}")
    page.click("#next")
    expect(page.locator("#shown")).to_contain_text("16-30")
    page.select_option("#outcome", "promoted")
    expect(page.locator("#rows li")).to_have_count(len(promoted))
    page.fill("#search", "no such words")
    expect(page.locator("#shown")).to_have_text("No record matches.")
    page.fill("#search", promoted[0].id)
    page.click("#rows a")

    link, story = page.url, page.locator("#story")
    page.goto("about:blank")
    page.goto(link)
    expect(story.locator("h2")).to_have_text(phrases.title(promoted[0]))
    expect(story.locator("blockquote")).to_have_text([item.quote for item in promoted[0].known.evidence])
    expect(story.locator(".drawing")).to_have_count(4)
    story.locator("summary").first.click()
    expect(story.locator(".kept").first).to_be_visible()
    page.keyboard.press("Escape")

    page.click('.losses a[href="#outcome=not_reproducible"]')
    lost = sum(record.outcome == "not_reproducible" for record in records)
    expect(page.locator("#shown")).to_have_text(f"1-15 of {lost:,}")
    for name in ("evidence.tsv", "funnel.svg"):
        assert saved(page, f'[data-export="{name}"]').read_bytes() == demo_run.read_bytes(f"exports/{name}")


def test_a_phone_shows_every_picture_and_every_kind_of_story_without_scrolling_sideways(page, demo_run):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto((demo_run.path / REPORT).as_uri())
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0) && document.images.length > 8")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for record in {(each.variable.analysis, each.outcome): each for each in demo_run.records()}.values():
        page.evaluate("id => { location.hash = `record=${id}` }", record.id)
        expect(page.locator("#story h2")).to_have_text(phrases.title(record))
        assert page.evaluate("story.scrollWidth <= story.clientWidth")


def test_markup_stays_text(page, demo_run, tmp_path):
    run = with_markup(demo_run)
    opened(page, run, tmp_path)
    expect(page.locator("#disagreements blockquote")).to_have_text(MARKUP)
    page.click(f'#changes a[href="#record={run.changes[0].id}"]')
    expect(page.locator("#story blockquote").first).to_have_text(MARKUP)
    expect(page.locator("#story .paper a")).to_have_attribute("href", f"https://pubmed.ncbi.nlm.nih.gov/{PMID}/")
    expect(page.locator("#injected")).to_have_count(0)


def test_nine_loops_stay_small_and_fill_one_page_of_rows(page, demo_run, tmp_path):
    opened(page, nine_loops(demo_run), tmp_path)
    assert (tmp_path / REPORT).stat().st_size < 10_000_000
    expect(page.locator("#shown")).to_have_text("1-15 of 10,800")
    page.select_option("#loop", "9")
    expect(page.locator("#shown")).to_have_text("1-15 of 1,200")
    expect(page.locator("#rows li")).to_have_count(15)
