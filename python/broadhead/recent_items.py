"""A cache of what was used last, bounded in number and in bytes."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class RecentItems(Generic[K, V]):
    def __init__(self, most_items: int, most_bytes: int) -> None:
        self._most_items = most_items
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._items: dict[K, tuple[V, int]] = {}  # the latest last

    def get(self, key: K, make: Callable[[], tuple[V, int]]) -> V:
        """`make` gives a missing value, and its size."""
        with self._lock:
            known = self._items.pop(key, None)
            value, _ = self._items[key] = known or make()
            while not known and self._is_too_large():
                del self._items[next(iter(self._items))]
            return value

    def _is_too_large(self) -> bool:
        sizes = [size for _, size in self._items.values()]
        # The largest does not count, so that one huge model outlasts the functions around it.
        return len(sizes) > self._most_items or sum(sizes) - max(sizes) > self._most_bytes
