"""What the pool calls in the driver's process: see `src/workers/driver_python.h`."""

import os
import pickle
import signal
import sys

from broadhead import snapshot
from broadhead.snapshot import Snapshot, apply_accumulator_updates
from broadhead.worker.calls import run_call
from broadhead.worker.failures import brief, failure_packet
from broadhead.worker.request import Packet, read_request
from broadhead.worker.stream_thread import StreamThread
from broadhead.worker.surroundings import Surroundings, worker_variables

__all__ = [
    "StreamThread",
    "answer_fetch",
    "apply_accumulator_updates",
    "brief",
    "run_here",
    "signal_name",
    "worker_command",
]


def worker_command(workers: int) -> tuple[list[bytes], list[bytes]]:
    arguments = [sys.executable, "-P", "-m", "broadhead.worker"]
    variables = [f"{name}={value}" for name, value in worker_variables(workers).items()]
    return list(map(os.fsencode, arguments)), list(map(os.fsencode, variables))


def answer_fetch(fetch: Packet, function: Snapshot, workers: int) -> Packet:
    match fetch[0][1:]:
        case [b"function"]:
            return [b"here", function.pickled], []
        case [b"broadcast", key]:
            try:
                return [b"here", snapshot.source.broadcast(key)], []
            except ValueError as error:
                return [b"gone", str(error).encode()], []
        case _:
            return [b"here", pickle.dumps(Surroundings.capture(workers))], []


def run_here(packet: Packet, function: Snapshot) -> Packet:
    request = read_request(packet)
    try:
        return [b"done", b""], run_call(request, function.load())
    except Exception as error:
        return failure_packet(request.site, error)


def signal_name(number: int) -> str:
    return signal.Signals(number).name if number in list(signal.Signals) else "a real-time signal"
