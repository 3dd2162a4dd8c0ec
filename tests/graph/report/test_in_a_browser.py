"""The report in headless Chromium. Any console error or network request fails a test."""

import re
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from playwright.sync_api import expect

from graph import api
from graph.report import phrases
from graph.report.contents import Contents
from graph.report.figures.matrices import BOX, network_order
from graph.report.write import REPORT, report_files
from tests.pages import MARKUP, PMID, nine_loops, saved, with_markup
from tools.records.revision import Review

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
    for name in ("evidence.tsv", "edges.tsv", "response.svg"):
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
    expect(page.locator("#evidence blockquote")).to_have_text(MARKUP)
    page.click(f'#changes a[href="#record={run.changes[0].id}"]')
    expect(page.locator("#story blockquote").first).to_have_text(MARKUP)
    expect(page.locator("#story .paper a").first).to_have_attribute("href", f"https://pubmed.ncbi.nlm.nih.gov/{PMID}/")
    expect(page.locator("#injected")).to_have_count(0)


def test_nine_loops_stay_small_and_fill_one_page_of_rows(page, demo_run, tmp_path):
    opened(page, nine_loops(demo_run), tmp_path)
    assert (tmp_path / REPORT).stat().st_size < 5_000_000
    expect(page.locator("#shown")).to_have_text("1-15 of 15,300")
    page.select_option("#loop", "9")
    expect(page.locator("#shown")).to_have_text("1-15 of 1,700")
    expect(page.locator("#rows li")).to_have_count(15)


def found(page, text):
    """The titles on the first page of matches."""
    page.wait_for_selector("#shown:not(:empty)")
    page.fill("#search", text)
    return page.locator("#rows b").all_inner_texts()


def printed(page):
    return [
        " ".join(sheet.get_textpage().get_text_range().split())
        for sheet in pypdfium2.PdfDocument(page.pdf(format="A4"))
    ]


def test_search_knows_synonyms_atlas_names_outcomes_and_vetoed_papers(page, demo_run, tmp_path):
    run = Contents.of(demo_run)
    vetoed = run.records[0].having(id="1-vetoed", review=Review(vetoed_papers=(PMID,)))
    opened(page, replace(run, records=[*run.records, vetoed]), tmp_path)
    titles = {
        "DMN": "default mode",
        "default-mode": "default mode",
        "PCC": "posterior cingulate",
        "precentral": "motor cortex",
    }
    for text, label in (titles | {"hippocampal": "hippocampus"}).items():
        assert (shown := found(page, text)) and all(label in title or "the edge" in title for title in shown), text
    assert len(found(page, "promoted")) == sum(record.outcome == "promoted" for record in run.records)
    assert found(page, f"PMID {PMID}") == [phrases.title(vetoed)]
    assert all(found(page, region.name) for region in run.manifest.regions)


def test_a_search_lives_in_the_address(page, demo_run):
    page.goto((demo_run.path / REPORT).as_uri())
    page.wait_for_selector("#rows a")
    page.keyboard.press("/")
    page.keyboard.type("DMN")
    page.select_option("#loop", "1")
    page.click("#next")
    shown = page.locator("#shown").inner_text()
    page.click("#rows a")
    expect(page).to_have_url(re.compile("#search=DMN&loop=1&page=2&record=1-"))
    page.reload()
    expect(page.locator("#story h2")).to_be_visible()
    page.keyboard.press("Escape")
    page.click('nav a[href="#model"]')
    expect(page).to_have_url(re.compile("#search=DMN&loop=1&page=2$"))
    page.reload()
    expect(page.locator("#shown")).to_have_text(shown)
    expect(page.locator("#search")).to_have_value("DMN")


def test_the_keyboard_scrolls_an_open_record_and_a_dragged_selection_leaves_it_open(page, demo_run):
    page.goto((demo_run.path / REPORT).as_uri())
    page.focus("#rows a")
    page.keyboard.press("Enter")
    expect(page.locator("#story h2")).to_be_visible()
    behind = page.evaluate("scrollY")
    page.locator("#story h2").hover()
    page.mouse.down()
    page.mouse.move(100, 300)
    page.mouse.up()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#story")).not_to_have_js_property("scrollTop", 0)
    assert page.evaluate("[scrollY, document.querySelector('dialog').open]") == [behind, True]
    page.mouse.click(100, 300)
    expect(page.locator("#rows a").first).to_be_focused()


def test_a_record_prints_whole_and_once_and_no_heading_ends_a_page(page, demo_run):
    page.goto((demo_run.path / REPORT).as_uri())
    headings = tuple(page.locator("main section :is(h2, h3), section > .lead:not(:last-child)").all_inner_texts())
    assert not [sheet[-80:] for sheet in printed(page) if sheet.endswith(headings)]
    page.click("#rows a")
    expect(page.locator("#story h2")).to_be_visible()
    sheets = printed(page)
    assert len(sheets) > 1 and len(set(sheets)) == len(sheets) and "It passed validation." in sheets[-1]
    assert [" ".join(sheets).count(text) for text in ("What the model does", "Is the model good?")] == [1, 0]


def test_the_four_answers_fit_a_laptop_and_a_cell_names_its_regions(page, demo_run):
    page.goto((demo_run.path / REPORT).as_uri())
    for verdict in page.locator(".answer .verdict").all():
        expect(verdict).to_be_in_viewport(ratio=1)
    picture, edges = page.locator('[data-matrix="response"]'), api.Run(demo_run.path).edges
    order, size = network_order(demo_run.manifest.regions)[0], picture.bounding_box()
    row, column = (np.array([7, 30]) + 0.5) / len(order)
    picture.hover(
        position={
            "x": size["width"] * (BOX["left"] + BOX["width"] * column),
            "y": size["height"] * (BOX["top"] + BOX["height"] * row),
        }
    )
    edge = edges.set_index(["number_a", "number_b"]).loc[tuple(sorted((order[7] + 1, order[30] + 1)))]
    text = picture.get_attribute("title")
    assert edge["region_a"] in text and edge["region_b"] in text
    assert float(text.rpartition(": ")[2].split()[0]) == pytest.approx(edge["response"], rel=0.06)
