import csv
import io

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from graph.runs.spreadsheet import from_tsv, to_tsv


@given(st.lists(st.text("=+-@' \t\r\n\"aN0é", min_size=1), min_size=1, max_size=5))
@example(["001", "NA", "None", "1e3", "=1+1", "'=1+1", "-5", "a\r=1"])
def test_text_is_no_formula_and_comes_back(ids):
    content = to_tsv(pd.DataFrame({"subject": ids, "gap": -1.5}))
    rows = list(csv.reader(io.StringIO(content.decode(), newline=""), delimiter="\t"))[1:]
    assert len(rows) == len(ids)
    assert not any(subject.lstrip().startswith(tuple("=+-@")) for subject, _ in rows)
    assert list(from_tsv(content, ["subject"])["subject"]) == ids


def test_numbers_and_gaps_stay_as_they_are():
    table = pd.DataFrame({"=name": ["@a", None], "gap": [-1.5, np.nan], "seen": [True, False], "n": [-1, 2]})
    assert to_tsv(table) == b"'=name\tgap\tseen\tn\n'@a\t-1.5\tTrue\t-1\n\t\tFalse\t2\n"
