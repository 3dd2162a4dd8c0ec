"""A per-object cache of results."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Call `compute` the first time that this object is asked for `key`, and keep the result."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def lately(self, key: Hashable, compute: Callable[[], T], most: int = 12) -> T:
        """The same for large results, of which only the `most` that were last asked for are kept."""
        recent = self._recent.setdefault(most, {})
        recent[key] = recent.pop(key) if key in recent else compute()
        if len(recent) > most:
            del recent[next(iter(recent))]
        return recent[key]

    def forget_recent(self) -> None:
        self._recent.clear()

    @cached_property
    def _recent(self) -> dict[int, dict[Hashable, Any]]:
        return {}

    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}
