"""What each analysis measures, in plain words, and its values with their unit."""

from typing import NamedTuple

from tools.records.explanation import Relation, Variable

MOST_ENTRIES = 10  # a longer relation has an entry for each region or edge, in no order that a line could show


class Measure(NamedTuple):
    meaning: str
    unit: str = ""
    signed: bool = True
    in_age_sds: bool = False  # it is counted in standard deviations of age, and shown in years


_SPREAD = Measure(
    "How unevenly importance is spread over the connections: quantiles, with the average at 1.", "", False
)
_RANKING = Measure("Each region's rank by the importance of its connections, from 0 (least) to 1.", "", False)
_SIGN = Measure("The share of importance on connections whose strengthening makes a brain look older.", "", False)
MEASURES = {
    "association": Measure(
        "How predicted age correlates with this connectivity, in people whom the model was not fitted to, given site "
        "and motion. This is what papers report of true age."
    ),
    "pattern": Measure(
        "How predicted age correlates with every set of connections. A whole table of effects bounds its shape."
    ),
    "site_reliance": Measure(
        "The share of the variance in predicted age that site explains, given true age.", signed=False
    ),
    "motion_reliance": Measure(
        "The share of the variance in predicted age that head motion explains, given true age.", signed=False
    ),
    "signed_response": Measure(
        "How far predicted age moves when this connectivity alone rises by one standard deviation (SD) between people.",
        "years per SD",
        in_age_sds=True,
    ),
    "response_magnitude": Measure(
        "How far predicted age moves, whichever way, when this connectivity alone rises by one standard deviation.",
        "years per SD",
        signed=False,
        in_age_sds=True,
    ),
    "relative_importance": Measure(
        "How much these connections count in the prediction.", "times the average connection", signed=False
    ),
    "slope_error": Measure(
        "The slope of predicted on true age, less one. Below zero, the young are predicted too old."
    ),
    "age_bin_bias": Measure("Predicted minus true age, in each quarter of the age range.", "years", in_age_sds=True),
    "mean_change": Measure("How fast predicted age rises between a person's visits, on average.", "years a year"),
    "temporal_direction": Measure("The share of people who look older at their next visit.", signed=False),
    "delta_error_dispersion": Measure(
        "How much the error of predicted change differs between short, middling and long follow-ups.", signed=False
    ),
    "residual_consistency": Measure("The correlation between visits of the gap, once its trend with age is removed."),
    "integrated_gradients_concentration": _SPREAD,
    "integrated_gradients_ranking": _RANKING,
    "integrated_gradients_sign": _SIGN,
    "saliency_concentration": _SPREAD,
    "saliency_ranking": _RANKING,
    "saliency_sign": _SIGN,
    "age_distance": Measure(
        "The rank correlation of two people's distance inside the model with their age difference."
    ),
    "age_geometry": Measure("The distances inside the model between four age groups, over their mean.", signed=False),
    "interval_distance": Measure("The rank correlation of a person's movement inside the model with the time passed."),
    "closer_fraction": Measure("How often a person's next visit lies closer than a stranger's scan.", signed=False),
    "seed_agreement": Measure("How far the model's seeds agree on which people resemble each other, as a correlation."),
}


class Scale(NamedTuple):
    """How one variable's values are shown in one run."""

    factor: float = 1.0
    unit: str = ""
    signed: bool = True

    @classmethod
    def of(cls, variable: Variable, age_spread: float | None) -> "Scale":
        """Runs of format 1 did not keep the spread of their ages."""
        measure = MEASURES.get(variable.analysis, Measure(""))
        if not measure.in_age_sds:
            return cls(1.0, measure.unit, measure.signed)
        return cls(
            age_spread or 1.0, measure.unit.replace("years", "years" if age_spread else "SDs of age"), measure.signed
        )

    def bare(self, values: Relation | None) -> str:
        if values is None:
            return "not measured"
        if len(values) > MOST_ENTRIES:
            return f"a list of {len(values)} numbers"
        shown = ", ".join(_number(value * self.factor, self.signed) for value in values)
        return shown if len(values) == 1 else f"({shown})"

    def __call__(self, values: Relation | None) -> str:
        return f"{self.bare(values)} {self.unit if values else ''}".strip()


def _number(value: float, signed: bool) -> str:
    text = f"{value:{'+' * signed}.{2 if abs(value) >= 0.1 else 3}f}"
    return text if float(text) else "0"
