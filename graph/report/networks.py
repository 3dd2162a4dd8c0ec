"""What the resulting model relies on, beside what is known: by family of connections, and by edge."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from graph.report import phrases
from graph.report.contents import Contents
from graph.report.measures import Scale
from tools.records.explanation import Association, Relation, Variable
from tools.records.knowledge import KnowledgeRecord, Topic
from tools.records.revision import LoopRecord

Stance = Literal["disagrees", "agrees", "unclear"]
Family = tuple[str | None, str | None]
SHOWN = RESPONSE, ASSOCIATION = "signed_response", "association"
STANCES = get_args(Stance)


class Check(NamedTuple):
    """The model against one settled answer."""

    known: KnowledgeRecord
    stance: Stance
    record: LoopRecord | None  # None where the model has no reliable relation to compare
    value: Relation = ()
    link: str | None = None
    weighed_against: bool = False  # its predictions agree, and yet its response to these connections does not


class Value(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def interval(self) -> str:
        """A user's linear model responds alike in everyone."""
        return "exact" if self.high - self.low < 1e-4 else phrases.interval((self.low, self.high))

    def __str__(self) -> str:
        return f"{self.value:+z.2f} ({self.interval})"


class Row(NamedTuple):
    variable: Variable
    response: Value  # in the unit of `response_scale`
    association: Value | None  # of predicted age with this connectivity
    cohort: Value | None  # of true age with it
    checks: list[Check]
    known: KnowledgeRecord | None
    link: str | None


def response_scale(run: Contents) -> Scale:
    return Scale.of(Variable(analysis=RESPONSE, label=""), run.manifest.age_spread)


def checks(run: Contents) -> list[Check]:
    """Disagreements first, and within each stance the surest connections. A stance must hold in most folds."""
    by_topic = defaultdict(list)
    for check in (check for part in run.parts for check in _checks(part)):
        by_topic[check.known.topic, check.record and not check.record.variable.a and check.record.variable].append(
            check
        )
    found = []
    for own in by_topic.values():
        stance, count = Counter(check.stance for check in own).most_common(1)[0]
        usual = next(check for check in own if check.stance == stance)
        found.append(usual if count > len(run.parts) / 2 else usual._replace(stance="unclear"))

    def place(check: Check) -> tuple[float, ...]:
        known = check.known
        return STANCES.index(check.stance), known.topic.a is None, -known.confidence, -len(known.evidence)

    return sorted(found, key=place)


def _checks(run: Contents) -> Iterator[Check]:
    """Papers report associations, so that is what is compared. A run of format 1 measured only the response."""
    asked: dict[Topic, dict[str, LoopRecord]] = defaultdict(dict)
    for record in run.latest:
        if record.knowledge and record.variable.edge is None:
            asked[record.knowledge.topic][record.variable.analysis] = record
    compared = ASSOCIATION if any(record.variable.analysis == ASSOCIATION for record in run.latest) else RESPONSE
    result = {record.variable: record.explanation.relation for record in run.result_explained if record.explanation}

    def check(record: LoopRecord) -> Check:
        moved = phrases.movement(record) if record.outcome == "promoted" and record.loop <= run.last_loop else None
        value = moved.revised if moved else record.aligned.relation
        if record.aligned.relation == record.explained.relation:  # the evidence covers everyone
            value = result.get(record.variable, value)
        return Check(record.known, _stance(record, np.array(value)), record, value, run.prefix + record.id)

    for known in run.knowledge if run.latest else ():
        own = asked[known.topic]
        found = {name: check(record) for name, record in own.items() if record.admissible and known.scope}
        if known.topic.measure != "connectivity":
            yield from found.values()
        elif known.status in ("directional", "null") and not any(
            each.outcome == "out_of_scope" for each in own.values()
        ):
            against = RESPONSE in found and found[RESPONSE].stance == "disagrees"
            main = found.get(compared, Check(known, "unclear", None))
            yield main._replace(weighed_against=against and main.stance == "agrees")


def _stance(record: LoopRecord, value: np.ndarray) -> Stance:
    """A correlation must lie clear of the boundary by its 95% interval, and anything else by half the seeds' spread."""
    doubt = record.aligned.scale / 2
    if record.variable.analysis == ASSOCIATION and record.aligned.association:
        doubt = float(np.tanh(_reach(record.aligned.association)))
    if record.variable.a and record.known.direction:  # a size that is a little off is no disagreement on the sign
        along = value[0] * (1 if record.known.direction == "increase" else -1)
        return "unclear" if abs(along) < doubt else "agrees" if along > 0 else "disagrees"
    beyond = np.linalg.norm(value - record.allowed.project(value))
    if beyond >= doubt:
        return "disagrees"
    # A null allows a small correlation, but one that is clearly there is no agreement with it.
    clearly_there = record.variable.analysis == ASSOCIATION and abs(value[0]) >= doubt
    return "agrees" if record.allowed.contains(value) and not clearly_there else "unclear"


def rows(run: Contents, found: Sequence[Check]) -> list[Row]:
    """Each family, from the largest response to the smallest. Over folds, each number is the mean."""
    measured: dict[Family, dict[str, list[tuple[Contents, LoopRecord]]]] = defaultdict(lambda: defaultdict(list))
    for part in run.parts:
        for record in {each.variable: each for each in reversed(part.result_explained or part.latest)}.values():
            if record.explanation and record.variable.a and record.variable.edge is None:
                measured[record.variable.a, record.variable.b][record.variable.analysis].append((part, record))
    checked, answers = defaultdict(list), defaultdict(list)
    for check in found:
        checked[check.known.topic.a, check.known.topic.b].append(check)
    for known in run.parts[0].knowledge:
        answers[known.topic.a, known.topic.b].append(known)
    links = {each.variable: part.prefix + each.id for part in run.parts[::-1] for each in reversed(part.latest)}

    def row(family: Family, own: dict[str, list[tuple[Contents, LoopRecord]]]) -> Row:
        responses = [record for _, record in own[RESPONSE]]
        seeds = np.array([value for each in responses for value in each.explained.by_seed if value])
        years = np.mean([each.explained.relation[0] * response_scale(part).factor for part, each in own[RESPONSE]])
        reach = margin(run, seeds.std(ddof=1) if len(seeds) > 1 else np.nan, len(seeds)) * response_scale(run).factor
        cohort = [each.explained.association for each in responses if each.explained.association]
        patterns = [record.explained.relation[0] for _, record in own[ASSOCIATION]]
        return Row(
            variable=responses[0].variable,
            response=Value(float(years), years - reach, years + reach),
            association=_correlation(patterns, cohort),
            cohort=_correlation([each.r for each in cohort], cohort),
            checks=checked[family],
            known=max(answers[family], key=lambda known: (known.confidence, len(known.evidence)), default=None),
            link=links.get(responses[0].variable),
        )

    table = [row(family, own) for family, own in measured.items() if own[RESPONSE]]
    return sorted(table, key=lambda each: -abs(each.response.value))


def main_rows(table: Sequence[Row]) -> list[Row]:
    """The pairs of networks or, in an atlas that has none, the pairs of regions."""
    networks = [row for row in table if row.variable.level == "network"]
    return networks or [row for row in table if row.variable.level == "family"]


def margin(run: Contents, spread: np.ndarray | float, seeds: int) -> np.ndarray | float:
    """Half of a 95% interval, by the delete-d jackknife: each seed was given a random share of the same people."""
    share, people = 0.5 if run.manifest.settings.model.user else 0.8, run.manifest.subjects
    if run.folds:
        share *= people["train"] / (people["train"] + people["validation"] + people["test"])
    return stdtrit(seeds - 1, 0.975) * (share / (1 - share)) ** 0.5 * spread


def _correlation(values: Sequence[float], cohort: Sequence[Association]) -> Value | None:
    if not (values and cohort):
        return None
    r, reach = float(np.mean(values)), _reach(cohort[0])
    return Value(r, *np.tanh(np.arctanh(np.clip(r, -0.999999, 0.999999)) + np.array([-reach, reach])))


def _reach(cohort: Association) -> float:
    """Half of Fisher's interval, which in z has one width for all correlations among the same people."""
    return float(np.arctanh(cohort.high) - np.arctanh(cohort.low)) / 2


def network_table(run: Contents, table: Sequence[Row]) -> pd.DataFrame:
    columns = [f"{name}{end}" for name in ("response", "association", "cohort_r") for end in ("", "_low", "_high")]
    missing, unit = (np.nan,) * 3, response_scale(run).unit
    return pd.DataFrame(
        [
            (
                *(row.variable.label, row.variable.level, row.variable.a, row.variable.b),
                *np.round([*row.response, *(row.association or missing), *(row.cohort or missing)], 4),
                *(unit, " ".join(evidence_words(row)), " ".join(check.stance for check in row.checks)),
                " ".join(pmid for check in row.checks for pmid in phrases.backing(check.known).agreeing),
                row.link,
            )
            for row in table
        ],
        columns=[
            *("connections", "level", "a", "b", *columns),
            *("response_unit", "evidence", "stance", "agreeing_sources", "record"),
        ],
    )


def evidence_words(row: Row) -> list[str]:
    """A sentence for each band of ages that has an answer."""
    if row.checks:
        return [phrases.sentence(phrases.evidence_says(check.known, with_ages=True)) for check in row.checks]
    if row.known and row.known.status == "relevant":
        return [phrases.sentence(phrases.evidence_says(row.known, with_ages=True))]
    if row.known and row.known.scope:
        return ["The evidence is on other ages, or on only a part of these connections."]
    return [f"{phrases.STATUSES[row.known.status]}."] if row.known else ["Not asked."]


def edge_table(run: Contents) -> pd.DataFrame:
    """A row for each pair of regions, in the order of the upper triangle. Regions are numbered from 1."""
    if run.maps is None:
        return pd.DataFrame()
    maps, regions, columns = run.maps, run.manifest.regions, {}
    for name, ends in zip("ab", np.triu_indices(len(regions), 1), strict=True):
        columns[f"number_{name}"] = ends + 1
        columns[f"region_{name}"] = np.array([region.name for region in regions], dtype=object)[ends]
        columns[f"network_{name}"] = np.array([region.network for region in regions], dtype=object)[ends]
    values = {"importance": maps.refined, "importance_before": maps.parent, "evidence": maps.evidence}
    if maps.response is not None and maps.response_spread is not None:
        reach = margin(run, maps.response_spread, run.manifest.settings.model.seeds * len(run.parts))
        values = {
            "response": maps.response,
            "response_low": maps.response - reach,
            "response_high": maps.response + reach,
        } | values
    return pd.DataFrame(
        columns | {name: each.astype(float).round(6) for name, each in values.items() if each is not None}
    )
