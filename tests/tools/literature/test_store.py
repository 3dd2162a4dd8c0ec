import pytest

from tests.disk import room_for
from tests.servers.papers import paper
from tools.literature.errors import Interrupted, LiteratureError
from tools.literature.store import Journal
from tools.records.knowledge import Paper


def test_a_cut_at_any_byte_loses_only_the_line_that_was_cut(tmp_path):
    first, second = Paper(pmid="demo:1", title="a\nb"), Paper(pmid="demo:2", title="é")
    Journal(tmp_path).put("papers", "a", first)
    size = (tmp_path / "papers.jsonl").stat().st_size
    Journal(tmp_path).put("papers", "b", second)
    whole = (tmp_path / "papers.jsonl").read_bytes()
    for cut in range(size, len(whole) - 1):
        (tmp_path / "papers.jsonl").write_bytes(whole[:cut])
        Journal(tmp_path).put("papers", "c", second)
        assert [Journal(tmp_path).get("papers", key, Paper) for key in "abc"] == [first, None, second]


def test_one_writer_sees_what_another_adds(tmp_path):
    ours, theirs = Journal(tmp_path, sharded=True), Journal(tmp_path, sharded=True)
    assert ours.get("papers", "ab1", Paper) is None
    for number in (1, 2):
        theirs.put("papers", "ab1", paper(number))
        assert ours.get("papers", "ab1", Paper) == paper(number)


def test_another_format_is_refused(tmp_path):
    (tmp_path / "papers.jsonl").write_text('{"format":99,"key":"a","at":1,"value":{}}\n')
    with pytest.raises(LiteratureError, match="found 99"):
        Journal(tmp_path).get("papers", "a", Paper)


def test_a_full_disk_stops_resumably_and_loses_nothing_finished(tmp_path):
    journal = Journal(tmp_path)
    journal.put("papers", "a", paper(1))
    with pytest.raises(Interrupted, match="Free some space"), room_for((tmp_path / "papers.jsonl").stat().st_size + 90):
        journal.put("papers", "b", paper(2))
    journal.put("papers", "c", paper(3))
    assert [Journal(tmp_path).get("papers", key, Paper) for key in "abc"] == [paper(1), None, paper(3)]
