"""Reading the report and the audit, and runs that are changed to try them."""

import base64
import gzip
import html
import json
import re
from dataclasses import replace

from graph.report.contents import Contents
from graph.report.phrases import backing
from tools.records.inquiry import Inquiry
from tools.records.knowledge import Paper
from tools.records.revision import LoopRecord

MARKUP = "=1+1</script><img src=x onerror=alert(1)><b id=injected>{{7*7}} $\\bad{$ &amp;"
PMID = "99999999999"  # longer than any real one


def data_of(page):
    packed = re.search(r'id="data">([^<]*)<', page.decode())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def visible(page):
    """The page without its pictures, data, scripts and styles."""
    return re.sub(r'<(script|style)\b.*?</\1>|src="data:[^"]*"', "", page.decode(), flags=re.S)


def first_screen(page):
    """Its text, on one line."""
    section = re.search(r'<section class="hero".*?</section>', page.decode(), flags=re.S)[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())


def with_markup(folder):
    """The run, with markup for every title, quote, reason, query and label, and one numeric id among its papers."""
    run = Contents.of(folder)
    cited = f'"{backing(run.changes[0].known).agreeing[0]}"'

    def marked(record, form):
        text = record.model_dump_json().replace(cited, f'"{PMID}"')
        fields = r'"(title|quote|reason|query|label|abstract|journal|question)":"(?:[^"\\]|\\.)*"'
        return form.model_validate_json(re.sub(fields, lambda found: f'"{found[1]}":{json.dumps(MARKUP)}', text))

    records = [marked(record, LoopRecord) for record in run.records if record.admissible]
    return replace(
        run,
        name=MARKUP,
        records=[
            *records,
            marked(run.changes[0], LoopRecord).having(id="1-disagree", gate=None).closed("cohort_disagrees", MARKUP),
        ],
        inquiries=[marked(inquiry, Inquiry) for inquiry in run.inquiries],
        papers={paper.pmid: paper for paper in (marked(paper, Paper) for paper in run.papers.values())},
    )


def nine_loops(folder):
    """The first loop nine times over, each with 1,700 records."""
    run = Contents.of(folder)
    first = [record for record in run.records if record.loop == 1]
    rest = [record for record in first if not record.gate]
    filled = [*first, *rest * 2][:1700]
    records = [
        each.having(id=f"{loop}-{k:08x}", loop=loop, outcome=each.outcome.replace("promoted", "rejected"))
        for loop in range(1, 10)
        for k, each in enumerate(filled)
    ]
    loops = [run.loops[0].model_copy(update={"loop": loop}) for loop in range(1, 10)]
    summary = run.summary.model_copy(update={"loops": tuple(loops), "selected_loop": 9})
    return replace(run, records=records, loops=loops, summary=summary)


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return download.value.path()
