"""The outcomes of a run, and the file that keeps them."""

import json
import math
import platform
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from peers.driver import CORES


def describe_machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kilobytes = int(re.findall(r"MemTotal:\s*(\d+)", Path("/proc/meminfo").read_text())[0])
    processor = names[0] if names else platform.machine()
    return (
        f"{CORES} cores of {processor}, {kilobytes >> 20} GiB, CPython {platform.python_version()}"
    )


@dataclass
class Results:
    scale: float
    nulls: float
    machine: str
    versions: dict[str, str] = field(default_factory=dict)
    # By "job system way".
    outcomes: dict[str, dict] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Results":
        return cls(**json.loads(path.read_text()))

    def write(self, path: Path) -> None:
        """An outcome to a line, so that a change shows well."""
        rest = asdict(self)
        outcomes = sorted(rest.pop("outcomes").items())
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in outcomes)
        path.write_text(f'{json.dumps(rest)[:-1]}, "outcomes": {{\n{lines}\n}}}}\n')

    def conditions(self) -> str:
        return f"scale {self.scale:g} and nulls {self.nulls:g} on {self.machine}"

    def add(self, job: str, system: str, way: str, outcome: dict) -> None:
        if "version" in outcome:
            self.versions[system] = outcome.pop("version")
        self.outcomes[f"{job} {system} {way}"] = outcome

    def get(self, job: str, system: str, way: str) -> dict:
        """Empty if it has not run."""
        return self.outcomes.get(f"{job} {system} {way}", {})

    def is_wrong(self, job: str, outcome: dict) -> bool:
        """An answer is right if more than half of the job's answers agree with it."""
        if "answer" not in outcome:
            return False
        answers = [
            other["answer"]
            for key, other in self.outcomes.items()
            if key.split()[0] == job and "answer" in other
        ]
        agreeing = sum(math.isclose(outcome["answer"], other, rel_tol=1e-9) for other in answers)
        return 2 * agreeing <= len(answers)

    def seconds(self, job: str, system: str, way: str) -> float | None:
        """Only a right answer has a time."""
        outcome = self.get(job, system, way)
        return None if self.is_wrong(job, outcome) else outcome.get("seconds")

    def wrong(self) -> list[str]:
        return [key for key, found in self.outcomes.items() if self.is_wrong(key.split()[0], found)]
