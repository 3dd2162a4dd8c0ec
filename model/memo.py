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

    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}
