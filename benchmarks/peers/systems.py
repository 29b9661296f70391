"""The systems: how each is installed and started."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from peers.driver import BATCH_ROWS, CORES
from peers.jobs import Job

ROOT = Path(__file__).resolve().parents[2]
# A job runs through its Python function, or in the system's own expressions.
WAYS = ("function", "rewrite")


@dataclass
class System:
    title: str
    driver: str
    variables: dict[str, object] = field(default_factory=dict)
    # A dependency group of pyproject.toml, if it needs an environment of its own.
    group: str | None = None
    launcher: tuple[str, ...] = ()
    server: str = "peers.serving"
    # If so, one process runs all its jobs.
    starts_slowly: bool = False
    rewrites: Literal["none", "jobs without Python", "all"] = "jobs without Python"

    def runs(self, job: Job, way: str) -> bool:
        if way == "function":
            return bool(job.make_call)
        if job.make_call:
            return self.rewrites == "all" and job.can_be_rewritten
        return self.rewrites != "none"


SPARK_VARIABLES = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
SYSTEMS = {
    "broadhead": System("Broadhead", "peers.on_pyspark:Broadhead"),
    "spark": System("Spark", "peers.on_pyspark:Spark", SPARK_VARIABLES, starts_slowly=True),
    "batched-spark": System(
        "Spark, batched",
        "peers.on_pyspark:BatchedSpark",
        SPARK_VARIABLES,
        starts_slowly=True,
        rewrites="none",
    ),
    "accelerated-spark": System(
        "Accelerated Spark",
        "peers.on_pyspark:AcceleratedSpark",
        SPARK_VARIABLES,
        starts_slowly=True,
        rewrites="none",
    ),
    "sail": System(
        "Sail",
        "peers.on_pyspark:Sail",
        {
            "SAIL_EXECUTION__BATCH_SIZE": BATCH_ROWS,
            "SAIL_EXECUTION__CHECKPOINT__PATH": "memory:///checkpoints",
            **{f"SAIL_TELEMETRY__EXPORT_{kind}": "false" for kind in ("TRACES", "METRICS", "LOGS")},
        },
        group="sail",
    ),
    "duckdb": System("DuckDB", "peers.on_duckdb:DuckDB", rewrites="all"),
    "polars": System("Polars", "peers.on_polars:Polars", rewrites="all"),
    "daft": System(
        "Daft",
        "peers.on_daft:Daft",
        {"DO_NOT_TRACK": "true", "DAFT_ANALYTICS_ENABLED": 0, "DAFT_PROGRESS_BAR": 0},
        group="daft",
    ),
    "bodo": System(
        "Bodo",
        "peers.on_bodo:Bodo",
        {
            "BODO_SPAWN_MODE": 0,
            "FI_PROVIDER": "tcp",
            "FI_TCP_IFACE": "lo",
            "UCX_NET_DEVICES": "lo",
            "AWS_EC2_METADATA_DISABLED": "true",
        },
        group="bodo",
        # MPICH's usual launcher listens on every interface. This one opens no port.
        launcher=("mpiexec.gforker", "-n", str(CORES)),
        server="peers.serving_on_ranks",
        starts_slowly=True,
    ),
}
PEERS = [name for name in SYSTEMS if name not in ("broadhead", "accelerated-spark")]
REWRITERS = [name for name, system in SYSTEMS.items() if system.rewrites == "all"]


def install(system: System) -> Path:
    """Gives the system's Python, after making its environment if the group has changed."""
    if not system.group:
        return Path(sys.executable)
    project, folder = ROOT / "pyproject.toml", ROOT / "build" / "peers" / system.group
    python, stamp = folder / "bin" / "python", folder / "installed.json"
    wanted = json.dumps(tomllib.loads(project.read_text())["dependency-groups"][system.group])
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing {system.title} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        for arguments in (["pip>=25.1"], ["--group", f"{project}:{system.group}"]):
            pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
            subprocess.run([*pip, *arguments], check=True, stdout=sys.stderr)
        stamp.write_text(wanted)
    return python


def environment(system: System, python: Path, scratch: Path) -> dict[str, str]:
    def before(name, folder):
        return os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))

    return {
        **os.environ,
        **{name: str(value) for name, value in system.variables.items()},
        "PATH": before("PATH", python.parent),
        "PYTHONPATH": before("PYTHONPATH", ROOT / "benchmarks"),
        # A process that is stopped cannot remove its files.
        "TMPDIR": str(scratch),
        "SPARK_LOCAL_DIRS": str(scratch),
    }
