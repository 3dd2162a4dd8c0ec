"""Settle what a user's model takes, and check that it gives plausible ages, before any work is done."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from model.cohort.cohort import Cohort
from model.errors import InputError, some
from model.user.calling import Caller, Graph, connectivity_measure
from model.user.input_form import HOW_TO_STATE, NILEARN, InputForm

SAME_AGE = 0.01  # years
CLEARLY_LESS_ERROR, CLEARLY_MORE_CORRELATION = 0.75, 0.2
BEYOND_DOUBT = 0.7  # a correlation with age that a wrong order of regions does not reach
SHUFFLED_ORDERS = 39
STATE_REGIONS = (
    "Give its regions' names in its own order with --model-regions FILE, or --model-regions cohort if they are the "
    "cohort's (model_regions= in Python)."
)


class Trial:
    """A model on some scans whose ages are known."""

    def __init__(self, model: Any, graph: Graph | None, edges: Tensor, ages: np.ndarray) -> None:
        self.model, self.graph, self.edges, self.ages = model, graph, edges, ages

    def check(self, form: InputForm, cohort: Cohort, input_stated: bool, regions_stated: bool) -> None:
        if not input_stated:
            _refuse_unstated(self.model, cohort)
        try:
            predicted = self._predict(form)
        except InputError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise InputError(self._cannot_take(form, cohort, error)) from error
        if not np.isfinite(predicted).all():
            raise InputError(f'The model\'s output is not finite for some scans, as "{form}". {HOW_TO_STATE}')
        if np.abs(Caller(self.model, form, self.graph)(self.edges[:3]).numpy() - predicted[:3]).max() > SAME_AGE:
            raise InputError(
                "The model gives one scan different ages from call to call. It must be deterministic, and must not fit "
                "or standardise anything on the scans that it is given."
            )
        self._refuse_better_form(form, predicted, input_stated)
        _refuse_implausible(predicted, self.ages, form)
        if not regions_stated:
            self._refuse_doubtful_order(form, predicted)

    def _predict(self, form: InputForm) -> np.ndarray:
        return Caller(self.model, form, self.graph)(self.edges).numpy()

    def _others(self, form: InputForm, *texts: str) -> Iterator[tuple[InputForm, np.ndarray]]:
        """The predictions under each of some other forms that the model accepts."""
        for other in (InputForm.parse(text, form.regions, form.order) for text in texts):
            try:
                if np.isfinite(predicted := self._predict(other)).all():
                    yield other, predicted
            except Exception:
                continue

    def _mae(self, predicted: np.ndarray) -> float:
        return float(np.abs(predicted - self.ages).mean())

    def _r(self, predicted: np.ndarray) -> float:
        return float(np.corrcoef(predicted, self.ages)[0, 1]) if np.ptp(predicted) else 0.0

    def _cannot_take(self, form: InputForm, cohort: Cohort, error: Exception) -> str:
        shapes = ("upper {}", "lower {}", "upper {} diagonal=1", "lower {} diagonal=1", "flat {} diagonal=0")
        fits = self._others(form, *(shape.format(scale) for shape in shapes for scale in "rz"))
        tried = ", ".join(f'{self._mae(predicted):.1f} as "{other}"' for other, predicted in fits)
        reason = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"
        failed = f'The model cannot take {len(form.order)} regions as "{form}" ({reason}).'
        if tried:
            return (
                f"{failed} It takes vectors, whose meaning is never guessed: its MAE would be {tried}. {HOW_TO_STATE}"
            )
        if cohort.dropped_regions:
            return f"{failed} The cohort lacks {some(cohort.dropped_regions)}, for want of data. {STATE_REGIONS}"
        return f"{failed} {HOW_TO_STATE} A PyG model also needs --model-graph, and another atlas --model-regions."

    def _refuse_better_form(self, form: InputForm, predicted: np.ndarray, stated: bool) -> None:
        mirrored = {"upper": "lower", "lower": "upper"}.get(form.shape)
        texts = [str(replace(form, shape=mirrored))] if mirrored else []
        texts += [] if stated else ["matrices r diagonal=0", "matrices z diagonal=0"]
        for other, found in self._others(form, *texts):
            gain = self._r(found) - self._r(predicted) > CLEARLY_MORE_CORRELATION
            if gain or (not stated and self._mae(found) < CLEARLY_LESS_ERROR * self._mae(predicted)):
                raise InputError(
                    f'The model\'s input is in doubt. As "{form}" its MAE is {self._mae(predicted):.1f} years and r is '
                    f'{self._r(predicted):.2f}; as "{other}" they are {self._mae(found):.1f} and {self._r(found):.2f}. '
                    + f"{HOW_TO_STATE} If its regions are in another order, give that with --model-regions."
                )

    def _refuse_doubtful_order(self, form: InputForm, predicted: np.ndarray) -> None:
        if (r := self._r(predicted)) >= BEYOND_DOUBT:
            return
        generator = np.random.default_rng(0)
        orders = (tuple(generator.permutation(form.order).tolist()) for _ in range(SHUFFLED_ORDERS))
        if r < 2 / len(predicted) ** 0.5 or any(self._r(self._predict(replace(form, order=o))) >= r for o in orders):
            raise InputError(
                f"The order of the model's regions is in doubt: its predictions correlate {r:.2f} with age, which "
                f"chance or shuffled regions can give. {STATE_REGIONS}"
            )


def _refuse_unstated(model: Any, cohort: Cohort) -> None:
    if connectivity_measure(model) is not None:
        raise InputError(
            "The pipeline takes time series, and a cohort keeps only their correlations. If its series were z-scored, "
            f'state --model-input "{NILEARN[0]}" where the cohort holds Pearson r, or "{NILEARN[1]}" where it holds '
            "the output of the pipeline's own covariance estimator. See docs/your-model.md."
        )
    if "z" in cohort.stored_as.split() or "zero" in cohort.scales or "missing" in cohort.scales:
        raise InputError(
            f"The cohort's files hold {cohort.stored_as}, and not with a diagonal of 1. The model may expect them as "
            f'they are, or as we hold them, which is "matrices r". {HOW_TO_STATE}'
        )


def _refuse_implausible(predicted: np.ndarray, ages: np.ndarray, form: InputForm) -> None:
    middle, error = np.median(predicted), np.abs(predicted - ages).mean()
    found = (
        f'As "{form}", the model predicts {predicted.min():.3g} to {predicted.max():.3g} for people aged '
        f"{ages.min():.3g} to {ages.max():.3g}"
    )
    if np.ptp(predicted) < 1e-6:
        raise InputError(f"{found}: the same for all. Check that its trained weights are loaded. {HOW_TO_STATE}")
    if not ages.min() / 2 <= middle <= 2 * ages.max() or error > 1.5 * np.abs(ages - ages.mean()).mean() + 10:
        raise InputError(
            f"{found}, with an MAE of {error:.3g}. It must give years: if it gives standardised age or months, wrap it "
            f"in a module or function that converts them. If it does give years, its input is wrong. {HOW_TO_STATE}"
        )
