"""From what the user gave to a checked model, and from a run's weights to the refined one."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from model.cohort.align import reorder
from model.cohort.cohort import Cohort
from model.edges import to_edges
from model.errors import InputError, some
from model.predictors.modules import import_named
from model.predictors.network import Network
from model.scans import Scans, mean_matrix
from model.settings import ModelSettings, UserModelSettings
from model.user.calling import Caller, Graph
from model.user.checks import SAME_AGE, Trial
from model.user.input_form import InputForm
from model.user.networks import Corrected, FineTuned
from model.user.people import Listed, UserSplit, listed, resampled_halves
from model.user.responses import Autograd, Response, best_response

CHECKED_SCANS = 200
FEWEST_RESAMPLES = 5


@dataclass(frozen=True)
class GivenModel:
    """A model and what the user says of it. `model` and `graph` are objects, or their names as module:name."""

    model: Any
    graph: Graph | str | None = None
    input: str | None = None
    regions: Listed | None = None
    trained_on: Listed | None = None
    fine_tune: bool = False

    def load(self) -> tuple[list[Any], Graph | None]:
        """The members of the ensemble, and the function that builds a graph. Nothing is ever unpickled here."""
        model = import_named(self.model) if isinstance(self.model, str | Path) else self.model
        if inspect.isclass(model):
            raise InputError(f"{model.__name__} is a class, with no trained weights. Give a function that loads them.")
        if inspect.isfunction(model) and _needs_no_argument(model):
            try:
                model = model()
            except Exception as error:  # the user's code may raise anything
                raise InputError(f"{model.__name__}() failed to load the model: {error!r}") from error
        members = list(model) if isinstance(model, list | tuple) else [model]
        if not members:
            raise InputError("The list of models is empty.")
        return members, import_named(self.graph) if isinstance(self.graph, str) else self.graph


@dataclass(frozen=True)
class UserModel:
    """The members of an ensemble, ready to be called. `settings.user` describes them."""

    members: tuple[Response, ...]
    settings: ModelSettings
    unseen: np.ndarray | None = None  # for each of a run's development scans, whether the model is new to it

    @classmethod
    def checked(
        cls, given: GivenModel, settings: ModelSettings, cohort: Cohort, split: UserSplit, cells: np.ndarray
    ) -> Self:
        """`cells` numbers the edges so that each family is a union of cells. The checks never see the test split."""
        trained = cohort.scans["subject"].iloc[split.train].nunique()
        cohort = cohort.take(np.union1d(split.development, split.validation))
        (models, graph), regions = given.load(), len(cohort.regions)
        known = settings.user  # where a run is resumed
        stated, order = (known.input, known.order) if known else (given.input, _order(given.regions, cohort))
        form, fine_tune = InputForm.parse(stated or "matrices r", regions, order), (known or given).fine_tune
        spread = cohort.take(np.argsort(cohort.ages, kind="stable")[:: ceil(len(cohort) / CHECKED_SCANS)])
        scans = Scans.of(spread, mean_matrix(cohort))
        members = []
        for model in models:
            caller = Caller(model, form, graph)
            trial = Trial(model, graph, to_edges(scans.matrices), scans.ages)
            trial.check(form, cohort, stated is not None, bool(known) or given.regions is not None)
            members.append(best_response(caller, scans.matrices, torch.from_numpy(cells)))
        if fine_tune and not (all(isinstance(each, Autograd) for each in members) and _alike(models)):
            raise InputError(
                "--fine-tune needs torch modules of one shape, whose gradients foretell what they do. Leave it out, "
                "and the model gets a small correction instead."
            )
        described = UserModelSettings(
            source=given.model if isinstance(given.model, str) else None,
            graph=given.graph if isinstance(given.graph, str) else None,
            kinds=tuple(getattr(model, "__name__", type(model).__name__) for model in models),
            input=str(form),
            order=form.order,
            method=" and ".join(dict.fromkeys(member.method for member in members)),
            trained_on=trained,
            fine_tune=fine_tune,
        )
        seeds = len(models) * ceil(FEWEST_RESAMPLES / len(models))
        settings = settings.model_copy(update={"user": known or described, "seeds": seeds})
        return cls(tuple(members), settings, ~np.isin(split.development, split.train))

    @classmethod
    def described(cls, given: GivenModel, settings: ModelSettings, regions: int) -> Self:
        """For predicting alone, as a finished run described it."""
        assert settings.user
        (models, graph), form = given.load(), InputForm.parse(settings.user.input, regions, settings.user.order)
        return cls(tuple(Autograd(Caller(model, form, graph)) for model in models), settings)

    def left_out(self, training: Cohort, seeds: Sequence[int]) -> np.ndarray:
        """Seeds x scans. Only people whom the model has not seen can be left out."""
        assert self.unseen is not None
        return resampled_halves(training.scans, self.unseen, seeds)

    def adopt(self, training: Scans, seeds: Sequence[int]) -> Network:
        """The parent: the user's model as it is."""
        network = self._network(seeds, len(training.baseline)).to(training.matrices.device)
        network.encoder = network.encoder.fit(training.matrices, training.baseline)
        network.age_mean.fill_(training.ages.mean())
        network.age_spread.fill_(training.ages.std())
        network.get_buffer("fingerprint").copy_(self._fingerprint(training.baseline))
        return network

    def load(self, weights: bytes, seeds: Sequence[int]) -> Network:
        state = safetensors.torch.load(weights)
        found, known = self._fingerprint(state["encoder.baseline"]), state["fingerprint"]
        if found.shape != known.shape or not torch.allclose(found, known, 0, SAME_AGE):
            raise InputError("This is not the model that the run was given: it predicts other ages. Give that one.")
        network = self._network(seeds, len(state["encoder.baseline"]))
        network.load_state_dict(state)
        return network

    def _network(self, seeds: Sequence[int], regions: int) -> Network:
        network: Network
        if self.settings.user and self.settings.user.fine_tune:
            network = FineTuned(seeds, regions, [member.caller for member in self.members])
        else:
            network = Corrected(seeds, regions, self.members, self.settings)
        network.settings = self.settings
        network.register_buffer("fingerprint", torch.zeros(len(self.members), 3))
        return network.eval().requires_grad_(False)

    def _fingerprint(self, baseline: Tensor) -> Tensor:
        """Each member's predictions for three matrices that are nobody's."""
        edges = to_edges(baseline.cpu()) * torch.tensor([[1.0], [0.9], [0.7]])
        try:
            return torch.stack([member.ages(edges) for member in self.members]).float()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"This model cannot take the run's scans: {error!r}. Give the run's own.") from error


class RefinedModel:
    """A user's model with the changes that a run promoted, for use in their own code."""

    def __init__(self, weights: bytes, settings: ModelSettings, model: Any, graph: Graph | str | None = None) -> None:
        self._weights, self._settings = weights, settings
        regions = len(safetensors.torch.load(weights)["encoder.baseline"])
        self._own = UserModel.described(GivenModel(model, graph), settings, regions)
        self._network = self._own.load(weights, range(settings.seeds))

    def predict(self, matrices: np.ndarray) -> np.ndarray:
        """Years, from scans x regions x regions of Pearson r, with the regions in the order of the run's cohort."""
        return self._network.predict(self._as_scans(matrices)).double().mean(0).numpy()

    __call__ = predict

    def correction(self, matrices: np.ndarray) -> np.ndarray:
        """The years that refinement adds to the model's own output."""
        edges = to_edges(self._as_scans(matrices))
        return self.predict(matrices) - np.mean([member.ages(edges).numpy() for member in self._own.members], 0)

    @property
    def modules(self) -> list[nn.Module]:
        """After fine-tuning, new modules of the user's class. The refined model is the mean of their outputs."""
        if not isinstance(self._network, FineTuned):
            raise InputError("This run corrected the model's output, and changed no weight. Run with --fine-tune.")
        return self._network.user_modules()

    def save(self, path: str | Path) -> None:
        """One safetensors file, with no code in it. `load` needs the original model again."""
        state, described = safetensors.torch.load(self._weights), self._settings.model_dump_json()
        Path(path).write_bytes(safetensors.torch.save(state, {"settings": described}))

    @classmethod
    def load(cls, path: str | Path, model: Any, graph: Graph | str | None = None) -> Self:
        try:
            with safetensors.safe_open(path, "pt") as file:
                settings = ModelSettings.model_validate_json(file.metadata()["settings"])
        except (OSError, safetensors.SafetensorError, TypeError, KeyError, ValueError) as error:
            raise InputError(f"{path}: expected a file that RefinedModel.save wrote ({error}).") from None
        return cls(Path(path).read_bytes(), settings, model, graph)

    def _as_scans(self, matrices: np.ndarray) -> Tensor:
        scans, baseline = torch.tensor(np.asarray(matrices), dtype=torch.float32), self._network.encoder.baseline
        if scans.shape[1:] != baseline.shape or to_edges(scans).abs().nan_to_num().max() > 1.001:
            raise InputError(
                f"Expected scans x {len(baseline)} x {len(baseline)} matrices of Pearson r, and got the shape "
                f"{tuple(scans.shape)} with values up to {scans.abs().nan_to_num().max():.3g}."
            )
        scans.diagonal(dim1=1, dim2=2).fill_(1)
        return torch.where(scans.isnan(), baseline, scans)


def _needs_no_argument(function: Any) -> bool:
    return all(each.default is not each.empty for each in inspect.signature(function).parameters.values())


def _alike(modules: Sequence[nn.Module]) -> bool:
    return len({(type(each), *(value.shape for value in each.state_dict().values())) for each in modules}) == 1


def _order(regions: Listed | None, cohort: Cohort) -> Sequence[int]:
    """Where each of the model's regions is in the cohort."""
    have = list(cohort.regions["name"].astype(str))
    want = have if regions is None or str(regions).lower() == "cohort" else listed(regions, ("name", "label"))
    if want == have:
        return range(len(have))
    if lacking := [name for name in want if name not in have]:
        raise InputError(f"--model-regions: the cohort lacks {some(lacking)}. Name regions as it does: {some(have)}.")
    if len(want) < 2 or (order := reorder(have, want)) is None:
        raise InputError("--model-regions needs each region once, under a name that only one of the cohort's has.")
    return order.tolist()
