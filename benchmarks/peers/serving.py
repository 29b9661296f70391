"""Runs in a system's environment, and does what the command asks over an inherited socket."""

import sys
import time
import traceback
import warnings
from multiprocessing.connection import Connection
from pkgutil import resolve_name

from peers.jobs import JOBS
from peers.tables import visits


class Server:
    """Each public method is a request."""

    def __init__(self):
        self.tables = {}

    def start(self, driver):
        self.driver = resolve_name(driver)()
        return self.driver.version

    def open(self, job, paths):
        """Holds just these tables: in memory, or as files for the jobs that include reading."""
        from_files = JOBS[job].table is visits
        for path in self.tables.keys() - set(paths):
            self.driver.unload(self.tables.pop(path))
        for path in paths:
            if path not in self.tables:
                self.tables[path] = (self.driver.read if from_files else self.driver.load)(path)

    def prepare(self, job, way):
        self.call = JOBS[job].make_call() if JOBS[job].make_call else None
        if way == "rewrite":
            self.forms = self.driver.rewrite_forms(job)
        else:
            self.forms = self.driver.function_forms(self.call)
        return list(self.forms)

    def run(self, form, path):
        start = time.perf_counter()
        answer = self.forms[form](self.tables[path])
        return time.perf_counter() - start, float(answer)

    def why_not_compiled(self, path):
        return self.driver.why_not_compiled(self.call, self.tables[path])


def serve(connection):
    warnings.simplefilter("ignore")
    server = Server()
    while True:
        try:
            request, arguments = connection.recv()
        except EOFError:
            return
        try:
            connection.send((True, getattr(server, request)(*arguments)))
        except Exception as error:
            traceback.print_exc()
            connection.send((False, f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
