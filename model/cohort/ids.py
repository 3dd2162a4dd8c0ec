"""When two ways of writing an id mean the same person, or the same visit."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

_NUMBERED_SUBJECT = re.compile(r"(?:sub(?:j|ject)?[-_ ]?)?0*(\d+)(?:[.,]0+)?")
_NUMBERED_VISIT = re.compile(r"(?:wave|visit|timepoint|time|session|ses|tp|[wvts])?[-_ ]?0*(\d+)(?:[.,]0+)?")
# BIDS allows no punctuation in an id. Between two digits it stays, as `1_11` is not `11_1`.
_PUNCTUATION = re.compile(r"(?<!\d)[-_ .]+|[-_ .]+(?!\d)")
_ABCD_VISIT = re.compile(r"baselineyear1arm1|(\d+)yearfollowupyarm1")
_SHORT_VISITS = {"bl": "baseline", "fu": "followup"}
_VISIT_IN_ID = re.compile(
    r"[-_ ./]?(?<![a-z])(?:ses-([a-z0-9]+)|((?:session|sess?|visit|wave|timepoint|tp)[-_ ]?\d+))", re.IGNORECASE
)
_RUN_IN_ID = re.compile(r"_(?:run|task|acq|dir)-[a-z0-9]+", re.IGNORECASE)


@lru_cache(maxsize=2**16)
def subject_key(subject: str) -> str:
    """The same for `1`, `001` and `sub-001`, and for ABCD's `NDAR_INVX1`, `sub-NDARINVX1` and `sub-X1`."""
    text = subject.strip().casefold()
    if number := _NUMBERED_SUBJECT.fullmatch(text):
        return number[1]
    return _PUNCTUATION.sub("", text.removeprefix("sub-")).removeprefix("ndarinv") or text


@lru_cache(maxsize=2**10)
def session_key(session: str | None) -> str:
    """The same for `1`, `ses-01`, `W1` and `ses-wave1`, and for ABCD's `2_year_follow_up_y_arm_1` and `ses-02A`."""
    text = (session or "").strip().casefold().removeprefix("ses-")
    if number := _NUMBERED_VISIT.fullmatch(text):
        return number[1]
    text = re.sub(r"[-_ ]", "", text)
    if abcd := _ABCD_VISIT.fullmatch(text):
        return f"{int(abcd[1] or 0):02}a"
    return _SHORT_VISITS.get(text, text)


def split_id(name: str) -> tuple[str, str | None]:
    """The person and the session in an id that spells its session out, such as `sub-01_ses-2` or `visit2_1001`."""
    name = _RUN_IN_ID.sub("", name)
    visit = _VISIT_IN_ID.search(name)
    person = _VISIT_IN_ID.sub("", name, count=1).strip("-_ ./")
    if visit and person and (visit[1] or re.search(r"\d", person)):  # in `NYU_TP12`, the number is the person
        return person, visit[1] or visit[2]
    return name, None


def mentioned_ids(name: str, subjects: Set[str]) -> Iterator[tuple[int, str, tuple[int, int]]]:
    """Each stretch of up to five words that is one of the keys `subjects`: the words before it, the key, its span.

    GRETNA puts `r` or `z` straight before the id.
    """
    words = list(re.finditer(r"[^\W_]+", name))
    for place, first in enumerate(words):
        for last in words[place : place + 5]:
            for start in range(first.start(), first.start() + 1 + (first[0][0] in "rz")):
                if (key := subject_key(name[start : last.end()])) in subjects:
                    yield place, key, (start, last.end())
                    break
