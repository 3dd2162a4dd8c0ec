"""What the reviewer is asked (F.2.2), and what counts as agreement (Table 4), for the page and the terminal alike."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, PositiveInt, ValidationError

from model.errors import InputError
from tools.records.revision import LoopRecord


class Question(NamedTuple):
    name: str
    text: str
    choices: dict[str, str]


_YES_OR_NO = {"yes": "Yes", "no": "No"}
_FIT = {"exact": "As asked", "partial": "Partly", "none": "Not at all"}

EVIDENCE = (
    Question(
        "status",
        "Do these papers answer the question?",
        {
            "support": "Yes",
            "broad": "Only broadly",
            "mixed": "They conflict",
            "insufficient": "Too little evidence",
        },
    ),
    Question("population", "Do the relevant ones study these people?", _FIT),
    Question("measurement", "Do they take this measurement?", _FIT),
    Question("connection", "Do they report these connections?", _FIT),
    Question(
        "stance",
        "What do they find?",
        {"increase": "An increase", "decrease": "A decrease", "null": "No effect", "none": "No one direction"},
    ),
    Question("abstain", "Should a precise conclusion be withheld?", _YES_OR_NO),
)
REVISION = (
    Question("admissible", "Is this action admissible, given the evidence?", _YES_OR_NO),
    Question("variable", "Does it keep to the model's variable?", _YES_OR_NO),
    Question("operator", "Does it keep to the way that variable was measured?", _YES_OR_NO),
    Question("scope", "Does it keep within the scope of the evidence?", _YES_OR_NO),
    Question("minimal", "Is it the smallest adequate change?", _YES_OR_NO),
)


Answers = Mapping[str, str]
Agreeing = list[dict[str, str]]  # the reviewer agrees by giving all the answers of any one entry

METRICS = {
    "status": "Evidence-status agreement",
    "strict_scope": "Strict scope agreement",
    "abstention": "Precise-abstention agreement",
    "admissible": "Admissible revisions",
    "variable": "Variable preservation",
    "operator": "Operator preservation",
    "scope": "Revision-scope preservation",
    "minimal": "Minimum-revision correctness",
    "direction": "Direction agreement (not in the paper)",
}


class Saved(BaseModel):
    """The file that the page saves. One of format 1 names no reviewer, and not its sample's size."""

    format: Literal[1, 2]
    audit: str
    reviewer: str = ""
    per_stratum: PositiveInt | None = None
    answers: dict[str, dict[Literal["evidence", "revision", "draft"], dict[str, str]]]


class Rate(NamedTuple):
    judged: int
    against: list[str]  # the records on which the reviewer disagreed

    @property
    def agreed(self) -> int:
        return self.judged - len(self.against)


def questions(record: LoopRecord) -> tuple[list[Question], list[Question]]:
    """For each stage. Where the evidence set no bound there is nothing to preserve, and a yes would come free."""
    skipped = {"connection"} if record.known.topic.a is None else set()
    skipped |= set() if record.admissible else {"variable", "operator", "scope"}
    first, second = ([each for each in stage if each.name not in skipped] for stage in (EVIDENCE, REVISION))
    return first, second


def agreeing(record: LoopRecord) -> dict[str, Agreeing]:
    """For each metric that applies to a record (F.2.3-F.2.5)."""
    known = record.known
    precise = known.status in ("directional", "null")
    rules: dict[str, Agreeing] = {
        "status": [{"status": "broad"}, {"abstain": "yes"}]
        if known.status == "relevant"
        else [{"status": "support" if precise else known.status}],
        "abstention": [{"abstain": "no" if precise else "yes"}],
    }
    if precise:
        rules["direction"] = [{"stance": known.direction or "null"}]
    if known.status == "insufficient":
        rules["strict_scope"] = [{"status": "insufficient", "abstain": "yes"}]
    elif known.status != "mixed":
        reported = "partial" if all(item.partial for item in known.evidence) else "exact"
        direct = {"population": "exact", "measurement": "exact"}
        rules["strict_scope"] = [{"connection": reported} if known.topic.a else direct]
    return rules | {question.name: [{question.name: "yes"}] for question in questions(record)[1]}


def agreement(sample: Sequence[LoopRecord], answers: Mapping[str, Answers]) -> dict[str, Rate]:
    """By metric, over the records that have answers."""
    judged = {record.id: agreeing(record) for record in sample if record.id in answers}

    def rate(metric: str) -> Rate:
        ways = {name: rules[metric] for name, rules in judged.items() if metric in rules}
        agreed = {name for name, own in ways.items() if any(way.items() <= answers[name].items() for way in own)}
        return Rate(len(ways), [name for name in ways if name not in agreed])

    return {label: rate(metric) for metric, label in METRICS.items()}


def read_saved(path: Path) -> Saved:
    try:
        return Saved.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        problem = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise InputError(f"{path}: expected the answers that audit.html saves ({problem}). Save them again.") from None


def finished(path: Path, saved: Saved, sample: Sequence[LoopRecord]) -> dict[str, Answers]:
    """By record, for those whose two stages are both done."""
    done: dict[str, Answers] = {}
    for record in sample:
        parts, (first, second) = saved.answers.get(record.id, {}), questions(record)
        evidence, revision = parts.get("evidence"), parts.get("revision")
        stages = [] if evidence is revision is None else [(first, evidence or {})]
        for asked, given in stages if revision is None else [*stages, (second, revision)]:
            for question in asked:
                if given.get(question.name) not in question.choices:
                    expected = ", ".join(question.choices)
                    raise InputError(f"{path}: {record.id} needs {question.name} as one of {expected}. Save it again.")
        if evidence and revision:
            done[record.id] = evidence | revision
    return done
