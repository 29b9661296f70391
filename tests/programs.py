"""Runs a program in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
ENVIRONMENT = {"PATH": "", "PYTHONPATH": str(ROOT / "python")}
ENVIRONMENT |= {k: v for k, v in os.environ.items() if k.endswith(("_PRELOAD", "SAN_OPTIONS"))}


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=ENVIRONMENT | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=120)
    finally:
        process.kill()
    return process.returncode, out, err


def run(*arguments, **environment):
    return finish(start("-m", "broadhead", "run", *arguments, **environment))
