"""A device that computes on the processor, but is as strict as a GPU about where tensors live.

It finds a tensor that was made on the wrong device. It says nothing about CUDA's kernels, its graphs or its speed.
"""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = "meta"  # a name that every build of torch knows
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}  # these accept indices from the processor


class WrongDevice(Exception):
    pass


class Away(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        away = torch.Tensor._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        away.held = held
        return away

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


def _held(value):
    return value.held if isinstance(value, Away) else value


def _compute(operation, args, kwargs):
    tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
    away, name = any(isinstance(each, Away) for each in tensors), operation.overloadpacket.__name__
    bound = [] if name == "copy_" else tensors[:1] if name in INDEXING else tensors
    if away and any(each.dim() and not isinstance(each, Away) for each in bound):
        raise WrongDevice(f"{name} was given tensors on two devices")
    if kwargs.get("device") is not None:
        away, kwargs = torch.device(kwargs["device"]).type == DEVICE, kwargs | {"device": torch.device("cpu")}
    changed = {id(_held(each)): each for each in tensors if operation._schema.is_mutable}

    def wrap(result):
        return changed.get(id(result), Away(result) if away else result) if isinstance(result, torch.Tensor) else result

    return tree_map(wrap, operation(*tree_map(_held, args), **tree_map(_held, kwargs)))


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return _compute(operation, args, kwargs or {})


class _Conversions(TorchFunctionMode):
    """Data that enters or leaves torch does not pass through an operation."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, getattr(function, "__name__", "")
        if name in ("tensor", "as_tensor") and str(kwargs.get("device")) == DEVICE:
            return function(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        if args and isinstance(own := args[0], Away):
            if name == "new_tensor":
                return torch.tensor(args[1], dtype=kwargs.get("dtype", own.dtype)).to(DEVICE)
            if name in ("numpy", "__array__") and not kwargs.get("force"):
                raise WrongDevice("NumPy cannot read a tensor on the device")
            if name in ("numpy", "tolist", "__format__"):
                return function(own.held, *args[1:])
            if name in ("__getitem__", "__setitem__"):
                parts = args[1] if isinstance(args[1], tuple) else (args[1],)
                index = tuple(torch.as_tensor(each) if isinstance(each, np.ndarray | list) else each for each in parts)
                args = (own, index, *args[2:])
        return function(*args, **kwargs)


@contextmanager
def pretend_gpu():
    with (
        patch("torch.cuda.device_count", lambda: 1),
        patch("torch.optim.adam._device_dtype_check_for_fused"),
        _Conversions(),
        _Operations(),
    ):
        yield DEVICE
