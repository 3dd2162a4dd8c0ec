"""Build a predictor from settings, and save and load its weights."""

from collections.abc import Sequence
from functools import partial

import safetensors.torch
from torch import Tensor

from model.errors import InputError
from model.predictors.modules import StackedModules, import_named
from model.predictors.network import Network
from model.predictors.transformer_conv import PaperPredictor
from model.predictors.two_path import TwoPath
from model.settings import ModelSettings

LARGEST_STANDARDISED = 5.0


def build_network(settings: ModelSettings, seeds: Sequence[int], regions: int) -> Network:
    """An untrained network. Outside training it is frozen and in evaluation mode."""
    network: Network
    if settings.module:
        build = partial(import_named(settings.module), regions, **settings.module_arguments)
        network = StackedModules(seeds, regions, build)
    else:
        network = (PaperPredictor if settings.architecture == "paper" else TwoPath)(seeds, regions, settings)
    network.settings = settings
    return network.eval().requires_grad_(False)


def check_module(settings: ModelSettings, matrices: Tensor, mean_age: float) -> None:
    """Try a user's module once, forwards and backwards, so that a fault shows before any training."""
    if not settings.module:
        return
    regions = matrices.shape[-1]
    try:
        (network := build_network(settings, [0], regions)).gradients(matrices)
    except (RuntimeError, TypeError, AttributeError, IndexError) as error:
        raise InputError(
            f"{settings.module} must be built from the number of regions, map matrices (N x {regions} x {regions}) "
            f"to ages, and have a gradient for its input: {error}. See docs/extending.md."
        ) from error
    output = float(network.predict(matrices).mean())
    if output > LARGEST_STANDARDISED and any(abs(output / (unit * mean_age) - 1) < 0.6 for unit in (1, 12)):
        raise InputError(
            f"{settings.module} gives {output:.3g} before any training, which looks like an age. --predictor trains a "
            "module afresh, to give standardised age. For a model that is trained already, use --model."
        )


def dump_weights(network: Network) -> bytes:
    return safetensors.torch.save({name: value.cpu().contiguous() for name, value in network.state_dict().items()})


def load_network(weights: bytes, settings: ModelSettings, seeds: Sequence[int], device: str = "cpu") -> Network:
    state = safetensors.torch.load(weights)
    if settings.needs_trial:
        settings = settings.with_graph(any(name.startswith("graph.") for name in state))
    network = build_network(settings, seeds, len(state["encoder.baseline"]))
    network.load_state_dict(state)
    return network.to(device)
