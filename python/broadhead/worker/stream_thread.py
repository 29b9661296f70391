"""Runs a function of an iterator in this process, and answers the core as a worker would.

The function waits inside its loop while the core runs that loop natively, so it needs a thread.
"""

import queue
import threading

from broadhead.snapshot import Snapshot
from broadhead.worker.failures import failure_packet
from broadhead.worker.request import Packet, read_request
from broadhead.worker.streams import run_stream


class StreamThread:
    def __init__(self, function: Snapshot) -> None:
        self.lock = threading.RLock()
        self._to_function: queue.SimpleQueue[Packet] = queue.SimpleQueue()
        self._to_core: queue.SimpleQueue[Packet] = queue.SimpleQueue()
        threading.Thread(target=self._run, args=(function,), daemon=True).start()

    def answer(self, packet: Packet) -> Packet:
        """The core's end."""
        self._to_function.put(packet)
        return self._to_core.get()

    def exchange(self, packet: Packet, /) -> Packet:
        """The function's end."""
        with self.lock:
            self._to_core.put(packet)
            return self._to_function.get()

    def _run(self, function: Snapshot) -> None:
        request = read_request(self._to_function.get())
        try:
            run_stream(request.site, function.load(), self, request.verb == b"loop")
        except BaseException as error:
            self._to_core.put(failure_packet(request.site, error))
        else:
            self._to_core.put(([b"done", b""], []))
