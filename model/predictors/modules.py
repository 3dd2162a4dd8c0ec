"""Any torch module as a predictor, one copy a seed."""

import importlib
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from model.devices import seeded
from model.errors import InputError
from model.predictors.encoders import Encoder
from model.predictors.network import Network


class StackedModules(Network):
    """`build()` gives a module from matrices (N x R x R) to standardised age (N), or to (age, latent N x D)."""

    divisible = False  # batch normalisation must see the whole batch

    def __init__(self, seeds: Sequence[int], regions: int, build: Callable[[], nn.Module]) -> None:
        super().__init__(seeds, Encoder(regions))
        modules = []
        for seed in seeds:
            with seeded(seed, torch.device("cpu")):
                modules.append(build())
        parameters, buffers = torch.func.stack_module_state(modules)
        self.names = [*parameters, *buffers]
        self.fixed = [name for name, value in parameters.items() if not value.requires_grad] + list(buffers)
        for number, (name, value) in enumerate((parameters | buffers).items()):
            if name in self.fixed:
                self.register_buffer(f"stacked_{number}", value)
            else:
                self.register_parameter(f"stacked_{number}", nn.Parameter(value.detach()))
        self.template = [modules[0]]  # in a list, so that its own weights are neither trained nor saved

    def state_of(self, seed: int) -> dict[str, Tensor]:
        return {name: getattr(self, f"stacked_{number}")[seed] for number, name in enumerate(self.names)}

    def regress(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        module = self.template[0].train(self.training)
        ages, latents = [], []
        for seed, matrices in enumerate(features.expand(len(self.seeds), -1, -1, -1)):
            output = torch.func.functional_call(
                module, self.state_of(seed), (matrices.clone(),)
            )  # it may edit its input
            age, latent = output if isinstance(output, tuple | list) else (output, None)
            if age.numel() != len(matrices):
                raise InputError(
                    f"{type(module).__name__} must give one age for each of {len(matrices)} matrices, "
                    f"but gave shape {tuple(age.shape)}. Return age, or (age, latent)."
                )
            ages.append(age.reshape(-1))
            latents.append(latent)
        return torch.stack(ages), None if latents[0] is None else torch.stack(latents).flatten(2)


def import_named(path: str | Path) -> Any:
    """What `package.module:name` names. Like `python -m`, it also looks in the current folder."""
    if not re.fullmatch(r"[^:\s]+:\w+", str(path)):
        raise InputError(
            f"{path}: expected code of your own, named as package.module:name. A saved model is never unpickled "
            "here: write a function that loads it, and name that."
        )
    module, name = str(path).split(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:  # the user's code may raise anything
        raise InputError(f"Cannot import the predictor {path}: {error}. Give it as package.module:Name.") from error
