"""The errors that the model layer raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the place, what was expected and the remedy."""


class TrainingError(RuntimeError):
    """Training gave no usable model."""


def some(items: Iterable[object], most: int = 8) -> str:
    """The first few items, for a message: "a, b and 3 more"."""
    names = [str(item)[:120] for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
