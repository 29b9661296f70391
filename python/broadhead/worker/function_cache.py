"""The unpickled functions that a worker keeps, with the broadcasts that they use."""

import pickle
from typing import Any

from broadhead.recent_items import RecentItems
from broadhead.snapshot import ReplicaSource
from broadhead.worker.calls import Function
from broadhead.worker.link import Link


class FunctionCache(ReplicaSource):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._functions = RecentItems[bytes, Function](most_items=256, most_bytes=1 << 30)
        self._loaded_bytes = 0

    def broadcast(self, key: bytes) -> bytes:
        return self._link.fetch(b"broadcast", key)

    def load(self, pickled: bytes) -> Any:
        self._loaded_bytes += len(pickled)
        return pickle.loads(pickled)

    def function(self, digest: bytes) -> Function:
        return self._functions.get(digest, self._fetch_function)

    def _fetch_function(self) -> tuple[Function, int]:
        self._loaded_bytes = 0
        return self.load(self._link.fetch(b"function")), self._loaded_bytes
