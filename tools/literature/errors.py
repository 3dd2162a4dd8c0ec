"""The ways in which the literature side stops."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LiteratureError(ValueError):
    """Bad input, or a miss while offline. The message names the place, what was expected and the remedy."""


class NotCached(LiteratureError):
    """An offline search that the cache cannot answer."""


class Interrupted(RuntimeError):
    """A bad key, a reader that keeps failing or the token cap. All finished work is kept, so the run can resume."""


class Outage(Interrupted):
    """PubMed gave no usable answer. A single question becomes `unavailable`, and a run pauses."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full or read-only disk stops the run resumably."""
    try:
        yield
    except OSError as error:
        raise Interrupted(
            f"Could not write {path} ({error.strerror or error}). Free some space, or check the folder "
            "(XAI_REFINE_CACHE moves the cache), then resume."
        ) from None
