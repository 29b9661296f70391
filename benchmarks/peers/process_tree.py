"""The peak memory of a process and its descendants, as Linux counts it."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

ENDED = (FileNotFoundError, ProcessLookupError)


def family(pid: int) -> list[int]:
    children = []
    with suppress(*ENDED):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(*ENDED):
                children += map(int, (thread / "children").read_text().split())
    return [pid, *(member for child in children for member in family(child))]


class ProcessTree:
    def __init__(self, root: int):
        self.root = root
        self.peak_bytes = 0

    def reset_peak(self) -> None:
        self.peak_bytes = 0
        for pid in family(self.root):
            with suppress(*ENDED):
                Path(f"/proc/{pid}/clear_refs").write_text("5")

    def observe(self) -> int:
        """The kernel keeps each living process's peak, so a rare look misses nothing."""
        total = 0
        for pid in family(self.root):
            with suppress(*ENDED):
                peaks = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                total += 1024 * sum(map(int, peaks))
        self.peak_bytes = max(self.peak_bytes, total)
        return self.peak_bytes

    def kill(self) -> None:
        for pid in family(self.root):
            with suppress(*ENDED):
                os.kill(pid, signal.SIGKILL)
