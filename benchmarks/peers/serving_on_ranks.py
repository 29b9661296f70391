"""serving.py for a system that runs the same program on every MPI rank."""

import sys
from multiprocessing.connection import Connection

from mpi4py.MPI import COMM_WORLD

from peers.serving import serve


class SharedConnection:
    """Every rank hears each request, and the first one answers."""

    def __init__(self, descriptor: int):
        self.connection = Connection(descriptor) if COMM_WORLD.rank == 0 else None

    def recv(self):
        return COMM_WORLD.bcast(self.connection and self.connection.recv())

    def send(self, reply) -> None:
        if self.connection:
            self.connection.send(reply)


if __name__ == "__main__":
    serve(SharedConnection(int(sys.argv[1])))
